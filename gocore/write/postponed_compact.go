package write

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// PlacePostponed moves the rows of the postponed buckets in scope to their real buckets, in the order of their commits,
// as one COMPACT snapshot. Those buckets are then compacted as after a write, which makes any lookup changelog and
// deletion vectors. If no row is postponed, the result has no snapshot.
func PlacePostponed(ctx context.Context, store *meta.Store, scope commit.Scope) (*Result, error) {
	return placePostponed(ctx, store, scope, 0)
}

// placePostponed is PlacePostponed with buckets as for placeOnce.
func placePostponed(ctx context.Context, store *meta.Store, scope commit.Scope, buckets int32) (*Result, error) {
	w, committed, err := rewriteUntilDone(ctx, store, scope, func(w *writer) (*commit.Result, error) {
		return w.placeOnce(ctx, buckets)
	})
	if err != nil {
		return nil, err
	}
	return w.afterCommit(ctx, committed), nil
}

// rewriteUntilDone has a writer of rows that the table has already do some work, and then a new one for as long as
// another commit gets in the way.
func rewriteUntilDone(
	ctx context.Context, store *meta.Store, scope commit.Scope, work func(*writer) (*commit.Result, error),
) (*writer, *commit.Result, error) {
	started := time.Now()
	for run := 1; ; run++ {
		w, err := open(ctx, store, Request{Operation: Append, needsRealBuckets: true})
		if err != nil {
			return nil, nil, err
		}
		w.scope.All, w.scope.Where = scope.All, scope.Where
		maps.Copy(w.scope.Partitions, scope.Partitions)
		w.isRewriting = true
		result, err := w.tryRewrite(ctx, work)
		if !errors.Is(err, errOvertaken) && (!errors.Is(err, fault.NotFound) || !w.isBehind(ctx, w.state)) {
			return w, result, err
		}
		if err := w.waitToRepeat(ctx, run, started); err != nil {
			return nil, nil, err
		}
	}
}

func (w *writer) tryRewrite(
	ctx context.Context, work func(*writer) (*commit.Result, error),
) (_ *commit.Result, err error) {
	defer func() { w.factory.Settle(ctx, err) }()
	defer w.release()
	defer fault.Recover(&err)
	if err := w.refreshScope(ctx); err != nil {
		return nil, err
	}
	return work(w)
}

// checkNotNewer returns errOvertaken if a file may have columns that the writer would drop.
func (w *writer) checkNotNewer(files []manifest.Entry) error {
	if slices.ContainsFunc(files, func(e manifest.Entry) bool { return e.File.SchemaID > w.schema.ID }) {
		return errOvertaken
	}
	return nil
}

// placeOnce places the postponed rows of w.state. buckets, unless 0, is the number for a partition that has none.
func (w *writer) placeOnce(ctx context.Context, buckets int32) (*commit.Result, error) {
	inputs := postponedIn(partitions(w.state.Partitions).all().Files)
	if len(inputs) == 0 {
		return &commit.Result{SnapshotID: w.state.ID()}, nil
	}
	if err := w.checkNotNewer(inputs); err != nil {
		return nil, err
	}
	if err := w.sortByCommit(ctx, inputs); err != nil {
		return nil, err
	}
	for _, files := range byPartition(inputs) {
		if err := w.placeFiles(ctx, files, buckets); err != nil {
			return nil, err
		}
	}
	removals := slices.Clone(inputs)
	for i := range removals {
		removals[i].Kind = manifest.Delete
	}
	prepare := func(ctx context.Context, latest *commit.State) (*commit.Change, error) {
		if len(onlyIn(commit.Partition{Files: inputs}, partitions(latest.Partitions).all())) > 0 {
			return nil, errOvertaken
		}
		if _, err := w.prepare(ctx, latest); err != nil {
			return nil, err
		}
		files := slices.Concat(removals, w.change.Files)
		return &commit.Change{Kind: spec.Compact, Files: files, Changelog: w.change.Changelog}, nil
	}
	return w.committer.Commit(ctx, w.scope, w.state, prepare)
}

