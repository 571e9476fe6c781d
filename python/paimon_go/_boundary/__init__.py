"""The Go library: loading it, calling it, and opening its objects again in another process."""
