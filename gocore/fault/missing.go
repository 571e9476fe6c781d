package fault

import (
	"errors"
	"fmt"
)

// Thing is the kind of thing that a NotFound error misses.
type Thing string

// The things that can be missing.
const (
	Database    Thing = "database"
	Table       Thing = "table"
	SystemTable Thing = "system table"
	Branch      Thing = "branch"
	Tag         Thing = "tag"
	Snapshot    Thing = "snapshot"
	Changelog   Thing = "changelog"
	Schema      Thing = "schema"
	Column      Thing = "column"
	Partition   Thing = "partition"
	Consumer    Thing = "consumer"
	// Directory is a catalog's inventory of files, not a folder of a file system.
	Directory Thing = "directory"
	// File is a file, an object or a folder of a store.
	File Thing = "file"
	// Bucket is an object store's.
	Bucket Thing = "bucket"
)

// Missing returns a NotFound error that says what is missing. The name is empty if the thing was asked for in another
// way, as a snapshot is by a time. As in fmt.Errorf, %w keeps a cause.
func Missing(thing Thing, name, format string, args ...any) error {
	cause := &missing{thing: thing, name: name, cause: fmt.Errorf(format, args...)}
	return &classified{kind: NotFound, cause: cause, advice: adviceAmong(args)}
}

type missing struct {
	thing Thing
	name  string
	cause error
}

func (e *missing) Error() string { return e.cause.Error() }
func (e *missing) Unwrap() error { return e.cause }

// WhatIsMissing returns the outermost missing thing in the chain of a NotFound error. For any other error both
// results are empty.
func WhatIsMissing(err error) (thing Thing, name string) {
	found, ok := errors.AsType[*missing](err)
	if !ok || KindOf(err) != NotFound {
		return "", ""
	}
	return found.thing, found.name
}
