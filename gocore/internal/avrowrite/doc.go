// Package avrowrite writes Avro files through hamba/avro, with the schema that Java gives the same fields, and
// carries along the fields of other writers that this client does not know.
//
// An unknown field is never interpreted. A reader keeps its declaration (UnknownSchemas) and the bytes of its value
// (UnknownColumn), and Encode writes both again, after the known fields of the same record. The rows of one file may
// come from files with different schemas:
//
//   - The new file declares each unknown field that any row has.
//   - A row that lacks one gets the field's default. Without a default it gets null, which is how Java reads a field
//     that a file lacks, and the type is widened to allow that.
//   - Two rows whose fields share a name but not a type cannot lie in one file. That is ErrConflict.
//
// A record's place is the name that Java gives its type, such as "record__FILE".
package avrowrite
