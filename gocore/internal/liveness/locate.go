package liveness

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Location is where a file really lies, and its real size. The Path of one that does not exist is empty.
type Location struct {
	Path string
	Size int64
}

// Locate returns the location of each file. It tries every file's likeliest directory, then the next for the rest.
func Locate(ctx context.Context, fs storage.FS, files []*File) ([]Location, error) {
	locations := make([]Location, len(files))
	for choice := 0; ; choice++ {
		wanted := map[string][]int{}
		for i, file := range files {
			if locations[i].Path == "" && choice < len(file.Dirs) {
				dir := file.Dirs[choice]
				wanted[dir] = append(wanted[dir], i)
			}
		}
		if len(wanted) == 0 {
			return locations, nil
		}
		dirs := slices.Sorted(maps.Keys(wanted))
		err := parallel.ForEach(ctx, len(dirs), fs.Concurrency(), func(ctx context.Context, d int) error {
			dir := dirs[d]
			sizeOf, err := sizesIn(ctx, fs, dir, len(wanted[dir]))
			if err != nil {
				return err
			}
			for _, i := range wanted[dir] {
				size, err := sizeOf(files[i].Name)
				if err == nil {
					locations[i] = Location{storage.Join(dir, files[i].Name), size}
				} else if !errors.Is(err, fault.NotFound) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
}

// sizesIn returns the cheaper way to look up so many sizes in one directory: an object store lists a thousand files in
// one request, while a disk must look at each file that it lists.
func sizesIn(ctx context.Context, fs storage.FS, dir string, lookups int) (func(name string) (int64, error), error) {
	const fewLookups = 4
	if lookups <= fewLookups || !storage.CapabilitiesOf(dir).Remote {
		return func(name string) (int64, error) {
			entry, err := fs.Stat(ctx, storage.Join(dir, name))
			return entry.Size, err
		}, nil
	}
	entries, err := fs.List(ctx, dir)
	sizes := make(map[string]int64, len(entries))
	for _, entry := range entries {
		sizes[entry.Name] = entry.Size
	}
	return func(name string) (int64, error) {
		if size, ok := sizes[name]; ok {
			return size, nil
		}
		return 0, fault.NotFound
	}, err
}
