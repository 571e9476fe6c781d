// Package merge brings the versions of a key together, and works out the row that they add up to.
// It moves row numbers, never rows: values are gathered afterwards, a column at a time.
//
// A [Sorter] puts rows into [Groups], one for each key. An [Engine], which is the table's merge-engine with its
// options, resolves them into a [Result]. Package aggregate folds the columns that take more than one version.
//
// # Invariants
//
//   - The versions of a key are in order, oldest first, and rows that compare equal keep the order of their input.
//   - Reads, writes and compactions all merge with an Engine, so no rule of merging stands twice.
//   - An Engine is immutable. A Sorter reuses its memory, so its Groups last only until its next call.
package merge
