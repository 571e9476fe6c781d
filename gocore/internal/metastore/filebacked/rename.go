package filebacked

import (
	"context"
	"errors"
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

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
