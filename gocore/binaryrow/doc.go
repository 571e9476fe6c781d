// Package binaryrow reads and writes Paimon's binary rows, which hold partitions, keys and statistics in
// manifests, and whose hash chooses a bucket.
//
// A row is a header byte and a null bit for each field, padded to eight bytes; then an eight-byte slot for
// each field; then whatever did not fit a slot, which then holds an offset in its upper half and a size
// in its lower. All is little-endian. In a manifest, a big-endian field count comes first.
package binaryrow
