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
)

// splitReader reads one split, a window of stored rows at a time.
//
// A batch that Next returns is the caller's. All else lies in arenas: the window's, freed after each window, and
// those of the merge and of the cursors' keys, freed by Close. After an error, only Close may be called.
type splitReader struct {
	*Reading
	ctx     context.Context
	how     *recipe
	merges  bool
	cursors []*cursor
	// followers counts the first cursors, which need only the keys that the others have.
	followers       int
	storedRows      int64
	arena, keyArena *column.Arena
	throttle        *throttle
	spill           spiller
	// constants have the one value of each column that the whole split shares.
	constants map[int]*column.Vector

	window window
	sorter merge.Sorter
}

func newSplitReader(ctx context.Context, reading *Reading, split *Split, merges bool) (*splitReader, error) {
	r := &splitReader{Reading: reading, ctx: ctx, how: &reading.plain, constants: map[int]*column.Vector{}}
	r.merges = merges
	if merges {
		r.how = &reading.merged
	}
	// Partition values come from the manifest: the files of a migrated table do not hold them.
	fields := reading.source.partition
	values, err := reading.source.partitionValues(binaryrow.Row(split.Partition))
	if err != nil {
		return nil, reading.source.damagedManifest(err)
	}
	if split.Commit != nil {
		fields, values = slices.Concat(fields, CommitFields), append(values, split.Commit.values()...)
	}
	for i, field := range fields {
		if _, needed := r.how.slots[field.ID]; needed {
			r.constants[field.ID], err = column.FromValues(field.Type, values[i])
			if err != nil {
				return nil, err
			}
		}
	}
	r.arena, r.window = column.NewArena(), window{reader: r, arena: column.NewArena(), inputs: map[int]*column.Vector{}}
	r.sorter.Arena, r.window.result.Arena = r.arena, r.arena
	r.keyArena, r.throttle = column.NewArena(), newThrottle(reading)
	var total float64
	for _, run := range split.Runs {
		c := &cursor{reading: reading, how: r.how, throttle: r.throttle, arena: r.keyArena, waiting: run}
		for _, file := range run {
			c.share, r.storedRows = c.share+float64(file.Rows+1), r.storedRows+file.Rows
		}
		if merges {
			c.keys = column.NewAll(r.keyArena, reading.source.keys)
		}
		r.cursors, total = append(r.cursors, c), total+c.share
	}
	for _, c := range r.cursors {
		c.share /= total
	}
	r.keepWithinBudget()
	return r, nil
}

// merging reports whether rows go through the merge, which one run needs only to be put in order.
func (r *splitReader) merging() bool { return len(r.cursors) > 1 || (r.merges && r.InKeyOrder) }

func (r *splitReader) Close() {
	for _, c := range r.cursors {
		c.file.close()
	}
	r.window.arena.Free()
	r.arena.Free()
	r.keyArena.Free()
	r.spill.close()
}

func (r *splitReader) Next() (*column.Batch, error) {
	// Windows that leave few rows share a batch.
	enough := (min(r.source.Tuning.BatchRows, int(r.rampRows.Load())) + 1) / 2
	if r.Enough > 0 {
		enough = min(enough, r.Enough)
	}
	return r.nextBatch(enough, r.emitWindow)
}

// nextBatch has emit add windows to a batch, until that has enough rows or bytes.
func (r *splitReader) nextBatch(enough int, emit func(*column.Batch, int) (bool, error)) (_ *column.Batch, err error) {
	r.busy.Add(1)
	batch, handedOver := column.NewBatch(r.Fields), false
	defer func() {
		r.busy.Add(-1)
		if !handedOver {
			batch.Free()
		}
	}()
	defer fault.Recover(&err)
	// An empty batch would end the stream, however much memory its columns have.
	hasRoom := func() bool { return batch.Rows == 0 || (batch.Rows < enough && batch.Arena.Size() < r.windowBytes/2) }
	for more := len(r.cursors) > 0; more && hasRoom(); {
		more, err = r.readWindow(func(rows int) (bool, error) { return emit(batch, rows) }, batch)
		if err != nil {
			return nil, err
		}
	}
	handedOver = batch.Rows > 0
	if !handedOver {
		return nil, nil
	}
	return batch, nil
}

func (r *splitReader) emitWindow(batch *column.Batch, rows int) (found bool, err error) {
	if r.merging() {
		found, err = r.mergeWindow(rows)
	} else {
		found, err = r.plainWindow(rows)
	}
	if !found || err != nil {
		return false, err
	}
	return true, r.window.emit(batch)
}

