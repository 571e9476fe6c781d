// Package versions is the seam between a table and whoever decides what its newest version is.
//
// Data, manifests and older schemas and snapshots are always files, and never change. What can change is which
// snapshot and which schema are the latest, and which branches there are. For a table in a plain directory, the files
// decide that too: package meta implements Versions with files that are created only if they are absent. For a table
// in a REST catalog the server decides, and writing those files ourselves would go behind its back.
//
// Nobody else asks which of the two it is. Readers, writers and upkeep call a meta.Store, which asks its Versions.
//
// Every implementation keeps these invariants, which package catalogtest checks:
//
//   - Of all the snapshots that are proposed on top of one parent, at most one wins.
//   - A proposal is committed at most once, however often a request is repeated.
//   - Publish says "lost", or fails with anything but fault.CommitStateUnknown, only if it is certain that the proposal
//     is not committed and never will be. The caller then deletes its files.
package versions
