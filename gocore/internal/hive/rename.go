package hive

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hive/hms"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore/filebacked"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// MovesDirectories tells filebacked to move none. The server moves a managed table's, and with it the locations of the
// partitions. Hive 4 cannot be talked out of that, and fails if we have been there first.
func (c *catalog) MovesDirectories() {}

// Rename leaves the files of an external table where they are, and those that location-in-properties hides.
func (c *catalog) Rename(ctx context.Context, from, to filebacked.Place) error {
	entry, err := c.entryAt(ctx, from)
	if err != nil {
		return err
	}
	fs, err := storage.For(ctx, from.Root, c.options)
	if err != nil {
		return err
	}
	files := metastore.FilesAt(fs, from.Root)
	if err := c.checkServerMayMove(ctx, entry, from, files); err != nil {
		return err
	}
	entry.Database, entry.Name = to.Name.Database, to.Name.Table
	err = c.client.AlterTable(ctx, from.Name.Database, from.Name.Table, entry, map[string]string{})
	err = settle(ctx, err, func(ctx context.Context) bool {
		_, _, oldErr := c.lookUp(ctx, from.Name)
		renamed, _, newErr := c.lookUp(ctx, to.Name)
		return errors.Is(oldErr, fault.NotFound) && newErr == nil && renamed.CreateTime == entry.CreateTime
	})
	if errors.Is(err, hms.ErrInvalid) && strings.Contains(err.Error(), "already exists") {
		return fault.AlreadyExists.Errorf("the name %s is taken: %v", to.Name, err)
	}
	if err != nil {
		return err
	}
	if err := c.followEntry(ctx, files, from.Name, to.Name); err != nil {
		return fmt.Errorf("%s is now called %s, but its files may still lie at %s; if so, move them to the location "+
			"in its entry: %w", from.Name, to.Name, from.Root, err)
	}
	return nil
}

// checkServerMayMove refuses a rename in which the server would move files that cannot be moved safely.
func (c *catalog) checkServerMayMove(
	ctx context.Context, entry *hms.Table, place filebacked.Place, files *meta.Store,
) error {
	known, err := c.rootOf(place.Name.String(), entry.Storage.Location)
	if err != nil || known != place.Root || (place.External && !isTranslated(entry)) {
		return nil
	}
	const remedy = "copy the rows to a new table"
	if entry.Parameters[locationKey] != "" {
		return fault.Unsupported.Errorf("the table %s cannot be renamed: the metastore would move its directory, but not "+
			"the location that %s has recorded; %s", place.Name, option.LocationInProperties.Key, remedy)
	}
	if !storage.CapabilitiesOf(place.Root).Directories {
		return fault.Unsupported.Errorf("the table %s cannot be renamed: the metastore would move its files one by one, "+
			"and a failure would tear it apart; %s", place.Name, remedy)
	}
	return metastore.CheckMovable(ctx, place.Name, files)
}

// followEntry moves the files if the server has only changed the location. It does that when it cannot see them.
func (c *catalog) followEntry(ctx context.Context, files *meta.Store, from, to metastore.Name) error {
	renamed, err := c.Find(ctx, to)
	if err != nil || renamed.Root == files.Root {
		return err
	}
	left, err := files.IDs(ctx, meta.Schemas)
	if err != nil || len(left) == 0 {
		return err
	}
	parent, _ := storage.Split(renamed.Root)
	if err := files.FS.MakeDir(ctx, parent); err != nil {
		return err
	}
	return metastore.MoveTable(ctx, files.FS, from, to, files.Root, renamed.Root)
}
