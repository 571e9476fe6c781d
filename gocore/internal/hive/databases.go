package hive

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hive/hms"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// defaultDatabase is in every metastore.
const defaultDatabase = "default"

func (c *catalog) Databases(ctx context.Context) ([]string, error) { return c.client.Databases(ctx) }

func (c *catalog) database(ctx context.Context, name string) (hms.Database, error) {
	database, err := c.client.Database(ctx, folded(name))
	if errors.Is(err, hms.ErrAbsent) {
		return database, c.noDatabase(name)
	}
	return database, err
}

func (c *catalog) noDatabase(name string) error {
	return fault.Missing(fault.Database, name, "%s has no database %q", c.client, name)
}

func (c *catalog) CreateDatabase(ctx context.Context, name string) error {
	name = folded(name)
	// Folding may have made it a bad name. Which characters are allowed is up to the server.
	if err := metastore.CheckNewDatabase(name); err != nil {
		return err
	}
	isThere := func(ctx context.Context) bool {
		_, err := c.database(ctx, name)
		return err == nil
	}
	exists := fault.AlreadyExists.Errorf("%s has a database %q already", c.client, name)
	// Asking first lets a database that is there after a failure count as ours.
	if isThere(ctx) {
		return exists
	}
	database := hms.Database{Name: name, Parameters: map[string]string{}}
	if location := below(c.warehouse, name+meta.DatabaseSuffix); c.locationInProperties {
		database.Parameters[locationKey] = location
	} else {
		database.Location = location
	}
	err := settle(ctx, c.client.CreateDatabase(ctx, database), isThere)
	if errors.Is(err, hms.ErrExists) {
		return exists
	}
	return err
}

func (c *catalog) CheckDroppable(ctx context.Context, name string) error {
	name = folded(name)
	if name == defaultDatabase {
		return fault.InvalidArgument.Errorf("Hive never drops its database %s; drop its tables one by one", name)
	}
	_, others, err := c.tablesOf(ctx, name)
	if err != nil {
		return err
	}
	functions, err := c.client.Functions(ctx, name)
	if err != nil {
		return err
	}
	others = append(others, functions...)
	if len(others) == 0 {
		return nil
	}
	const mostShown = 10
	slices.Sort(others)
	return fault.InvalidArgument.Errorf("the database %s holds tables, views or functions that are not Paimon's, such "+
		"as %q, so nothing was dropped; drop them with the engine that made them", name, others[:min(len(others), mostShown)])
}

func (c *catalog) DropDatabase(ctx context.Context, name string) error {
	database, err := c.database(ctx, name)
	if err != nil {
		return err
	}
	err = settle(ctx, c.client.DropDatabase(ctx, database.Name), func(ctx context.Context) bool {
		_, err := c.database(ctx, name)
		return errors.Is(err, fault.NotFound)
	})
	if errors.Is(err, hms.ErrAbsent) {
		return c.noDatabase(name)
	}
	if err == nil {
		// The database is gone, whatever becomes of its empty folder.
		_ = c.removeEmptyDir(ctx, database)
	}
	return err
}

func (c *catalog) removeEmptyDir(ctx context.Context, database hms.Database) error {
	root, err := c.rootOf(database.Name, locationOfDatabase(database))
	if err != nil {
		return err
	}
	fs, err := storage.For(ctx, root, c.options)
	if err != nil {
		return err
	}
	return fs.RemoveEmptyDir(ctx, root)
}

func (c *catalog) Tables(ctx context.Context, database string) ([]string, error) {
	ours, _, err := c.tablesOf(ctx, folded(database))
	return ours, err
}

// tablesOf parts a database's Paimon tables from its other entries.
func (c *catalog) tablesOf(ctx context.Context, database string) (ours, others []string, _ error) {
	names, err := c.client.TableNames(ctx, database)
	if len(names) == 0 {
		// The listing does not tell an empty database from one that is missing.
		_, askErr := c.database(ctx, database)
		if askErr != nil {
			return nil, nil, askErr
		}
		return nil, nil, err
	}
	for batch := range slices.Chunk(names, c.batchSize) {
		entries, err := c.client.Tables(ctx, database, batch)
		if errors.Is(err, hms.ErrAbsent) {
			return nil, nil, c.noDatabase(database)
		}
		if err != nil {
			return nil, nil, err
		}
		for i := range entries {
			if isPaimon(&entries[i]) {
				ours = append(ours, entries[i].Name)
			} else {
				others = append(others, entries[i].Name)
			}
		}
	}
	return ours, others, nil
}
