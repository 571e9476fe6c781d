package table

import (
	"context"
	"time"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/follow"
	"github.com/paimon-go/paimon_go/gocore/scan"
)

// Follower gives a table's changes, commit after commit. It is used by one goroutine at a time.
type Follower struct {
	table      *Table
	steps      *follow.Follower
	commitInfo bool
}

// Follow checks a request and returns its follower. Nothing is saved until the first Next.
func (t *Table) Follow(ctx context.Context, request follow.Request) (_ *Follower, err error) {
	defer t.recordFailedRead(ctx, auditView, scan.Request{}, time.Now(), &err)
	ctx = t.store.OneLook(ctx)
	steps, err := follow.New(ctx, t.store, request)
	if err != nil {
		return nil, err
	}
	f := &Follower{table: t, steps: steps, commitInfo: request.CommitInfo}
	// A table that cannot be read must not get a consumer, which would hold back its expiry.
	if _, err := f.Sample(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

// Sample returns a scan without rows, of the columns that Next gives now.
func (f *Follower) Sample(ctx context.Context) (*Scan, error) {
	return f.scanOf(ctx, &audit.Range{Mode: audit.Delta})
}

// Next takes the scan before as finished, moves the consumer past it, and returns the audit log of the
// commits that come next; or nil, if there are none for now. After an error it can be called again.
func (f *Follower) Next(ctx context.Context) (_ *Scan, err error) {
	defer f.table.recordFailedRead(ctx, auditView, scan.Request{}, time.Now(), &err)
	for {
		ctx := f.table.store.OneLook(ctx)
		step, err := f.steps.Next(ctx)
		if step == nil {
			return nil, err
		}
		s, err := f.scanOf(ctx, step)
		isEmpty := false
		if err == nil && step.Mode.ComparesStates() {
			// Only the rows tell whether a commit changed the state.
			isEmpty, err = s.isEmpty(ctx)
		}
		if err != nil {
			f.steps.Retry()
			return nil, err
		}
		if !isEmpty {
			return s, nil
		}
	}
}

// isEmpty reads up to the scan's first row. It records no activity.
func (s *Scan) isEmpty(ctx context.Context) (bool, error) {
	first, err := s.Refine(ctx, []string{}, nil, new(int64(1)))
	if err != nil {
		return false, err
	}
	first, splits, report, err := first.authorizedPlan(ctx, nil)
	if err != nil {
		return false, err
	}
	rows, err := first.read(ctx, splits, report, scan.OnDemand)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	batch, err := rows.Next()
	batch.Free()
	return batch == nil, err
}

func (f *Follower) scanOf(ctx context.Context, changes *audit.Range) (*Scan, error) {
	latest, err := f.table.store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	s := &Scan{table: f.table, latest: latest, pin: pin{
		View: auditView, SchemaID: latest.ID, LatestSchemaID: latest.ID, Range: changes, CommitInfo: f.commitInfo,
	}}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	return s, nil
}
