package maintain

import (
	"context"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// removeHolders removes the own files of a step's holders, a batch after another: see "Batches" in doc.go. It keeps
// looking out for a rollback.
func (e *expiry) removeHolders(ctx context.Context, holders []*liveness.Holder) error {
	meter := progress.Start(ctx, "removing "+string(e.policy.family)+"s", int64(len(holders)))
	for len(holders) > 0 {
		next := meta.NextBatch(holders[0].ID)
		batch := holders[:countBelow(holders, next)]
		holders = holders[len(batch):]
		remove := e.removeInOrder
		if storage.CapabilitiesOf(e.branch.Root).Remote && hasID(e.expiring.holders, next) {
			remove = e.removeAtOnce
		}
		if err := remove(ctx, batch); err != nil {
			return err
		}
		meter.Add(int64(len(batch)))
		if err := e.checkOldestKept(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *expiry) removeInOrder(ctx context.Context, batch []*liveness.Holder) error {
	for i := range batch {
		if err := e.remove(ctx, batch[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (e *expiry) removeAtOnce(ctx context.Context, batch []*liveness.Holder) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// An interrupt waits, so that it leaves no gap.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	failure := e.remove(ctx, batch)
	if failure == nil {
		return nil
	}
	// Any of them may have gone all the same.
	left, err := e.branch.Files().IDs(ctx, e.policy.family)
	for _, h := range batch {
		if _, isLeft := slices.BinarySearch(left, h.ID); !isLeft && err == nil {
			e.result.IDs = append(e.result.IDs, h.ID)
			e.result.Files++
			e.result.Bytes += h.Size
		}
	}
	return fmt.Errorf("%w; the %ss before %d may have gaps until an expiry succeeds",
		failure, e.policy.family, meta.NextBatch(batch[0].ID))
}

// remove deletes some holders' own files in one call, and reports them.
func (e *expiry) remove(ctx context.Context, holders []*liveness.Holder) error {
	files := make([]File, len(holders))
	for i, h := range holders {
		files[i] = ownFile(h)
	}
	absentBefore := e.result.Absent
	if err := e.result.delete(ctx, e.branch.FS, files...); err != nil {
		return err
	}
	// Those that were absent are another expiry's to report. A store only counts them, but the oldest go first.
	for _, h := range holders[e.result.Absent-absentBefore:] {
		e.result.IDs = append(e.result.IDs, h.ID)
	}
	return nil
}

// checkNoBatchIsCutShort refuses to make a snapshot the latest, even for a moment, if an expiry has left a gap before
// it and the first snapshot of the next batch is later. Only that one shows that the history goes on after the gap.
func checkNoBatchIsCutShort(b *liveness.Branch, snapshots []*liveness.Holder, id int64) error {
	if len(snapshots) == 0 || b.Server() != nil || !storage.CapabilitiesOf(b.Root).Remote {
		return nil
	}
	earliest := snapshots[0].ID
	next := meta.NextBatch(earliest)
	hasGap := int64(countBelow(snapshots, id)) < id-earliest
	if !hasGap || id >= next || !hasID(snapshots, next) {
		return nil
	}
	return fault.InvalidArgument.Errorf("%s has a gap before snapshot %d, such as an expiry leaves when it is cut short; "+
		"expire the snapshots before the gap first", b, id)
}
