// Package scan plans which files hold a table's rows, and reads them. It is the only reader: the audit log, exact
// changes and compaction use it too.
//
// A [Source] is one way of seeing a table. Its [Planner] turns manifests into splits, each a few sorted runs of files.
// A [Reading] opens one [Split], and [Source.Execute] reads many at once and gives their batches in order.
//
// # Reading a split
//
// Each run has a cursor, which decodes keys ahead. A window takes from all cursors the rows up to a common key, and
// numbers them through, oldest file first. Keys, sequence numbers and kinds alone decide which of those numbers come
// out. Only then is each column decoded and gathered, on its own:
//
//	older run   (1 +I) (3 +I)     rows 0 1
//	newer run   (2 +I) (3 -D)     rows 2 3
//
// A scan gathers the rows 0 and 2, and the audit log 0, 2 and 3.
//
// # Reading changes
//
// [Planner.Changes] puts into one split the files that a key range had at any time, each with its [Stay]. A
// [ChangeReading] merges them in the same way, but gathers each key's row before and after every commit that touched
// it. If a commit added the newer run above, those are 2 as +I and 1 as -D. The runs that no commit touched only follow
// the others, and skip the files and pages in which those have no key.
//
// # Invariants
//
//   - A window holds every version of its keys, and no key is in two splits.
//   - Where files are merged, only keys and partitions prune: the version that a filter on values would skip may be
//     the one that hides a match.
//   - Tuning changes the work and never the rows.
//   - Memory follows the number of runs, not of files or rows. A run has one file open, and the runs that do not fit
//     the budget are decoded whole, to memory or to disk, and closed.
//   - A window is bounded in bytes, unless it has the fewest rows that it can. One that turns out too large leaves no
//     trace, and its rows are read again, fewer at a time.
//   - A batch belongs to whoever Next gave it to. All else is freed by Close, which alone may follow an error.
//   - A Split holds all that reading it needs, and survives JSON.
package scan
