package write

import (
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/dml"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
)

// partitions is the files of a table, keyed as in a commit.State.
type partitions map[binaryrow.Row]*commit.Partition

// of returns a partition, even an empty one.
func (ps partitions) of(row binaryrow.Row) *commit.Partition {
	return (&commit.State{Partitions: ps}).Partition(row)
}

func (ps partitions) clone() partitions {
	clone := partitions{}
	for row, p := range ps {
		clone[row] = &commit.Partition{Values: p.Values, Files: slices.Clone(p.Files), Indexes: p.Indexes}
	}
	return clone
}

func (ps partitions) add(row binaryrow.Row, files ...manifest.Entry) {
	ps[row] = ps.of(row)
	ps[row].Files = append(ps[row].Files, files...)
}

// all returns the files and the indexes of every partition together.
func (ps partitions) all() (all commit.Partition) {
	for _, row := range slices.Sorted(maps.Keys(ps)) {
		all.Files, all.Indexes = append(all.Files, ps[row].Files...), append(all.Indexes, ps[row].Indexes...)
	}
	return all
}

// draft is one run of a transaction's statements on one snapshot. Its writer has the new rows.
type draft struct {
	*writer
	base *commit.State
	// conditions is what the transaction's options require, and required what its statements do.
	conditions commit.Requirement
	required   []commit.Requirement
	// rewritesFiles says that an old row leaves a primary-key table with its files, and not by a newer version.
	rewritesFiles bool

	// kept is what the base has outside the overwritten partitions, and stored the same after files were rewritten.
	kept, stored partitions
	// deleted has, by the name of an append table's file, the rows that statements took out of it.
	deleted map[string]column.Ranges
	// patched has what the updates of a table with data evolution have changed.
	patched []changedColumns
	// reads has the filter of each statement that has read the table.
	reads  []*predicate.Predicate
	counts struct{ inserted, updated, deleted int64 }
}

func newDraft(ctx context.Context, store *meta.Store, options *CommitOptions, rewritesFiles bool) (*draft, error) {
	w, err := open(ctx, store, Request{Operation: Append, Commit: options, needsRealBuckets: true})
	if err != nil {
		return nil, err
	}
	return draftOn(ctx, w, rewritesFiles)
}

// draftOn starts a draft on the latest snapshot, with a writer that has no rows yet and uses real buckets.
func draftOn(ctx context.Context, w *writer, rewritesFiles bool) (*draft, error) {
	w.scope.All = true
	if err := w.refreshScope(ctx); err != nil {
		return nil, err
	}
	if err := w.placeBeforeReading(ctx); err != nil {
		return nil, err
	}
	w.isPinned, w.commitsEmpty, w.upgrades = true, false, false
	d := &draft{
		writer: w, base: w.state, conditions: w.requireOptions(), rewritesFiles: rewritesFiles,
		kept: partitions{}, stored: partitions(w.state.Partitions).clone(),
		deleted: map[string]column.Ranges{},
	}
	for row, p := range d.stored {
		// Rows that were postponed just now are left to requireNothingPostponed.
		p.Files = withoutPostponed(p.Files)
		d.kept[row] = &commit.Partition{Values: p.Values, Files: slices.Clone(p.Files), Indexes: p.Indexes}
	}
	if w.cross != nil {
		w.cross.draft, w.cross.forgetsBefore = d.stored, 0
	}
	return d, nil
}

// discard deletes the draft's files, unless the reason leaves it unknown whether they were committed.
func (d *draft) discard(ctx context.Context, reason error) {
	d.release()
	d.factory.Settle(ctx, reason)
	d.superseded = nil
}

// view returns the files that the table would have if the draft were committed.
func (d *draft) view() partitions {
	view := d.stored.clone()
	for _, p := range d.partitions {
		for _, t := range p.inOrder() {
			view.add(p.row, t.files...)
		}
	}
	return view
}

// run carries a statement out, and leaves all that it wrote in files.
func (d *draft) run(ctx context.Context, s dml.Statement) error {
	ctx = dml.WithBlobs(ctx, d.blobs)
	if d.engine != nil {
		return d.runKeyed(ctx, s)
	}
	target := &appendTarget{reading: reading{draft: d}, taken: map[string]column.Ranges{}}
	if err := target.run(ctx, s); err != nil {
		return err
	}
	for name, rows := range target.taken {
		d.deleted[name] = d.deleted[name].Union(rows)
	}
	err := d.flushAll(ctx)
	d.rowsHaveIDs = false
	return err
}

