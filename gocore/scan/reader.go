package scan

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/spill"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// splitReader reads one split, a window of stored rows at a time.
//
// A window holds every version of its keys. Its rows are numbered through its parts, oldest file first.
// Keys, sequence numbers and kinds alone decide which of those numbers come out; then each column is
// decoded and gathered on its own. With the runs (1 +I, 3 +I) and (2 +I, 3 -D), the window is 0 1 2 3,
// a scan gathers rows 0 and 2, and the audit log 0, 2 and 3.
//
// A batch that Next returns is the caller's. All else lies in two arenas: the window's, freed after each
// window, and the cursors', freed by Close. After an error, only Close may be called.
type splitReader struct {
	*Reading
	ctx        context.Context
	how        *recipe
	cursors    []*cursor
	storedRows int64
	arena      *column.Arena
	spill      *spill.File
	// constants have the one value of each column that the whole split shares.
	constants map[int]*column.Vector

	window window
	sorter merge.Sorter
}

func newSplitReader(ctx context.Context, reading *Reading, split *Split) (*splitReader, error) {
	r := &splitReader{Reading: reading, ctx: ctx, how: &reading.plain, constants: map[int]*column.Vector{}}
	if len(split.Runs) > 1 {
		r.how = &reading.merged
	}
	// Partition values come from the manifest: the files of a migrated table do not hold them.
	fields := reading.source.partition
	values, err := reading.source.partitionValues(binaryrow.Row(split.Partition))
	if err != nil {
		return nil, fault.Damaged("a manifest of "+reading.source.Store.String(), err)
	}
	if split.Commit != nil {
		fields, values = slices.Concat(fields, CommitFields), append(values, split.Commit.values()...)
	}
	for i, field := range fields {
		if _, needed := r.how.slots[field.ID]; needed {
			if r.constants[field.ID], err = column.FromValues(field.Type, values[i]); err != nil {
				return nil, err
			}
		}
	}
	r.arena, r.window = column.NewArena(), window{reader: r, arena: column.NewArena(), inputs: map[int]*column.Vector{}}
	r.sorter.Arena, r.window.result.Arena = r.arena, r.arena
	var total float64
	for _, run := range split.Runs {
		c := &cursor{reading: reading, how: r.how, arena: r.arena, waiting: run}
		for _, file := range run {
			c.share, r.storedRows = c.share+float64(file.Rows+1), r.storedRows+file.Rows
		}
		if len(split.Runs) > 1 {
			c.keys = column.NewAll(r.arena, reading.source.keys)
		}
		r.cursors, total = append(r.cursors, c), total+c.share
	}
	for _, c := range r.cursors {
		c.share /= total
	}
	if err := r.keepWithinBudget(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *splitReader) merging() bool { return len(r.cursors) > 1 }

func (r *splitReader) Close() {
	for _, c := range r.cursors {
		c.file.close()
	}
	r.window.arena.Free()
	r.arena.Free()
	r.spill.Close()
}

func (r *splitReader) Next() (_ *column.Batch, err error) {
	r.busy.Add(1)
	batch, handedOver := column.NewBatch(r.Fields), false
	defer func() {
		if r.busy.Add(-1); !handedOver {
			batch.Free()
		}
	}()
	defer fault.Recover(&err)
	// Windows that leave few rows share a batch.
	enough := (min(r.source.Tuning.BatchRows, int(r.rampRows.Load())) + 1) / 2
	if r.Enough > 0 {
		enough = min(enough, r.Enough)
	}
	for more := len(r.cursors) > 0; more && batch.Rows < enough && batch.Arena.Size() < windowBytes/2; {
		if more, err = r.readWindow(batch); err != nil {
			return nil, err
		}
	}
	if handedOver = batch.Rows > 0; !handedOver {
		return nil, nil
	}
	return batch, nil
}

func (r *splitReader) readWindow(batch *column.Batch) (found bool, err error) {
	if err := r.ctx.Err(); err != nil {
		return false, err
	}
	r.window.reset()
	if r.merging() {
		found, err = r.mergeWindow()
	} else {
		found, err = r.plainWindow()
	}
	if !found || err != nil {
		return false, err
	}
	r.report.Meter.Add(int64(r.window.size))
	return true, r.window.emit(batch)
}

// plainWindow takes the next rows of the only run, less its retractions unless those are kept.
func (r *splitReader) plainWindow() (bool, error) {
	c, w := r.cursors[0], &r.window
	if found, err := c.openNext(r.ctx); !found {
		return false, err
	}
	w.add(newPart(c.file, c.file.unread.Cut(int64(r.windowRows()))))
	w.count = w.size
	drops := c.file.MayRetract && !r.KeepRetractions
	if r.source.engine == nil || (!drops && !r.wantsKinds) {
		return true, nil
	}
	var err error
	if w.kinds, err = w.storedKinds(); err != nil || !drops {
		return true, err
	}
	additions := column.Make[int32](w.arena, w.size)[:0]
	for row, kind := range w.kinds {
		if !kind.Retracts() {
			additions = append(additions, int32(row))
		}
	}
	w.keep(additions)
	return true, nil
}

// mergeWindow takes from each run the rows up to a common key, and resolves their versions.
func (r *splitReader) mergeWindow() (bool, error) {
	w, source := &r.window, r.source
	keys := column.NewAll(w.arena, source.keys)
	// A window stays empty only while one key fills all that a run has decoded.
	for rows := r.windowRows(); w.size == 0; rows *= 2 {
		if found, err := r.takeFromRuns(keys, rows); !found {
			return false, err
		}
	}
	for i, key := range source.keys {
		w.inputs[key.ID] = keys[i]
	}
	ends, inOrder, mayRetract := make([]int, len(w.parts)), true, false
	for i, p := range w.parts {
		if ends[i] = p.count; i > 0 {
			ends[i] += ends[i-1]
			inOrder = inOrder && w.parts[i-1].file.MaxSequence < p.file.MinSequence
		}
		mayRetract = mayRetract || p.file.MayRetract
	}
	groups := r.sorter.MergeRuns(keys, ends)
	groups.Level = func(row int32) int32 { return w.parts[sort.SearchInts(ends, int(row)+1)].file.Level }
	// Files whose sequence numbers do not overlap have already put each key's versions in order.
	if !inOrder && groups.Len() < w.size {
		sequence, err := w.input(spec.SequenceNumberField)
		if err != nil {
			return false, err
		}
		groups.OrderVersions(column.Values[int64](sequence))
	}
	return true, r.resolve(groups, mayRetract || r.wantsKinds)
}

func (r *splitReader) takeFromRuns(keys []*column.Vector, rows int) (found bool, err error) {
	const leastKeys = 256
	err = r.spread(r.ctx, len(r.cursors), r.storedRows, func(i int) error {
		return r.cursors[i].fill(r.ctx, max(int(r.cursors[i].share*float64(rows)), min(rows, leastKeys), 2))
	})
	if err != nil {
		return false, err
	}
	var within horizon
	var live []*cursor
	for _, c := range r.cursors {
		if c.keysAhead() > 0 {
			live, within = append(live, c), within.nearer(c.horizon())
		}
	}
	slices.SortStableFunc(live, func(a, b *cursor) int {
		return cmp.Or(cmp.Compare(a.file.MinSequence, b.file.MinSequence), cmp.Compare(b.file.Level, a.file.Level))
	})
	for i, key := range keys {
		values, bytes := 0, 0
		for _, c := range live {
			values, bytes = values+c.keysAhead(), bytes+len(c.keys[i].Data)
		}
		key.Reserve(values, bytes)
	}
	for _, c := range live {
		r.window.add(c.take(within, keys))
	}
	return len(live) > 0, nil
}

func (r *splitReader) resolve(groups merge.Groups, readKinds bool) (err error) {
	w, engine := &r.window, r.source.engine
	var kinds []types.RowKind
	if readKinds {
		if kinds, err = w.storedKinds(); err != nil {
			return err
		}
	}
	for _, field := range engine.ControlFields() {
		if _, err := w.input(field); err != nil {
			return err
		}
	}
	err = engine.Resolve(&w.result, groups, kinds, func(id int) *column.Vector { return w.inputs[id] }, r.KeepRetractions)
	w.rows, w.kinds, w.count = w.result.Rows, w.result.Kinds, len(w.result.Rows)
	return err
}
