// Package metastore is the seam between package catalog and whatever keeps a catalog's names: a directory or a server.
//
// Package catalog parses and checks names, applies table-default.* options, validates new schemas and words the
// advice for a mistyped name. An implementation only stores and finds. Package catalogtest checks the contract.
package metastore

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Name names a table. Neither part is blank, or holds a slash; Table holds no $.
type Name struct{ Database, Table string }

// String returns database.table, with backticks around a database that holds a dot.
func (n Name) String() string {
	if strings.Contains(n.Database, ".") {
		return "`" + n.Database + "`." + n.Table
	}
	return n.Database + "." + n.Table
}

// SystemDatabase holds a catalog's own tables, and no others.
const SystemDatabase = "sys"

// CheckNewDatabase refuses a name that no database may have.
func CheckNewDatabase(database string) error {
	if database == SystemDatabase {
		return fault.InvalidArgument.Errorf("Paimon keeps the database name sys for itself; choose another")
	}
	return meta.CheckName("database", database)
}

// Warehouse says where a catalog keeps its tables.
type Warehouse struct {
	// Location is the value of the option warehouse that means the same in any process.
	Location string
	// FS and Root are the directory of new databases. They are not set if a server chooses every directory.
	FS   storage.FS
	Root string
	// Locks is nil if the tables take none.
	Locks *lock.Locks
	// HoldsEveryTable is set if the table db.t always lies at Root/db.db/t.
	HoldsEveryTable bool
}

// Registry is a Metastore that must be told of a table whose files were made in its warehouse.
type Registry interface {
	// Register gives the table an entry, unless it has one.
	Register(ctx context.Context, database, table string, files *meta.Store) error
}

// Metastore keeps databases and tables. It is safe for concurrent use. A name that is missing is fault.NotFound, and
// one that is taken fault.AlreadyExists.
type Metastore interface {
	// Options returns the options in force, which a server may have added to.
	Options() spec.Options
	Warehouse() Warehouse

	// Databases lists the databases, in any order.
	Databases(ctx context.Context) ([]string, error)
	CreateDatabase(ctx context.Context, database string) error
	// CheckDroppable refuses a database that holds something which is no table, and which a drop would lose. It is
	// asked before any table is dropped.
	CheckDroppable(ctx context.Context, database string) error
	// DropDatabase removes a database, whose tables the caller has dropped.
	DropDatabase(ctx context.Context, database string) error

	// Tables lists a database's tables, in any order.
	Tables(ctx context.Context, database string) ([]string, error)
	// CreateTable makes a table with a valid first schema, and its database if need be.
	CreateTable(ctx context.Context, name Name, schema *spec.Schema) error
	// Locate returns the main branch of a table. Options are the caller's for this table, and those about storage apply
	// on top of the catalog's. The store's Dynamic holds them, and anything more that the table needs.
	//
	// Unless the directory alone defines the table, the store's Catalog is set. The table need not be looked up here,
	// since the caller reads its schema next.
	Locate(ctx context.Context, name Name, options spec.Options) (*meta.Store, error)
	// RenameTable moves a table to a free name in a database that exists.
	RenameTable(ctx context.Context, from, to Name) error
	// DropTable removes a table with its files, except those at external paths.
	DropTable(ctx context.Context, name Name) error
}
