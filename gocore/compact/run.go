package compact

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// run stages the tasks that were planned from a state, and commits them together if their buckets still allow it.
func (c *Compactor) run(
	ctx context.Context, scope commit.Scope, state *commit.State, tasks []*task,
) (_ *commit.Result, err error) {
	factory, err := filewrite.NewFactory(c.store, c.schema)
	if err != nil {
		return nil, err
	}
	defer func() { factory.Settle(ctx, err) }()
	inputsUnchanged := c.requireInputs(tasks)
	change, err := c.stage(ctx, factory, tasks)
	if errors.Is(err, fault.NotFound) {
		// Another client may have compacted the same files, and expired them.
		if latest, loadErr := c.committer.Latest(ctx, scope, state); loadErr == nil {
			err = cmp.Or(inputsUnchanged(ctx, latest), err)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.committer.Commit(ctx, scope, state, commit.Fixed(change).Requiring(inputsUnchanged))
}

// stage writes the tasks' outputs, and returns the change that puts them in place of their inputs.
func (c *Compactor) stage(ctx context.Context, factory *filewrite.Factory, tasks []*task) (*commit.Change, error) {
	meter := progress.Start(ctx, "compacting buckets", int64(len(tasks)))
	entries, err := parallel.Map(ctx, tasks, parallel.CPUs(),
		func(ctx context.Context, t *task) ([]manifest.Entry, error) {
			defer meter.Add(1)
			return c.carryOut(ctx, factory, t)
		})
	if err != nil {
		return nil, err
	}
	change := &commit.Change{Kind: spec.Compact, Files: slices.Concat(entries...)}
	for _, t := range tasks {
		if !t.whole {
			continue
		}
		// Every file with a deletion vector is among a whole task's rewrites.
		for _, index := range t.bucket.vectors {
			index.Kind = manifest.Delete
			change.Indexes = append(change.Indexes, index)
		}
	}
	return change, nil
}

// carryOut returns the entries that delete a task's inputs and add its outputs.
func (c *Compactor) carryOut(ctx context.Context, factory *filewrite.Factory, t *task) ([]manifest.Entry, error) {
	entries := slices.Concat(slices.Concat(t.rewrites...), t.moves)
	for i := range entries {
		entries[i].Kind = manifest.Delete
	}
	for _, inputs := range t.rewrites {
		outputs, err := c.rewrite(ctx, factory, t, inputs)
		if err != nil {
			return nil, err
		}
		entries = append(entries, outputs...)
	}
	for _, moved := range t.moves {
		moved.File.Level = t.level
		entries = append(entries, moved)
	}
	return entries, nil
}

func (c *Compactor) rewrite(
	ctx context.Context, factory *filewrite.Factory, t *task, inputs []manifest.Entry,
) ([]manifest.Entry, error) {
	out, err := factory.Start(filewrite.Target{
		Bucket: inputs[0].Bucket, TotalBuckets: inputs[0].TotalBuckets, Level: t.level, Source: manifest.SourceCompact,
		FirstSequence: inputs[0].File.MinSequence,
	})
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	rows, err := scan.Stored(ctx, c.store, c.schema, inputs, t.bucket.vectors, !t.whole)
	if err != nil {
		return nil, err
	}
	err = column.Drain(rows, func(batch *column.Batch) error { return out.Write(ctx, batch.Columns, nil) })
	if err != nil {
		return nil, err
	}
	return out.Close(ctx)
}

// requireInputs requires that all that has happened to the tasks' buckets is new files on top.
func (c *Compactor) requireInputs(tasks []*task) commit.Requirement {
	return func(_ context.Context, latest *commit.State) error {
		buckets := byBucket(latest)
		for _, t := range tasks {
			if now := buckets[t.bucket.files[0].Bucket]; now == nil || !t.isValidIn(now) {
				return fault.CommitConflict.Errorf("another writer compacted, overwrote or deleted from the same files "+
					"of %s, so this compaction was dropped; try again", c.store)
			}
		}
		return nil
	}
}

func (t *task) isValidIn(now *bucketFiles) bool {
	planned := map[manifest.Identity]bool{}
	for i := range t.bucket.files {
		planned[t.bucket.files[i].Identity()] = true
	}
	for i := range now.files {
		identity := now.files[i].Identity()
		// A new file on the output's level could overlap the output.
		if !planned[identity] && identity.Level > 0 && identity.Level >= t.level {
			return false
		}
		delete(planned, identity)
	}
	return len(planned) == 0 && slices.EqualFunc(t.bucket.vectors, now.vectors, func(a, b manifest.IndexEntry) bool {
		return a.Name == b.Name
	})
}
