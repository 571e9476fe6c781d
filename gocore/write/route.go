package write

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// partition is a partition that has got rows.
type partition struct {
	// row is its name in a commit.State.
	row    binaryrow.Row
	layout layout
	// replaced says that the commit removes all that the table has of it.
	replaced bool
	// expected is what it is to get, where that is known. newBuckets, unless 0, is its number of buckets if it has none.
	expected   amount
	newBuckets int32
	// sequenceGap is as in writer.
	sequenceGap int64
	// next has the first free sequence number of each bucket that has files. No bucket's is below floor.
	next  map[int32]int64
	floor int64
	// index is nil unless the buckets are dynamic.
	index *hashIndex
	// targets is nil until the partition is started.
	targets map[int32]*target
	// recent spares most rows the map.
	recent [32]*target
}

// layout is what a partition's files have in common, and so what ours must have too.
type layout struct {
	// stored is the bytes by which manifests name the partition.
	stored binaryrow.Row
	// totalBuckets stays as it is, whatever the option comes to say, until the partition is overwritten.
	totalBuckets int32
}

func (w *writer) layoutOf(p *partition, existing *commit.Partition) (layout, error) {
	found := layout{p.row, w.totalBuckets}
	if len(existing.Files) > 0 {
		found.stored = existing.Files[0].Bucket.Partition
	}
	if w.function == nil || w.postpones {
		return found, nil
	}
	found.totalBuckets = cmp.Or(realBuckets(existing), p.newBuckets, max(w.totalBuckets, int32(w.rules.first), 1))
	for _, e := range existing.Files {
		switch {
		case isPostponed(e) && w.totalBuckets > 0 && !w.isRewriting:
			return found, fault.InvalidArgument.Errorf("a partition of %s has rows from when its buckets were postponed, "+
				"which would win over newer ones; write after %s", w.store, advice.Compact)
		case !isPostponed(e) && (e.TotalBuckets != found.totalBuckets || e.TotalBuckets < 1):
			return found, fault.Unsupported.Errorf("the files of a partition of %s do not agree on the option bucket, "+
				"so its keys have no one place; rescale or overwrite it", w.store)
		}
	}
	return found, nil
}

// follow makes the partition's free sequence numbers those above what a state has of it.
func (p *partition) follow(state *commit.State) {
	p.next, p.floor = map[int32]int64{}, state.NextSequence
	files := state.Partition(p.row).Files
	for i := range files {
		e := &files[i]
		p.next[e.Bucket.Number] = max(p.next[e.Bucket.Number], e.File.MaxSequence+1)
	}
}

func (p *partition) nextIn(bucket int32) int64 { return max(p.next[bucket], p.floor) }

// buildsOn reports whether a partition's new files depend on those that are there.
func (w *writer) buildsOn(p *partition) bool {
	return !p.replaced && (w.engine != nil || w.function != nil)
}

// start readies a partition for its first row, on top of what w.state has of it.
func (w *writer) start(ctx context.Context, p *partition) (err error) {
	base := &commit.State{}
	if w.buildsOn(p) {
		base = w.state
	}
	existing := base.Partition(p.row)
	*p = partition{
		row: p.row, replaced: p.replaced, expected: p.expected, newBuckets: p.newBuckets, sequenceGap: w.sequenceGap,
		targets: map[int32]*target{},
	}
	p.follow(base)
	p.layout, err = w.layoutOf(p, existing)
	if err == nil && w.engine != nil && w.function == nil && w.cross == nil {
		p.index, err = w.loadIndex(ctx, existing)
	}
	// The snapshot may have expired since it was read. No commit can follow that one any more.
	if errors.Is(err, fault.NotFound) {
		read := w.state.ID()
		look.End(ctx)
		refreshErr := w.refresh(ctx, false)
		if refreshErr == nil && w.state.ID() != read {
			return w.start(ctx, p)
		}
	}
	return err
}

// refresh reads the latest state of the partitions that have got rows, or of all.
func (w *writer) refresh(ctx context.Context, all bool) error {
	if w.isPinned {
		return nil
	}
	scope := commit.Scope{All: all, Recent: w.scope.Recent}
	if !all {
		scope.Partitions = maps.Clone(w.scope.Partitions)
	}
	state, err := w.committer.Latest(ctx, scope, w.state)
	if err == nil {
		w.state = state
	}
	return err
}

