"""Hands scans to pandas, polars and Ray. Each is imported only when it is used."""
