// Package types describes Paimon's data types and single values of them.
//
// Invariants:
//
//   - A Type never changes once it is built, so it is shared freely. To change one, copy it.
//   - Across schemas a field is known by its id. Its name may change.
//   - A type that is not known here is Opaque, and not an error: its table can still be listed and maintained.
//   - Reading a type or a field from JSON and writing it again keeps the members that are not known here.
//
// A Value is boxed, which suits statistics, partitions and literals. Rows go in package column.
package types
