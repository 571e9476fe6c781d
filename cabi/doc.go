// Command cabi is the shared library behind the Python package; paimon.h documents its interface.
//
// It holds no table logic. A feature is one file ops_<feature>.go that registers operations with reads or changes.
// main.go has the functions that guard.c calls, and is the only file that handles their C values.
//
// # Invariants
//
//   - No panic reaches the host, which it would end. Each becomes an error.
//   - The host holds Go's objects only as handles, and each is checked when it is used.
//   - A stream that failed never looks finished.
package main
