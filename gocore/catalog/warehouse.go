package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// warehouse is the metastore that needs no server: a directory in which the table db.t lies at db.db/t.
type warehouse struct {
	fs      storage.FS
	root    string
	options spec.Options
	// locks is nil unless the option lock.type borrows those of a server.
	locks *lock.Locks
}

func (w *warehouse) Options() spec.Options { return w.options }

func (w *warehouse) Warehouse() metastore.Warehouse {
	return metastore.Warehouse{Location: w.root, FS: w.fs, Root: w.root, Locks: w.locks, HoldsEveryTable: true}
}

func (w *warehouse) databaseDir(database string) string {
	return storage.Join(w.root, database+meta.DatabaseSuffix)
}

func (w *warehouse) locate(id Identifier) string {
	return storage.Join(w.databaseDir(id.Database), id.Table)
}

func (w *warehouse) storeOf(id Identifier) *meta.Store {
	return &meta.Store{FS: w.fs, Root: w.locate(id), Branch: meta.MainBranch, Lock: w.locks.Of(id.Database, id.Table)}
}

// tableOptions returns what a table needs to be opened again by its location alone.
func (w *warehouse) tableOptions() spec.Options {
	options := spec.Options{}
	for key, value := range w.options {
		if storage.IsOption(key) || strings.HasPrefix(key, activity.OptionPrefix) {
			options[key] = value
		}
	}
	return options
}

func (w *warehouse) Locate(ctx context.Context, name metastore.Name, options spec.Options) (*meta.Store, error) {
	store := w.storeOf(identifierOf(name))
	store.Dynamic = w.tableOptions().With(options)
	if metastore.HasStorageOption(options) {
		fs, err := metastore.Connect(ctx, store.Root, store.Dynamic, w.locks)
		if err != nil {
			return nil, err
		}
		store.FS = fs
	}
	store = store.Remembering()
	if w.locks != nil {
		// Opened again by its location, the table would lose its lock.
		store.Catalog = &versions.Entry{
			CatalogOptions: w.options.With(spec.Options{option.Warehouse.Key: w.root}),
			Name:           name.String(), Versions: store.Files().Versions(), Warehouse: w.root,
		}
	}
	return store, nil
}

func (w *warehouse) Databases(ctx context.Context) ([]string, error) {
	entries, err := w.fs.List(ctx, w.root)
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

func (w *warehouse) Tables(ctx context.Context, database string) ([]string, error) {
	return w.namesWhere(ctx, database, w.isTable)
}

func (w *warehouse) isTable(ctx context.Context, id Identifier) (bool, error) {
	return metastore.HasSchema(ctx, w.fs, w.locate(id))
}

// namesWhere lists the folders of a database that pass a test, sorted.
func (w *warehouse) namesWhere(
	ctx context.Context, database string, test func(context.Context, Identifier) (bool, error),
) ([]string, error) {
	if err := meta.CheckName("database", database); err != nil {
		return nil, err
	}
	entries, err := w.fs.List(ctx, w.databaseDir(database))
	if err == nil && len(entries) == 0 {
		err = w.checkDatabase(ctx, database)
	}
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool { return !entry.IsDir })
	workers := w.fs.Concurrency()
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

func (w *warehouse) checkDatabase(ctx context.Context, database string) error {
	databases, err := w.Databases(ctx)
	if err == nil && !slices.Contains(databases, database) {
		return fault.Missing(fault.Database, database,
			"%s has no database %q; its databases are %q", w.root, database, databases)
	}
	return err
}
