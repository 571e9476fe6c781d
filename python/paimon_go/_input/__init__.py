"""Turns the rows and values that a caller gives into Arrow, without changing any."""
