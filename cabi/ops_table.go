package main

import (
	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func init() {
	reads("table.open", func(c *call, _ none, arguments opening) (any, error) {
		arguments.Given.WarnOfNearMisses(c.ctx)
		return c.table(catalog.OpenTable(c.ctx, arguments.Reference))
	})
	reads("table.schema", func(c *call, t *table.Table, _ none) (any, error) {
		schema, err := t.Schema(c.ctx)
		if err != nil {
			return nil, err
		}
		return c.schema(types.ArrowSchema(schema.Fields)), nil
	})
	reads("table.describe", func(c *call, t *table.Table, _ none) (any, error) {
		schema, err := t.Schema(c.ctx)
		if err != nil {
			return nil, err
		}
		return map[string]any{
			"primary_keys":   append([]string{}, schema.PrimaryKeys...),
			"partition_keys": append([]string{}, schema.PartitionKeys...),
			"options":        t.Store().Options(schema).WithoutSecrets(),
			"branch":         t.Store().Branch,
		}, nil
	})
	reads("table.same_as", func(_ *call, t *table.Table, arguments struct {
		Table handle `json:"table"`
	}) (any, error) {
		other, err := lookUp[*table.Table](arguments.Table)
		return err == nil && t.SameAs(other), err
	})
	reads("table.latest_snapshot_id", func(c *call, t *table.Table, _ none) (any, error) {
		return t.LatestSnapshotID(c.ctx)
	})
}

// opening is the arguments that open a table or a catalog.
type opening struct {
	table.Reference
	// Given has those of the options that the user has just given. It is nil when the object is merely opened again.
	Given spec.Options `json:"given"`
}

// opened is a table or a catalog as a result.
type opened struct {
	Handle handle `json:"handle"`
	// Reference is the arguments with which table.open or catalog.open opens it again, in this process or another.
	table.Reference
}

// table returns the result from which the host makes a table.
func (c *call) table(t *table.Table, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return opened{Handle: c.keep(t), Reference: t.Reference()}, nil
}
