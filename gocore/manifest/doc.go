// Package manifest reads and writes manifest lists, manifests and index manifests.
//
// A snapshot names manifest lists, whose rows (Meta) name manifests, whose rows (Entry) add and delete data files. It
// also names an index manifest, whose rows (IndexEntry) are the live index files. Each is an Avro file, or in some
// older tables an ORC file. This package works on bytes: package meta fetches them, and checks them against the file
// that refers to them.
//
// Invariants:
//
//   - Decoding a file and encoding its rows loses nothing. Fields that a newer Paimon added travel in Unknown, so code
//     that changes a row copies it and does not build a new one.
//   - Fields are matched by name. A nullable one that an older writer lacks is nil, and a missing required one is
//     damage.
//   - A _VERSION that is not known is refused before any other field is believed.
//   - A decoded row shares no memory with the file.
//
// The fields of each kind of file stand in layout.go. decode.go and encode.go take them in that order.
package manifest
