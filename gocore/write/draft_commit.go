package write

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/internal/deletions"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// commit publishes the draft, or returns errOvertaken if its statements might do something else by now.
func (d *draft) commit(ctx context.Context, name string) (*commit.Result, error) {
	if len(d.deleted) > 0 {
		if err := d.takeOutDeleted(ctx); err != nil {
			return nil, err
		}
	}
	d.isPinned, d.request.RecordAs = false, name
	d.properties = map[string]string{
		operation.RowsInserted: strconv.FormatInt(d.counts.inserted, 10),
		operation.RowsUpdated:  strconv.FormatInt(d.counts.updated, 10),
		operation.RowsDeleted:  strconv.FormatInt(d.counts.deleted, 10),
	}
	requirements := slices.Concat(
		[]commit.Requirement{d.conditions, d.requireSameSchema}, d.required,
		[]commit.Requirement{d.requireNothingPostponed, d.requireSamePlaces},
		[]commit.Requirement{d.requireEditedFiles, d.requireSameRanges, d.requireSameReads()})
	defer d.endCrossPartition(ctx)
	defer d.release()
	return d.committer.Commit(ctx, d.scope, d.state, d.withEdits().Requiring(requirements...))
}

// requireSameSchema requires that no column has come or changed, which a row that was written whole would lose.
func (d *draft) requireSameSchema(ctx context.Context, _ *commit.State) error {
	latest, err := d.store.LatestSchema(ctx)
	if err == nil && latest.ID != d.schema.ID {
		return errOvertaken
	}
	return err
}

// edits returns the files of a partition of the base that the draft removes, and those that it has in their place.
func (d *draft) edits(row binaryrow.Row) (removed, added []manifest.Entry) {
	return onlyIn(*d.kept.of(row), *d.stored.of(row)), onlyIn(*d.stored.of(row), *d.kept.of(row))
}

// requireEditedFiles requires that the files that the draft removes, hides rows of or patches are as they were, with
// their vectors. Equal rows are not enough: a rival may have hidden one, and added its like elsewhere.
func (d *draft) requireEditedFiles(_ context.Context, latest *commit.State) error {
	for row, was := range d.kept {
		now := *latest.Partition(row)
		removed, _ := d.edits(row)
		gone, isRemoved := onlyIn(*was, now), namesOf(removed)
		isEdited := func(e manifest.Entry) bool {
			return isRemoved[e.File.Name] || len(d.deleted[e.File.Name]) > 0 || d.isPatched(e)
		}
		if slices.ContainsFunc(gone, isEdited) {
			return errOvertaken
		}
	}
	if !d.rewritesFiles {
		return nil
	}
	// A rewritten file lies on the top level, where it must overlap no other, and its rows cannot be routed again.
	for row := range d.stored {
		was, now := *d.kept.of(row), *latest.Partition(row)
		removed, added := d.edits(row)
		isReplaced := d.byRow[row] != nil && d.byRow[row].replaced
		if !isReplaced && len(removed)+len(added) > 0 && !sameFiles(was, now) {
			return errOvertaken
		}
	}
	return nil
}

// isPatched reports whether an update has given new values to rows of a file, under data evolution.
func (d *draft) isPatched(e manifest.Entry) bool {
	first := e.File.FirstRowID
	return first != nil && slices.ContainsFunc(d.patched, func(c changedColumns) bool {
		return c.first <= *first && *first < c.end
	})
}

// requireSameReads requires that each statement's filter passes the rows that it passed in the base, and no others.
func (d *draft) requireSameReads() commit.Requirement {
	checked := d.base
	return func(ctx context.Context, latest *commit.State) error {
		if latest == checked || len(d.reads) == 0 {
			return nil
		}
		if err := d.requireNoNewVersions(checked.Partitions, latest.Partitions); err != nil {
			return err
		}
		before, after := partitions(checked.Partitions).all(), partitions(latest.Partitions).all()
		before.Files = withoutPostponed(before.Files)
		for _, filter := range d.reads {
			differ, err := keyReader{d.store, d.schema}.rowsDiffer(ctx, filter, before, after)
			if err != nil {
				return err
			}
			if differ {
				return errOvertaken
			}
		}
		checked = latest
		return nil
	}
}

// requireNoNewVersions requires that no file has come or gone near the keys that the draft has written, if the engine
// combines versions. One that no read shows, such as a -D, may yet decide what becomes of ours.
func (d *draft) requireNoNewVersions(before, after partitions) error {
	if d.engine == nil || d.lastVersionWins() {
		return nil
	}
	changed := partitions{}
	for row := range d.byRow {
		was, now := *before.of(row), *after.of(row)
		changed.add(row, slices.Concat(onlyIn(was, now), onlyIn(now, was))...)
	}
	written, _ := d.files()
	return d.eachNear(written, changed, func(_, _ []manifest.Entry, _ []manifest.IndexEntry) error {
		return errOvertaken
	})
}

// withEdits returns the Prepare of the writer's change together with the draft's edits of stored files.
func (d *draft) withEdits() commit.Prepare {
	var files []manifest.Entry
	edit, edits := &deletions.Edit{}, false
	for _, row := range slices.Sorted(maps.Keys(d.stored)) {
		removed, added := d.edits(row)
		for i := range removed {
			edit.Drop(&removed[i])
			removed[i].Kind, edits = manifest.Delete, true
		}
		files = slices.Concat(files, removed, added)
		for _, e := range d.stored[row].Files {
			edit.Mark(&e, d.deleted[e.File.Name])
			edits = edits || len(d.deleted[e.File.Name]) > 0
		}
	}
	if !edits && len(files) == 0 {
		return d.prepare
	}
	var vectors []manifest.IndexEntry
	return func(ctx context.Context, latest *commit.State) (*commit.Change, error) {
		if _, err := d.prepare(ctx, latest); err != nil {
			return nil, err
		}
		for _, outdated := range vectors {
			if outdated.Kind == manifest.Add {
				d.factory.Remove(ctx, outdated.Name)
			}
		}
		outdated, err := d.outdatedIndexes(latest, d.patched)
		if err != nil {
			return nil, err
		}
		vectorWriter, err := deletions.NewWriter(d.store, d.schema, d.factory)
		if err != nil {
			return nil, err
		}
		vectors, err = vectorWriter.Write(ctx, latest, edit)
		change := *d.change
		// Java's readers take any other kind of commit to have only added rows or columns, or to have changed none.
		if edits || !rowid.Evolves(d.schema) {
			change.Kind = spec.Overwrite
		}
		change.Files = slices.Concat(files, change.Files)
		change.Indexes = slices.Concat(vectors, outdated, change.Indexes)
		return &change, err
	}
}
