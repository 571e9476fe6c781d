package write

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// This file writes to a table with bucket=-2, in which each partition has a number of buckets of its own.
//
// By default rows go straight to those real buckets. They wait in the backlog until all have come, so that a new
// partition can get a number that suits them. Rows that others have postponed are placed first, since they are older.
// With postpone.batch-write-fixed-bucket=false, rows go to the postponed bucket as they come, unsorted and unmerged.

// amount is how much a partition is to get.
type amount struct{ rows, bytes int64 }

// bucketRules choose a partition's number of buckets, as Java 2.1 does.
type bucketRules struct {
	// first is the number for a partition that has none, or 0 to estimate it from a target.
	first                   int64
	targetRows, targetBytes int64
	most, loadFactor        int64
}

func (w *writer) startPostponed(r *spec.OptionReader) error {
	positive := func(o option.Of[int64]) (value int64, err error) {
		value = o.Get(r)
		if value < 1 && o.IsSet(w.store.Options(w.schema)) {
			err = fault.InvalidArgument.Errorf("the option %s is %d; it must be above 0", o.Key, value)
		}
		return value, err
	}
	for _, rule := range []struct {
		value  *int64
		option option.Of[int64]
	}{
		{&w.rules.first, option.FirstBuckets}, {&w.rules.most, option.MaxEstimatedBuckets},
		{&w.rules.targetRows, option.RowsPerBucket}, {&w.rules.targetBytes, option.BytesPerBucket},
		{&w.rules.loadFactor, option.RescaleLoadFactor},
	} {
		var err error
		*rule.value, err = positive(rule.option)
		if err != nil {
			return err
		}
	}
	// A write that depends on what it has read must take effect at its commit. So must a delete, which Spark's compaction
	// would not carry out.
	mustShow := w.request.needsRealBuckets || w.request.ReadAt != nil || w.request.Operation == Delete
	if mustShow || option.WritesRealBuckets.Get(r) {
		return nil
	}
	return w.postponeRows(option.DataFilePrefix.Get(r))
}

// writerMark is the part of a postponed file's name in which Java looks for its writer. It keeps only each writer's
// files in order, so all of ours name the same one.
const writerMark = "-u-paimon_go-s-0-w-"

// postponeRows has the writer put all rows in postponed buckets. The compaction that places them logs them.
func (w *writer) postponeRows(prefix string) (err error) {
	w.postpones, w.streams, w.logsChanges = true, true, false
	marked := *w.store
	marked.Dynamic = marked.Dynamic.With(spec.Options{option.DataFilePrefix.Key: prefix + writerMark})
	w.factory, err = filewrite.NewFactory(&marked, w.schema)
	return err
}

// needed returns how many buckets some rows would fill.
func (r bucketRules) needed(a amount) int64 {
	size, target := a.bytes, r.targetBytes
	if r.targetRows > 0 {
		size, target = a.rows, r.targetRows
	}
	return min(max(size-1, 0)/target+1, math.MaxInt32)
}

// rounded returns the power of two that is enough for some rows, or else the most that is allowed.
func (r bucketRules) rounded(a amount) int32 {
	return int32(min(int64(1)<<bits.Len64(uint64(r.needed(a)-1)), r.most))
}

// forWrite returns the number of buckets for a write to a partition that has so many, or 0.
func (r bucketRules) forWrite(a amount, existing int32) int32 {
	switch {
	case existing == 0 && r.first > 0:
		return int32(r.first)
	case existing == 0 || r.needed(a) > int64(existing)*r.loadFactor:
		return max(r.rounded(a), existing)
	default:
		return existing
	}
}

// forCompaction returns the number of buckets for the postponed rows of a partition that has none.
func (r bucketRules) forCompaction(a amount) int32 {
	if r.first > 0 {
		return int32(r.first)
	}
	return int32(r.needed(a))
}

func isPostponed(e manifest.Entry) bool { return e.Bucket.Number == manifest.PostponeBucket }

