package metastore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/directory"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// This file has what several kinds of catalog do with a table's files.

// FilesAt returns the main branch of the table in a folder, without a lock or a catalog's entry.
func FilesAt(fs storage.FS, dir string) *meta.Store {
	return &meta.Store{FS: fs, Root: dir, Branch: meta.MainBranch}
}

// HasSchema reports whether a folder holds a schema, or a link to where its schemas should be. Only such a table is
// listed.
func HasSchema(ctx context.Context, fs storage.FS, dir string) (bool, error) {
	schemas, err := FilesAt(fs, dir).IDs(ctx, meta.Schemas)
	if errors.Is(err, fault.Corrupt) {
		return true, nil
	}
	return len(schemas) > 0, err
}

// HoldsTable is HasSchema that also counts what is left of a table which has lost its schemas.
func HoldsTable(ctx context.Context, fs storage.FS, dir string) (bool, error) {
	if found, err := HasSchema(ctx, fs, dir); found || err != nil {
		return found, err
	}
	err := FilesAt(fs, dir).CheckVacant(ctx)
	if errors.Is(err, fault.Corrupt) {
		return true, nil
	}
	return false, err
}

// IsDirectory reports whether a folder holds the entry of a directory.Directory.
func IsDirectory(ctx context.Context, fs storage.FS, dir string) (bool, error) {
	entry, err := fs.Stat(ctx, storage.Join(dir, directory.EntryFile))
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil && !entry.IsDir, err
}

// CheckNoDirectory refuses, for a table, the folder of a directory.Directory.
func CheckNoDirectory(ctx context.Context, fs storage.FS, name Name, dir string) error {
	taken, err := IsDirectory(ctx, fs, dir)
	if taken {
		return fault.AlreadyExists.Errorf("%s is a directory, and a table cannot share its name; choose another", name)
	}
	return err
}

// CheckMovable refuses a table whose options name its own folder, or whose folder would take a directory along.
func CheckMovable(ctx context.Context, name Name, store *meta.Store) error {
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	for key, value := range schema.Options {
		// Old releases of Java stored the option path, and no reader looks at it.
		if key != option.Path.Key && strings.Contains(value+"/", store.Root+"/") {
			return fault.InvalidArgument.Errorf("the table %s cannot be renamed: its option %s names its directory, "+
				"which would move; copy the rows to a new table", name, key)
		}
	}
	return CheckNoDirectory(ctx, store.FS, name, store.Root)
}

// MoveTable moves a table's directory in one step. A writer that is under way then finds its parent snapshot and its
// schema gone, and commits nothing.
func MoveTable(ctx context.Context, fs storage.FS, from, to Name, fromRoot, toRoot string) error {
	if err := CheckNoDirectory(ctx, fs, to, toRoot); err != nil {
		return err
	}
	err := storage.MoveDir(ctx, fs, fromRoot, toRoot)
	switch {
	case errors.Is(err, fault.AlreadyExists):
		return fault.AlreadyExists.Errorf("the name %s is taken, as %w; choose another", to, err)
	case errors.Is(err, fault.Unsupported):
		return fault.Unsupported.Errorf("the table %s cannot be renamed: %w; copy the rows to a new table", from, err)
	default:
		return err
	}
}

// Unlink removes a path if it is a link. What it leads to may be another table, or no part of the warehouse.
func Unlink(ctx context.Context, fs storage.FS, path string) (wasLink bool, err error) {
	if !storage.CapabilitiesOf(path).Links {
		return false, nil
	}
	entry, err := fs.Stat(ctx, path)
	if entry.IsLink {
		_, err = fs.Delete(ctx, path)
	}
	return entry.IsLink, err
}

// RemoveTable deletes snapshots first and schemas last. So it can be run again if it is cut short, and nothing of the
// old table can turn up in a new one of the same name.
//
// It spares a directory's entry, which shares the folder if another client made a table of its name.
func RemoveTable(ctx context.Context, fs storage.FS, root string) error {
	unlinked, err := Unlink(ctx, fs, root)
	if unlinked || err != nil {
		return err
	}
	for _, pass := range []func(name string) bool{
		func(name string) bool { return name == string(meta.Snapshots) },
		func(name string) bool { return name != string(meta.Schemas) && name != directory.EntryFile },
		func(name string) bool { return name != directory.EntryFile },
	} {
		if err := removeTree(ctx, fs, root, pass); err != nil {
			return err
		}
	}
	return nil
}

// removeTree deletes the chosen entries of a directory, or all if chosen is nil, and then it too if it is empty.
func removeTree(ctx context.Context, fs storage.FS, dir string, chosen func(name string) bool) error {
	entries, err := fs.List(ctx, dir)
	if err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		switch path := storage.Join(dir, entry.Name); {
		case chosen != nil && !chosen(entry.Name):
		case entry.IsDir && !entry.IsLink:
			if err := removeTree(ctx, fs, path, nil); err != nil {
				return err
			}
		default:
			files = append(files, path)
		}
	}
	if _, err := fs.Delete(ctx, files...); err != nil {
		return err
	}
	return fs.RemoveEmptyDir(ctx, dir)
}

// StoredSchema is for a new table whose option path names a directory. It returns the schema of the table that lies
// there already, or nil. That one counts, since its files go by its field ids and options.
func StoredSchema(ctx context.Context, store *meta.Store, given *spec.Schema) (*spec.Schema, error) {
	stored, err := store.LatestSchema(ctx)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !HaveSameShape(stored, given) {
		return nil, fault.InvalidArgument.Errorf("the table at %s has other columns or keys than those given; "+
			"give its own, or another path", store.Root)
	}
	for key, value := range given.Options {
		if key != option.Path.Key && stored.Options[key] != value {
			fault.Warn(ctx, "the table at %s keeps its own options, so %s was not set", store.Root, key)
		}
	}
	return stored, nil
}

// HaveSameShape compares columns and keys, whatever the field ids.
func HaveSameShape(a, b *spec.Schema) bool {
	isSameColumn := func(x, y types.Field) bool { return x.Name == y.Name && x.Type.String() == y.Type.String() }
	return slices.EqualFunc(a.Fields, b.Fields, isSameColumn) &&
		slices.Equal(a.PrimaryKeys, b.PrimaryKeys) && slices.Equal(a.PartitionKeys, b.PartitionKeys)
}

// Connect returns the file system for a catalog's tables, which may commit under its locks.
func Connect(ctx context.Context, root string, options spec.Options, locks *lock.Locks) (storage.FS, error) {
	return storage.Connect(ctx, root, storage.Config{Options: options, AllowUnconditional: locks != nil})
}

// HasStorageOption reports whether some options say how to reach a store.
func HasStorageOption(options spec.Options) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(options)), storage.IsOption)
}
