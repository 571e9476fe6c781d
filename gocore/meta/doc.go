// Package meta finds and reads what a table keeps beside its data: schemas, snapshots, tags, branches, consumers,
// long-lived changelogs and manifests. It also says where each data file lies.
//
// A Store is one branch of one table. Layout is the one function from a partition and a bucket to a directory.
//
// Invariants:
//
//   - A list or a manifest is checked against what the file that refers to it records, so that one which was cut short
//     is never taken for a shorter one. Expiry would delete the files that it lost.
//   - A name in the metadata never leads out of its directory. Only an entry's own external path may lie outside the
//     table.
//   - Writers spell some partitions differently, so a file has several possible paths. New files go to the first, and
//     whoever reads or deletes must try them all.
//   - A changelog file may be a slice of another file, which SliceAt names.
package meta
