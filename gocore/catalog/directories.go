package catalog

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/directory"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// A directory's entry lies in the folder that a table of its name would have. Without a schema, nobody takes that
// folder for a table. Whoever creates a table or a directory looks for the other kind afterwards too, and steps back,
// so of two at once never both succeed.

func (w *warehouse) home(id Identifier) directory.Home {
	return directory.Home{
		FS: w.fs, Warehouse: w.root, Folder: w.locate(id), Options: w.options, TableOptions: w.tableOptions(),
		Lock: w.locks.Of(id.Database, inventoryOf(id).Table),
	}
}

// checkDirectories refuses a catalog that has no place for a directory's entry.
func (c *Catalog) checkDirectories() error {
	if c.folders == nil {
		return fault.Unsupported.Errorf("directories need a file-system or JDBC catalog, and this one has metastore=%s",
			option.Metastore.In(c.options))
	}
	return nil
}

func (c *Catalog) parseDirectoryName(name string) (Identifier, error) {
	if err := c.checkDirectories(); err != nil {
		return Identifier{}, err
	}
	id, err := ParseIdentifier(name)
	if err != nil || id.Branch != "" || id.System != "" {
		return id, fault.InvalidArgument.Errorf(
			"%q is not a directory's name; write database.name, without a slash or a $", name)
	}
	return id, nil
}

func (c *Catalog) beginDirectoryEvent(ctx context.Context, action, name string, arguments any) *activity.Event {
	return c.recorderOf(name).Begin(ctx, activity.DirectoryService, action, arguments)
}

func inventoryOf(id Identifier) Identifier {
	return Identifier{Database: id.Database, Table: id.Table + directory.InventorySuffix}
}

func (w *warehouse) isDirectory(ctx context.Context, id Identifier) (bool, error) {
	return metastore.IsDirectory(ctx, w.fs, w.locate(id))
}

func (w *warehouse) checkNoDirectory(ctx context.Context, id Identifier) error {
	return metastore.CheckNoDirectory(ctx, w.fs, id.name(), w.locate(id))
}

// createUnlessDirectory creates a table, unless a directory has its name or takes it meanwhile.
func (c *Catalog) createUnlessDirectory(ctx context.Context, id Identifier, schema *spec.Schema) error {
	if c.folders == nil {
		return c.names.CreateTable(ctx, id.name(), schema)
	}
	if err := c.folders.checkNoDirectory(ctx, id); err != nil {
		return err
	}
	if err := c.names.CreateTable(ctx, id.name(), schema); err != nil {
		return err
	}
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if err := c.folders.checkNoDirectory(ctx, id); errors.Is(err, fault.AlreadyExists) {
		return errors.Join(err, c.removeTable(ctx, id))
	}
	return nil
}

// removeTable deletes a table's files, and its entry if a server has one.
func (c *Catalog) removeTable(ctx context.Context, id Identifier) error {
	if c.files == nil {
		err := c.names.DropTable(ctx, id.name())
		if !isMissingTable(err) {
			return err
		}
	}
	return c.folders.removeTable(ctx, id)
}

// Directory opens db.name.
func (c *Catalog) Directory(ctx context.Context, name string) (*directory.Directory, error) {
	id, err := c.parseDirectoryName(name)
	if err != nil {
		return nil, err
	}
	home := c.folders.home(id)
	data, err := c.folders.fs.ReadFile(ctx, home.EntryPath())
	if errors.Is(err, fault.NotFound) {
		return nil, fault.Missing(fault.Directory, name, "the warehouse has no directory %s", name)
	}
	if err != nil {
		return nil, err
	}
	entry, err := directory.ParseEntry(data)
	if err != nil {
		return nil, fault.Damaged(home.EntryPath(), err)
	}
	return &directory.Directory{Name: id.String(), Entry: entry, Home: home}, nil
}

// Directories lists a database's directories, sorted.
func (c *Catalog) Directories(ctx context.Context, database string) ([]string, error) {
	if err := c.checkDirectories(); err != nil {
		return nil, err
	}
	names, err := c.folders.namesWhere(ctx, database, c.folders.isDirectory)
	if c.files == nil && errors.Is(err, fault.NotFound) {
		// A server's database has no folder until something lies in it.
		_, err = c.Tables(ctx, database)
		return []string{}, err
	}
	return names, err
}

// Inventory opens a directory's inventory.
func (c *Catalog) Inventory(ctx context.Context, name string) (*table.Table, error) {
	d, err := c.Directory(ctx, name)
	if err == nil {
		_, err = d.FindInventory(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c.Table(ctx, d.Name+directory.InventorySuffix)
}

// RefreshDirectory brings a directory's inventory up to date.
func (c *Catalog) RefreshDirectory(
	ctx context.Context, name string, request directory.Request,
) (result *directory.Result, err error) {
	event := c.beginDirectoryEvent(ctx, "refresh_directory", name,
		activity.Fields{"max_objects": request.MaxObjects, "own_listing": request.Listing != nil})
	defer func() { event.End(refreshFields(result), err) }()
	d, err := c.Directory(ctx, name)
	if err != nil {
		return nil, err
	}
	return d.Refresh(ctx, request)
}

func refreshFields(r *directory.Result) activity.Fields {
	if r == nil {
		return nil
	}
	return activity.Fields{
		"snapshot_id": r.SnapshotID, "objects": r.Objects, "added": r.Added, "changed": r.Changed, "removed": r.Removed,
		"checksums": r.Checksums,
	}
}
