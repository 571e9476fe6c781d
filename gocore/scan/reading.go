package scan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Query is what to read from each split.
type Query struct {
	// Fields are distinct columns of the table or system columns: spec's, and CommitFields.
	Fields []types.Field
	Filter *predicate.Predicate
	// Positions, unless nil, leaves only the rows at these positions of each of an append table's files.
	Positions column.Ranges
	// InKeyOrder has a split of one run sorted by key, if its files are not.
	InKeyOrder bool
	// KeepRetractions returns a key whose last change took it away, as that change.
	KeepRetractions bool
	// AsInserts shows every row as +I, whichever change left it.
	AsInserts bool
	// Enough, unless 0, is a number of rows after which the caller will stop.
	Enough int
	// KeepsAll says that the caller keeps every batch, so that there is no point in a memory budget.
	KeepsAll bool
}

// Reading is one execution of a query. Its splits may be read concurrently.
type Reading struct {
	Query
	source *Source
	report *Report
	// plain is for a split of one run, and merged for one of several.
	plain, merged        recipe
	wantsKinds, isRemote bool

	// windowBytes is what the rows of a window should take.
	windowBytes int
	// footprints has the room that each column took when it was last decoded.
	footprints map[int]*atomic.Pointer[column.Footprint]
	// rampRows keeps the first windows small, until the footprints are known.
	rampRows atomic.Int64
	// busy counts the splits that are being worked on.
	busy atomic.Int64
}

// A stage is a group of columns that are decoded for the same rows.
type stage int

const (
	// keyStage runs ahead of the window, to find where the runs meet.
	keyStage stage = iota
	// earlyStage decides which rows of a window come out.
	earlyStage
	// lateStage is decoded only where some row comes out.
	lateStage
	// lifeStage is not stored: it says when each row was in the table.
	lifeStage
	stages
)

// recipe is how a split is read.
type recipe struct {
	// beforeMerge tests keys, which all versions of a row share. afterMerge tests the rest.
	beforeMerge, afterMerge *predicate.Predicate
	// pruning may rule out rows of a file by its indexes and statistics.
	pruning *predicate.Predicate
	fields  [stages][]types.Field
	slots   map[int]slot
}

type slot struct {
	stage stage
	index int
}

func (r *recipe) add(stage stage, fields ...types.Field) {
	for _, field := range fields {
		if _, placed := r.slots[field.ID]; !placed {
			r.slots[field.ID] = slot{stage, len(r.fields[stage])}
			r.fields[stage] = append(r.fields[stage], field)
		}
	}
}

// Read prepares a query. The splits that it opens must have been planned with the same filter or a wider one.
func (s *Source) Read(query Query, report *Report) *Reading {
	r := &Reading{Query: query, source: s, report: report, footprints: map[int]*atomic.Pointer[column.Footprint]{}}
	r.wantsKinds = slices.ContainsFunc(query.Fields, func(f types.Field) bool { return isKind(f.ID) }) ||
		slices.ContainsFunc(query.Filter.FieldIDs(), isKind)
	r.isRemote = s.isRemote()
	r.plain = r.newRecipe(false)
	if s.engine != nil {
		r.merged = r.newRecipe(true)
	}
	r.rampRows.Store(firstWindowRows)
	r.windowBytes = s.windowBudget(query.KeepsAll)
	return r
}

func isKind(id int) bool { return id == spec.RowKindField.ID || id == spec.ValueKindField.ID }

