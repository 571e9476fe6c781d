package hive

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hive/hms"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore/filebacked"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// catalog is the filebacked.Names of one metastore.
type catalog struct {
	client  *hms.Client
	options spec.Options
	// warehouse is the directory of new databases, spelt as it is recorded.
	warehouse string
	// defaultFS is where a path without a scheme lies.
	defaultFS string
	batchSize int

	makesExternal, locationInProperties, syncsAllOptions, cascades, skipsStatistics bool
}

var _ interface {
	filebacked.ColumnKeeper
	filebacked.DirectoryMover
	filebacked.PartitionKeeper
} = (*catalog)(nil)

// Open returns the catalog that the options name. It makes a request only if nothing names a warehouse.
func Open(ctx context.Context, options spec.Options) (metastore.Metastore, error) {
	c, err := newCatalog(options)
	if err != nil {
		return nil, err
	}
	if c.warehouse == "" {
		// The server puts this database in its own warehouse.
		database, err := c.database(ctx, defaultDatabase)
		if err != nil {
			return nil, err
		}
		c.warehouse = database.Location
	}
	c.warehouse, err = c.qualified(c.warehouse)
	if err != nil {
		return nil, err
	}
	return filebacked.Open(ctx, filebacked.Config{
		Names: c, Options: options, InForce: c.options, Warehouse: c.warehouse, LockType: lockType,
	})
}

func newCatalog(options spec.Options) (*catalog, error) {
	s, err := loadSettings(options)
	if err != nil {
		return nil, err
	}
	// Java looks for these in hive-site.xml as well.
	inForce := options.With(nil)
	for _, key := range []string{
		option.HiveTableType.Key, option.LocationInProperties.Key, option.LockTimeout.Key, option.LockMaxSleep.Key,
	} {
		if value := s.conf.Get(key); value != "" {
			inForce[key] = value
		}
	}
	reader := inForce.Reader()
	c := &catalog{
		options:   inForce,
		warehouse: cmp.Or(strings.TrimSpace(option.Warehouse.Get(reader)), s.text("hive.metastore.warehouse.dir")),
		defaultFS: s.conf.Get("fs.defaultFS"),
		batchSize: s.count("hive.metastore.batch.retrieve.max", 300),

		makesExternal:        option.HiveTableType.Get(reader) == "external",
		locationInProperties: option.LocationInProperties.Get(reader),
		syncsAllOptions:      option.SyncAllProperties.Get(reader),
		cascades:             option.AlterTableCascade.Get(reader),
		skipsStatistics:      option.HiveSkipStatistics.Get(reader),
	}
	c.client, err = s.client()
	return c, cmp.Or(err, reader.Err())
}

// folded spells a name as the server does.
func folded(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func foldedName(name metastore.Name) metastore.Name {
	return metastore.Name{Database: folded(name.Database), Table: folded(name.Table)}
}

// settle gives the outcome of a change from its request's error. Where that leaves it open, isDone looks.
func settle(ctx context.Context, err error, isDone func(context.Context) bool) error {
	if !hms.MayHaveApplied(err) {
		return err
	}
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if isDone(ctx) {
		return nil
	}
	if errors.Is(err, hms.ErrNoAnswer) && errors.Is(err, fault.Storage) {
		return fault.Storage.Errorf("%w; the change may still take effect, so look before making it again", err)
	}
	return err
}
