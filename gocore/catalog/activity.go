package catalog

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
)

// ActivityTables returns the warehouse's activity tables: to enable, disable and flush them. A REST catalog has none,
// and refuses to enable them.
func (c *Catalog) ActivityTables() activity.Warehouse {
	w := c.names.Warehouse()
	registry, _ := c.names.(metastore.Registry)
	return activity.Warehouse{FS: w.FS, Root: w.Root, Locks: w.Locks, Registry: registry}
}

// recorderOf returns the recorder of a name, which need not be valid.
func (c *Catalog) recorderOf(name string) *activity.Recorder {
	if id, err := ParseIdentifier(name); err == nil {
		name = id.String()
	}
	return c.activity.Of(name)
}

// begin starts an event about a table.
func (c *Catalog) begin(ctx context.Context, action, name string, arguments activity.Fields) *activity.Event {
	return c.recorderOf(name).Begin(ctx, activity.CatalogService, action, arguments)
}

func describeDefinition(d ddl.Definition) activity.Fields {
	columns := make([]activity.Fields, len(d.Fields))
	for i, field := range d.Fields {
		columns[i] = activity.Fields{"name": field.Name, "type": field.Type}
	}
	return activity.Fields{
		"columns": columns, "primary_keys": d.PrimaryKeys, "partition_keys": d.PartitionKeys,
		"options": d.Options, "comment": d.Comment,
	}
}
