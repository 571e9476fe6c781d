package catalog

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// parseWholeTable parses a table's own name, which has no branch or system table.
func parseWholeTable(name string) (Identifier, error) {
	id, err := ParseIdentifier(name)
	if err == nil && (id.Branch != "" || id.System != "") {
		err = fault.InvalidArgument.Errorf("%s names a branch or a system table; give a table's own name, without $", name)
	}
	return id, err
}

func parseNewTable(name string) (Identifier, error) {
	id, err := parseWholeTable(name)
	if err != nil {
		return id, err
	}
	return id, metastore.CheckNewDatabase(id.Database)
}

// CreateTable makes a table, and its database if need be, or fails with fault.AlreadyExists.
func (c *Catalog) CreateTable(ctx context.Context, name string, definition ddl.Definition) (*table.Table, error) {
	if err := c.create(ctx, name, definition); err != nil {
		return nil, err
	}
	return c.Table(ctx, name)
}

func (c *Catalog) create(ctx context.Context, name string, definition ddl.Definition) (err error) {
	event := c.begin(ctx, "create_table", name, describeDefinition(definition))
	defer func() { event.End(nil, err) }()
	id, err := parseNewTable(name)
	if err != nil {
		return err
	}
	definition.Options.WarnOfNearMisses(ctx)
	definition.Options = c.tableDefaults().With(definition.Options)
	schema, err := definition.Schema()
	if err != nil {
		return err
	}
	if err := ddl.CheckNew(ctx, schema); err != nil {
		return err
	}
	return c.createUnlessDirectory(ctx, id, schema)
}

func (c *Catalog) tableDefaults() spec.Options {
	defaults := spec.Options{}
	for key, value := range c.names.Options() {
		if key, ok := strings.CutPrefix(key, option.TableDefaultPrefix); ok {
			defaults[key] = value
		}
	}
	return defaults
}

// RenameTable gives a table a name that is free, in any database that exists. Tables that were opened under the old
// name stop working: their calls fail with fault.NotFound, and commit nothing.
func (c *Catalog) RenameTable(ctx context.Context, name, newName string) (err error) {
	event := c.begin(ctx, "rename_table", name, activity.Fields{"new_name": newName})
	defer func() { event.End(nil, err) }()
	from, err := parseWholeTable(name)
	if err != nil {
		return err
	}
	to, err := parseNewTable(newName)
	if err != nil {
		return err
	}
	err = c.names.RenameTable(ctx, from.name(), to.name())
	if thing, _ := fault.WhatIsMissing(err); thing == fault.Table {
		return c.explainMissing(ctx, from, err)
	}
	return err
}

// DropTable deletes a table's directory with all its branches. It follows no link, and leaves files at external
// paths alone. A drop that is cut short can be run again.
func (c *Catalog) DropTable(ctx context.Context, name string) (err error) {
	event := c.begin(ctx, "drop_table", name, nil)
	defer func() { event.End(nil, err) }()
	id, err := parseWholeTable(name)
	if err != nil {
		return err
	}
	err = c.names.DropTable(ctx, id.name())
	if isMissingTable(err) {
		return c.explainMissing(ctx, id, err)
	}
	return err
}
