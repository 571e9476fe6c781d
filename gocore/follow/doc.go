// Package follow walks through a table's commits in order, and keeps a consumer's place among them.
//
// A follower gives out steps. A step is a range of commits that can all be read in one way: from their changelogs,
// from the rows that they wrote, or by comparing snapshots. The first step may be the whole table.
// Package audit reads the rows of a step; this package only decides where each begins and ends.
//
// In the modes exact and net, metadata cannot say that a commit changed nothing, so a step may have no rows.
//
// # The consumer's place
//
// The place is Java's consumer file, so that every engine's expiry keeps what the follower has yet to read. Each call
// of Next does three things, in this order:
//
//  1. It takes the step before as finished.
//  2. It plans the next step.
//  3. It saves the place, and then returns the step.
//
// So a crash repeats one step and skips none. Planning comes before saving because a diff needs the snapshot before its
// first commit. The file then names that snapshot, with the stage spec.ConsumerDone, which Java ignores.
//
// A follower that has caught up cannot know whether the next commit will be an overwrite. Our expiry therefore keeps
// the snapshot before a consumer's next one if that one is. Java's does not.
//
// # Polling
//
// A whole look finds the latest snapshot, and compares the last one that was handed over with what its id holds now.
// That shows an expiry or a rollback that has passed the follower. Where a whole look takes a remote store several
// requests, an idle follower only asks whether the next snapshot exists, and takes a whole look when it does, and every
// ten seconds. So a new commit shows at once, and a failure that much later.
//
// # Invariants
//
//   - There is never a silent gap. A follower either gives out a commit's changes or fails. Only a commit without
//     changes, or an overwrite that it was told to skip, is passed over.
//   - The saved place never moves past a step that the caller has not finished.
//   - After an error, Next can be called again, and goes on from the same place.
//   - A rollback past the place is an error for as long as the follower runs, even once the ids have been used again.
package follow
