package write

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/dml"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A restore of a whole table is an overwrite that adds the target's files again. Java needs three things of it:
//
//   - Its scan drops every entry that any manifest of the snapshot deletes, even one that is added afterwards. So the
//     base is written afresh, without deletes.
//   - For the same reason a file that a compaction has moved up stays where it is. Were it moved down, the next
//     compaction would add the very entry that the restore deletes, and Java would lose the file.
//   - Its expiry deletes what an expiring commit removed. So the files are pinned, before the commit: see restorePins.

// errMustCopy says that the target's files would not give its rows in the table as it is now.
var errMustCopy = errors.New("the files cannot be reused")

// fileRestore is one restore that reuses files.
type fileRestore struct {
	*writer
	wanted version
	pins   *restorePins
	// changelogs has what was logged for each partition, and on top of which files, so that a lost race repeats little.
	changelogs map[binaryrow.Row]loggedPartition
}

type loggedPartition struct {
	before commit.Partition
	files  []manifest.Entry
}

func restoreFiles(ctx context.Context, store *meta.Store, target *spec.Snapshot, dryRun bool) (*Undo, error) {
	// Java's expiry removes a snapshot's own file last, so only its missing manifests show that its data has gone.
	store = store.Direct()
	for range liveness.MaxAttempts {
		w, err := open(ctx, store, Request{Operation: Append})
		if err != nil {
			return nil, err
		}
		w.scope.All = true
		undo := newUndo()
		r := &fileRestore{
			writer: w, pins: &restorePins{store: store, target: target}, changelogs: map[binaryrow.Row]loggedPartition{},
		}
		err = r.run(ctx, undo, dryRun)
		if !errors.Is(err, errOvertaken) {
			return undo, err
		}
	}
	return nil, liveness.ErrKeepsChanging(store)
}

func (r *fileRestore) run(ctx context.Context, undo *Undo, dryRun bool) (err error) {
	target := r.pins.target
	r.wanted, err = r.shownBy(ctx, target, undo)
	if err != nil {
		return err
	}
	old, err := r.schemas(ctx, target.SchemaID)
	if err != nil {
		return err
	}
	was, is := option.Bucket.In(old.Options), option.Bucket.In(r.schema.Options)
	if r.wanted.schema != r.schema || was != is && min(was, is) < 0 {
		return errMustCopy
	}
	if err := r.checkNoNulls(ctx, old); err != nil {
		return err
	}
	undo.ReusesFiles = true
	if dryRun {
		return r.preview(ctx, undo)
	}
	committed, err := r.commit(ctx)
	if err != nil {
		return err
	}
	undo.Result = &Result{Result: committed, VisibleAt: committed.SnapshotID}
	if committed.Snapshot == nil {
		undo.Result = &Result{Result: &commit.Result{}}
	} else if r.compactor.CompletesWrites() {
		// The target may have had rows that its compaction was still to log.
		undo.Result = r.afterCommit(ctx, committed)
	}
	undo.warnOfDroppedColumns(ctx)
	return nil
}

func (r *fileRestore) commit(ctx context.Context) (committed *commit.Result, err error) {
	defer func() {
		r.factory.Settle(ctx, err)
		r.pins.settle(ctx, committed, err)
	}()
	defer fault.Recover(&err)
	return r.committer.Commit(ctx, r.scope, nil, func(ctx context.Context, latest *commit.State) (*commit.Change, error) {
		change, err := r.changeOn(ctx, latest)
		if errors.Is(err, fault.NotFound) && r.isBehind(ctx, latest) {
			// The state may have expired while it was read.
			return nil, errOvertaken
		}
		return change, err
	})
}

// checkNoNulls reads the target's values of the columns that have become NOT NULL since.
func (r *fileRestore) checkNoNulls(ctx context.Context, old *spec.Schema) error {
	required := slices.DeleteFunc(slices.Clone(r.schema.Fields), func(field types.Field) bool {
		at := types.IndexOfID(old.Fields, field.ID)
		return !field.Type.NotNull || at >= 0 && old.Fields[at].Type.NotNull
	})
	if len(required) == 0 {
		return nil
	}
	all := r.wanted.files.all()
	return keyReader{r.store, r.schema}.eachBatch(ctx, all.Files, all.Indexes, scan.Query{Fields: required},
		func(batch *column.Batch) error { return r.checkNotNull(required, batch) })
}

