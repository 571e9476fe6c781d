package filebacked

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/directory"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// A drop deletes a managed table's whole directory. But a server shares its folders with other kinds of table, and
// records any location that it is given. So this file looks at what else lies there.

// checkUnoccupied refuses to start a managed table among other files, as those of an external table of Hive's that
// once had its name.
func checkUnoccupied(ctx context.Context, place Place, files *meta.Store) error {
	foreign, err := foreignFile(ctx, files)
	if foreign == "" {
		return err
	}
	return fault.AlreadyExists.Errorf("the directory of %s holds files that are not Paimon's, such as %s, which a drop "+
		"would delete; move them away, or choose another name", place.Name, foreign)
}

// removeFiles deletes the directory of a managed table whose entry is gone, unless that is not the table's alone.
func (c *Catalog) removeFiles(ctx context.Context, place Place, files *meta.Store) error {
	usual, err := c.PlaceFor(ctx, place.Name, nil)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	holdsDatabase := usual.Root != place.Root && storage.Within(place.Root, usual.Root)
	if holdsDatabase || storage.Within(place.Root, c.warehouse.Root) {
		fault.Warn(ctx, "%s is dropped, but its files are kept, as other tables lie in %s too", place.Name, place.Root)
		return nil
	}
	foreign, err := foreignFile(ctx, files)
	if err != nil {
		return err
	}
	if foreign != "" {
		fault.Warn(ctx, "%s is dropped, but %s is kept, since it holds no Paimon table, and files such as %s",
			place.Name, place.Root, foreign)
		return nil
	}
	return metastore.RemoveTable(ctx, files.FS, place.Root)
}

// foreignFile returns a file of somebody else's in a directory that holds no table, or "".
func foreignFile(ctx context.Context, files *meta.Store) (string, error) {
	isTable, err := metastore.HoldsTable(ctx, files.FS, files.Root)
	if isTable || err != nil {
		return "", err
	}
	found, errFound := "", errors.New("found")
	err = files.FS.Walk(ctx, files.Root, isWritersFolder, func(file storage.Object) error {
		if file.Size == 0 || strings.HasPrefix(file.Name, ".") || file.Name == directory.EntryFile {
			return nil
		}
		found = storage.Join(files.Root, file.Folder+file.Name)
		return errFound
	})
	if found != "" || errors.Is(err, fault.NotFound) {
		return found, nil
	}
	return "", err
}

// isWritersFolder knows where a client leaves files that was under way when its table was dropped, or is creating one.
func isWritersFolder(folder string) bool {
	return strings.HasPrefix(path.Base(folder), "bucket-") ||
		slices.Contains([]string{"schema/", "snapshot/", "manifest/", "index/"}, folder)
}
