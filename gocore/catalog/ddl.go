package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/directory"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// tableDefaultPrefix starts the catalog options that are stored in each new table.
const tableDefaultPrefix = "table-default."

func checkNewDatabase(database string) error {
	if database == "sys" {
		return fault.InvalidArgument.Errorf("Paimon keeps the database name sys for itself; choose another")
	}
	return meta.CheckName("database", database)
}

// CreateDatabase makes an empty database, or fails with fault.AlreadyExists.
func (c *Catalog) CreateDatabase(ctx context.Context, database string) (err error) {
	event := c.activity.Begin(ctx, activity.CatalogService, "create_database", activity.Fields{"name": database})
	defer func() { event.End(nil, err) }()
	if err := checkNewDatabase(database); err != nil {
		return err
	}
	databases, err := c.Databases(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(databases, database) {
		return fault.AlreadyExists.Errorf("%s has a database %q already", c.root, database)
	}
	return c.fs.MakeDir(ctx, c.databaseDir(database))
}

// wholeTable returns the files of the table that a name gives, which may have no branch or system table.
func (c *Catalog) wholeTable(name string) (Identifier, *meta.Store, error) {
	id, err := ParseIdentifier(name)
	if err == nil && (id.Branch != "" || id.System != "") {
		err = fault.InvalidArgument.Errorf("%s names a branch or a system table; give a table's own name, without $", name)
	}
	return id, c.storeOf(id), err
}

// CreateTable makes a table, and its database if need be, or fails with fault.AlreadyExists.
func (c *Catalog) CreateTable(ctx context.Context, name string, definition ddl.Definition) (_ *table.Table, err error) {
	event := c.begin(ctx, "create_table", name, describeDefinition(definition))
	defer func() { event.End(nil, err) }()
	id, store, err := c.wholeTable(name)
	if err == nil {
		err = checkNewDatabase(id.Database)
	}
	if err != nil {
		return nil, err
	}
	defaults := spec.Options{}
	for key, value := range c.options {
		if key, ok := strings.CutPrefix(key, tableDefaultPrefix); ok {
			defaults[key] = value
		}
	}
	definition.Options = defaults.With(definition.Options)
	schema, err := definition.Schema()
	if err == nil {
		err = c.createUnlessDirectory(ctx, id, func() error { return ddl.Create(ctx, store, schema) })
	}
	if err != nil {
		return nil, err
	}
	return c.Table(ctx, name)
}

// DropTable deletes a table's directory with all its branches. It follows no link, and leaves files at external
// paths alone.
//
// Snapshots go first and schemas last. So a drop that is cut short can be run again, and nothing of the old table
// can turn up in a new one of the same name.
func (c *Catalog) DropTable(ctx context.Context, name string) (err error) {
	event := c.begin(ctx, "drop_table", name, nil)
	defer func() { event.End(nil, err) }()
	id, _, err := c.wholeTable(name)
	if err != nil {
		return err
	}
	exists, err := c.isTable(ctx, id)
	if err != nil {
		return err
	}
	if !exists {
		return c.noSuchTable(ctx, id, fault.Missing(fault.Table, name, "the warehouse has no table %s", name))
	}
	return c.removeTable(ctx, id)
}

// removeTable spares a directory's entry, which shares the folder if another client made a table of its name.
func (c *Catalog) removeTable(ctx context.Context, id Identifier) error {
	// What a link leads to may be another table, or no part of this warehouse.
	if dir := c.Locate(id); storage.Scheme(dir) == "" {
		entry, err := c.fs.Stat(ctx, dir)
		if entry.IsLink {
			_, err = c.fs.Delete(ctx, dir)
		}
		if err != nil || entry.IsLink {
			return err
		}
	}
	for _, pass := range []func(name string) bool{
		func(name string) bool { return name == string(meta.Snapshots) },
		func(name string) bool { return name != string(meta.Schemas) && name != directory.EntryFile },
		func(name string) bool { return name != directory.EntryFile },
	} {
		if err := c.removeTree(ctx, c.Locate(id), pass); err != nil {
			return err
		}
	}
	return nil
}

// removeTree deletes the chosen entries of a directory, or all if chosen is nil, and then it too if it is empty.
func (c *Catalog) removeTree(ctx context.Context, dir string, chosen func(name string) bool) error {
	entries, err := c.fs.List(ctx, dir)
	if err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		switch path := storage.Join(dir, entry.Name); {
		case chosen != nil && !chosen(entry.Name):
		case entry.IsDir && !entry.IsLink:
			if err := c.removeTree(ctx, path, nil); err != nil {
				return err
			}
		default:
			files = append(files, path)
		}
	}
	if _, err := c.fs.Delete(ctx, files...); err != nil {
		return err
	}
	return c.fs.RemoveEmptyDir(ctx, dir)
}
