// Package deletions deletes rows of data files without rewriting them, by writing deletion vectors.
//
// An [Edit] lists the rows that are to be hidden, and the files that leave the table with their vectors. [Writer.Write]
// carries it out on top of a commit.State, and returns the index entries of a commit.Change.
//
// # Invariants
//
//   - A data file has at most one vector, which lies in an index file of its own bucket.
//   - A bucket has at most one index file of vectors, since Java keeps only one. The exception is an append table
//     without buckets: there an edit replaces only the index files that it touches.
//   - The entries are right only on top of a state whose buckets have the same index files as the one they were made
//     for. The caller writes them anew for each state, or requires that.
package deletions
