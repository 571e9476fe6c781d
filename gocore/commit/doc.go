// Package commit adds snapshots to a table. Writes and compactions all commit through it, in the same three steps.
//
// # The protocol
//
// Stage. The caller writes its data files, under names that nobody else uses, and makes them durable. No snapshot
// names them, so no reader sees them.
//
// State what must still hold. The caller gives a [Scope], the partitions that its change depends on, and a [Prepare],
// which turns the staged files into a [Change] on top of a given [State]. A [Requirement] refuses a state in which the
// change would be wrong: a compaction's inputs are gone, or the rows that a rewrite has read have changed.
//
// Publish. [Committer.Commit] repeats these steps until one of them ends it:
//
//  1. Read the latest snapshot, the parent, and its live files in scope. An append needs few of those, or none.
//  2. Check the requirements, and prepare the change on top of that state.
//  3. Write the change's manifests, which serve every attempt for as long as the change stays the same. Under row
//     tracking its new rows first get the ids that follow the parent's, so each attempt has its own.
//  4. Write what depends on the parent: the base manifest list, merged manifests and the index manifest.
//  5. Check that the staged files still fit the latest schema.
//  6. Ask the table's Versions to make the snapshot the parent's successor. In a plain directory that creates
//     snapshot-N only if it is absent; package meta sets out how. A catalog's server decides for itself.
//  7. If another writer was first, delete what step 4 wrote, wait a random time, and start again.
//
// # The three outcomes
//
//   - Committed: a [Result]. Whatever fails afterwards is only a warning.
//   - Certainly not committed: any error but the next. The manifests are gone again, and the caller may delete its
//     staged files.
//   - Unknown: fault.CommitStateUnknown. A snapshot may name the files, so nobody may delete one, and nobody may try
//     again blindly, which could commit the rows twice.
//
// # Invariants
//
//   - Every file that a snapshot names is durable before the snapshot is published.
//   - A change is published only on top of the very state that it was checked against and prepared for. So commits are
//     serializable as far as their requirements say, without a lock.
//   - A Delete entry repeats the Add entry that it cancels, so it is always copied from a State.
//   - A snapshot's time is never before its parent's, unless the parent's is minutes in the future.
//
// # Designs that were rejected
//
//   - A lock of our own around the commit. Object stores have none, Java writers would not take it, and a writer that
//     dies would keep it. A catalog's lock, which Java takes too, is held where there is one.
//   - Checking that snapshot-N is absent, and then renaming. Two writers can both pass the check, and one commit is
//     lost.
//   - Looking for conflicts once, before the first attempt. Each lost race brings a commit that was not looked at.
//   - Comparing only the files that two commits delete, as Java does. Two upserts of one bucket then keep overlapping
//     sequence numbers, and the earlier can win. Prepare sees every parent, so that a writer can renumber.
//   - Giving up after ten lost races. Each is another writer's progress, so only time limits the attempts.
//   - A write and its compaction in one snapshot. A conflict in the compaction would fail the write, and readers of
//     changes could not tell new rows from rewritten ones.
package commit
