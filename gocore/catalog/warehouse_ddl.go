package catalog

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func (w *warehouse) CreateDatabase(ctx context.Context, database string) error {
	databases, err := w.Databases(ctx)
	if err != nil {
		return err
	}
	if slices.Contains(databases, database) {
		return fault.AlreadyExists.Errorf("%s has a database %q already", w.root, database)
	}
	return w.fs.MakeDir(ctx, w.databaseDir(database))
}

func (w *warehouse) CheckDroppable(ctx context.Context, database string) error {
	tables, err := w.Tables(ctx, database)
	if err != nil {
		return err
	}
	directories, err := w.namesWhere(ctx, database, w.isDirectory)
	if err != nil {
		return err
	}
	return w.checkHoldsOnly(ctx, database, append(directories, tables...))
}

// checkHoldsOnly refuses to drop a database whose directory holds more than the named folders.
func (w *warehouse) checkHoldsOnly(ctx context.Context, database string, folders []string) error {
	names, err := w.fs.ListNames(ctx, w.databaseDir(database))
	for _, name := range names {
		if !slices.Contains(folders, name) {
			return fault.InvalidArgument.Errorf("the database %s cannot be dropped: %s is not a table; move or remove it first",
				database, storage.Join(w.databaseDir(database), name))
		}
	}
	return err
}

func (w *warehouse) DropDatabase(ctx context.Context, database string) error {
	unlinked, err := metastore.Unlink(ctx, w.fs, w.databaseDir(database))
	if unlinked || err != nil {
		return err
	}
	if err := w.fs.RemoveEmptyDir(ctx, w.databaseDir(database)); err != nil {
		return err
	}
	// Somebody may have created a table meanwhile.
	return w.checkHoldsOnly(ctx, database, nil)
}

func (w *warehouse) CreateTable(ctx context.Context, name metastore.Name, schema *spec.Schema) error {
	return ddl.CreateChecked(ctx, w.storeOf(identifierOf(name)), schema)
}

func (w *warehouse) RenameTable(ctx context.Context, fromName, toName metastore.Name) error {
	from, to := identifierOf(fromName), identifierOf(toName)
	if err := metastore.CheckMovable(ctx, fromName, w.storeOf(from)); err != nil {
		return err
	}
	if err := w.checkDatabase(ctx, to.Database); err != nil {
		return err
	}
	return w.storeOf(from).Locked(ctx, func(ctx context.Context) error {
		return metastore.MoveTable(ctx, w.fs, fromName, toName, w.locate(from), w.locate(to))
	})
}

func (w *warehouse) DropTable(ctx context.Context, name metastore.Name) error {
	id := identifierOf(name)
	// One that has lost its schemas can be dropped too. Nothing else frees its name.
	exists, err := metastore.HoldsTable(ctx, w.fs, w.locate(id))
	if err != nil {
		return err
	}
	if !exists {
		return fault.Missing(fault.Table, id.String(), "the warehouse has no table %s", id)
	}
	return w.removeTable(ctx, id)
}

func (w *warehouse) removeTable(ctx context.Context, id Identifier) error {
	return metastore.RemoveTable(ctx, w.fs, w.locate(id))
}
