package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// Table opens db.t or db.t$branch_name.
func (c *Catalog) Table(ctx context.Context, name string) (*table.Table, error) {
	return c.TableWith(ctx, name, nil)
}

// TableWith is Table with options on top of the stored ones, as table.Open takes them.
func (c *Catalog) TableWith(ctx context.Context, name string, options map[string]string) (*table.Table, error) {
	spec.Options(options).WarnOfNearMisses(ctx)
	id, err := parseTableName(name)
	if err != nil {
		return nil, err
	}
	t, err := c.open(ctx, id, options)
	if isMissingTable(err) {
		return nil, c.explainMissing(ctx, id, err)
	}
	return t, err
}

func parseTableName(name string) (Identifier, error) {
	id, err := ParseIdentifier(name)
	if err == nil && id.System != "" {
		err = fault.InvalidArgument.Errorf(
			"%s names a system table; get the table %s, and ask it for its system table %q", name, id, id.System)
	}
	return id, err
}

func (c *Catalog) open(ctx context.Context, id Identifier, given spec.Options) (*table.Table, error) {
	options := spec.Options{}
	if id.Branch != "" {
		options[option.Branch.Key] = id.Branch
	}
	if other, named := given[option.Branch.Key]; named && id.Branch != "" && other != id.Branch {
		return nil, fault.InvalidArgument.Errorf(
			"the name of %s asks for the branch %s, and the options for %s; choose one", id, id.Branch, other)
	}
	store, err := c.names.Locate(ctx, id.name(), options.With(given))
	if err != nil {
		return nil, err
	}
	return table.OpenStore(ctx, store)
}

// OpenTable opens a table again from its reference, through its catalog if it has one.
func OpenTable(ctx context.Context, reference table.Reference) (*table.Table, error) {
	ctx = option.Checked(ctx)
	if len(reference.Catalog) == 0 {
		return table.Open(ctx, reference.Location, reference.Options)
	}
	c, err := Open(ctx, reference.Catalog[option.Warehouse.Key], reference.Catalog)
	if err != nil {
		return nil, err
	}
	t, err := c.TableWith(ctx, reference.Name, reference.Options)
	if err == nil && reference.ID != "" && t.Reference().ID != reference.ID {
		return nil, fault.Missing(fault.Table, reference.Name,
			"the table %s was dropped or renamed, and another has its name; get that from the catalog", reference.Name)
	}
	return t, err
}

// TableExists reports whether db.t, or its branch db.t$branch_name, exists.
func (c *Catalog) TableExists(ctx context.Context, name string) (bool, error) {
	id, err := parseTableName(name)
	if err != nil {
		return false, err
	}
	_, err = c.open(ctx, id, nil)
	if thing, _ := fault.WhatIsMissing(err); thing == fault.Branch || isMissingTable(err) {
		return false, nil
	}
	if errors.Is(err, fault.Unsupported) && id.Branch == "" {
		// A table of a type that cannot be opened exists all the same. A view is no table.
		tables, err := c.Tables(ctx, id.Database)
		return slices.Contains(tables, id.Table), err
	}
	return err == nil, err
}

// Tables lists a database's tables, sorted.
func (c *Catalog) Tables(ctx context.Context, database string) ([]string, error) {
	if err := meta.CheckName("database", database); err != nil {
		return nil, err
	}
	return sorted(c.names.Tables(ctx, database))
}

// AllTables lists the tables of every database, sorted, by the names that Table takes.
func (c *Catalog) AllTables(ctx context.Context) ([]string, error) {
	databases, err := c.Databases(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, database := range databases {
		tables, err := c.Tables(ctx, database)
		// A database may be dropped between the two listings.
		if thing, _ := fault.WhatIsMissing(err); err != nil && thing != fault.Database {
			return nil, err
		}
		for _, name := range tables {
			names = append(names, Identifier{Database: database, Table: name}.String())
		}
	}
	return names, nil
}

// sorted sorts a listing, which is never nil.
func sorted(names []string, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	names = append([]string{}, names...)
	slices.Sort(names)
	return names, nil
}
