package catalog

import (
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// Identifier names a table as in db.t, db.t$branch_dev, db.t$snapshots or db.t$branch_dev$snapshots.
type Identifier struct {
	Database, Table string
	// Branch and System, the name of a system table, may be empty.
	Branch, System string
}

// ParseIdentifier splits a name at its first dot. A part in backticks may hold dots. No part can lead out of
// the warehouse.
func ParseIdentifier(name string) (Identifier, error) {
	database, object, ok := strings.Cut(name, ".")
	if quoted, isQuoted := strings.CutPrefix(name, "`"); isQuoted {
		database, object, ok = strings.Cut(quoted, "`.")
	}
	if len(object) > 1 && object[0] == '`' && object[len(object)-1] == '`' {
		object = object[1 : len(object)-1]
	}
	parts := strings.Split(object, "$")
	id := Identifier{Database: database, Table: parts[0]}
	suffixes := parts[1:]
	if len(suffixes) > 0 && strings.HasPrefix(suffixes[0], "branch_") {
		id.Branch, suffixes = strings.TrimPrefix(suffixes[0], "branch_"), suffixes[1:]
		if err := meta.CheckName("branch", id.Branch); err != nil {
			return Identifier{}, err
		}
	}
	if len(suffixes) == 1 && suffixes[0] != "" {
		id.System, suffixes = suffixes[0], nil
	}
	if !ok || len(suffixes) > 0 {
		return Identifier{}, fault.InvalidArgument.Errorf(
			"%q is not a table's name; write database.table or database.table$branch_name", name)
	}
	if err := meta.CheckName("database", id.Database); err != nil {
		return Identifier{}, err
	}
	return id, meta.CheckName("table", id.Table)
}

// String returns the database and the table, without a branch or a system table.
func (id Identifier) String() string { return id.name().String() }

func (id Identifier) name() metastore.Name {
	return metastore.Name{Database: id.Database, Table: id.Table}
}

func identifierOf(name metastore.Name) Identifier {
	return Identifier{Database: name.Database, Table: name.Table}
}
