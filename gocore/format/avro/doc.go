// Package avro reads and writes Avro object container files, in Paimon's mapping of types.
//
// A file is a header, which holds the schema and the codec, and then blocks: a row count, a size, the compressed rows,
// and the header's sync marker. Every count is checked against the bytes that are left.
//
// hamba/avro parses schemas and writes files. Rows are decoded here, into columns, because the library's decoder makes
// a Go value of each and believes the counts that a file claims. The package also keeps to the rules of package format.
package avro
