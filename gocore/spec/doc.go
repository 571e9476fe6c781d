// Package spec is Paimon's JSON metadata: schemas, snapshots, tags, consumers and options.
//
// It parses and writes these files, and does no input or output. A value that has been read is shared, so it never
// changes: copy it first. Fields that this client does not know are kept, and are written again.
//
// Options are plain text under Java's keys. What each means is declared once, in internal/option, which also feeds
// ImmutableOptions and TableTypes. Options may hold credentials: show them only through Masked or WithoutSecrets.
package spec
