package audit

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
)

// spanOf returns the part of the history that a short range of ids needs, without listing the rest; or nil for any
// other range. It takes those snapshots to exist, so only reading them shows that they do.
func spanOf(ctx context.Context, store *meta.Store, between [2]scan.Bound) (*history, error) {
	const mostCommits = 1000
	start, end := between[0].Snapshot, between[1].Snapshot
	if start == nil || *start < 0 || (end == nil && !between[1].IsOpen()) {
		return nil, nil
	}
	latest, err := store.LatestID(ctx)
	if end == nil {
		end = &latest
	}
	if err != nil || *end > latest || *end <= *start || *end-*start > mostCommits {
		return nil, err
	}
	h := &history{store: store, newest: latest}
	for id := max(*start, 1); id <= *end; id++ {
		h.snapshots = append(h.snapshots, id)
	}
	h.kept = h.snapshots
	return h, nil
}