func postponedIn(files []manifest.Entry) []manifest.Entry {
	return slices.DeleteFunc(slices.Clone(files), func(e manifest.Entry) bool { return !isPostponed(e) })
}

func withoutPostponed(files []manifest.Entry) []manifest.Entry {
	return slices.DeleteFunc(slices.Clone(files), isPostponed)
}

func amountOf(files []manifest.Entry) (total amount) {
	for i := range files {
		total.rows += files[i].File.Rows
		total.bytes += files[i].File.Size
	}
	return total
}

// realBuckets returns a partition's number of buckets, or 0 if it has none.
func realBuckets(p *commit.Partition) int32 {
	for _, e := range p.Files {
		if !isPostponed(e) {
			return e.TotalBuckets
		}
	}
	return 0
}

// choosesBuckets reports whether the writer has to settle how many buckets its partitions have.
func (w *writer) choosesBuckets() bool {
	return w.totalBuckets == manifest.PostponeBucket && !w.postpones
}

// chooseBuckets readies the partitions for the rows that they expect. It may make commits that change no row: one that
// places postponed rows, and one that gives more buckets to a partition that the write would overload.
func (w *writer) chooseBuckets(ctx context.Context) error {
	if len(w.partitions) == 0 {
		return nil
	}
	if err := w.refreshScope(ctx); err != nil {
		return err
	}
	pending := commit.Scope{Partitions: map[binaryrow.Row][]types.Value{}}
	for _, p := range w.partitions {
		if !p.replaced && !w.isStaging && slices.ContainsFunc(w.state.Partition(p.row).Files, isPostponed) {
			pending.Partitions[p.row] = w.scope.Partitions[p.row]
		}
	}
	if len(pending.Partitions) > 0 {
		if _, err := placePostponed(ctx, w.store, pending, 0); err != nil {
			return err
		}
		if err := w.refreshScope(ctx); err != nil {
			return err
		}
	}
	overloaded := map[binaryrow.Row]int32{}
	for _, p := range w.partitions {
		existing := realBuckets(w.state.Partition(p.row))
		if p.replaced && w.rules.first > 0 {
			existing = 0
		}
		p.newBuckets = w.rules.forWrite(p.expected, existing)
		if existing > 0 && p.newBuckets > existing && !p.replaced && !w.isStaging {
			overloaded[p.row] = p.newBuckets
		}
	}
	if len(overloaded) == 0 {
		return nil
	}
	_, err := rescale(ctx, w.store, w.scope, func(row binaryrow.Row) int32 { return overloaded[row] })
	if err != nil {
		return err
	}
	return w.refreshScope(ctx)
}

// routeBacklog sends the rows of a write to the real buckets of their partitions.
func (w *writer) routeBacklog(ctx context.Context) error {
	waiting := w.backlog
	w.backlog = nil
	defer waiting.dropRows()
	defer w.removeSpilled(ctx, waiting)
	if err := w.chooseBuckets(ctx); err != nil {
		return err
	}
	if err := w.startNew(ctx); err != nil {
		return err
	}
	return w.eachRound(ctx, waiting, func(round *column.Batch) error {
		return eachStep(round, func(step *column.Batch, _ int) error { return w.route(ctx, step) })
	})
}

// dateAfter makes the times of our postponed files rise, from those that a partition has. Java's compaction takes
// files in the order of their times, which is thus that of their commits.
func (p *partition) dateAfter(existing *commit.Partition) (changed bool) {
	var latest int64
	for _, e := range postponedIn(existing.Files) {
		latest = max(latest, createdMillis(e))
	}
	for _, t := range p.targets {
		for i, e := range t.files {
			latest = max(latest+1, createdMillis(e))
			changed = changed || latest != createdMillis(e)
			t.files[i].File.CreatedMillis = new(latest)
		}
	}
	return changed
}

func createdMillis(e manifest.Entry) int64 {
	if e.File.CreatedMillis == nil {
		return 0
	}
	return *e.File.CreatedMillis
}
