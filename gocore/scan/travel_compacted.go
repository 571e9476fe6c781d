package scan

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Current returns the snapshot that a read without a selector starts from. That is the latest or, under
// scan.mode=compacted-full, the last that a compaction made, if one is kept. It is nil if there is none yet.
func Current(ctx context.Context, store *meta.Store, options spec.Options) (*spec.Snapshot, error) {
	latest, err := store.LatestToRead(ctx)
	if latest == nil || option.ScanMode.In(options) != option.CompactedFull {
		return latest, err
	}
	ids, err := store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	// Flink compacts fully at every so many checkpoints, and a batch job at its end.
	every := max(option.FullCompactionCommits.In(options), 1)
	for i, id := range slices.Backward(ids) {
		if i+1 < len(ids) && ids[i+1] != id+1 {
			// The last compaction may have been in the gap.
			break
		}
		snapshot, err := store.Snapshot(ctx, id)
		if errors.Is(err, fault.NotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		isFull := snapshot.CommitIdentifier%every == 0 || snapshot.CommitIdentifier == math.MaxInt64
		if snapshot.CommitKind == spec.Compact && isFull {
			return snapshot, nil
		}
	}
	return latest, nil
}