// placeFiles writes the rows of one partition's postponed files to its real buckets.
func (w *writer) placeFiles(ctx context.Context, files []manifest.Entry, buckets int32) error {
	row, values, err := w.decodePartition(files[0].Bucket.Partition)
	if err != nil {
		return err
	}
	p, err := w.partitionNamed(row, values)
	if err != nil {
		return err
	}
	p.newBuckets = buckets
	if buckets == 0 && w.choosesBuckets() {
		p.newBuckets = w.rules.forCompaction(amountOf(files))
	}
	if err := w.start(ctx, p); err != nil {
		return err
	}
	for i := range files {
		err := w.readFile(ctx, &files[i], func(batch *column.Batch) error { return w.routeWithin(ctx, p, batch) })
		if err != nil {
			return err
		}
	}
	return w.flushBuffers(ctx)
}

// sortByCommit puts some files of w.state in the order in which they were committed. Those whose snapshots have expired
// come first, by the times at which they were written.
func (w *writer) sortByCommit(ctx context.Context, files []manifest.Entry) error {
	type position struct{ snapshot, entry int64 }
	wanted, positions := namesOf(files), map[string]position{}
	if slices.ContainsFunc(files, func(e manifest.Entry) bool { return e.File.Source == manifest.SourceCompact }) {
		// An erasure has rewritten that file, so its commit is not that of its rows. It keeps the time of the original.
		clear(wanted)
	}
	var failure error
	err := w.eachSnapshotBack(ctx, w.state.ID(), 0, func(snapshot *spec.Snapshot) bool {
		var delta []manifest.Entry
		delta, failure = w.committer.Delta(ctx, snapshot)
		for i, e := range delta {
			if e.Kind == manifest.Add && wanted[e.File.Name] {
				positions[e.File.Name] = position{snapshot.ID, int64(i)}
				delete(wanted, e.File.Name)
			}
		}
		return failure == nil && len(wanted) > 0
	})
	if !errors.Is(failure, fault.NotFound) {
		err = cmp.Or(err, failure)
	}
	slices.SortStableFunc(files, func(a, b manifest.Entry) int {
		x, y := positions[a.File.Name], positions[b.File.Name]
		return cmp.Or(cmp.Compare(x.snapshot, y.snapshot), cmp.Compare(x.entry, y.entry),
			cmp.Compare(createdMillis(a), createdMillis(b)))
	})
	return err
}

// placeBeforeReading makes w.state one that has no postponed rows, unless they came while this ran.
func (w *writer) placeBeforeReading(ctx context.Context) error {
	if !hasAny(w.state, isPostponed) {
		return nil
	}
	if _, err := placePostponed(ctx, w.store, w.scope, 0); err != nil {
		return err
	}
	return w.refreshScope(ctx)
}

// requireNothingPostponed requires that no row waits in a partition that the draft has read or written. It could
// not be seen, and would be placed on top of the draft's.
func (d *draft) requireNothingPostponed(ctx context.Context, latest *commit.State) error {
	for row := range d.byRow {
		if !d.byRow[row].replaced && slices.ContainsFunc(latest.Partition(row).Files, isPostponed) {
			return errOvertaken
		}
	}
	if !hasAny(latest, isPostponed) {
		return nil
	}
	files := partitions(latest.Partitions).all().Files
	for _, filter := range d.reads {
		waits, err := keyReader{d.store, d.schema}.hasPostponed(ctx, files, filter)
		if err != nil {
			return err
		}
		if waits {
			return errOvertaken
		}
	}
	return nil
}

// hasPostponed reports whether one of some files is postponed, in a partition that a filter may need.
func (r keyReader) hasPostponed(
	ctx context.Context, files []manifest.Entry, filter *predicate.Predicate,
) (bool, error) {
	postponed := postponedIn(files)
	if len(postponed) == 0 {
		return false, nil
	}
	_, err := scan.PlanStored(ctx, r.store, r.schema, postponed, nil, filter)
	if errors.Is(err, fault.Unsupported) {
		return true, nil
	}
	return false, err
}
