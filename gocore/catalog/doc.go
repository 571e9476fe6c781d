// Package catalog turns names into tables.
//
// A catalog is either a warehouse, which is a directory in which the table db.t lies at db.db/t, or a server that
// keeps the names, as the option metastore says. This package does what is the same for all of them: it parses names,
// applies defaults, checks new schemas and records activity.
//
// A table of a warehouse is its directory, and may as well be opened by its location. A table of a server must not be:
// the server would not learn of its commits. So a table is handed to other processes as a table.Reference, which
// OpenTable opens the way that it was opened first.
package catalog
