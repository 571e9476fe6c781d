// Package datafile reads a data file of any format as the columns of a later schema.
//
// A column goes through up to three types. The file's own is what the decoder gives. It differs from the next only in a
// file that Paimon did not write, and package filetype converts it. The stored type is that of the schema with which
// the file was committed. The wanted type is the reader's: a column is matched to it by id, and cast as Java casts it.
//
// Invariants:
//
//   - A file is checked against the size and the row count in its manifest before any row is read.
//   - A column that the file lacks is null.
//   - Statistics go through the same types as values, and are dropped where a step does not keep order.
//   - Every error names the file. Wrong bytes are Corrupt, a sound file that cannot be read is Unsupported, and a panic
//     in a decoder is Internal.
package datafile
