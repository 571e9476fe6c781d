// Package filewrite writes a table's data, changelog and index files, and describes them for a manifest.
//
// Data files are always Parquet. Every Paimon reader picks a file's format by its suffix, so they may lie among the
// ORC or Avro files of a table with another file.format.
//
// # Invariants
//
//   - Each [Factory] has a random id in the names of its files, so no file is ever replaced.
//   - A factory records a path before the file is created, and deletes only paths that it has recorded. So it can
//     clean up after any failure, and can never delete another writer's file.
//   - A manifest entry is returned only for a file that is closed and durable.
//   - [Factory.Settle] deletes nothing while it is unknown whether the files were committed.
package filewrite
