package catalog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Found is the directory of a table or, with an error, a directory whose tables could not be listed.
type Found struct {
	Location string
	// Name is set by Catalog.Find alone, and is the one that Catalog.Table takes or, with an error, a database's.
	Name string
	Err  error
}

// FindTables returns the tables at a location, which is that of a table, a database or a warehouse. It includes those
// that are too damaged to open, so that no check of a warehouse passes over one in silence.
func FindTables(ctx context.Context, location string, options map[string]string) ([]Found, error) {
	spec.Options(options).WarnOfNearMisses(ctx)
	root, err := storage.Normalize(location)
	if err != nil {
		return nil, err
	}
	fs, err := storage.For(ctx, root, options)
	if err != nil {
		return nil, err
	}
	isTable, err := metastore.HoldsTable(ctx, fs, root)
	if err != nil {
		return nil, err
	}
	if isTable {
		return []Found{{Location: root}}, nil
	}
	folders, err := foldersIn(ctx, fs, root)
	if err != nil {
		return nil, err
	}
	databases := slices.DeleteFunc(folders, func(dir string) bool { return !isDatabaseDir(dir) })
	if len(databases) == 0 {
		return tablesOfDatabase(ctx, fs, root)
	}
	return inEach(ctx, databases, func(dir string) ([]Found, error) { return tablesIn(ctx, fs, dir) },
		func(dir string, err error) Found { return Found{Location: dir, Err: err} })
}

// inEach gathers the tables of some databases. One that cannot be listed stands in for its tables, and stops no other.
func inEach(
	ctx context.Context, databases []string, list func(string) ([]Found, error), failed func(string, error) Found,
) (found []Found, _ error) {
	for _, database := range databases {
		tables, err := list(database)
		if err != nil {
			tables = []Found{failed(database, err)}
		}
		found = append(found, tables...)
	}
	return found, ctx.Err()
}

// Find is FindTables by name: that of a table, that of a database, or "" for the whole catalog.
func (c *Catalog) Find(ctx context.Context, name string) ([]Found, error) {
	database, isQuoted := strings.CutPrefix(name, "`")
	database, isDatabase := strings.CutSuffix(database, "`")
	switch {
	case name == "":
		return c.findAll(ctx)
	case !strings.Contains(name, "."), isQuoted && isDatabase && !strings.Contains(database, "`"):
		return c.findIn(ctx, database)
	}
	id, err := parseTableName(name)
	if err != nil {
		return nil, err
	}
	if id.Branch != "" {
		return []Found{{Name: id.String() + "$branch_" + id.Branch}}, nil
	}
	return []Found{{Name: id.String()}}, nil
}

func (c *Catalog) findAll(ctx context.Context) ([]Found, error) {
	databases, err := c.Databases(ctx)
	if err != nil {
		return nil, err
	}
	return inEach(ctx, databases, func(name string) ([]Found, error) { return c.findIn(ctx, name) },
		func(name string, err error) Found { return Found{Name: name, Err: err} })
}

func (c *Catalog) findIn(ctx context.Context, database string) ([]Found, error) {
	if c.files == nil {
		names, err := c.Tables(ctx, database)
		found := make([]Found, len(names))
		for i, name := range names {
			found[i].Name = Identifier{Database: database, Table: name}.String()
		}
		return found, err
	}
	if err := c.files.checkDatabase(ctx, database); err != nil {
		return nil, err
	}
	found, err := tablesIn(ctx, c.files.fs, c.files.databaseDir(database))
	for i := range found {
		_, name := storage.Split(found[i].Location)
		found[i].Name = Identifier{Database: database, Table: name}.String()
	}
	return found, err
}

func isDatabaseDir(dir string) bool {
	_, name := storage.Split(dir)
	return name != meta.DatabaseSuffix && strings.HasSuffix(name, meta.DatabaseSuffix)
}

// tablesOfDatabase is tablesIn for a directory that must be a database. Only the name says so: the folders of any
// other directory may be tables that the caller did not mean.
func tablesOfDatabase(ctx context.Context, fs storage.FS, dir string) ([]Found, error) {
	if isDatabaseDir(dir) {
		parent, _ := storage.Split(dir)
		tables, err := tablesIn(ctx, fs, dir)
		if len(tables) > 0 || err != nil {
			return tables, err
		}
		siblings, err := foldersIn(ctx, fs, parent)
		if slices.Contains(siblings, dir) || err != nil {
			return nil, err
		}
	}
	return nil, fault.Missing(fault.Table, dir, "there is neither a table, a database nor a warehouse here; "+
		"check the location")
}

func tablesIn(ctx context.Context, fs storage.FS, database string) ([]Found, error) {
	folders, err := foldersIn(ctx, fs, database)
	if err != nil {
		return nil, err
	}
	found, err := parallel.Map(ctx, folders, fs.Concurrency(), func(ctx context.Context, dir string) (Found, error) {
		isTable, err := metastore.HoldsTable(ctx, fs, dir)
		if !isTable && err == nil {
			return Found{}, nil
		}
		return Found{Location: dir, Err: err}, nil
	})
	return slices.DeleteFunc(found, func(f Found) bool { return f.Location == "" }), err
}

// foldersIn returns the directories in a directory, and the links that lead nowhere, sorted.
func foldersIn(ctx context.Context, fs storage.FS, dir string) ([]string, error) {
	entries, err := fs.List(ctx, dir)
	var folders []string
	for _, entry := range entries {
		path := storage.Join(dir, entry.Name)
		if entry.IsDir || entry.IsLink && leadsNowhere(ctx, fs, path) {
			folders = append(folders, path)
		}
	}
	slices.Sort(folders)
	return folders, err
}

func leadsNowhere(ctx context.Context, fs storage.FS, link string) bool {
	_, err := fs.ListNames(ctx, link)
	return errors.Is(err, fault.Corrupt)
}
