package maintain

import (
	"context"
	"slices"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// listTree lists directories and those below them that enter accepts, a level at a time, and never follows a
// link. It calls each for one directory at a time, with its entries or with the reason why it has none.
func listTree(
	ctx context.Context, fs storage.FS, dirs []string, enter func(dir string) bool,
	each func(dir string, entries []storage.Entry, err error) error,
) error {
	meter := progress.Start(ctx, "listing files", 0)
	var mu sync.Mutex
	for len(dirs) > 0 {
		var below []string
		err := parallel.ForEach(ctx, len(dirs), fs.Concurrency(), func(ctx context.Context, i int) error {
			entries, err := fs.List(ctx, dirs[i])
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				entries = nil
			}
			meter.Add(int64(len(entries)))
			mu.Lock()
			defer mu.Unlock()
			for _, entry := range entries {
				if !entry.IsDir || entry.IsLink || !storage.IsName(entry.Name) {
					continue
				}
				if dir := storage.Join(dirs[i], entry.Name); enter(dir) {
					below = append(below, dir)
				}
			}
			return each(dirs[i], entries, err)
		})
		if err != nil {
			return err
		}
		slices.Sort(below)
		dirs = below
	}
	return nil
}
