// Package catalog is a warehouse: a directory in which the table db.t lies at db.db/t.
package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// Catalog remembers nothing, so it always sees the latest state. It is safe for concurrent use.
type Catalog struct {
	fs       storage.FS
	root     string
	options  spec.Options
	activity *activity.Recorder
}

// Open returns the warehouse at a path or URL, which need not exist yet. Options take Java's keys.
func Open(ctx context.Context, warehouse string, options map[string]string) (*Catalog, error) {
	if metastore, ok := options["metastore"]; ok && !strings.EqualFold(strings.TrimSpace(metastore), "filesystem") {
		return nil, fault.Unsupported.Errorf(
			"metastore=%s is not supported, only filesystem is; open the table by its location instead", metastore)
	}
	if err := activity.CheckOptions(options); err != nil {
		return nil, err
	}
	root, err := storage.Normalize(warehouse)
	if err != nil {
		return nil, err
	}
	fs, err := storage.For(ctx, root, options)
	if err != nil {
		return nil, err
	}
	return OpenOn(fs, root, options), nil
}

// OpenOn is Open for a normalized path on a given file system.
func OpenOn(fs storage.FS, root string, options map[string]string) *Catalog {
	own := spec.Options(options).With(nil)
	return &Catalog{fs: fs, root: root, options: own, activity: activity.For(fs, root, own)}
}

// Location returns the warehouse's directory.
func (c *Catalog) Location() string { return c.root }

// Options returns the options that the catalog was opened with, credentials included.
func (c *Catalog) Options() spec.Options { return c.options.With(nil) }

func (c *Catalog) databaseDir(database string) string {
	return storage.Join(c.root, database+meta.DatabaseSuffix)
}

// Locate returns the directory of a table or, if id names none, of its database. Neither need exist.
func (c *Catalog) Locate(id Identifier) string {
	return storage.Join(c.databaseDir(id.Database), id.Table)
}

// tableOptions returns what a table needs to be opened again by its location alone.
func (c *Catalog) tableOptions(id Identifier) spec.Options {
	options := spec.Options{}
	for key, value := range c.options {
		if storage.IsOption(key) || strings.HasPrefix(key, activity.OptionPrefix) {
			options[key] = value
		}
	}
	if id.Branch != "" {
		options["branch"] = id.Branch
	}
	return options
}

// Table opens db.t or db.t$branch_name.
func (c *Catalog) Table(ctx context.Context, name string) (*table.Table, error) {
	id, err := ParseIdentifier(name)
	if err != nil {
		return nil, err
	}
	if id.System != "" {
		return nil, fault.InvalidArgument.Errorf(
			"%s names a system table; get the table %s, and ask it for its system table %q", name, id, id.System)
	}
	t, err := table.OpenOn(ctx, c.fs, c.Locate(id), c.tableOptions(id))
	if errors.Is(err, fault.NotFound) {
		thing, missing := fault.WhatIsMissing(err)
		if thing != fault.Branch {
			thing, missing = fault.Table, name
		}
		return nil, c.noSuchTable(ctx, id, fault.Missing(thing, missing, "the warehouse has no table %s: %w", name, err))
	}
	return t, err
}

// Databases lists the databases, sorted.
func (c *Catalog) Databases(ctx context.Context) ([]string, error) {
	entries, err := c.fs.List(ctx, c.root)
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, meta.DatabaseSuffix); ok && entry.IsDir && name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Tables lists a database's tables, sorted.
func (c *Catalog) Tables(ctx context.Context, database string) ([]string, error) {
	return c.namesWhere(ctx, database, c.isTable)
}

// isTable reports whether a name's folder holds a schema.
func (c *Catalog) isTable(ctx context.Context, id Identifier) (bool, error) {
	schemas, err := c.storeOf(id).IDs(ctx, meta.Schemas)
	return len(schemas) > 0, err
}

func (c *Catalog) storeOf(id Identifier) *meta.Store {
	return &meta.Store{FS: c.fs, Root: c.Locate(id), Branch: meta.MainBranch}
}

// namesWhere lists the folders of a database that pass a test, sorted.
func (c *Catalog) namesWhere(
	ctx context.Context, database string, test func(context.Context, Identifier) (bool, error),
) ([]string, error) {
	if err := meta.CheckName("database", database); err != nil {
		return nil, err
	}
	entries, err := c.fs.List(ctx, c.databaseDir(database))
	if err == nil && len(entries) == 0 {
		err = c.checkDatabase(ctx, database)
	}
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool { return !entry.IsDir })
	workers := c.fs.Concurrency()
	names, err := parallel.Map(ctx, entries, workers, func(ctx context.Context, dir storage.Entry) (string, error) {
		if passes, err := test(ctx, Identifier{Database: database, Table: dir.Name}); !passes {
			return "", err
		}
		return dir.Name, nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}

func (c *Catalog) checkDatabase(ctx context.Context, database string) error {
	databases, err := c.Databases(ctx)
	if err == nil && !slices.Contains(databases, database) {
		return fault.Missing(fault.Database, database,
			"%s has no database %q; its databases are %q", c.root, database, databases)
	}
	return err
}
