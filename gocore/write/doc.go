// Package write turns rows into one commit, in the three steps of package commit. [Write] takes them all at once.
//
// # Staging
//
// Rows are converted a step at a time, routed to the bucket of their partition, and buffered there. When the buffers
// are full, the largest become files: for a primary-key table sorted by key, merged by the table's engine, and as a
// rule by way of a temporary file (see overflow.go). [Stage] stops once every row is in a durable file, and returns a
// [Staged]: plain data that any process can publish.
//
// Where a row alone does not tell its bucket, it first waits in a backlog: see cross_partition.go and postponed.go.
// [PlacePostponed] and [Rescale] route rows that the table has already.
//
// # Requirements
//
// A [Request] says what must still hold at the commit: that a snapshot is still the latest, that the partitions which
// it replaces have the files that it read, or that its keys have the rows that it read. A write that states none never
// conflicts with another. It only takes its place after it.
//
// # Publishing
//
// Before each attempt the files are brought up to date with what others have committed meanwhile. [Publish] does the
// same between the staged writes that it combines, so each counts as written after the one before it. After the commit,
// the buckets that need it are compacted, in a snapshot of their own.
//
// # Transactions
//
// A [Transaction] runs its statements on a draft: one snapshot's files, with a writer's on top, so that each statement
// reads what the ones before it wrote. New rows go to the writer. An old row goes in one of three ways:
//
//   - In an append table its position is noted. At the commit a deletion vector hides it, or its file is rewritten.
//   - In a primary-key table it gets a newer version, or a -D. Unless the last version simply wins, the keys are then
//     read back, to see what the merge engine makes of them.
//   - If that is not what the statement meant, all run again, and rewrite the files that have versions of those keys.
//     A new row is then its key's only version, which every engine leaves as it is.
//
// The commit requires that each statement's filter passes the same rows as it did, which rules out phantoms too, and
// that the files which it edits are as they were. Otherwise the draft is discarded, and the statements run on a new
// one. They return nothing to their caller, so that is the same as if they had first run then.
//
// # Undoing
//
// [Restore] of a whole table adds the target's files again: see restore.go. With a filter, and in [Revert], it is a
// statement that compares two versions of the table where their files differ, and writes the wanted rows: see undo.go.
//
// # Invariants
//
//   - Within a bucket, our sequence numbers lie above all that the parent snapshot holds. Otherwise an older row could
//     win over ours. The rows of files that fall behind are written again.
//   - A key is in one bucket only. Rows are routed again if the partition's number of buckets has changed, or if its
//     hash index has come to put one of their keys elsewhere.
//   - A partition keeps its number of buckets, and the bytes by which manifests name it, until it is overwritten
//     or rescaled.
//   - A row that would fail every later read is refused before anything is committed.
//   - A writer deletes a file only when no snapshot can name it: its commit certainly failed, or took a copy instead.
//   - A staged write is committed at most once. The snapshot records its id, and a requirement looks for that id.
package write
