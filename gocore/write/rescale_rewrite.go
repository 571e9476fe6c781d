package write

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// rescaler rewrites the real buckets of some partitions.
//
// The old buckets of a primary-key table are merged into one stream in key order, so each new one gets a single sorted
// run, for the top level. Rows that still wait to be shown or logged go to level 0, where they go on waiting. So the
// snapshot reads as its parent does, and no changelog misses a row or gets one twice.
//
// Before each attempt to commit, a partition that others have only added to gets those rows on top, and one that has
// changed otherwise is written again.
type rescaler struct {
	*writer
	// wanted gives a partition's new number of buckets, or 0 to leave it.
	wanted func(binaryrow.Row) int32
	// copied is the state whose rows the writer's files have.
	copied *commit.State
	// settledFrom is the lowest level whose rows wait for nothing.
	settledFrom int32
}

// rescale returns the id of its snapshot, or 0 if every partition in scope has the number that it should.
func rescale(
	ctx context.Context, store *meta.Store, scope commit.Scope, wanted func(binaryrow.Row) int32,
) (int64, error) {
	w, result, err := rewriteUntilDone(ctx, store, scope, func(w *writer) (*commit.Result, error) {
		w.logsChanges, w.request.RecordAs = false, "rescale"
		r := &rescaler{writer: w, wanted: wanted}
		switch traits := option.TraitsOf(w.schema.Options.Reader(), w.engine != nil); {
		case option.ChangelogProducer.In(w.schema.Options) == option.FullCompactionChangelog:
			r.settledFrom = w.compactor.TopLevel()
		case traits.UsesLookup:
			r.settledFrom = 1
		}
		return w.committer.Commit(ctx, w.scope, w.state, r.prepare)
	})
	if err != nil || result.Snapshot == nil {
		return 0, err
	}
	w.afterCommit(ctx, result)
	return result.SnapshotID, nil
}

// prepare implements commit.Prepare.
func (r *rescaler) prepare(ctx context.Context, latest *commit.State) (*commit.Change, error) {
	r.state = latest
	added, err := r.addedSince(ctx)
	// If what was committed meanwhile is no longer known, every partition is copied again.
	if err != nil && !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	for _, p := range r.partitions {
		if _, isKnown := added[p.row]; !isKnown || !needsRescaling(latest.Partition(p.row), r.wanted(p.row)) {
			r.dropFiles(ctx, p.inOrder())
			p.targets = nil
		}
	}
	var old commit.Partition
	meter := progress.Start(ctx, "rescaling partitions", int64(len(latest.Partitions)))
	for _, row := range slices.Sorted(maps.Keys(latest.Partitions)) {
		meter.Add(1)
		existing := latest.Partitions[row]
		if !needsRescaling(existing, r.wanted(row)) {
			continue
		}
		if err := r.bringUpToDate(ctx, row, existing, added[row]); err != nil {
			return nil, err
		}
		old.Files = append(old.Files, withoutPostponed(existing.Files)...)
		old.Indexes = append(old.Indexes, existing.Indexes...)
	}
	r.copied = latest
	if len(old.Files) == 0 {
		return nil, nil
	}
	written, _ := r.files()
	r.change = &commit.Change{Operation: r.request.recorded(), Files: written}
	overwrite(r.change, old)
	return r.change, nil
}

// addedSince returns, for each written partition that has only gained rows since it was copied, their files in order.
func (r *rescaler) addedSince(ctx context.Context) (map[binaryrow.Row][]manifest.Entry, error) {
	added, changed := map[binaryrow.Row][]manifest.Entry{}, map[binaryrow.Row]bool{}
	for row := range r.byRow {
		was, now := *r.copied.Partition(row), *r.state.Partition(row)
		if !sameFiles(was, now) {
			changed[row] = true
		}
		if maps.Equal(vectorPlaces(was), vectorPlaces(now)) {
			added[row] = nil
		}
	}
	if len(changed) == 0 {
		return added, nil
	}
	snapshots, err := r.committer.Between(ctx, r.copied, r.state)
	if err != nil {
		return nil, err
	}
	for _, snapshot := range slices.Backward(snapshots) {
		delta, err := r.committer.Delta(ctx, snapshot)
		if err != nil {
			return nil, err
		}
		for _, entries := range byPartition(delta) {
			row, _, err := r.decodePartition(entries[0].Bucket.Partition)
			if err != nil {
				return nil, err
			}
			later, onlyGains := added[row]
			switch {
			case !onlyGains || !changed[row] || r.keepsRows(snapshot, entries):
			case snapshot.CommitKind == spec.Append && !slices.ContainsFunc(entries, isRemoval):
				added[row] = append(withoutPostponed(entries), later...)
			default:
				delete(added, row)
			}
		}
	}
	return added, nil
}

