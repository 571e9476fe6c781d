package compact

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/deletions"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// run stages the tasks that were planned from a state, and commits them together if their buckets still allow it.
func (c *Compactor) run(
	ctx context.Context, r request, state *commit.State, tasks []*task,
) (_ *commit.Result, err error) {
	factory, err := filewrite.NewFactory(c.store, c.schema)
	if err != nil {
		return nil, err
	}
	defer func() { factory.Settle(ctx, err) }()
	var change *commit.Change
	if r.options.Spread == nil {
		change, err = c.stage(ctx, factory, state, tasks)
	} else {
		change, err = c.stageElsewhere(ctx, r, factory, state, tasks)
	}
	if err != nil {
		return nil, c.conflictIfStale(ctx, err, r.scope, state)
	}
	return c.commit(ctx, r, factory, state, stagedOf(tasks, change))
}

// errBehind is how a requirement says that a staged task does not fit the latest state.
var errBehind = errors.New("the compaction has to catch up")

// commit publishes tasks that fit a state. If the compaction was asked for, it catches up as often as it takes. That
// happens between commits, because one that keeps losing waits longer and longer, and so falls further behind.
func (c *Compactor) commit(
	ctx context.Context, r request, factory *filewrite.Factory, state *commit.State, tasks []*staged,
) (*commit.Result, error) {
	for started := time.Now(); len(tasks) > 0; {
		change := changeOf(tasks)
		if r.full && r.scope.All && r.buckets == nil && c.fullEvery > 1 {
			change.Properties = map[string]string{fullProperty: "true"}
		}
		var latest *commit.State
		requireFit := func(_ context.Context, parent *commit.State) error {
			latest = parent
			buckets := byBucket(parent, r.buckets)
			if slices.ContainsFunc(tasks, func(s *staged) bool { return !c.fits(s, buckets[s.bucket.id()]) }) {
				return errBehind
			}
			return nil
		}
		result, err := c.committer.Commit(ctx, r.scope, state, commit.Fixed(change).Requiring(requireFit))
		if !errors.Is(err, errBehind) {
			return result, err
		}
		if !r.isAsked || time.Since(started) > c.timeout {
			return nil, c.conflict()
		}
		tasks, err = c.catchUp(ctx, factory, tasks, state, latest)
		if errors.Is(err, fault.NotFound) {
			// What the others did has expired.
			return nil, c.conflict()
		}
		if err != nil {
			return nil, err
		}
		state = latest
	}
	return &commit.Result{SnapshotID: state.ID()}, nil
}

// conflictIfStale turns the error of a file that is missing into a conflict if the table has moved on from a state.
// Another client may have compacted the same files, and expired them.
func (c *Compactor) conflictIfStale(ctx context.Context, err error, scope commit.Scope, state *commit.State) error {
	if !errors.Is(err, fault.NotFound) {
		return err
	}
	latest, loadErr := c.committer.Latest(ctx, scope, state)
	if loadErr != nil {
		return err
	}
	buckets := byBucket(latest, nil)
	for bucket, was := range byBucket(state, nil) {
		if now := buckets[bucket]; now == nil || !now.hasAllOf(was) {
			return c.conflict()
		}
	}
	return err
}

// stage writes the tasks' outputs, and returns the change that puts them in place of their inputs.
func (c *Compactor) stage(
	ctx context.Context, factory *filewrite.Factory, state *commit.State, tasks []*task,
) (*commit.Change, error) {
	vectors, err := deletions.NewWriter(c.store, c.schema, factory)
	if err != nil {
		return nil, err
	}
	meter := progress.Start(ctx, "compacting buckets", int64(len(tasks)))
	outcomes, err := parallel.Map(ctx, tasks, parallel.CPUs(), func(ctx context.Context, t *task) (*outcome, error) {
		defer meter.Add(1)
		return c.carryOut(ctx, factory, t)
	})
	if err != nil {
		return nil, err
	}
	change := &commit.Change{Kind: spec.Compact}
	var edit deletions.Edit
	for i, o := range outcomes {
		change.Files, change.Changelog = append(change.Files, o.files...), append(change.Changelog, o.changelog...)
		for _, rewritten := range slices.Concat(tasks[i].rewrites...) {
			edit.Drop(&rewritten)
		}
		for _, moved := range o.moved {
			edit.Move(moved.from, moved.to, moved.position)
		}
		for file, rows := range o.replaced {
			edit.Mark(file, rows)
		}
	}
	change.Indexes, err = vectors.Write(ctx, state, &edit)
	return change, err
}
