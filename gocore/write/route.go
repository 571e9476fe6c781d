package write

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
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
	// sequenceGap is as in writer.
	sequenceGap int64
	// next has the first free sequence number of each bucket that has files.
	next map[int32]int64
	// index is nil unless the buckets are dynamic.
	index   *hashIndex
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

func (w *writer) layoutOf(row binaryrow.Row, existing *commit.Partition) (layout, error) {
	if len(existing.Files) == 0 {
		return layout{row, w.totalBuckets}, nil
	}
	found := layout{existing.Files[0].Bucket.Partition, w.totalBuckets}
	for i, e := range existing.Files {
		if w.function != nil && i == 0 {
			found.totalBuckets = e.TotalBuckets
		}
		if w.function != nil && (e.TotalBuckets != found.totalBuckets || e.TotalBuckets < 1) {
			return found, fault.Unsupported.Errorf("the files of a partition of %s do not agree on the option bucket, "+
				"so its keys have no one place; overwrite it", w.store)
		}
	}
	return found, nil
}

func nextSequences(existing *commit.Partition) map[int32]int64 {
	next := map[int32]int64{}
	for i := range existing.Files {
		e := &existing.Files[i]
		next[e.Bucket.Number] = max(next[e.Bucket.Number], e.File.MaxSequence+1)
	}
	return next
}

// buildsOn reports whether a partition's new files depend on those that are there.
func (w *writer) buildsOn(p *partition) bool {
	return !p.replaced && (w.engine != nil || w.function != nil)
}

// start readies a partition for its first row, on top of what w.state has of it.
func (w *writer) start(ctx context.Context, p *partition) (err error) {
	existing := &commit.Partition{}
	if w.buildsOn(p) {
		existing = w.state.Partition(p.row)
	}
	*p = partition{
		row: p.row, replaced: p.replaced, sequenceGap: w.sequenceGap,
		next: nextSequences(existing), targets: map[int32]*target{},
	}
	p.layout, err = w.layoutOf(p.row, existing)
	if err == nil && w.engine != nil && w.function == nil {
		p.index, err = w.loadIndex(ctx, existing)
	}
	// The snapshot may have expired since it was read. No commit can follow that one any more.
	if errors.Is(err, fault.NotFound) {
		read := w.state.ID()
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
	scope := commit.Scope{All: all}
	if !all {
		scope.Partitions = maps.Clone(w.scope.Partitions)
	}
	state, err := w.committer.Latest(ctx, scope, w.state)
	if err == nil {
		w.state = state
	}
	return err
}

// startNew starts the partitions from the given one on.
func (w *writer) startNew(ctx context.Context, first int) error {
	if slices.ContainsFunc(w.partitions[first:], w.buildsOn) {
		// Partitions that turn up one by one would each have the manifests read again.
		if err := w.refresh(ctx, first > 0); err != nil {
			return err
		}
	}
	for _, p := range w.partitions[first:] {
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

// partitionsOf cuts a batch into stretches, and starts the partitions that are new.
func (w *writer) partitionsOf(ctx context.Context, batch *column.Batch) (stretches []stretch, err error) {
	columns, first := w.columnsOf(batch.Columns, w.schema.PartitionFields()), len(w.partitions)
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
	return stretches, w.startNew(ctx, first)
}

// partitionOf returns the partition with some values. A new one still has to be started.
func (w *writer) partitionOf(values []types.Value) (*partition, error) {
	row, err := binaryrow.Encode(w.schema.PartitionFields(), values)
	if err != nil {
		return nil, err
	}
	if known := w.byRow[row]; known != nil {
		return known, nil
	}
	if w.replaced != nil {
		if err := w.admitToOverwrite(row, values); err != nil {
			return nil, err
		}
	}
	p := &partition{row: row}
	p.replaced, err = anyHolds(w.replacements, row, values)
	if err != nil {
		return nil, err
	}
	w.scope.Partitions[row], w.byRow[row] = values, p
	w.partitions = append(w.partitions, p)
	return p, nil
}

// route returns the targets that get rows of a batch, each with their numbers in its field rows.
func (w *writer) route(ctx context.Context, batch *column.Batch) (touched []*target, err error) {
	stretches, err := w.partitionsOf(ctx, batch)
	if err != nil {
		return nil, err
	}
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
				return nil, err
			}
		}
		for row := start; row < s.end; row++ {
			t := s.target(numbers[row])
			if len(t.rows) == 0 {
				touched = append(touched, t)
			}
			t.rows = append(t.rows, int32(row))
		}
		start = s.end
	}
	return touched, nil
}

func (w *writer) place(numbers []int32, columns []*column.Vector, totalBuckets int32) {
	switch {
	case w.function != nil:
		w.function.Assign(numbers, w.columnsOf(columns, w.function.Fields()), totalBuckets)
	case w.engine != nil:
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
		t := &target{next: p.next[number] + p.sequenceGap}
		t.Bucket, t.TotalBuckets = manifest.Bucket{Partition: p.layout.stored, Number: number}, p.layout.totalBuckets
		t.FirstSequence, t.Source, p.targets[number] = t.next, manifest.SourceAppend, t
	}
	return p.targets[number]
}
