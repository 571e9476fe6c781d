package jdbc

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/jdbc/database"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore/filebacked"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// kind is the value of the options metastore and lock.type.
const kind = "jdbc"

// Settle returns options with which another process reaches the same database, and whose uri holds no password. Unless
// they ask for this catalog or its lock, they stay as they are.
func Settle(options spec.Options) (spec.Options, error) {
	isOurs := func(value string) bool { return strings.EqualFold(strings.TrimSpace(value), kind) }
	if isOurs(option.Metastore.In(options)) {
		return database.Settle(options)
	}
	if !isOurs(option.LockType.In(options)) {
		return options, nil
	}
	// A reader needs no lock, so the first writer hears what is wrong with it.
	if settled, err := database.Settle(options); err == nil {
		return settled, nil
	}
	return options, nil
}

// names is filebacked.Names.
type names struct {
	tables
	warehouse       string
	syncsProperties bool
}

// Open returns the catalog that some options name. It makes no request.
func Open(ctx context.Context, options spec.Options) (metastore.Metastore, error) {
	if strings.TrimSpace(options[option.Warehouse.Key]) == "" {
		return nil, fault.InvalidArgument.Errorf("a JDBC catalog needs the option warehouse: the path or URL of its tables")
	}
	warehouse, err := storage.Normalize(options[option.Warehouse.Key])
	if err != nil {
		return nil, err
	}
	reader := options.Reader()
	n := &names{warehouse: warehouse, syncsProperties: option.SyncAllProperties.Get(reader)}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	n.tables, err = openTables(options, tablesTable, databasePropertiesTable, viewsTable, tablePropertiesTable)
	if err != nil {
		return nil, err
	}
	return filebacked.Open(ctx, filebacked.Config{
		Names: n, Options: options, Warehouse: warehouse, HoldsEveryTable: true, LockType: kind,
	})
}
