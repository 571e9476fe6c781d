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
//
// # Finding the latest snapshot
//
// The latest snapshot is the file with the highest id. A listing shows it, but costs as much as the history is long,
// so a store that is Remembering first tries to prove a guess:
//
//  1. LATEST gives the guess, N. If N+1 exists, the guess is that one, once.
//  2. N exists, and N+1 does not. Nor does N+2 or, on a disk, N+4, N+8 and so on up to N+65536.
//  3. After that, N-64 exists, and EARLIEST is not above N.
//
// Ids are taken in order, so N+1 is absent only if it has yet to be committed, or has expired. Expiry goes oldest
// first, and step 3 shows that it had not come near. If any step fails, the snapshots are listed:
//
//   - LATEST is missing, corrupt, too high, or more than one behind, as it also is during a rollback.
//   - A slow Java writer has created an expired id again, and named it in LATEST. N-64 is gone then, even if the expiry
//     was killed before it wrote EARLIEST. If Java has built 64 more snapshots on that stray, EARLIEST is above them.
//   - The history is short.
//
// Nothing is carried from one call to the next, so a rollback or a new table in the same place needs no care. What can
// mislead is a stale LATEST together with snapshot files that something other than expiry removed just after it, if no
// probe of step 2 lands beyond them. The same goes for a true LATEST far below a stray, which a writer that raced with
// a rollback can leave. Whoever deletes uses a Direct store, which always lists, and stops at both: see CheckOneEnd.
//
// On S3 one listing of all that starts with "s" shows both schema/ and snapshot/, with an ETag for each file. If it
// fits a short page, this glance takes the place of the steps above.
//
// # Expiry in batches
//
// On a remote store, expiry removes the snapshots of an aligned batch of ids in one request (see NextBatch), which may
// take effect in any order, or in part. Batches go strictly in order, each only while the first id of the next one is
// stored, and only once LATEST is true. So if N has been freed while N-1 is stored, both are in the oldest batch, and
// NextBatch(N-1) exists. A writer looks for that one before it takes its stored parent as proof: see filePublisher.
// The 64 of step 3 reaches below any batch that holds N.
//
// # What is remembered
//
// A Remembering store keeps up to 64 MiB, and drops what was used least recently:
//
//   - Manifests, their lists and index manifests, decoded. Their names are never used again. On a disk each use checks
//     the file's size and time, so damage shows. On a remote store it shows only to a Direct store, or a new one.
//   - The bytes of schemas, snapshots and LATEST. Their names are used again after a rollback or in a new table, so the
//     bytes count only where the ETag of a glance is their MD5 sum.
package meta
