// Package table is one Paimon table. With package catalog it is all that a program needs to write, read and expire.
//
// It holds no logic of its own about rows or files. A [Table] hands each job to the package that does it (scan, audit,
// write, compact, ddl, maintain), and records the job in the warehouse's activity tables.
//
// # Invariants
//
//   - A Table remembers nothing that can change, so each call sees the latest snapshot and schema.
//   - A [Scan] is pinned when it is made: to a snapshot or a range, and to a schema. It gives the same rows every time,
//     in any process, for as long as its snapshots are kept.
//   - A table is its [Reference], not its directory. Whatever opens it again must go by that, or a catalog's server
//     would be bypassed.
//   - A write that is given a scan knows where its rows came from. It is refused if storing them would lose a row that
//     the scan hid, or replace one that is newer than the scan.
package table
