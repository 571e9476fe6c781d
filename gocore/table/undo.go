package table

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// RestoreRequest is what Restore is asked.
type RestoreRequest struct {
	// To is a snapshot, a tag or a time. The snapshot may have expired if a tag holds it.
	To scan.Bound
	// Where, unless zero, chooses the rows to restore: those of which it is true then or now.
	Where  write.Condition
	DryRun bool
}

// Restore makes the table read as it did, in the columns that it has now, by a new commit. A whole table reuses its
// files. After any error but fault.CommitStateUnknown, nothing was committed.
func (t *Table) Restore(ctx context.Context, request RestoreRequest) (*write.Undo, error) {
	return t.undo(ctx, "restore", request.DryRun, func() (*write.Undo, error) {
		target, err := t.earlierSnapshot(ctx, request.To)
		if err != nil {
			return nil, err
		}
		return write.Restore(ctx, t.store, target, request.Where, request.DryRun)
	})
}

// Revert takes back one commit, or the write that returned an id, by a new commit, and keeps the later ones. After any
// error but fault.CommitStateUnknown, nothing was committed.
func (t *Table) Revert(
	ctx context.Context, snapshot int64, onConflict write.ConflictPolicy, dryRun bool,
) (*write.Undo, error) {
	return t.undo(ctx, "revert", dryRun, func() (*write.Undo, error) {
		return write.Revert(ctx, t.store, snapshot, onConflict, dryRun)
	})
}

// undo does a restore or a revert, and records it as a write.
func (t *Table) undo(
	ctx context.Context, name string, dryRun bool, work func() (*write.Undo, error),
) (undo *write.Undo, err error) {
	started := time.Now()
	err = t.refuseIfRestricted(ctx, "a "+name)
	if err == nil {
		undo, err = work()
	}
	var result *write.Result
	if err == nil {
		result = undo.Result
	} else {
		undo = nil
	}
	if !dryRun {
		t.recordWrite(ctx, arrow.NewSchema(nil, nil), write.Request{Operation: write.Operation(name)}, started, result, err)
	}
	return undo, err
}

// earlierSnapshot returns the snapshot to go back to.
func (t *Table) earlierSnapshot(ctx context.Context, at scan.Bound) (*spec.Snapshot, error) {
	given := 0
	for _, isGiven := range []bool{at.Snapshot != nil, at.Tag != nil, at.TimestampMillis != nil, at.Watermark != nil} {
		if isGiven {
			given++
		}
	}
	switch {
	case given != 1:
		return nil, fault.InvalidArgument.Errorf("give exactly one of a snapshot, a tag and a timestamp to go back to")
	case at.Snapshot != nil:
		return scan.SnapshotOrTagged(ctx, t.store, *at.Snapshot)
	case at.Watermark != nil:
		return t.lastAtWatermark(ctx, *at.Watermark)
	default:
		return scan.Travel(ctx, t.store, at)
	}
}

// lastAtWatermark returns the newest snapshot whose watermark has not passed one.
func (t *Table) lastAtWatermark(ctx context.Context, watermark int64) (*spec.Snapshot, error) {
	ids, err := t.store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(ids) {
		snapshot, err := t.store.Snapshot(ctx, id)
		if err != nil {
			return nil, err
		}
		if reached := snapshot.Watermark; reached != nil && *reached != math.MinInt64 && *reached <= watermark {
			return snapshot, scan.CheckNoGapAfter(ids, id, fmt.Sprint("the watermark ", watermark))
		}
	}
	return nil, fault.Missing(fault.Snapshot, "", "%s has no snapshot with a watermark of %d or less", t.store, watermark)
}

// RollBack makes an earlier snapshot the latest, and removes the later ones for good, with their tags and the files
// that nothing else needs.
func (t *Table) RollBack(ctx context.Context, to scan.Bound, dryRun bool) (*maintain.HistoryChange, error) {
	event := t.beginRemoval(ctx, "rollback", to, dryRun)
	if err := t.refuseIfRestricted(ctx, "a rollback"); err != nil {
		return event.changedHistory(nil, err)
	}
	target, err := t.earlierSnapshot(ctx, to)
	if err != nil {
		return event.changedHistory(nil, err)
	}
	return event.changedHistory(maintain.RollBack(ctx, t.store, target, dryRun))
}

// FastForward publishes a branch: the table gets its snapshots, schemas and tags.
func (t *Table) FastForward(
	ctx context.Context, branch string, options maintain.ForwardOptions,
) (*maintain.HistoryChange, error) {
	event := t.beginRemoval(ctx, "fast_forward", activity.Fields{"branch": branch, "force": options.Force}, options.DryRun)
	if err := t.refuseIfRestricted(ctx, "a fast-forward"); err != nil {
		return event.changedHistory(nil, err)
	}
	return event.changedHistory(maintain.FastForward(ctx, t.store, branch, options))
}

func (m maintenance) changedHistory(c *maintain.HistoryChange, err error) (*maintain.HistoryChange, error) {
	var results activity.Fields
	if c != nil && err == nil {
		results = activity.Fields{
			"previous_snapshot": c.Previous, "snapshot": c.Current, "ids": c.Snapshots, "names": c.Tags,
			"files_freed": len(c.Removal.Files), "bytes_freed": c.Removal.Bytes,
		}
	}
	m.event.End(results, err)
	return c, err
}

// RenameTag gives a tag another name.
func (t *Table) RenameTag(ctx context.Context, name, newName string) error {
	event := t.begin(ctx, "rename_tag", activity.Fields{"name": name, "new_name": newName})
	return event.done(maintain.RenameTag(ctx, t.store, name, newName))
}

// ReplaceTag makes a tag hold another snapshot, and removes the files that nothing else needs.
func (t *Table) ReplaceTag(
	ctx context.Context, name string, options maintain.TagOptions, dryRun bool,
) (*maintain.Removal, error) {
	arguments := activity.Fields{"name": name, "snapshot": options.Snapshot, "time_retained": options.TimeRetained}
	return t.beginRemoval(ctx, "replace_tag", arguments, dryRun).removed(
		maintain.ReplaceTag(ctx, t.store, name, options, dryRun))
}

// RenameBranch gives a branch another name.
func (t *Table) RenameBranch(ctx context.Context, name, newName string) error {
	event := t.begin(ctx, "rename_branch", activity.Fields{"name": name, "new_name": newName})
	return event.done(maintain.RenameBranch(ctx, t.store, name, newName))
}
