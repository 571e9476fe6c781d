// Package format is what the readers of Parquet, ORC and Avro files have in common.
//
// Every reader keeps to these rules:
//
//   - It appends straight to the caller's vectors, and passes over rows that are not asked for where the format allows.
//   - It checks each count and size against the bytes that are left, so damage is an error and never a panic, and
//     memory grows only with what a file really holds.
//   - An error without a fault kind means that the bytes are wrong. A sound file that it cannot read is Unsupported.
//   - It decodes a column only as a type that holds its values. Package datafile converts the others.
package format
