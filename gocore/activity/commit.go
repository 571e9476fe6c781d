package activity

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/commit"
)

// Committed records the commit that an operation made, if it made one.
func (r *Recorder) Committed(ctx context.Context, operation string, result *commit.Result) {
	// A commit can outlast the interruption of its call.
	if result == nil || result.Snapshot == nil || !r.fills(context.WithoutCancel(ctx), commitReport) {
		return
	}
	r.dropOnFailure(func() error {
		values := row{
			"snapshot_id": result.SnapshotID, "operation": operation, "commit_kind": string(result.Snapshot.CommitKind),
			"duration_ns": int64(result.Duration), "attempts": int64(result.Attempts),
			"written_retractions": result.Added.Retractions,
		}
		values.setCounts("added", result.Added)
		values.setCounts("removed", result.Removed)
		r.record(commitReport, values, result)
		return nil
	})
}

func (r row) setCounts(side string, counts commit.Counts) {
	for _, measure := range measures {
		r[side+"_"+measure.name] = *measure.of(&counts)
	}
}

// totals fills in the totals of commit reports. They take a reading of all manifests, which a writer should not wait
// for; so they are left until the flush, where each commit that follows another costs only a sum.
type totals map[branchOf]total

type branchOf struct{ location, branch string }

type total struct {
	snapshotID int64
	counts     commit.Counts
}

// fill leaves a report's totals null if its snapshot cannot be read any more.
func (known totals) fill(ctx context.Context, e *entry) {
	if e.commit == nil {
		return
	}
	place := branchOf{e.from.location, e.from.branch}
	t, isKnown := known[place]
	if isKnown && t.snapshotID+1 == e.commit.SnapshotID {
		for _, measure := range measures {
			*measure.of(&t.counts) += *measure.of(&e.commit.Added) - *measure.of(&e.commit.Removed)
		}
	} else {
		var err error
		t.counts, err = e.commit.Total(ctx)
		if err != nil {
			return
		}
	}
	t.snapshotID = e.commit.SnapshotID
	known[place], e.commit = t, nil
	e.values.setCounts("total", t.counts)
}

// addUpTotals fills in, now, the totals of the waiting reports of a table.
func (q *queue) addUpTotals(ctx context.Context, name string) {
	ofTable := func(e *entry) bool { return e.from.name == name && e.table == commitReport }
	if len(q.waiting(ofTable)) == 0 {
		return
	}
	limited, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	if err := q.lockFlush(limited); err != nil {
		return
	}
	defer q.unlockFlush()
	known := totals{}
	for _, e := range q.waiting(ofTable) {
		known.fill(ctx, e)
	}
}