func isRemoval(e manifest.Entry) bool { return e.Kind == manifest.Delete }

// keepsRows reports whether what a snapshot did to a partition was only to merge files.
func (r *rescaler) keepsRows(snapshot *spec.Snapshot, entries []manifest.Entry) bool {
	if snapshot.CommitKind != spec.Compact || r.settledFrom > 0 || slices.ContainsFunc(entries, isPostponed) {
		return false
	}
	var gained int64
	for _, e := range entries {
		if isRemoval(e) {
			gained -= e.File.Rows
		} else {
			gained += e.File.Rows
		}
	}
	return r.engine != nil || gained == 0
}

// bringUpToDate copies a partition or, if it was copied before, the files that it has gained.
func (r *rescaler) bringUpToDate(
	ctx context.Context, row binaryrow.Row, existing *commit.Partition, added []manifest.Entry,
) error {
	files := withoutPostponed(existing.Files)
	if err := r.checkNotNewer(files); err != nil {
		return err
	}
	p, err := r.partitionNamed(row, existing.Values)
	if err != nil {
		return err
	}
	if p.targets != nil {
		return r.copyInOrder(ctx, p, added, nil)
	}
	p.replaced, p.newBuckets = true, r.wanted(row)
	if err := r.start(ctx, p); err != nil {
		return err
	}
	p.layout.stored = files[0].Bucket.Partition
	// Oldest first: an append table's rows keep their order, and a key's versions theirs.
	slices.SortStableFunc(files, func(a, b manifest.Entry) int {
		return cmp.Or(cmp.Compare(b.File.Level, a.File.Level), cmp.Compare(a.File.MaxSequence, b.File.MaxSequence))
	})
	if r.engine == nil {
		return r.copyInOrder(ctx, p, files, existing.Indexes)
	}
	isWaiting := func(e manifest.Entry) bool { return e.File.Level < r.settledFrom }
	settled := slices.DeleteFunc(slices.Clone(files), isWaiting)
	if err := r.copySettled(ctx, p, settled, existing.Indexes); err != nil {
		return err
	}
	waiting := files[len(settled):]
	if r.engine.Folds() {
		return r.copyInOrder(ctx, p, waiting, existing.Indexes)
	}
	if err := r.copyMerged(ctx, p, waiting, existing.Indexes, true); err != nil {
		return err
	}
	return r.flushBuffers(ctx)
}

// copySettled makes one sorted run on the top level of each new bucket.
func (r *rescaler) copySettled(
	ctx context.Context, p *partition, files []manifest.Entry, indexes []manifest.IndexEntry,
) error {
	r.streams = true
	defer func() { r.streams = false }()
	if err := r.copyMerged(ctx, p, files, indexes, false); err != nil {
		return err
	}
	if err := r.flushBuffers(ctx); err != nil {
		return err
	}
	for _, t := range p.targets {
		for i := range t.files {
			t.files[i].File.Level = r.compactor.TopLevel()
		}
	}
	return nil
}

// copyInOrder adds the rows of some files on top, one file after another.
func (r *rescaler) copyInOrder(
	ctx context.Context, p *partition, files []manifest.Entry, indexes []manifest.IndexEntry,
) error {
	for i := range files {
		if err := r.copyMerged(ctx, p, files[i:i+1], indexes, true); err != nil {
			return err
		}
		if r.engine == nil || !r.engine.Folds() {
			continue
		}
		// Folding some of a key's versions beforehand could give another row.
		if err := r.flushBuffers(ctx); err != nil {
			return err
		}
	}
	return r.flushBuffers(ctx)
}

// copyMerged routes the merged rows of some files, of any buckets of a partition.
func (r *rescaler) copyMerged(
	ctx context.Context, p *partition, files []manifest.Entry, indexes []manifest.IndexEntry, retractions bool,
) error {
	query := scan.Query{Fields: r.rowFields(), KeepRetractions: retractions}
	rows, err := scan.QueryStored(ctx, r.store, r.schema, files, indexes, query)
	if err != nil {
		return err
	}
	return column.Drain(rows, func(batch *column.Batch) error { return r.routeWithin(ctx, p, batch) })
}
