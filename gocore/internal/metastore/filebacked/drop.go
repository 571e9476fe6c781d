package filebacked

import (
	"context"
	"errors"
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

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
