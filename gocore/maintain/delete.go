package maintain

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Freed counts what a call deleted, or in a dry run would delete.
type Freed struct {
	Files int64 `json:"files"`
	// Bytes goes by the sizes that the metadata records, so it includes any absent files.
	Bytes int64 `json:"bytes"`
	// Absent counts the files that were due but already gone. An object store does not always tell.
	Absent int64 `json:"absent"`
}

// delete removes files and counts them.
func (f *Freed) delete(ctx context.Context, fs storage.FS, files ...File) error {
	if len(files) == 0 {
		return nil
	}
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	absent, err := fs.Delete(ctx, paths...)
	if err != nil {
		return err
	}
	f.Files += int64(len(files) - absent)
	f.Absent += int64(absent)
	f.Bytes += totalSize(files)
	return nil
}

// deleter deletes files that nobody needs. It does not ask whether that is so.
type deleter struct {
	branch          *liveness.Branch
	cleansEmptyDirs bool
}

func newDeleter(b *liveness.Branch) (deleter, error) {
	options := b.Settings.Reader()
	d := deleter{branch: b, cleansEmptyDirs: option.CleanEmptyDirectories.Get(options)}
	return d, options.Err()
}

// resolve finds the paths to delete. It asks the store only about files whose directory or size the metadata leaves
// open, and counts those of them that are absent.
func (d deleter) resolve(ctx context.Context, freed *Freed, unneeded []*liveness.File) ([]File, error) {
	files := make([]File, 0, len(unneeded))
	var unsure []*liveness.File
	for _, file := range unneeded {
		if len(file.Dirs) > 1 || file.Size == 0 {
			unsure = append(unsure, file)
		} else {
			files = append(files, File{file.Path(), Kind(file.Kind), file.Size})
		}
	}
	found, err := findExisting(ctx, d.branch.FS, unsure)
	if err != nil {
		return nil, err
	}
	freed.Absent += int64(len(unsure) - len(found))
	return append(files, found...), nil
}

// delete keeps each directory's files together, which is what a disk is quickest at. A file that cannot be deleted
// does not save the others.
func (d deleter) delete(ctx context.Context, freed *Freed, files []File) error {
	const filesPerCall = 1 << 14
	byDir := map[string][]File{}
	for _, file := range files {
		dir, _ := storage.Split(file.Path)
		byDir[dir] = append(byDir[dir], file)
	}
	dirs := slices.Sorted(maps.Keys(byDir))
	ordered := make([]File, 0, len(files))
	for _, dir := range dirs {
		ordered = append(ordered, byDir[dir]...)
	}
	meter := progress.Start(ctx, "deleting files", int64(len(files)))
	var firstErr error
	for some := range slices.Chunk(ordered, filesPerCall) {
		err := freed.delete(ctx, d.branch.FS, some...)
		firstErr = cmp.Or(firstErr, err)
		meter.Add(int64(len(some)))
	}
	if firstErr != nil || !d.cleansEmptyDirs {
		return firstErr
	}
	return d.removeEmptyDirs(ctx, dirs)
}

// removeEmptyDirs removes those of the buckets' directories that are empty, and then of their partitions'.
func (d deleter) removeEmptyDirs(ctx context.Context, dirs []string) error {
	b, top := d.branch, d.branch.Paths.DataDir()
	mustStay := func(dir string) bool {
		parent, name := storage.Split(dir)
		return dir == top || !storage.Within(top, dir) || parent == top && !isDataDir(b.Latest, name, 0)
	}
	for len(dirs) > 0 {
		dirs = slices.DeleteFunc(dirs, mustStay)
		err := parallel.ForEach(ctx, len(dirs), b.FS.Concurrency(), func(ctx context.Context, i int) error {
			return b.FS.RemoveEmptyDir(ctx, dirs[i])
		})
		if err != nil {
			return err
		}
		for i := range dirs {
			dirs[i], _ = storage.Split(dirs[i])
		}
		slices.Sort(dirs)
		dirs = slices.Compact(dirs)
	}
	return nil
}
