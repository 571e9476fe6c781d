// Package operation records in a snapshot what its commit was for, and reads that back.
//
// Java's field takes only the names of an enum, and Java cannot parse a snapshot that has another. So the field gets
// the closest of those, and a property gets our own name wherever that differs.
//
// Java copies all properties of a snapshot into the next when it compacts manifests or rolls back. Ours therefore come
// with the id of the snapshot that they speak of, and count only there.
package operation

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/spec"
)

// The operations that are not a write's own name in capitals.
const (
	Erase   = "ERASE"
	Refresh = "REFRESH"
	Restore = "RESTORE"
	Revert  = "REVERT"
	// Write stands for several staged writes of different kinds.
	Write = "WRITE"
)

// The properties in which a commit may count the rows that it changed.
const (
	RowsInserted = prefix + "rows-inserted"
	RowsUpdated  = prefix + "rows-updated"
	RowsDeleted  = prefix + "rows-deleted"
)

// The properties in which a restore of a whole table, and a revert, give the id of their target. Count reads them too.
const (
	RestoredSnapshot = prefix + "restored-snapshot"
	RevertedSnapshot = prefix + "reverted-snapshot"
)

// NextSequence is the property in which a commit may give a sequence number above all in its snapshot. Count reads it.
const NextSequence = prefix + "next-sequence"

const (
	prefix       = "paimon_go."
	nameProperty = prefix + "operation"
	idProperty   = prefix + "snapshot"
)

// inJava has, for each operation, the name in Java's enum that fits it, if any does.
var inJava = map[string]string{
	"APPEND": Write, "UPSERT": Write, "WRITE_CHANGES": Write, Refresh: Write, Write: Write,
	"OVERWRITE": "OVERWRITE", "DELETE": "DELETE", "UPDATE": "UPDATE", "MERGE": "MERGE",
	"CREATE_TABLE_AS_SELECT": "CREATE_TABLE_AS_SELECT",
}

// Record stores an operation, which may be empty, in a snapshot that has its id and its other properties.
func Record(snapshot *spec.Snapshot, name string) {
	name = strings.ToUpper(name)
	if name == "" && snapshot.CommitKind == spec.Compact {
		name = string(spec.Compact)
	}
	snapshot.Operation = inJava[name]
	properties := map[string]string{}
	maps.Copy(properties, snapshot.Properties)
	if name != snapshot.Operation {
		properties[nameProperty] = name
	}
	counts := cmp.Or(properties[RowsInserted], properties[RowsUpdated], properties[RowsDeleted], properties[NextSequence])
	if properties[nameProperty] != "" || counts != "" {
		properties[idProperty] = strconv.FormatInt(snapshot.ID, 10)
		snapshot.Properties = properties
	}
}

// Of returns a snapshot's operation, whoever recorded it, or "".
func Of(snapshot *spec.Snapshot) string {
	return cmp.Or(own(snapshot, nameProperty), snapshot.Operation)
}

// Count returns one of the counts of rows, if the commit recorded it.
func Count(snapshot *spec.Snapshot, property string) (rows int64, known bool) {
	rows, err := strconv.ParseInt(own(snapshot, property), 10, 64)
	return rows, err == nil
}

// OtherProperties returns a snapshot's properties without our own bookkeeping.
func OtherProperties(snapshot *spec.Snapshot) map[string]string {
	others := maps.Clone(snapshot.Properties)
	maps.DeleteFunc(others, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
	return others
}

// own returns one of our properties, unless it was copied from another snapshot.
func own(snapshot *spec.Snapshot, property string) string {
	id, marked := snapshot.Properties[idProperty]
	if marked && id != strconv.FormatInt(snapshot.ID, 10) {
		return ""
	}
	return snapshot.Properties[property]
}
