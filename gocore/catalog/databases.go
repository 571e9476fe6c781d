package catalog

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
)

// Databases lists the databases, sorted.
func (c *Catalog) Databases(ctx context.Context) ([]string, error) {
	return sorted(c.names.Databases(ctx))
}

// CreateDatabase makes an empty database, or fails with fault.AlreadyExists.
func (c *Catalog) CreateDatabase(ctx context.Context, database string) (err error) {
	event := c.activity.Begin(ctx, activity.CatalogService, "create_database", activity.Fields{"name": database})
	defer func() { event.End(nil, err) }()
	if err := metastore.CheckNewDatabase(database); err != nil {
		return err
	}
	return c.names.CreateDatabase(ctx, database)
}

// DropDatabase removes a database. One that holds tables or directories is refused, unless cascade is set: then they
// are dropped one by one first, so a drop that is cut short can be run again. Nothing else is ever deleted.
func (c *Catalog) DropDatabase(ctx context.Context, database string, cascade bool) (err error) {
	arguments := activity.Fields{"name": database, "cascade": cascade}
	event := c.activity.Begin(ctx, activity.CatalogService, "drop_database", arguments)
	defer func() { event.End(nil, err) }()
	tables, err := c.Tables(ctx, database)
	if err != nil {
		return err
	}
	var directories []string
	if c.folders != nil {
		directories, err = c.Directories(ctx, database)
		if err != nil {
			return err
		}
	}
	if err := c.names.CheckDroppable(ctx, database); err != nil {
		return err
	}
	if !cascade && len(tables)+len(directories) > 0 {
		return fault.InvalidArgument.Errorf("the database %s is not empty: it holds %s; drop what it holds first, "+
			"or ask for a cascade", database, append(tables, directories...)[0])
	}
	for _, name := range directories {
		if err := c.DropDirectory(ctx, Identifier{Database: database, Table: name}.String()); err != nil {
			return err
		}
	}
	for _, name := range tables {
		// An inventory has gone with its directory.
		err := c.DropTable(ctx, Identifier{Database: database, Table: name}.String())
		if err != nil && !isMissingTable(err) {
			return err
		}
	}
	return c.names.DropDatabase(ctx, database)
}
