"""Shows tables, scans, reports and progress in a notebook or a terminal."""
