package rest

import (
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// change is one of the protocol's schema changes.
type change = map[string]any

// renamedByServer are the options in which a server renames a column by itself, and which it may not let us set.
var renamedByServer = []string{option.BucketKey.Key, option.SequenceField.Key}

// alter checks a change by our own rules first, so that it is refused alike in every catalog.
func (t *table) alter(ctx context.Context, v versions.Versions, branch string, alteration versions.Alteration) error {
	latest, err := v.LatestSchema(ctx, branch)
	if err != nil {
		return err
	}
	next, err := alteration.Next(ctx, latest)
	if err != nil || next == nil {
		return err
	}
	wanted := alteration.Change
	changes := append(columnChanges(wanted), optionChanges(wanted, latest.Options, next.Options)...)
	return settle(ctx, t.client.AlterTable(ctx, t.on(branch), changes), func(ctx context.Context) bool {
		after, err := v.LatestSchema(ctx, branch)
		return err == nil && after.ID > latest.ID && shows(after, wanted)
	})
}

func columnChanges(wanted versions.SchemaChange) []change {
	column := wanted.Column
	names := []string{column.Name}
	switch wanted.Action {
	case versions.AddColumn:
		add := change{"action": "addColumn", "fieldNames": names, "dataType": column.Type, "comment": column.Description}
		if column.Default == nil {
			return []change{add}
		}
		return []change{add, {"action": "updateColumnDefaultValue", "fieldNames": names, "newDefaultValue": column.Default}}
	case versions.RenameColumn:
		return []change{{"action": "renameColumn", "fieldNames": names, "newName": wanted.NewName}}
	case versions.DropColumn:
		return []change{{"action": "dropColumn", "fieldNames": names}}
	default:
		return nil
	}
}

// optionChanges also covers the options that follow a renamed or dropped column, most of which a server leaves behind.
func optionChanges(wanted versions.SchemaChange, before, after spec.Options) []change {
	var changes []change
	for _, key := range slices.Sorted(maps.Keys(before.With(after))) {
		old, had := before[key]
		value, has := after[key]
		switch {
		case wanted.Action == versions.RenameColumn && slices.Contains(renamedByServer, key):
		case !has:
			changes = append(changes, change{"action": "removeOption", "key": key})
		case !had || value != old:
			changes = append(changes, change{"action": "setOption", "key": key, "value": value})
		}
	}
	return changes
}

// shows reports whether a schema is as a change would leave it.
func shows(schema *spec.Schema, wanted versions.SchemaChange) bool {
	at := types.IndexOfName(schema.Fields, wanted.Column.Name)
	switch wanted.Action {
	case versions.AddColumn:
		return at >= 0 && schema.Fields[at].Type.String() == wanted.Column.Type.String()
	case versions.RenameColumn:
		return at < 0 && types.IndexOfName(schema.Fields, wanted.NewName) >= 0
	case versions.DropColumn:
		return at < 0
	default:
		allSet := maps.Equal(schema.Options, schema.Options.With(wanted.Set))
		return allSet && !slices.ContainsFunc(wanted.Unset, schema.Options.Reader().Has)
	}
}