// plainWindow takes the next rows of the only run, less its retractions unless those are kept.
func (r *splitReader) plainWindow(rows int) (bool, error) {
	c, w := r.cursors[0], &r.window
	found, err := c.openNext(r.ctx)
	if !found {
		return false, err
	}
	c.inHand = c.file.unread.Cut(c.inHand, int64(rows))
	w.add(c.file, c.inHand)
	w.count, w.taken = w.size, w.size
	drops := c.file.MayRetract && !r.KeepRetractions
	if r.source.engine == nil || (!drops && !r.wantsKinds) {
		return true, nil
	}
	w.kinds, err = w.storedKinds()
	if err != nil || !drops {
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
func (r *splitReader) mergeWindow(rows int) (bool, error) {
	keys, err := r.fillWindow(rows)
	if keys == nil {
		return false, err
	}
	groups, err := r.neededVersions(keys)
	if err != nil {
		return false, err
	}
	return true, r.resolve(groups, r.window.mayRetract() || r.wantsKinds)
}

// neededVersions groups the window's rows by key, in order. It may leave out versions that the engine would pass over.
func (r *splitReader) neededVersions(keys []*column.Vector) (merge.Groups, error) {
	if r.source.engine.NewestWins() && r.window.isOldestFirst() {
		groups, ok := r.sorter.Newest(keys)
		if ok {
			return groups, nil
		}
	}
	return r.orderVersions(r.sorter.MergeRuns(keys, r.window.ends()))
}

// groupWindow fills the window, and groups its rows by key. At the end of the split there are no groups.
func (r *splitReader) groupWindow(rows int) (merge.Groups, error) {
	keys, err := r.fillWindow(rows)
	if keys == nil {
		return merge.Groups{}, err
	}
	return r.sorter.MergeRuns(keys, r.window.ends()), nil
}

// fillWindow takes about so many rows from the runs, and returns their keys, or nil at the end of the split.
func (r *splitReader) fillWindow(rows int) ([]*column.Vector, error) {
	w, source := &r.window, r.source
	keys := column.NewAll(w.arena, source.keys)
	// A window stays empty only while one key fills all that a run has decoded.
	for ; w.size == 0; rows *= 2 {
		found, err := r.takeFromRuns(keys, rows)
		if !found {
			return nil, err
		}
	}
	w.taken = w.size
	for i, key := range source.keys {
		w.inputs[key.ID] = keys[i]
	}
	return keys, nil
}

// orderVersions puts each key's versions in the order in which they were written, and tells their levels.
func (r *splitReader) orderVersions(groups merge.Groups) (merge.Groups, error) {
	w := &r.window
	ends := w.ends()
	groups.Level = func(row int32) int32 { return w.parts[sort.SearchInts(ends, int(row)+1)].file.Level }
	if w.isOldestFirst() || groups.Len() == w.size {
		return groups, nil
	}
	sequence, err := w.input(spec.SequenceNumberField)
	if err == nil {
		groups.OrderVersions(column.Values[int64](sequence))
	}
	return groups, err
}

// fill has some cursors decode their shares of the next rows' keys, and reports whether any has some.
func (r *splitReader) fill(cursors []*cursor, rows int) (found bool, err error) {
	const leastKeys = 256
	err = r.spread(r.ctx, len(cursors), r.storedRows, func(i int) error {
		return cursors[i].fill(r.ctx, max(int(cursors[i].share*float64(rows)), min(rows/len(cursors), leastKeys), 2))
	})
	return err == nil && slices.ContainsFunc(cursors, func(c *cursor) bool { return c.keysAhead() > 0 }), err
}

func (r *splitReader) takeFromRuns(keys []*column.Vector, rows int) (found bool, err error) {
	found, err = r.fill(r.cursors[r.followers:], rows)
	if !found {
		return false, err
	}
	if r.followers > 0 {
		if _, err := r.fill(r.cursors[:r.followers], rows); err != nil {
			return false, err
		}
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
		r.window.add(c.file, c.take(within, keys))
	}
	return true, nil
}

func (r *splitReader) resolve(groups merge.Groups, readKinds bool) error {
	w := &r.window
	kinds, err := w.engineInputs(readKinds)
	if err != nil {
		return err
	}
	err = r.source.engine.Resolve(&w.result, groups, kinds, w.decoded, r.KeepRetractions)
	w.rows, w.kinds, w.count = w.result.Rows, w.result.Kinds, len(w.result.Rows)
	return err
}
