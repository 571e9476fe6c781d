package filebacked

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Config describes a catalog.
type Config struct {
	Names Names
	// Options are the user's own, which open the catalog again.
	Options spec.Options
	// InForce may be nil. It has Options and whatever else the stores and the lock go by.
	InForce spec.Options
	// Warehouse is the directory of new databases, as an absolute path or a URL.
	Warehouse string
	// HoldsEveryTable is as in metastore.Warehouse.
	HoldsEveryTable bool
	// LockType is the kind of lock to take unless lock.type names another.
	LockType string
}

// Catalog is a metastore.Metastore.
type Catalog struct {
	Names
	given, inForce spec.Options
	warehouse      metastore.Warehouse
}

// Open makes no request.
func Open(ctx context.Context, config Config) (metastore.Metastore, error) {
	root, err := storage.Normalize(config.Warehouse)
	if err != nil {
		return nil, err
	}
	settled := spec.Options{option.Warehouse.Key: config.Warehouse}
	inForce := config.Options.With(config.InForce).With(settled)
	locks := lock.Open(inForce, root, config.LockType)
	if err := locks.Err(); err != nil {
		return nil, err
	}
	fs, err := metastore.Connect(ctx, root, inForce, locks)
	if err != nil {
		return nil, err
	}
	warehouse := metastore.Warehouse{
		Location: config.Warehouse, FS: fs, Root: root, Locks: locks, HoldsEveryTable: config.HoldsEveryTable,
	}
	return &Catalog{Names: config.Names, given: config.Options.With(settled), inForce: inForce, warehouse: warehouse}, nil
}

// Options implements metastore.Metastore.
func (c *Catalog) Options() spec.Options { return c.inForce }

// Warehouse implements metastore.Metastore.
func (c *Catalog) Warehouse() metastore.Warehouse { return c.warehouse }

// connect shares the catalog's connections, unless a table lies in another kind of store or has options for it.
func (c *Catalog) connect(ctx context.Context, root string, options spec.Options) (storage.FS, error) {
	if storage.Scheme(root) == storage.Scheme(c.warehouse.Root) && !metastore.HasStorageOption(options) {
		return c.warehouse.FS, nil
	}
	return metastore.Connect(ctx, root, c.inForce.With(options), c.warehouse.Locks)
}

// filesAt returns a table's files, with its lock but without its entry.
func (c *Catalog) filesAt(ctx context.Context, place Place, options spec.Options) (*meta.Store, error) {
	fs, err := c.connect(ctx, place.Root, options)
	if err != nil {
		return nil, err
	}
	files := &meta.Store{
		FS: fs, Root: place.Root, Branch: meta.MainBranch, Dynamic: options.With(nil),
		Lock: c.warehouse.Locks.Of(place.Name.Database, place.Name.Table),
	}
	return files.Remembering(), nil
}

// Locate implements metastore.Metastore.
func (c *Catalog) Locate(ctx context.Context, name metastore.Name, options spec.Options) (*meta.Store, error) {
	place, err := c.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	store, err := c.filesAt(ctx, place, options)
	if err != nil {
		return nil, err
	}
	files := store.Files()
	store.Catalog = &versions.Entry{
		CatalogOptions: c.given, Name: place.Name.String(),
		Versions:  table{Versions: files.Versions(), files: files, names: c.Names, place: place},
		Warehouse: c.warehouse.Root, SeesToPartitions: true,
	}
	return store, nil
}

// has reports whether the server has an entry with a place's name and directory.
func (c *Catalog) has(ctx context.Context, place Place) (bool, error) {
	found, err := c.Find(ctx, place.Name)
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Unsupported) {
		return false, nil
	}
	return err == nil && found.Root == place.Root, err
}

// findAgain returns an entry as it is now, or fails with fault.NotFound unless it still leads to the same directory.
func findAgain(ctx context.Context, names Names, place Place) (Place, error) {
	found, err := names.Find(ctx, place.Name)
	if errors.Is(err, fault.Unsupported) || (err == nil && found.Root != place.Root) {
		return found, Replaced(place.Name)
	}
	return found, err
}
