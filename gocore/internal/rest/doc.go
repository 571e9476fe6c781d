// Package rest is the REST catalog: a server keeps the names, each table's latest schema and snapshot, and its
// branches, while the rows stay in files that we read and write ourselves. Package api speaks the protocol.
//
// It keeps these invariants:
//
//   - The server writes every snapshot and schema file. We never do, except for an external table's snapshots, which
//     the server leaves to files.
//   - A handle belongs to one table, known by its id and its path, and not to a name. The protocol addresses tables by
//     name, so an answer about snapshots, tags, consumers or branches counts only once the name is seen, after that
//     answer, to lead to the same table still. Otherwise expiry could judge one table's files by another's snapshots.
//   - fault.NotFound about a snapshot, tag or branch means that it is gone from a table that is there. Upkeep frees the
//     files of what is gone, so a table that vanished is never reported in that way.
//   - A change that failed may have been made all the same. It is then looked for, and counts as done if it is found.
//     The type publisher sets out how that makes a commit happen exactly once.
package rest
