package versions

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Alteration is a change of schema in two forms: as data, for a server to carry out, and as its result.
type Alteration struct {
	Change SchemaChange
	// Next returns the schema that follows latest, or nil if nothing would differ. It refuses what Java would refuse,
	// and may be called again with a newer schema.
	Next func(ctx context.Context, latest *spec.Schema) (*spec.Schema, error)
}

// Action names a kind of SchemaChange.
type Action string

// The actions.
const (
	AddColumn    Action = "add_column"
	RenameColumn Action = "rename_column"
	DropColumn   Action = "drop_column"
	AlterOptions Action = "alter_options"
)

// SchemaChange is a change of schema as data that can be sent.
type SchemaChange struct {
	Action Action
	// Column is the column to add, rename or drop. Only one that is added has more than a name.
	Column  types.Field
	NewName string
	Set     spec.Options
	Unset   []string
}
