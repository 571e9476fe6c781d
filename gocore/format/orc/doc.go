// Package orc reads ORC files column by column, as Paimon writes them.
//
// A file is stripes of rows, then a footer that lists them and the tree of types, then a postscript that
// says how the rest is compressed. A stripe has a few streams for each node of that tree, and a footer
// that lists them. Its row index holds statistics, and stream positions, for every 10,000 rows or so.
//
// The tree of types has a node for each column and each part of one, and each node decodes its own streams. A stream
// keeps its first error and then yields zeros, so the loops over values do not test for one.
//
// The package also keeps to the rules of package format.
package orc
