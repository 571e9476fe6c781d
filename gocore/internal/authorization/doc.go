// Package authorization applies the row filters and column masks that a catalog's server sets under
// query-auth.enabled. The files hold everything, so the client alone enforces them.
//
// The order is Java's: merge by key, filter on the stored values, then mask. Every mask reads the stored row.
//
// The invariants:
//   - A rule that is not understood fails the read. None is ever passed over.
//   - A rule names a column of the latest schema. It follows that column by id into an older schema, and where that
//     leaves a doubt the read fails.
//   - A mask sees only rows that passed the filter, and a part of a filter only those that the parts before it left
//     open, so that a hidden row cannot fail a read that Java would finish.
//   - No error quotes a stored value or a rule's literals.
package authorization
