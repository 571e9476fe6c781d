// Package compact merges a table's sorted runs and small files, through the same reader as a scan.
//
// It plans a task for each bucket from the latest snapshot, stages the tasks' output files, and commits them as one
// COMPACT snapshot, on the requirement that those buckets have only gained files on top. If they have changed in any
// other way, the output is deleted and the compaction is planned again.
//
// # Invariants
//
//   - A compaction changes no committed row. Where scans hide level 0, it makes rows show.
//   - A task takes a bucket's newest runs, never some from the middle, and puts its output on a level below those of
//     the runs that it leaves. So a lower level always has a key's newer versions.
//   - Retractions and deletion vectors are dropped only by a task that takes every run of its bucket.
//   - Runs are merged in parts only where the merge engine gives the same rows as if all were merged at once.
//   - Files are read under a schema that is at least as new as theirs, so no column is lost.
//   - The files of an append table's bucket keep their rows in order.
package compact
