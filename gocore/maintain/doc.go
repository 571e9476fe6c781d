// Package maintain keeps a table in order: it expires snapshots and changelogs, manages tags, branches and consumers,
// removes orphans, verifies, and accounts for storage. Apart from dropping a table, nothing else deletes a file that
// was ever committed.
//
// A holder is a snapshot, a tag or a long-lived changelog, and the survivors are the holders that stay. Which files a
// holder needs is decided in one place, package internal/liveness. This package decides which holders go, and in which
// order things happen.
//
// # The deletion protocol
//
// No lock is taken, and the process may die at any moment. So whatever deletes does so in this order:
//
//  1. Read what the leaving holders need. These are the candidates.
//  2. Remove the holders' own files.
//  3. Read every survivor, on every branch.
//  4. Delete the candidates that no survivor needs.
//
// Whatever creates a holder from another (a tag from a snapshot, a branch from a tag, a changelog from a snapshot) does
// the reverse: it writes the new holder, then checks that its source is still there, and takes itself back if not. Of a
// deleter and a creator, one therefore always sees the other.
//
// Expiry adds to this. It reads the survivors once before step 2, so that one which is unreadable stops it with
// nothing changed. It looks through the whole range first, because a file that one snapshot deletes may be added again
// by a later one. Then it repeats steps 2 to 4 for a bounded number of snapshots at a time, oldest first, and before
// each repeat checks that no rollback and no consumer has undone its choice.
//
// Orphan removal has no leaving holders. Its candidates are a listing of old files, made before the survivors are read,
// so that a file which is committed in between counts as needed.
//
// # Batches
//
// Expiry frees ids, and both a slow writer and a reader with a stale LATEST must be able to tell. If snapshots go in
// order, that is easy: while N is stored, N+1 has not expired. On a disk they do. On a remote store that would cost a
// round trip each, so there the ids form batches of 32 (see meta.NextBatch), and one request removes a batch. Such a
// request has no order, and a failure or a kill may leave any part of it undone. Three rules contain that:
//
//  1. A batch starts only when every earlier one is gone. So only the oldest batch can have gaps.
//  2. It goes at once only if the first snapshot of the next batch is listed, and expires too. Otherwise it goes in
//     order. So that snapshot shows to anyone, without a hint or a listing, that the history goes on after a gap. A
//     rollback that would take it away is refused. It must not be one that stays: its writer, on finding the parent
//     gone before an earlier snapshot, may take that for a rollback and remove it.
//  3. No other file of a step is deleted until all of its snapshots are gone. So those around a gap are whole.
//
// This is what a gap means to each who meets it, until the next expiry takes the rest of the batch:
//
//	Our writers, readers   They never take the snapshot before it for the latest, nor leave LATEST there: see meta.
//	Time travel, ranges    A time or a range that falls into the gap is refused, never given the snapshot before it.
//	Followers              They read the long-lived changelog, which is written before the batch goes, or else fail.
//	Tags, branches         Their makers check the source itself, so the order does not matter to them.
//	Java's readers         A read of the latest, of a tag or by id is not affected. A search by time may fail.
//	Java's expiry          It passes over missing ids. Its 50 ids a run reach past the batch, and so close the gap.
//
// Long-lived changelogs go in the same batches. No commit depends on their order.
//
// # Invariants
//
//   - A holder that is listed is whole. A crash leaves at worst some orphans.
//   - Damage never becomes deletion. If a survivor cannot be read, or a branch shows that it has lost snapshots, no
//     file is freed. A tag or branch can be removed all the same, or one broken tag would block upkeep for good.
//   - LATEST is true before an id is freed, and an expiry that finishes leaves no gap in the ids. Java relies on both.
//   - If snapshot N is stored although N+1 has expired, the first snapshot of the next batch is stored too.
//   - A hint never says which snapshots there are. A LATEST above the newest snapshot is evidence of a loss, and is
//     never overwritten by upkeep. A commit replaces it with a note, which stops upkeep just the same.
//   - Under a catalog's server, the latest snapshot is the server's, and a tag, branch or consumer counts if either
//     the server or a file shows it.
//
// # Designs that were rejected
//
//   - Deleting the files that each snapshot's delta marks as deleted, as Java does. It reads less, but takes files that
//     a branch, a long-lived changelog or a restored snapshot still needs.
//   - Deleting the data first and the snapshot last. It leaves no orphans, but a crash leaves a listed snapshot without
//     its rows, and a tag made meanwhile has no way to notice.
//   - One set of all the files that expiring snapshots need. Its memory grows with the backlog, not with the table.
//   - Moving EARLIEST past a batch before it goes. Java would see no gap, but its expiry would never take what a kill
//     leaves, and would delete the files of those snapshots. Nor could a commit rely on a hint that any slow expiry
//     may set back.
//   - A lock. Java's expiry, tags and branches take none, so it would guard only against ourselves.
//
// # What the protocol cannot prevent
//
// Java does not check its source after writing a tag, nor its parent after writing a snapshot. A tag that it makes of a
// snapshot in the moment of expiry can lose its files, and a commit of its that pauses across two others and an expiry
// is lost (see strayLatest). Both happen under Java's own expiry too. A writer that checks only its parent, as releases
// of this client without batches do, loses such a commit if it also lands in a gap. So can any writer, if a rollback
// into a batch runs at the very time at which that batch fails in part. Nor can anything here see a copy of the table
// that shares its external files (see outsideFiles).
//
// # Where to look
//
//	Which snapshots go     retention.go, choose.go, consumers.go
//	Expiry                 expire.go, expiring.go, batches.go, changelogs.go, hints.go; its preview in plan.go
//	Tags and branches      tags*.go, branches*.go, removal.go, iceberg.go
//	Going back             rollback.go, forward*.go; the tags that a restore leaves in pins.go
//	Orphans                orphans.go, places.go
//	Erasure and repair     erase*.go, repair*.go
//	Deleting itself        delete.go, outside.go
//	Reports                verify*.go, usage.go, account.go
package maintain
