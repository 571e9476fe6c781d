// Package compact merges a table's sorted runs and small files, through the same reader as a scan.
//
// It plans a task for each bucket from the latest snapshot, stages the tasks' output files, and commits them as one
// COMPACT snapshot, on the requirement that those buckets have only gained files on top. If they have changed in any
// other way, a compaction that was asked for catches up. Failing that, the output is deleted and it is planned again.
//
// # Catching up
//
// While a large bucket is rewritten, a steady writer merges its own new files with the smallest of the task's inputs.
// Planning again would meet the same fate. So the task reads what was committed meanwhile, and keeps its output:
//
//		planned    level 5: A    level 0: b           output   level 5: A+b
//		meanwhile  c and d are written, and merged             level 4: b+c+d
//
//	  - If a key's newest version says all, because it simply wins or is the result of a lookup, the rival's file stays
//	    on top, and only A is replaced. With deletion vectors, the keys of b, c and d are then hidden in the output.
//	  - Elsewhere b would count twice. The task replaces the rival's file too, and writes c+d as a tail. It never adds c
//	    and d themselves again, since Java's expiry deletes a file that any snapshot has removed.
//	  - Rows that were deleted from an append table's inputs are hidden in the output, by their positions.
//	  - If the rival has merged the whole bucket, the work is done, and the task is dropped.
//
// A round costs about what the writer's own merges did. An overwrite, an erasure or a rollback is not caught up with.
// Where keys are unique, or there are none, the task's files must also show as many rows as those that they replace.
// They do not if it has dropped expired rows, so then it is planned again.
//
// # Lookups
//
// A table with deletion vectors, the first-row engine, a lookup changelog or force-lookup has its level 0 lifted after
// each write. The task looks each new key up in the levels that it leaves, and merges the row that it finds there:
//
//	level 0   1 b    2 -D   3 c
//	level 5   1 a    2 a           4 a
//
//	level 4   1 b    2 -D   3 c          with deletion vectors: no -D, and a vector that hides 1 and 2 on level 5
//	changelog -U 1 a, +U 1 b, -D 2 a, +I 3 c
//
// A full-compaction changelog is the same comparison, of the top level with all below it, in a task that takes every
// run.
//
// # Invariants
//
//   - A compaction changes no committed row, except that it removes expired ones. Where scans hide level 0, it makes
//     rows show. As in Java, a lookup also puts a key's only version through the merge engine.
//   - A task takes a bucket's newest runs, never some from the middle, and puts its output on a level below those of
//     the runs that it leaves. So a lower level always has a key's newer versions.
//   - Retractions and expired rows are dropped only where no older version could show in their place: by a task that
//     takes every run of its bucket, or that hides the older versions.
//   - Runs are merged in parts only where the merge engine gives the same rows as if all were merged at once.
//   - A change is logged once, in the snapshot that takes its row to the level from which on rows count as logged.
//   - A task that looks keys up commits only if the levels above 0 and their vectors are exactly those that it read.
//   - Files are read under a schema that is at least as new as theirs, so no column is lost.
//   - The files of an append table's bucket keep their rows in order, unless the caller asks for another.
//   - Rows keep their ids and sequence numbers under row tracking.
package compact
