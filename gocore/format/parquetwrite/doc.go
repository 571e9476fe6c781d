// Package parquetwrite writes columns as Parquet, with the types, field ids and nesting that Java Paimon uses.
//
// Each column is cut into pages, which are encoded and compressed as soon as they are full and wait in memory
// for the end of their row group. Columns do that in parallel.
//
// parquet-go supplies the footer's structures, the run-length encoding and some codecs. Its own writer is not used: it
// takes a table's columns only as one parquet.Value for each value, and cannot write the field id 0, which a table's
// first column has. docs/performance.md has the measurements.
//
// A bound in the statistics is never inside the range of the values, since readers skip pages and files by them.
package parquetwrite
