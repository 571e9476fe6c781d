package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hive"
	"github.com/paimon-go/paimon_go/gocore/internal/jdbc"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Catalog remembers nothing, so it always sees the latest state. It is safe for concurrent use.
type Catalog struct {
	names   metastore.Metastore
	options spec.Options
	// files is the same as names for a warehouse, and nil for a server.
	files *warehouse
	// folders is where directories lie. It is nil unless each table lies where a warehouse would put it.
	folders  *warehouse
	activity *activity.Recorder
}

// servers opens each kind of catalog but the warehouse, by the value of the option metastore.
var servers = map[string]func(ctx context.Context, options spec.Options) (metastore.Metastore, error){
	"hive": hive.Open,
	"jdbc": jdbc.Open,
	"rest": rest.Open,
}

const fileSystem = "filesystem"

// Open returns a catalog. Options take Java's keys. Unless metastore names a kind of server, warehouse is a path or a
// URL, which need not exist yet.
func Open(ctx context.Context, warehouse string, options map[string]string) (*Catalog, error) {
	spec.Options(options).WarnOfNearMisses(ctx)
	if err := activity.CheckOptions(options); err != nil {
		return nil, err
	}
	options, err := jdbc.Settle(options)
	if err != nil {
		return nil, err
	}
	if kind := option.Metastore.In(options); !strings.EqualFold(strings.TrimSpace(kind), fileSystem) {
		return openServer(ctx, kind, warehouse, options)
	}
	root, err := storage.Normalize(warehouse)
	if err != nil {
		return nil, err
	}
	locks := lock.Open(options, root, "")
	fs, err := metastore.Connect(ctx, root, options, locks)
	if err != nil {
		return nil, err
	}
	return openWarehouse(fs, root, options, locks), nil
}

func openServer(ctx context.Context, kind, location string, options spec.Options) (*Catalog, error) {
	kind = strings.ToLower(strings.TrimSpace(kind))
	open := servers[kind]
	if open == nil {
		supported := append([]string{fileSystem}, slices.Sorted(maps.Keys(servers))...)
		return nil, fault.Unsupported.Errorf("metastore=%s is not supported, only %s. Such a catalog's table can be read "+
			"by its location, but a write there would bypass the catalog", kind, strings.Join(supported, ", "))
	}
	options = options.With(nil)
	if location != "" {
		options[option.Warehouse.Key] = location
	}
	names, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	// It may have come from the server's own settings.
	if settled := names.Warehouse().Location; settled != "" {
		options[option.Warehouse.Key] = settled
	}
	return newCatalog(names, options), nil
}

// OpenOn is Open for a warehouse at a normalized path on a given file system.
func OpenOn(fs storage.FS, root string, options map[string]string) *Catalog {
	return openWarehouse(fs, root, options, lock.Open(options, root, ""))
}

func openWarehouse(fs storage.FS, root string, options spec.Options, locks *lock.Locks) *Catalog {
	own := options.With(nil)
	return newCatalog(&warehouse{fs: fs, root: root, options: own, locks: locks}, own)
}

func newCatalog(names metastore.Metastore, options spec.Options) *Catalog {
	c := &Catalog{names: names, options: options}
	c.files, _ = names.(*warehouse)
	if w := names.Warehouse(); w.HoldsEveryTable {
		c.folders = &warehouse{fs: w.FS, root: w.Root, options: options, locks: w.Locks}
	}
	c.activity = c.ActivityTables().Recorder(options)
	return c
}

// Location returns the warehouse's directory, or the name by which a server knows the warehouse.
func (c *Catalog) Location() string { return c.names.Warehouse().Location }

// Options returns the options that the catalog was opened with, credentials included.
func (c *Catalog) Options() spec.Options { return c.options.With(nil) }

// Locate returns the directory of a table or, if id names none, of its database. Neither need exist. It is empty
// where a server chooses the directories: open the table, and ask it.
func (c *Catalog) Locate(id Identifier) string {
	if c.files == nil {
		return ""
	}
	return c.files.locate(id)
}