func (r *fileRestore) preview(ctx context.Context, undo *Undo) error {
	latest, err := r.committer.Latest(ctx, r.scope, nil)
	if err != nil {
		return err
	}
	restored, err := r.restoredOn(latest)
	if err != nil {
		return err
	}
	now, then := version{r.schema, partitions(latest.Partitions).without(isPostponed)}, version{r.schema, restored}
	if r.engine == nil {
		return r.countAppended(ctx, now, then, undo)
	}
	ranges, err := r.keyRanges(now, then)
	for i := 0; i < len(ranges) && err == nil; i++ {
		var changes keyChanges
		changes, err = r.compare(ctx, ranges[i], dml.Selector{})
		changes.countInto(undo)
	}
	return err
}

// changeOn returns the commit that turns a state into the target, or nil if they have the same files.
func (r *fileRestore) changeOn(ctx context.Context, latest *commit.State) (*commit.Change, error) {
	schema, err := r.store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	if schema.ID != r.schema.ID {
		return nil, errOvertaken
	}
	restored, err := r.restoredOn(latest)
	if err != nil {
		return nil, err
	}
	before, after := partitions(latest.Partitions).all(), restored.all()
	files, indexes := difference(before, after)
	if len(files)+len(indexes) == 0 {
		return nil, nil
	}
	change := &commit.Change{
		Kind: spec.Overwrite, Operation: operation.Restore, Files: files, Indexes: indexes,
		Properties: map[string]string{operation.RestoredSnapshot: strconv.FormatInt(r.pins.target.ID, 10)},
	}
	change.CompactsManifests = slices.ContainsFunc(files, func(e manifest.Entry) bool { return e.Kind == manifest.Add })
	addsIndex := slices.ContainsFunc(indexes, func(e manifest.IndexEntry) bool { return e.Kind == manifest.Add })
	if err := r.pins.hold(ctx, change.CompactsManifests || addsIndex, latest.ID()); err != nil {
		return nil, err
	}
	r.state, r.change = latest, change
	change.Changelog, err = r.changelogOn(ctx, latest.Partitions, restored)
	return change, err
}

// difference returns the entries that make one set of files of another. The deletes come first, as Java's expiry needs.
func difference(before, after commit.Partition) (files []manifest.Entry, indexes []manifest.IndexEntry) {
	for i, side := range []commit.Partition{before, after} {
		kind, inOther := manifest.Delete, identities(after)
		if i == 1 {
			kind, inOther = manifest.Add, identities(before)
		}
		for _, e := range side.Files {
			if !inOther[e.Identity()] {
				e.Kind = kind
				files = append(files, e)
			}
		}
		for _, e := range side.Indexes {
			if !inOther[manifest.Identity{Bucket: e.Bucket, Name: e.Name}] {
				e.Kind = kind
				indexes = append(indexes, e)
			}
		}
	}
	return files, indexes
}

// changelogOn returns the restore's changelog, and writes that of each partition that has changed since the last call.
func (r *fileRestore) changelogOn(ctx context.Context, before, after partitions) (all []manifest.Entry, err error) {
	if r.loggedLevel() < 0 {
		return nil, nil
	}
	groups := slices.Collect(slices.Chunk(partitionsOfBoth(before, after), 1))
	if r.cross != nil {
		groups = [][]binaryrow.Row{slices.Concat(groups...)}
	}
	earlier := r.changelogs
	r.changelogs = map[binaryrow.Row]loggedPartition{}
	for _, rows := range groups {
		from, to := partitions{}, partitions{}
		for _, row := range rows {
			from[row], to[row] = before.of(row), after.of(row)
		}
		logged, isLogged := earlier[rows[0]]
		if isLogged && sameFiles(logged.before, from.all()) {
			delete(earlier, rows[0])
		} else {
			logged.before = from.all()
			logged.files, err = r.changelogBetween(ctx, from, to)
			if err != nil {
				return nil, err
			}
		}
		r.changelogs[rows[0]], all = logged, append(all, logged.files...)
	}
	for _, outdated := range earlier {
		for _, e := range outdated.files {
			r.factory.Remove(ctx, e.File.Name)
		}
	}
	return all, nil
}