func (r *Reading) newRecipe(merging bool) recipe {
	s := r.source
	how := recipe{afterMerge: r.Filter, slots: map[int]slot{}}
	prunable := func(id int) bool { return id == rowid.Field.ID || (!spec.IsSystemField(id) && !s.isPartition(id)) }
	if merging {
		how.beforeMerge, how.afterMerge = r.Filter.Split(s.isKey)
		prunable = s.isKey
		how.add(keyStage, s.keys...)
		for _, key := range s.keys {
			how.add(keyStage, spec.StoredKeyField(key))
		}
		how.add(earlyStage, spec.SequenceNumberField)
		how.add(earlyStage, s.engine.ControlFields()...)
	}
	if s.Tuning.Prune {
		how.pruning = r.Filter.Weaken(prunable)
	}
	if s.engine != nil {
		how.add(earlyStage, spec.ValueKindField)
	}
	for _, id := range how.afterMerge.FieldIDs() {
		how.add(earlyStage, s.field(id))
	}
	for _, field := range r.Fields {
		// Without a filter or a merge every row comes out. An aggregate needs every version.
		if (!merging && r.Filter == nil) || (merging && !s.engine.Picks(field.ID)) {
			how.add(earlyStage, field)
		} else {
			how.add(lateStage, field)
		}
	}
	for id := range how.slots {
		r.footprints[id] = new(atomic.Pointer[column.Footprint])
	}
	return how
}

const firstWindowRows = 1024

func (r *Reading) batchRows() int {
	if r.KeepsAll {
		return r.source.Tuning.KeptBatchRows
	}
	return r.source.Tuning.BatchRows
}

// windowRows returns how many stored rows to take next: a batch, unless the rows are very wide.
func (r *Reading) windowRows() int {
	var width int64
	for _, footprint := range r.footprints {
		if known := footprint.Load(); known != nil {
			width += int64(known.Width)
		}
	}
	ramp := r.rampRows.Load()
	r.rampRows.Store(min(8*ramp, maxBatchRows))
	rows := min(int64(r.batchRows()), ramp, max(1, int64(r.windowBytes)/max(width, 1)))
	if r.Enough > 0 && r.Filter == nil {
		rows = min(rows, max(int64(r.Enough), ramp/firstWindowRows))
	}
	return int(rows)
}

// appendSized has decode add some rows of a column to dst, in room for as much as the column took last time.
func (r *Reading) appendSized(dst *column.Vector, id, rows int, decode func() error) error {
	footprint, first := r.footprints[id], dst.Len
	dst.ReserveLike(footprint.Load(), rows)
	if err := decode(); err != nil {
		return err
	}
	if rows > 0 && (dst.Type.Width() == 0 || footprint.Load() == nil) {
		footprint.Store(dst.Slice(first, dst.Len).Footprint())
	}
	return nil
}

// spread runs a split's tasks on its own thread and on those that no other split is using. It looks for those before
// each task, so that a thread whose split ends need not wait for the next window.
func (r *Reading) spread(ctx context.Context, tasks int, rows int64, work func(i int) error) (err error) {
	first := 0
	task := func(_ context.Context, i int) error { return work(first + i) }
	for first < tasks && err == nil {
		workers, count := r.workers(rows), 1
		if workers > 1 {
			count = tasks - first
		}
		err = parallel.ForEach(ctx, count, workers, task)
		first += count
	}
	return err
}

// workers is how many tasks a split of some rows may run at once. On a remote store they mostly wait, so there it is
// many.
func (r *Reading) workers(rows int64) int {
	// Fewer rows are done before another thread has woken.
	const worthSharing = 512
	switch {
	case r.isRemote:
		return r.source.Store.FS.Concurrency()
	case rows < worthSharing:
		return 1
	default:
		return 1 + max(0, r.source.Tuning.Threads-int(r.busy.Load()))
	}
}

func (s *Source) isRemote() bool { return storage.CapabilitiesOf(s.Store.Root).Remote }

// Open reads one split that is not a diff. The stream does its work under ctx, in calls to Next.
func (r *Reading) Open(ctx context.Context, split *Split) (column.Stream, error) {
	mustSort := r.InKeyOrder && r.source.isClustered
	reader, err := newSplitReader(ctx, r, split, len(split.Runs) > 1 || mustSort)
	if err != nil {
		return nil, err
	}
	return reader, nil
}
