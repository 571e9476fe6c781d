package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/directory"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// CreateDirectory makes a directory with an empty inventory, and its database if need be. If it fails, it removes
// what it made.
//
// The entry comes first. So whatever a crash leaves is a directory, which can be dropped.
func (c *Catalog) CreateDirectory(
	ctx context.Context, name string, definition directory.Definition,
) (_ *directory.Directory, err error) {
	// A base that cannot be normalized may hold credentials, and is left out.
	base, _ := storage.Normalize(definition.Base)
	event := c.beginDirectoryEvent(ctx, "create_directory", name, activity.Fields{
		"base_location": base, "include": definition.Include, "exclude": definition.Exclude,
		"checksum": definition.Checksum, "schedule": definition.Schedule,
	})
	defer func() { event.End(nil, err) }()
	id, err := c.parseDirectoryName(name)
	if err != nil {
		return nil, err
	}
	d := &directory.Directory{Name: id.String(), Home: c.folders.home(id)}
	d.Entry, err = directory.NewEntry(definition)
	if err != nil {
		return nil, err
	}
	if err := c.folders.checkNewDirectory(ctx, id, d); err != nil {
		return nil, err
	}
	databases, err := c.Databases(ctx)
	if err != nil {
		return nil, err
	}
	err = c.folders.publishDirectory(ctx, id, d)
	if registry, ok := c.names.(metastore.Registry); ok && err == nil {
		err = registry.Register(ctx, id.Database, inventoryOf(id).Table, d.Home.InventoryStore())
	}
	if err == nil {
		return d, nil
	}
	tidying, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if err := c.withdrawDirectory(tidying, id, d); err != nil {
		fault.Warn(ctx, "a part of the directory %s may be left; drop it: %v", id, err)
	}
	if !slices.Contains(databases, id.Database) {
		_ = c.folders.fs.RemoveEmptyDir(tidying, c.folders.databaseDir(id.Database))
	}
	return nil, err
}

func (w *warehouse) checkNewDirectory(ctx context.Context, id Identifier, d *directory.Directory) error {
	if err := metastore.CheckNewDatabase(id.Database); err != nil {
		return err
	}
	if _, err := storage.For(ctx, d.Base, w.options); err != nil {
		return err
	}
	if err := d.CheckBase(); err != nil {
		return err
	}
	if exists, err := w.isDirectory(ctx, id); exists || err != nil {
		return cmp.Or(err, directoryExists(id))
	}
	if err := w.checkNoTable(ctx, id); err != nil {
		return err
	}
	return w.checkInventoryIsFree(ctx, id)
}

// checkInventoryIsFree counts even files that are no table's, or dropping the directory would delete them.
func (w *warehouse) checkInventoryIsFree(ctx context.Context, id Identifier) error {
	root := w.home(id).InventoryRoot()
	if storage.CapabilitiesOf(root).Links {
		if entry, err := w.fs.Stat(ctx, root); err == nil && (entry.IsLink || !entry.IsDir) {
			return inventoryTaken(id)
		}
	}
	err := w.fs.Walk(ctx, root, func(string) bool { return false },
		func(storage.Object) error { return inventoryTaken(id) })
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

func directoryExists(id Identifier) error {
	return fault.AlreadyExists.Errorf("there is a directory %s already; open it, or drop it first", id)
}

func inventoryTaken(id Identifier) error {
	return fault.AlreadyExists.Errorf("the directory %s needs the name %s for its inventory, but that is taken; "+
		"choose another name", id, inventoryOf(id))
}

func (w *warehouse) checkNoTable(ctx context.Context, id Identifier) error {
	taken, err := w.isTable(ctx, id)
	if taken {
		return fault.AlreadyExists.Errorf("%s is a table, and a directory cannot share its name; choose another", id)
	}
	return err
}

func (w *warehouse) publishDirectory(ctx context.Context, id Identifier, d *directory.Directory) error {
	data, err := d.Marshal()
	if err != nil {
		return err
	}
	schema, err := d.InventorySchema()
	if err != nil {
		return err
	}
	err = w.storeOf(id).CreateFile(ctx, d.Home.EntryPath(), data)
	if errors.Is(err, fault.AlreadyExists) {
		return directoryExists(id)
	}
	if err == nil {
		err = w.checkNoTable(ctx, id)
	}
	if err != nil {
		return err
	}
	err = ddl.Create(ctx, d.Home.InventoryStore(), schema)
	if err == nil {
		err = w.checkNoDirectory(ctx, inventoryOf(id))
	}
	if errors.Is(err, fault.AlreadyExists) {
		return inventoryTaken(id)
	}
	return err
}

// withdrawDirectory undoes a creation, unless the entry that is there is somebody else's.
func (c *Catalog) withdrawDirectory(ctx context.Context, id Identifier, d *directory.Directory) error {
	stored, err := d.Home.FS.ReadFile(ctx, d.Home.EntryPath())
	if errors.Is(err, fault.NotFound) {
		return d.Home.FS.RemoveEmptyDir(ctx, d.Home.Folder)
	}
	if ours, _ := d.Marshal(); err != nil || !bytes.Equal(stored, ours) {
		return err
	}
	return c.removeDirectory(ctx, id, d)
}

// DropDirectory deletes a directory's inventory and then its entry, so a drop that is cut short can be run again. It
// touches nothing under the base, nor another table that has taken the inventory's name.
func (c *Catalog) DropDirectory(ctx context.Context, name string) (err error) {
	event := c.beginDirectoryEvent(ctx, "drop_directory", name, nil)
	defer func() { event.End(nil, err) }()
	id, err := c.parseDirectoryName(name)
	if err != nil {
		return err
	}
	d, err := c.Directory(ctx, name)
	if err != nil {
		return err
	}
	return c.removeDirectory(ctx, id, d)
}

func (c *Catalog) removeDirectory(ctx context.Context, id Identifier, d *directory.Directory) error {
	w, inventory := c.folders, d.Home.InventoryStore()
	_, err := d.FindInventory(ctx)
	if err == nil {
		err = c.removeTable(ctx, inventoryOf(id))
	} else if errors.Is(err, fault.NotFound) {
		// An attempt that was cut short may have left these, empty.
		err = errors.Join(w.fs.RemoveEmptyDir(ctx, inventory.Dir(meta.Schemas)), w.fs.RemoveEmptyDir(ctx, inventory.Root))
	}
	if err == nil {
		_, err = w.fs.Delete(ctx, d.Home.EntryPath())
	}
	if err == nil {
		// The directory is gone, whatever becomes of its empty folder.
		_ = w.fs.RemoveEmptyDir(ctx, d.Home.Folder)
	}
	return err
}
