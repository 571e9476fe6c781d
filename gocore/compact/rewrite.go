package compact

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
)

// outcome is what a task has staged.
type outcome struct {
	// files deletes the task's inputs and adds its outputs.
	files, changelog []manifest.Entry
	// replaced has the rows of the older files that deletion vectors must hide.
	replaced rowsByFile
	moved    []movedVector
}

type rowsByFile map[*manifest.Entry]column.Ranges

// add takes rows that lie after those which the file has already.
func (r rowsByFile) add(file *manifest.Entry, rows column.Ranges) {
	all := r[file]
	for _, stretch := range rows {
		all = all.Add(stretch.Start, stretch.End)
	}
	r[file] = all
}

// carryOut writes a task's files.
func (c *Compactor) carryOut(ctx context.Context, factory *filewrite.Factory, t *task) (*outcome, error) {
	o := &outcome{files: slices.Concat(slices.Concat(t.rewrites...), t.moves), replaced: rowsByFile{}}
	for i := range o.files {
		o.files[i].Kind = manifest.Delete
	}
	for _, inputs := range t.rewrites {
		if err := c.rewrite(ctx, factory, t, inputs, o); err != nil {
			return nil, err
		}
	}
	moved := slices.DeleteFunc(slices.Clone(t.moves), func(e manifest.Entry) bool { return !t.isNew(e) })
	if len(moved) > 0 && (t.logs || (c.hasVectors && !t.whole)) {
		if err := c.lookUp(ctx, factory, t, moved, nil, o); err != nil {
			return nil, err
		}
	}
	for _, moved := range t.moves {
		moved.File.Level = t.level
		o.files = append(o.files, moved)
	}
	return o, nil
}

// targetOf describes the files that take the place of some inputs.
func (t *task) targetOf(inputs []manifest.Entry) filewrite.Target {
	return filewrite.Target{
		Bucket: inputs[0].Bucket, TotalBuckets: inputs[0].TotalBuckets, Level: t.level, Source: manifest.SourceCompact,
		FirstSequence: inputs[0].File.MinSequence,
	}
}

func (c *Compactor) rewrite(
	ctx context.Context, factory *filewrite.Factory, t *task, inputs []manifest.Entry, o *outcome,
) error {
	if rowid.Evolves(c.schema) {
		return c.joinRanges(ctx, factory, t, inputs, o)
	}
	out, err := c.startOutput(factory, t.targetOf(inputs))
	if err != nil {
		return err
	}
	defer out.Abort()
	write := func(batch *column.Batch) error { return t.expiry.write(ctx, out, batch) }
	switch {
	case t.order != nil:
		err = c.sort(ctx, t, inputs, write)
	case slices.ContainsFunc(inputs, t.isNew) && (t.logs || c.looksUp):
		err = c.lookUp(ctx, factory, t, inputs, write, o)
	default:
		err = c.merge(ctx, t, inputs, write)
	}
	if err != nil {
		return err
	}
	outputs, err := out.Close(ctx)
	o.files = append(o.files, outputs...)
	return err
}

// startOutput starts files that take the columns that scan.Stored gives.
func (c *Compactor) startOutput(factory *filewrite.Factory, target filewrite.Target) (*filewrite.Rolling, error) {
	if rowid.IsTracked(c.schema) {
		return factory.StartColumns(target, rowid.RewrittenFields(c.schema))
	}
	return factory.Start(target)
}

func (c *Compactor) merge(
	ctx context.Context, t *task, inputs []manifest.Entry, write func(*column.Batch) error,
) error {
	rows, err := scan.Stored(ctx, c.store, c.schema, inputs, t.bucket.vectors, !t.isFinal)
	if err != nil {
		return err
	}
	return column.Drain(rows, write)
}

// lookUp merges some inputs with the rows that their new keys have in the older files, and notes the changelog and the
// rows to hide. write is nil if the inputs stay as they are.
func (c *Compactor) lookUp(
	ctx context.Context, factory *filewrite.Factory, t *task, inputs []manifest.Entry, write func(*column.Batch) error,
	o *outcome,
) error {
	job := &change.Compaction{
		Inputs: inputs, OldFrom: t.oldFrom, Older: t.older, Indexes: t.bucket.vectors,
		KeepRetractions: !t.isFinal, Rows: write,
	}
	replaced := rowsByFile{}
	if c.hasVectors {
		job.Replaced = replaced.add
	}
	target := t.targetOf(inputs)
	target.Changelog, target.Source = true, manifest.SourceAppend
	log, err := factory.Start(target)
	if err != nil {
		return err
	}
	defer log.Abort()
	if t.logs {
		job.Changes = func(batch *column.Batch, updates []int32) error { return c.changelog.write(ctx, log, batch, updates) }
	}
	if err := scan.LookUp(ctx, c.store, c.schema, job); err != nil {
		return err
	}
	for file, rows := range replaced {
		o.replaced[file] = o.replaced[file].Union(rows)
	}
	logged, err := log.Close(ctx)
	o.changelog = append(o.changelog, logged...)
	return err
}
