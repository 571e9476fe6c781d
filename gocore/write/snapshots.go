package write

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// eachSnapshotBack visits the snapshots that are kept, from newest to just after oldest, until told to stop.
func (w *writer) eachSnapshotBack(ctx context.Context, newest, oldest int64, goOn func(*spec.Snapshot) bool) error {
	if newest <= oldest {
		return nil
	}
	ids, err := w.store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id <= oldest || id > newest })
	slices.Reverse(ids)
	read := func(ctx context.Context, id int64) (*spec.Snapshot, error) {
		snapshot, err := w.store.Snapshot(ctx, id)
		if errors.Is(err, fault.NotFound) {
			return nil, nil
		}
		return snapshot, err
	}
	for some := range slices.Chunk(ids, w.store.FS.Concurrency()) {
		snapshots, err := parallel.Map(ctx, some, len(some), read)
		if err != nil {
			return err
		}
		for _, snapshot := range snapshots {
			if snapshot != nil && !goOn(snapshot) {
				return nil
			}
		}
	}
	return nil
}

// snapshotsAfter returns those that are kept after one id, up to another, oldest first.
func (w *writer) snapshotsAfter(ctx context.Context, after, last int64) (snapshots []*spec.Snapshot, err error) {
	err = w.eachSnapshotBack(ctx, last, after, func(s *spec.Snapshot) bool {
		snapshots = append(snapshots, s)
		return true
	})
	slices.Reverse(snapshots)
	return snapshots, err
}

// isBehind reports whether there is a later snapshot than a state, which may be nil, whose files may thus have expired.
func (w *writer) isBehind(ctx context.Context, state *commit.State) bool {
	latest, err := w.store.LatestSnapshot(ctx)
	return err == nil && latest != nil && state != nil && latest.ID != state.ID()
}
