// Package parquet decodes Parquet pages in bulk, straight into columns.
//
// parquet-go supplies the schema and page index structures and the bit unpacking. Pages are decoded here, because its
// page API decodes a whole page into buffers of its own and trusts the sizes that a file claims.
//
// A file is row groups, then a footer that lists them and the schema. A row group has a chunk of pages for each leaf
// column. A page has repetition levels, definition levels, and the values that are not null. A leaf reads its values
// and leaves its levels behind, from which the groups above it work out their nulls and offsets.
//
// Every decoded page is followed by padding, so that the loops over it may read whole words past its end. The package
// also keeps to the rules of package format.
package parquet
