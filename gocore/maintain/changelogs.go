package maintain

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// prepareChangelogs works out the long-lived changelogs that the expiring snapshots will become, and spares what those
// will need.
func (r *expiringRange) prepareChangelogs(ctx context.Context) error {
	r.changelogs = map[int64]*liveness.Holder{}
	changelogs := make([]*liveness.Holder, len(r.holders))
	for i, snapshot := range r.holders {
		changelog := *snapshot
		changelog.Family, changelog.Removing = meta.Changelogs, false
		changelogs[i] = &changelog
	}
	return liveness.Walk(ctx, changelogs, liveness.WalkOptions{}, func(v *liveness.Visit) error {
		snapshot := r.holders[v.Index]
		r.survivors.Spare(v.Gained...)
		if len(v.Unreadable) == 0 {
			r.changelogs[snapshot.ID] = v.Holder
			return nil
		}
		for _, u := range v.Unreadable {
			if !errors.Is(u.Err, fault.NotFound) {
				return snapshot.CannotTell(u.Err)
			}
		}
		// A changelog that lacks a manifest from the start would stop every later expiry, so none is written.
		vanished, err := snapshot.Vanished(ctx)
		if err == nil && !vanished {
			fault.Warn(ctx, "%s leaves no long-lived changelog: %v", snapshot, v.Unreadable[0].Err)
		}
		return err
	})
}

// writeChangelogs copies snapshots to changelog/. Any that a crash leaves out, the next run writes.
func (r *expiringRange) writeChangelogs(ctx context.Context, snapshots []*liveness.Holder) error {
	err := parallel.ForEach(ctx, len(snapshots), r.branch.FS.Concurrency(), func(ctx context.Context, i int) error {
		changelog := r.changelogs[snapshots[i].ID]
		if changelog == nil {
			return nil
		}
		return writeChangelog(ctx, changelog, snapshots[i])
	})
	if err != nil {
		return err
	}
	return mendHints(ctx, r.branch.Store, meta.Changelogs)
}

// writeChangelog writes first and checks its source second, like every creator of a holder.
func writeChangelog(ctx context.Context, changelog, source *liveness.Holder) error {
	fs := changelog.Branch.FS
	now, err := source.Read(ctx)
	if errors.Is(err, fault.NotFound) {
		return errChanged
	}
	if err != nil {
		return err
	}
	if !liveness.SameCommit(now, changelog.Snapshot) {
		return errChanged
	}
	if err := fs.Put(ctx, changelog.Path(), now.Raw); err != nil {
		return err
	}
	vanished, err := source.Vanished(ctx)
	if !vanished {
		return err
	}
	// Another expiry took the snapshot. If it kept no changelog, it has deleted what ours needs.
	if changelog.LacksList(ctx) {
		if _, err := fs.Delete(ctx, changelog.Path()); err != nil {
			return err
		}
	}
	return errChanged
}