// takeOver makes the files of a staged write the draft's own, on top of what it has.
func (d *draft) takeOver(ctx context.Context, s *Staged) (err error) {
	if err := d.checkStaged(ctx, []*Staged{s}); err != nil {
		return err
	}
	var replaced *replacement
	if s.request.Operation == Overwrite {
		replaced, err = d.overwrite(ctx, s)
		if err != nil {
			return err
		}
	}
	d.required = append(d.required, d.requirementsOf(s.request, replaced, s.placedFiles())...)
	before := d.view()
	if err := d.adoptStaged(ctx, s); err != nil {
		return err
	}
	if err := d.flushAll(ctx); err != nil {
		return err
	}
	return d.countStaged(ctx, s, before)
}

func (d *draft) adoptStaged(ctx context.Context, s *Staged) error {
	if d.cross != nil {
		d.backlog.files = append(d.backlog.files, s.files...)
		return nil
	}
	for _, staged := range s.partitions() {
		_, values, err := d.decodePartition(staged.layout.stored)
		if err != nil {
			return err
		}
		p, err := d.partitionOf(values)
		if err != nil {
			return err
		}
		if d.choosesBuckets() && p.targets == nil {
			p.newBuckets = staged.layout.totalBuckets
		}
		if err := d.startNew(ctx); err != nil {
			return err
		}
		if err := d.adopt(ctx, staged); err != nil {
			return err
		}
	}
	return nil
}

// countStaged adds to the counts what a staged write has made of an earlier view.
func (d *draft) countStaged(ctx context.Context, s *Staged, before partitions) error {
	if d.engine == nil {
		d.counts.inserted += s.Rows()
		return nil
	}
	had, err := d.countKeys(ctx, s.files, before)
	if err != nil {
		return err
	}
	has, err := d.countKeys(ctx, s.files, d.view())
	d.counts.inserted += max(has-had, 0)
	d.counts.deleted += max(had-has, 0)
	if s.request.Operation != Delete {
		d.counts.updated += min(had, has)
	}
	return err
}

// overwrite empties the partitions that a staged overwrite replaces.
func (d *draft) overwrite(ctx context.Context, s *Staged) (*replacement, error) {
	if producer := d.changelogProducer(); producer != "" {
		return nil, fault.Unsupported.Errorf("an overwrite has no changelog, so it cannot be part of a transaction under "+
			"%s; delete the rows and append the new ones", producer)
	}
	replaced, err := d.addScope(s)
	if err != nil {
		return nil, err
	}
	for row, p := range d.view() {
		values, err := row.Decode(replaced.fields)
		if err != nil {
			return nil, err
		}
		isReplaced, err := replaced.holds(row, values)
		if err != nil {
			return nil, err
		}
		if isReplaced {
			if err := d.empty(ctx, row, p); err != nil {
				return nil, err
			}
		}
	}
	return replaced, nil
}

// empty forgets all that the view has of a partition. The writer removes its stored files at the commit.
func (d *draft) empty(ctx context.Context, row binaryrow.Row, p *commit.Partition) error {
	rows, err := d.countRows(ctx, *p)
	if err != nil {
		return err
	}
	d.counts.deleted += rows
	for _, e := range p.Files {
		d.counts.deleted -= d.deleted[e.File.Name].Count()
		d.superseded = append(d.superseded, e.File.Name)
	}
	delete(d.kept, row)
	delete(d.stored, row)
	if written := d.byRow[row]; written != nil {
		written.replaced = true
		return d.start(ctx, written)
	}
	return nil
}

// changelogProducer spells the option, if any, under which a primary-key table's readers rely on a changelog.
func (d *draft) changelogProducer() string {
	producer := option.ChangelogProducer.In(d.schema.Options)
	if d.logsChanges {
		producer = option.InputChangelog
	}
	if d.engine == nil || producer == option.NoChangelog {
		return ""
	}
	return option.ChangelogProducer.Key + "=" + producer
}
