package table

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Nothing tracks readers, so a snapshot may expire under a scan. Any of its files can then be the first to be missed,
// which would read as damage.

// explainMissing says so if a file is missing because what the scan reads has expired. Other errors pass unchanged.
func (s *Scan) explainMissing(ctx context.Context, cause error) error {
	if !errors.Is(cause, fault.NotFound) {
		return cause
	}
	id, err := s.firstExpired(ctx)
	if id == 0 || err != nil {
		return cause
	}
	return fault.Missing(fault.Snapshot, strconv.FormatInt(id, 10),
		"snapshot %d of %s has expired or been removed since this scan was made, and its files with it (%w); "+
			"make a new scan, and tag a snapshot that must stay readable for long", id, s.table.store, cause)
}

// firstExpired returns the id of a snapshot that the scan reads and that nothing holds any more, or 0.
func (s *Scan) firstExpired(ctx context.Context) (int64, error) {
	b, err := liveness.Open(ctx, s.table.store)
	if err != nil {
		return 0, err
	}
	states := []*spec.Snapshot{s.pin.Snapshot}
	if r := s.pin.Range; r != nil {
		states = []*spec.Snapshot{r.Before, r.After}
		// Expiry goes oldest first. A split of a range carries no commits, only their ids.
		first := r.Start + 1
		if len(r.Commits) > 0 {
			first = r.Commits[0].ID
		}
		readsCommits := !r.Mode.ComparesEnds() && r.Mode != audit.Whole
		if readsCommits && first <= r.End && !keepsChanges(ctx, b, first) {
			return first, nil
		}
	}
	for _, state := range states {
		if state == nil {
			continue
		}
		holder, err := b.HolderOf(ctx, state)
		if holder == nil || err != nil {
			return state.ID, err
		}
	}
	return 0, nil
}

// keepsChanges reports whether a commit may still be there, as a snapshot or a long-lived changelog.
func keepsChanges(ctx context.Context, b *liveness.Branch, id int64) bool {
	return slices.ContainsFunc([]meta.Family{meta.Snapshots, meta.Changelogs}, func(family meta.Family) bool {
		_, err := b.Numbered(family, id).Read(ctx)
		return !errors.Is(err, fault.NotFound)
	})
}

// explainingStream passes a stream's failure through explainMissing.
type explainingStream struct {
	column.Stream
	ctx  context.Context
	scan *Scan
}

func (e explainingStream) Next() (*column.Batch, error) {
	batch, err := e.Stream.Next()
	if err != nil {
		err = e.scan.explainMissing(e.ctx, err)
	}
	return batch, err
}
