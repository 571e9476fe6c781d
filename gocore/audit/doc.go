// Package audit is the audit log: the reader of package scan told to keep retractions and level 0, with system
// columns in front, over a snapshot or over a range of commits.
//
// [Resolve] pins a [Range], and [Range.Plan] gives its splits. [OpenDiff] and [OpenExact] read those of the modes that
// compare; the others are read like any scan's.
//
// # The modes
//
// A table holds (1, a) and (2, b). One commit writes (1, c) and (2, b), and the next deletes the key 1:
//
//	Delta      +I 1 c, +I 2 b, -D 1 null     what was written
//	Changelog  whatever the producer stored
//	Diff       -D 1 null, +I 2 b             Java's comparison of the files that the ends do not share
//	Exact      -U 1 a, +U 1 c, -D 1 c        each commit's state against the one before
//	Net        -D 1 a                        the end's state against the start's
//
// A state is the rows of a snapshot's audit log that are not retractions, read with the latest schema.
//
// # Invariants
//
//   - A range is never silently shortened. One that needs what has expired is fault.NotFound.
//   - Read in the order of its splits, a range gives each key's changes in commit order.
//   - Applied in order to the start's state, the rows of Exact and Net give the end's. Each -U and -D is a row that is
//     there at that time, and each -U is directly followed by its +U, in the same batch.
//   - A filter and a choice of columns narrow what is shown, and never what is compared. Only a [Screen] does that.
package audit
