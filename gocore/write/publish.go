package write

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// publish commits the writer's files if some requirements hold. If it certainly did not, it deletes the files that this
// writer has written.
func (w *writer) publish(ctx context.Context, requirements []commit.Requirement) (_ *commit.Result, err error) {
	defer func() { w.factory.Settle(ctx, err) }()
	defer w.endCrossPartition(ctx)
	defer w.release()
	defer fault.Recover(&err)
	scope := w.scope
	if scope.Recent && w.function == nil {
		// Without buckets, an append depends on no file of the table.
		scope = commit.Scope{}
	}
	return w.committer.Commit(ctx, scope, w.state, commit.Prepare(w.prepare).Requiring(requirements...))
}

// afterCommit compacts what needs it. Nothing here can fail the write, which is committed: not even a panic.
func (w *writer) afterCommit(ctx context.Context, committed *commit.Result) *Result {
	result := &Result{Result: committed, VisibleAt: committed.SnapshotID}
	if committed.Snapshot == nil {
		return result
	}
	id := committed.SnapshotID
	if w.replacesHiddenRows {
		fault.Warn(ctx, "snapshot %d of %s has replaced rows that were committed, but that scans did not show yet; "+
			"the audit log of snapshot %d has them", id, w.store, id-1)
	}
	w.makeVisible(ctx, result)
	return result
}

// makeVisible compacts the buckets of w.change that need it, and notes in the result when its rows show.
func (w *writer) makeVisible(ctx context.Context, result *Result) {
	id := result.SnapshotID
	result.CompactionStarted = time.Now()
	result.Compaction, result.CompactionErr = w.compactAfter(ctx)
	visibleAt, err := w.firstVisible(ctx, id, result.Compaction)
	switch {
	case visibleAt == 0 && result.CompactionErr != nil:
		fault.Warn(ctx, "snapshot %d is committed, but scans will not show its rows until %s has run: %v",
			id, advice.Compact, result.CompactionErr)
	case visibleAt == 0:
		fault.Warn(ctx, "snapshot %d is committed, but its rows show only in a later one, which was not found: %v", id, err)
	case result.CompactionErr != nil && !errors.Is(result.CompactionErr, context.Canceled):
		fault.Warn(ctx, "snapshot %d is committed, but the compaction after it failed: %v", id, result.CompactionErr)
	}
	result.VisibleAt = max(id, visibleAt)
}

func (w *writer) compactAfter(ctx context.Context) (_ *commit.Result, err error) {
	defer fault.Recover(&err)
	w.factory.Remove(ctx, w.superseded...)
	if w.change.Kind == spec.Overwrite && len(w.replacements) > 0 {
		return w.compactor.AfterOverwrite(ctx, w.scope, w.state, w.change.Files)
	}
	return w.compactor.AfterWrite(ctx, w.scope, w.state, w.change.Files)
}

// firstVisible returns the first snapshot from id on in which scans hide none of the committed files, or 0 if it knows
// of none. The compaction that lifted them may be ours, which may be nil, or another writer's.
func (w *writer) firstVisible(ctx context.Context, id int64, ours *commit.Result) (int64, error) {
	hidden := map[manifest.Identity]bool{}
	for _, e := range w.change.Files {
		if w.compactor.HidesLevel0() && e.Kind == manifest.Add && isOnLevel0(e) && !isPostponed(e) {
			hidden[e.Identity()] = true
		}
	}
	if len(hidden) == 0 {
		return id, nil
	}
	if ours != nil && ours.SnapshotID == id+1 {
		return id + 1, nil
	}
	found, err := w.firstWithout(ctx, id, hidden)
	if found == 0 && ours != nil {
		return ours.SnapshotID, nil
	}
	return found, err
}

// firstWithout returns the first snapshot after id that is kept and has none of some files, or 0.
func (w *writer) firstWithout(ctx context.Context, id int64, files map[manifest.Identity]bool) (_ int64, err error) {
	defer fault.Recover(&err)
	ids, err := w.store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return 0, err
	}
	first, _ := slices.BinarySearch(ids, id+1)
	for _, later := range ids[first:] {
		state, err := w.committer.At(ctx, w.scope, later)
		if errors.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return 0, err
		}
		if !hasAny(state, func(e manifest.Entry) bool { return files[e.Identity()] }) {
			return later, nil
		}
	}
	return 0, nil
}

func hasAny(state *commit.State, test func(manifest.Entry) bool) bool {
	for _, p := range state.Partitions {
		if slices.ContainsFunc(p.Files, test) {
			return true
		}
	}
	return false
}
