// Package system presents a table's metadata as tables, with Java's columns and spellings.
//
// Java shows times on the clock of its process. Here they are in UTC.
//
// Each table is a list of fields and a function that adds rows, named in definitions. A table is built whole and then
// streamed. It shows no snapshot or schema that is newer than the read, and passes over a file that went away after it
// was listed. Secrets among the options are masked. A table whose rows would differ from Java's is refused.
package system
