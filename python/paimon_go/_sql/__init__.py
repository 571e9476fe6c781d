"""`Catalog.sql`: queries through DuckDB, and the procedures that Java has."""
