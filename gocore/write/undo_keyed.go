package write

import (
	"context"
	"maps"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/dml"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// The parts of a rowUndo's key ranges.
const (
	unwantedPart = iota
	wantedPart
	nowPart
)

// undoKeyed is a rowUndo of a primary-key table.
func (u *rowUndo) undoKeyed(ctx context.Context) error {
	ranges, changes, err := u.findChanges(ctx)
	if err != nil {
		return err
	}
	if u.reverts {
		if err := u.setConflictsAside(ctx, ranges, changes); err != nil {
			return err
		}
	}
	changes.countInto(u.undo)
	if err := u.checkConflicts(); err != nil || u.dryRun {
		return err
	}
	if u.lastVersionWins() {
		err = u.writeNewerVersions(ctx, ranges, changes)
	} else if len(changes) > 0 {
		err = u.rewriteKeys(ctx, ranges, changes)
	}
	// A row that has come to pass the filter is one to restore too. A revert depends on its own keys alone.
	u.reads = nil
	if !u.reverts {
		u.reads = append(u.reads, u.where.Filter)
	}
	return err
}

// findChanges returns the keys to change, and the ranges in which they lie.
func (u *rowUndo) findChanges(ctx context.Context) (ranges []keyRange, changes keyChanges, err error) {
	keys, _ := u.schema.FieldsNamed(u.schema.PrimaryKeys)
	onKeys := u.where.Filter.Weaken(func(id int) bool { return types.IndexOfID(keys, id) >= 0 })
	versions := []version{unwantedPart: u.unwanted, wantedPart: u.wanted, nowPart: u.now}
	for i := range versions {
		versions[i], err = u.narrowed(ctx, versions[i], onKeys)
		if err != nil {
			return nil, nil, err
		}
	}
	all, err := u.keyRanges(versions...)
	if err != nil {
		return nil, nil, err
	}
	changes = keyChanges{}
	for _, r := range all {
		found, err := u.compare(ctx, r, u.where)
		if err != nil {
			return nil, nil, err
		}
		if len(found) > 0 {
			ranges = append(ranges, r)
			maps.Copy(changes, found)
		}
	}
	return ranges, changes, nil
}

// writeNewerVersions undoes the changes as any write would, so that every reader of changes sees that.
func (u *rowUndo) writeNewerVersions(ctx context.Context, ranges []keyRange, changes keyChanges) error {
	retract := func(batch *column.Batch, rows []int32, found []keyChange) error {
		var kept []int32
		var kinds []types.RowKind
		for i, c := range found {
			switch {
			case c.deletes(), u.cross != nil:
				// Where keys cross partitions, the wanted row may belong to another.
				kept, kinds = append(kept, rows[i]), append(kinds, types.Delete)
			case u.logsChanges:
				kept, kinds = append(kept, rows[i]), append(kinds, types.UpdateBefore)
			}
		}
		return u.addAs(ctx, batch, kept, kinds)
	}
	bringBack := func(batch *column.Batch, rows []int32, found []keyChange) error {
		kinds := make([]types.RowKind, len(rows))
		for i, c := range found {
			if !c.inserts() && u.cross == nil {
				kinds[i] = types.UpdateAfter
			}
		}
		return u.addAs(ctx, batch, rows, kinds)
	}
	for _, r := range ranges {
		if err := u.eachChanged(ctx, r, nowPart, changes, retract); err != nil {
			return err
		}
		if err := u.eachChanged(ctx, r, wantedPart, changes, bringBack); err != nil {
			return err
		}
	}
	if err := u.flushAll(ctx); err != nil {
		return err
	}
	u.required = append(u.required, u.requireWrittenKeys())
	return nil
}

// addAs gives the writer some rows of a batch, each with a kind.
func (u *rowUndo) addAs(ctx context.Context, batch *column.Batch, rows []int32, kinds []types.RowKind) error {
	if len(rows) == 0 {
		return nil
	}
	copied, err := u.copyRows(batch, rows)
	if err != nil {
		return err
	}
	copy(kindsOf(withKind(copied, types.Insert).Columns), kinds)
	return u.add(ctx, copied)
}

// requireWrittenKeys requires that each key which the draft has written has the row that it had in the base.
func (d *draft) requireWrittenKeys() commit.Requirement {
	written, _ := d.files()
	maps.Copy(d.needed, namesOf(written))
	checked := d.base
	return func(ctx context.Context, latest *commit.State) error {
		if latest == checked {
			return nil
		}
		changed, err := d.anyKeyChanged(ctx, written, checked, latest)
		if changed {
			return errOvertaken
		}
		checked = latest
		return err
	}
}

// statementFunc is a dml.Statement that needs more of its target than the interface has.
type statementFunc func(context.Context, dml.Target) error

func (f statementFunc) Run(ctx context.Context, target dml.Target) error { return f(ctx, target) }

// rewriteKeys takes every version of the changed keys out of their files, and writes the wanted rows as the only ones.
// No merge engine makes anything else of those.
func (u *rowUndo) rewriteKeys(ctx context.Context, ranges []keyRange, changes keyChanges) error {
	// The changelog is worked out from the files afterwards.
	u.rewritesFiles, u.logsChanges = true, false
	err := u.run(ctx, statementFunc(func(ctx context.Context, target dml.Target) error {
		t := target.(*keyedTarget)
		for key := range changes {
			t.meant[key] = 0
		}
		arrive := func(batch *column.Batch, rows []int32, _ []keyChange) error {
			copied, err := u.copyRows(batch, rows)
			if err != nil {
				return err
			}
			return t.arrive(ctx, withKind(copied, types.Insert), t.waiting)
		}
		for _, r := range ranges {
			maps.Copy(t.outdated, namesOf(r.parts[nowPart].Files))
			if err := u.eachChanged(ctx, r, wantedPart, changes, arrive); err != nil {
				return err
			}
		}
		return nil
	}))
	if err != nil {
		return err
	}
	if u.compactor.CompletesWrites() || u.loggedLevel() > 0 {
		if err := u.liftNewRows(ctx); err != nil {
			return err
		}
	}
	view, touched := u.view(), partitions{}
	for _, row := range partitionsOfBoth(u.now.files, view) {
		if !sameFiles(*u.now.files.of(row), *view.of(row)) {
			touched[row] = nil
		}
	}
	u.required = append(u.required, u.requireSamePartitions(touched))
	changelog, err := u.changelogBetween(ctx, u.now.files, view)
	if err != nil {
		return err
	}
	return u.takeChangelog(ctx, changelog)
}

// liftNewRows merges the writer's files into the top level. On level 0 their keys would have no row, for scans or for
// the changelog, until a compaction had run.
func (u *rowUndo) liftNewRows(ctx context.Context) error {
	written, _ := u.files()
	all := u.view().all()
	lifted := &keyedTarget{reading: reading{draft: u.draft}, outdated: namesOf(written)}
	sections, err := lifted.outdatedSections(all.Files)
	if err != nil {
		return err
	}
	gone := map[string][]manifest.Entry{}
	for _, files := range sections {
		query, target := scan.Query{Fields: u.schema.StoredFields()}, filewrite.Target{Level: u.compactor.TopLevel()}
		merged, err := u.rewrite(ctx, files, all.Indexes, query, target, everyRow)
		if err != nil {
			return err
		}
		row, _, err := u.decodePartition(files[0].Bucket.Partition)
		if err != nil {
			return err
		}
		u.stored.add(row, merged...)
		for _, e := range files {
			gone[e.File.Name] = nil
		}
	}
	u.replaceFiles(gone)
	return nil
}

func everyRow(batch *column.Batch) []int32 { return column.FirstRows(batch.Rows) }

// takeChangelog makes some changelog files the writer's own.
func (u *rowUndo) takeChangelog(ctx context.Context, changelog []manifest.Entry) error {
	for _, e := range changelog {
		_, values, err := u.decodePartition(e.Bucket.Partition)
		if err != nil {
			return err
		}
		p, err := u.partitionOf(values)
		if err != nil {
			return err
		}
		if err := u.startNew(ctx); err != nil {
			return err
		}
		t := p.target(e.Bucket.Number)
		t.changelog = append(t.changelog, e)
	}
	return nil
}

// loggedLevel returns the lowest level whose rows the table's changelog has told of, or -1 if it has no changelog.
func (w *writer) loggedLevel() int32 {
	if w.engine == nil {
		return -1
	}
	levels := map[string]int32{
		option.InputChangelog: 0, option.LookupChangelog: 1, option.FullCompactionChangelog: w.compactor.TopLevel(),
	}
	level, logs := levels[option.ChangelogProducer.In(w.schema.Options)]
	if !logs {
		return -1
	}
	return level
}

// logged returns the version that a reader of the changelog has of some files.
func (w *writer) logged(files partitions) version {
	lowest := w.loggedLevel()
	isPending := func(e manifest.Entry) bool {
		return e.File.Level < lowest || e.Bucket.Number == manifest.PostponeBucket
	}
	return version{w.schema, files.without(isPending)}
}
