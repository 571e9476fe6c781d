// Package ingest turns Arrow data into a table's columns. It is the one place that decides whether a column can take a
// value: rows, partition values and the expectations of tests all come through it.
//
// A value arrives as it was meant, or is refused with its column, its row and itself:
//
//   - Columns match by name, and so do the fields of a struct. One that the data lacks is null.
//   - A value changes type only if nothing of it is lost. 3.0 fits an INT and 3.5 does not. A float that meets a
//     DECIMAL counts as the shortest decimal that reads back as it. ISO 8601 text is a date or a time.
//   - Nothing is guessed. A number is never a date, a boolean or text, and a time gains or loses no zone.
//   - NaN is null outside a column of floats, since pandas has no other way to say so.
//   - A VARIANT takes text as JSON, and any other value with its type. A VECTOR takes lists of just its length.
//   - Only the values that rows refer to are judged, not the rest of a dictionary or of a sliced list.
//
// Each batch may have types of its own, and a union gives each value its own. That is how a host without static types
// hands over mixed values, with no need to choose one type for them and round the rest.
//
// A [Reader] converts, a step of bounded bytes at a time. [Reader.Check] then applies the column's constraints: NOT
// NULL, lengths, and that a map has each key once. They are two steps because a writer fills in defaults between them.
// [Fields] goes the other way, and chooses a table's columns for an Arrow schema.
package ingest
