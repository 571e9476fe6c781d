package filebacked

import (
	"context"
	"errors"
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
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

// RenameTable implements metastore.Metastore.
func (c *Catalog) RenameTable(ctx context.Context, fromName, toName metastore.Name) error {
	from, err := c.Find(ctx, fromName)
	if err != nil {
		return err
	}
	to, err := c.PlaceFor(ctx, toName, nil)
	if err != nil {
		return err
	}
	// A server that ignores case has one lock for two spellings, and we would wait for ourselves.
	if err := c.checkFree(ctx, toName); err != nil {
		return err
	}
	to.External = from.External
	if from.External {
		to.Root = from.Root
	}
	files, err := c.filesAt(ctx, from, nil)
	if err != nil {
		return err
	}
	both := []lock.Name{files.Lock.Name, {Database: to.Name.Database, Object: to.Name.Table}}
	return c.warehouse.Locks.Hold(ctx, both, func(ctx context.Context) error { return c.rename(ctx, files, from, to) })
}

func (c *Catalog) rename(ctx context.Context, files *meta.Store, from, to Place) error {
	if err := c.checkFree(ctx, to.Name); err != nil {
		return err
	}
	// An interrupt waits, so that it does not part the files from their entry.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if _, ok := c.Names.(DirectoryMover); ok {
		return c.Rename(ctx, from, to)
	}
	if err := moveFiles(ctx, files, from, to); err != nil {
		return err
	}
	err := c.Rename(ctx, from, to)
	if err == nil {
		return nil
	}
	isRenamed, stepErr := c.has(ctx, to)
	if isRenamed {
		return nil
	}
	if from.Root == to.Root {
		return err
	}
	if stepErr == nil {
		stepErr = storage.MoveDir(ctx, files.FS, to.Root, from.Root)
	}
	if stepErr != nil {
		return fmt.Errorf("%w; the files of %s now lie at %s, so move them back to %s unless the catalog lists %s",
			err, from.Name, to.Root, from.Root, to.Name)
	}
	if errors.Is(err, fault.CommitStateUnknown) {
		return fmt.Errorf("%w; the files are back at %s, so move them to %s if the catalog comes to list %s",
			err, from.Root, to.Root, to.Name)
	}
	return err
}

func moveFiles(ctx context.Context, files *meta.Store, from, to Place) error {
	if from.Root == to.Root {
		return nil
	}
	if err := metastore.CheckMovable(ctx, from.Name, files); err != nil {
		return err
	}
	if storage.CapabilitiesOf(to.Root).Directories {
		parent, _ := storage.Split(to.Root)
		if err := files.FS.MakeDir(ctx, parent); err != nil {
			return err
		}
	}
	return metastore.MoveTable(ctx, files.FS, from.Name, to.Name, from.Root, to.Root)
}

// DropTable implements metastore.Metastore.
func (c *Catalog) DropTable(ctx context.Context, name metastore.Name) error {
	place, err := c.Find(ctx, name)
	if err != nil {
		return err
	}
	files, err := c.filesAt(ctx, place, nil)
	if err != nil {
		return err
	}
	return files.Locked(ctx, func(ctx context.Context) error {
		// The table may have been made an external one while we waited for the lock.
		place, err := findAgain(ctx, c.Names, place)
		if err != nil {
			return err
		}
		ctx, cancel := parallel.WithGrace(ctx)
		defer cancel()
		err = c.remove(ctx, place)
		if err != nil || place.External {
			return err
		}
		err = c.removeFiles(ctx, place, files)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return fmt.Errorf("the table %s is dropped, but files are left at %s; delete them: %w", name, place.Root, err)
		}
		return nil
	})
}

func (c *Catalog) remove(ctx context.Context, place Place) error {
	err := c.Remove(ctx, place)
	if err == nil || errors.Is(err, fault.NotFound) {
		return err
	}
	isThere, askErr := c.has(ctx, place)
	if askErr == nil && !isThere {
		return nil
	}
	return err
}
