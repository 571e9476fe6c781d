// Package change works out which rows differ between two states of a table, on columns. It opens no file.
//
// # Keys
//
// Each stored version of a key has a [Life]: the moments at which its file is in the table and no deletion vector
// hides it. The key's row at a moment is what the merge engine makes of the versions that are alive then. So one
// merge of all files gives every state, and a [Finder] resolves only those on either side of a commit at which a
// version comes or goes. Under deduplicate:
//
//	version   life               commit   old   new   shown
//	+I a      from the start
//	+I b      from commit 0      0        a     b     -U a, +U b
//	+I b      from commit 1      1        b     b     -U b, +U b
//	-D        from commit 2      2        b     none  -D b
//
// A Finder moves row numbers and compares no value. Its caller gathers the rows, narrows the updates with
// [Unchanged] a column at a time, and drops those that are left: here, that of commit 1.
//
// Invariants: the changes of one key are adjacent and in commit order, a -U is directly followed by its +U, and an
// old row is the new row of the key's change before it.
//
// # Rows without a key
//
// [Cancel] compares two streams as multisets.
//
// # Equality
//
// Two values are equal if they are stored alike, except that every NaN equals every other, and that the order of a
// map's entries does not count. So null equals null, and 0.0 differs from -0.0.
package change
