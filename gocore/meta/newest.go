package meta

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// anchorDepth is how far below a snapshot another must exist for probing to count. It spans two of expiry's batches.
// A shorter history is cheap to list.
const anchorDepth = 64

// LatestID returns the newest snapshot's id, or 0 if there is none. That snapshot need not be readable.
func (s *Store) LatestID(ctx context.Context) (int64, error) {
	if s.Server() == nil {
		return s.newestFile(ctx)
	}
	latest, err := s.LatestSnapshot(ctx)
	return idOf(latest), err
}

// newestFile returns the highest id among the snapshot files, or 0. See doc.go.
func (s *Store) newestFile(ctx context.Context) (int64, error) {
	if s.memory == nil {
		return s.newestListed(ctx)
	}
	ctx = s.OneLook(ctx)
	return look.Ask(ctx, newestIn(s.BranchDir()), func() (int64, error) {
		g, err := s.glance(ctx)
		if err != nil {
			return 0, err
		}
		if g == nil {
			if id, found := s.probeForNewest(ctx); found {
				return id, nil
			}
		}
		return s.newestListed(ctx)
	})
}

func (s *Store) newestListed(ctx context.Context) (int64, error) {
	ids, err := s.IDs(ctx, Snapshots)
	return slices.Max(append(ids, 0)), err
}

// CheckOneEnd fails with fault.Corrupt if probing ends at a gap below newest, the highest id listed. Writers may have
// gone on committing there, so neither end can be taken for the latest without losing the other's commits.
func (s *Store) CheckOneEnd(ctx context.Context, newest int64) error {
	if s.Server() != nil {
		return nil
	}
	hinted, err := s.Hint(ctx, Snapshots, LatestHint)
	if err != nil || hinted >= newest {
		return err
	}
	end, found := s.probeForNewest(ctx)
	if !found || end >= newest {
		return nil
	}
	// A rollback may have removed it since the listing.
	exists, err := s.hasSnapshot(ctx, newest)
	if err != nil || !exists {
		return err
	}
	return fault.Corrupt.Errorf("the history of %s has two ends: LATEST leads writers to snapshot %d, but after a gap "+
		"the newest is %d. To keep the commits up to %d, move the later snapshot files out of %s; to keep the later "+
		"ones instead, remove LATEST", s, end, newest, end, s.Dir(Snapshots))
}

// probeForNewest tries to show that the snapshot which LATEST names, or the next, is the newest. Whatever stands in the
// way, a failure included, is left to a listing.
func (s *Store) probeForNewest(ctx context.Context) (id int64, found bool) {
	hinted, err := s.Hint(ctx, Snapshots, LatestHint)
	if err != nil || hinted <= anchorDepth {
		return 0, false
	}
	// A writer may be between its snapshot and its hint.
	for _, id := range []int64{hinted, hinted + 1} {
		if s.endsARun(ctx, id) {
			return id, s.isAnchored(ctx, id)
		}
	}
	return 0, false
}

// endsARun reports whether a snapshot exists, and none is found after it.
func (s *Store) endsARun(ctx context.Context, id int64) bool {
	checks := []func() bool{func() bool {
		_, err := s.read(ctx, s.Path(Snapshots, id))
		return err == nil
	}}
	// Only the next id must be free. The others see across files that were lost, as far as that costs next to nothing.
	farthest := int64(1 << 16)
	if s.isRemote() {
		farthest = 2
	}
	for step := int64(1); step <= farthest; step *= 2 {
		checks = append(checks, func() bool {
			exists, err := s.hasSnapshot(ctx, id+step)
			return err == nil && !exists
		})
	}
	return s.allHold(ctx, checks...)
}

// isAnchored reports whether expiry is still far below a snapshot, and so cannot have freed the id after it.
func (s *Store) isAnchored(ctx context.Context, id int64) bool {
	hasAnchor := func() bool {
		exists, _ := s.hasSnapshot(ctx, id-anchorDepth)
		return exists
	}
	isKept := func() bool {
		earliest, err := s.Hint(ctx, Snapshots, EarliestHint)
		return err == nil && earliest <= id
	}
	return s.allHold(ctx, hasAnchor, isKept)
}

// allHold makes some checks, side by side if they wait for a remote store.
func (s *Store) allHold(ctx context.Context, checks ...func() bool) bool {
	workers := 1
	if s.isRemote() {
		workers = s.FS.Concurrency()
	}
	held, err := parallel.Map(ctx, checks, workers, func(_ context.Context, check func() bool) (bool, error) {
		return check(), nil
	})
	return err == nil && !slices.Contains(held, false)
}