// startNew starts the partitions that have not been started.
func (w *writer) startNew(ctx context.Context) error {
	fresh := slices.DeleteFunc(slices.Clone(w.partitions), func(p *partition) bool { return p.targets != nil })
	// Where keys cross partitions the state has them all, and must stay the one in which the keys were looked up.
	if w.cross == nil && slices.ContainsFunc(fresh, w.buildsOn) {
		// Partitions that turn up one by one would each have the manifests read again.
		if err := w.refresh(ctx, len(fresh) < len(w.partitions)); err != nil {
			return err
		}
	}
	for _, p := range fresh {
		if err := w.start(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) columnOf(columns []*column.Vector) func(fieldID int) *column.Vector {
	return func(fieldID int) *column.Vector { return columns[types.IndexOfID(w.schema.Fields, fieldID)] }
}

func (w *writer) columnsOf(columns []*column.Vector, fields []types.Field) []*column.Vector {
	chosen := make([]*column.Vector, len(fields))
	for i, field := range fields {
		chosen[i] = w.columnOf(columns)(field.ID)
	}
	return chosen
}

// stretch is neighbouring rows of one partition, which end before row end.
type stretch struct {
	*partition
	end int
}

// stretchesOf cuts a batch into stretches. The partitions that are new still have to be started.
func (w *writer) stretchesOf(batch *column.Batch) (stretches []stretch, err error) {
	columns := w.columnsOf(batch.Columns, w.schema.PartitionFields())
	var key, previous []byte
	for row := 0; row < batch.Rows && (row == 0 || len(columns) > 0); row++ {
		key = column.AppendIdentity(key[:0], columns, row)
		if row > 0 && bytes.Equal(key, previous) {
			continue
		}
		p := w.byKey[string(key)]
		if p == nil {
			p, err = w.partitionOf(column.RowAt(columns, row))
			if err != nil {
				return nil, err
			}
			w.byKey[string(key)] = p
		}
		if row > 0 {
			stretches[len(stretches)-1].end = row
		}
		stretches, key, previous = append(stretches, stretch{p, batch.Rows}), previous, key
	}
	return stretches, nil
}

// partitionOf returns the partition with some values. A new one still has to be started.
func (w *writer) partitionOf(values []types.Value) (*partition, error) {
	row, err := binaryrow.Encode(w.schema.PartitionFields(), values)
	if err != nil {
		return nil, err
	}
	if w.replaced != nil && w.byRow[row] == nil {
		if err := w.admitToOverwrite(row, values); err != nil {
			return nil, err
		}
	}
	return w.partitionNamed(row, values)
}

// partitionNamed is partitionOf for a partition that the source's rows need not name.
func (w *writer) partitionNamed(row binaryrow.Row, values []types.Value) (p *partition, err error) {
	if known := w.byRow[row]; known != nil {
		return known, nil
	}
	p = &partition{row: row}
	p.replaced, err = anyHolds(w.replacements, row, values)
	if err != nil {
		return nil, err
	}
	w.scope.Partitions[row], w.byRow[row] = values, p
	w.partitions = append(w.partitions, p)
	return p, nil
}

// route shares a batch out among the buckets that its rows belong in.
func (w *writer) route(ctx context.Context, batch *column.Batch) error {
	known := len(w.partitions)
	stretches, err := w.stretchesOf(batch)
	if err != nil {
		return err
	}
	if len(w.partitions) > known {
		if err := w.startNew(ctx); err != nil {
			return err
		}
	}
	return w.routeStretches(ctx, batch, stretches)
}

// routeWithin is route for rows of one partition.
func (w *writer) routeWithin(ctx context.Context, p *partition, batch *column.Batch) error {
	return w.routeStretches(ctx, batch, []stretch{{p, batch.Rows}})
}

func (w *writer) routeStretches(ctx context.Context, batch *column.Batch, stretches []stretch) error {
	var touched []*target
	// buckets has every row's bucket for each number of buckets that is met, or its key's hash under -1.
	buckets, start := map[int32][]int32{}, 0
	for _, s := range stretches {
		total := s.layout.totalBuckets
		numbers, known := buckets[total]
		if !known {
			numbers = column.Make[int32](batch.Arena, batch.Rows)
			w.place(numbers, batch.Columns, total)
			buckets[total] = numbers
		}
		if s.index != nil {
			if err := s.index.assign(ctx, numbers[start:s.end]); err != nil {
				return err
			}
		}
		for row := start; row < s.end; row++ {
			touched = s.target(numbers[row]).give(row, touched)
		}
		start = s.end
	}
	return w.share(ctx, batch, touched)
}

// give notes that a row of the batch that is being added is the target's, and adds that to those that have some.
func (t *target) give(row int, touched []*target) []*target {
	t.rows = append(t.rows, int32(row))
	if len(t.rows) == 1 {
		return append(touched, t)
	}
	return touched
}

func (w *writer) place(numbers []int32, columns []*column.Vector, totalBuckets int32) {
	switch {
	case w.postpones:
		column.Fill(numbers, manifest.PostponeBucket)
	case w.function != nil:
		w.function.Assign(numbers, w.columnsOf(columns, w.function.Fields()), totalBuckets)
	case w.engine != nil && w.cross == nil:
		binaryrow.HashColumns(numbers, w.columnsOf(columns, w.schema.KeyFields()))
	default:
		clear(numbers)
	}
}

func (p *partition) target(number int32) *target {
	recent := &p.recent[uint(number)%uint(len(p.recent))]
	if *recent == nil || (*recent).Bucket.Number != number {
		*recent = p.findTarget(number)
	}
	return *recent
}

func (p *partition) findTarget(number int32) *target {
	if p.targets[number] == nil {
		t := &target{next: p.nextIn(number) + p.sequenceGap}
		t.Bucket, t.TotalBuckets = manifest.Bucket{Partition: p.layout.stored, Number: number}, p.layout.totalBuckets
		t.FirstSequence, t.Source, p.targets[number] = t.next, manifest.SourceAppend, t
	}
	return p.targets[number]
}
