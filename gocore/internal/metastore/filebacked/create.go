package filebacked

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// CreateTable implements metastore.Metastore.
func (c *Catalog) CreateTable(ctx context.Context, name metastore.Name, schema *spec.Schema) error {
	place, err := c.placeForNew(ctx, name, schema)
	if err != nil {
		return err
	}
	files, err := c.filesAt(ctx, place, nil)
	if err != nil {
		return err
	}
	return files.Locked(ctx, func(ctx context.Context) error {
		if err := c.checkFree(ctx, name); err != nil {
			return err
		}
		var stored *spec.Schema
		if place.External {
			stored, err = metastore.StoredSchema(ctx, files, schema)
		} else {
			err = checkUnoccupied(ctx, place, files)
		}
		if err != nil {
			return err
		}
		if stored != nil {
			return c.adopt(ctx, place, files, stored)
		}
		return c.createFilesAndEntry(ctx, place, files, schema)
	})
}

// adopt gives an entry to a table that exists.
func (c *Catalog) adopt(ctx context.Context, place Place, files *meta.Store, schema *spec.Schema) error {
	if _, err := c.add(ctx, place, schema); err != nil {
		return err
	}
	table{files: files, names: c.Names, place: place}.listAll(ctx, schema)
	return nil
}

// placeForNew makes the database if need be.
func (c *Catalog) placeForNew(ctx context.Context, name metastore.Name, schema *spec.Schema) (Place, error) {
	place, err := c.PlaceFor(ctx, name, schema)
	if !errors.Is(err, fault.NotFound) {
		return place, err
	}
	err = c.CreateDatabase(ctx, name.Database)
	if err != nil && !errors.Is(err, fault.AlreadyExists) {
		return place, err
	}
	return c.PlaceFor(ctx, name, schema)
}

func (c *Catalog) checkFree(ctx context.Context, name metastore.Name) error {
	place, err := c.Find(ctx, name)
	switch {
	case err == nil:
		return fault.AlreadyExists.Errorf("the catalog has a table %s already; open it, or drop it first", place.Name)
	case errors.Is(err, fault.Unsupported):
		return fault.AlreadyExists.Errorf("the name %s is taken: %v", name, err)
	case errors.Is(err, fault.NotFound):
		return nil
	default:
		return err
	}
}

func (c *Catalog) createFilesAndEntry(ctx context.Context, place Place, files *meta.Store, schema *spec.Schema) error {
	err := ddl.CreateChecked(ctx, files, schema)
	if errors.Is(err, fault.AlreadyExists) {
		return fault.AlreadyExists.Errorf("a table lies at %s already: another client has just created %s, or the "+
			"files are not this catalog's; open it, or move them away", place.Root, place.Name)
	}
	if err != nil {
		return err
	}
	// An interrupt waits, so that it leaves no files without an entry.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	isAbsent, err := c.add(ctx, place, schema)
	if isAbsent {
		_, undoErr := files.FS.Delete(ctx, files.Path(meta.Schemas, schema.ID))
		return errors.Join(err, undoErr,
			files.FS.RemoveEmptyDir(ctx, files.Dir(meta.Schemas)), files.FS.RemoveEmptyDir(ctx, files.Root))
	}
	return err
}

// add also reports whether it is certain, after a failure, that no entry leads to the place.
func (c *Catalog) add(ctx context.Context, place Place, schema *spec.Schema) (isAbsent bool, err error) {
	err = c.Add(ctx, place, schema)
	if err == nil {
		return false, nil
	}
	isThere, askErr := c.has(ctx, place)
	if isThere {
		return false, nil
	}
	return askErr == nil && !errors.Is(err, fault.CommitStateUnknown), err
}

// Register implements metastore.Registry.
func (c *Catalog) Register(ctx context.Context, database, table string, files *meta.Store) error {
	schema, err := files.LatestSchema(ctx)
	if err != nil {
		return err
	}
	place, err := c.placeForNew(ctx, metastore.Name{Database: database, Table: table}, schema)
	if err != nil {
		return err
	}
	place.Root = files.Root
	_, err = c.add(ctx, place, schema)
	return err
}
