// Package ddl creates and changes a table's schema.
//
// Java checks a schema whenever it opens the table, so one that breaks its rules locks every engine out. Each new
// schema is therefore checked here first, by the rules of Paimon 2.0 and 2.1 together:
//
//   - What would keep Java from opening or reading the table, or everybody from writing it, is refused.
//   - What only stops Java's writers is a warning, since Java itself stores such options, and this client copes.
//   - A change is judged by the problems that it adds. So a table that is invalid already can be mended, step by step.
//
// An option that names a column follows its rename. It goes with the column if it is only about that one, and otherwise
// keeps it from being dropped. Which options those are, and which may not change, is declared in internal/option.
package ddl
