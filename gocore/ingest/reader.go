package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A step is the rows that are converted at once. The first is short, since the size of a row is not known yet.
const (
	firstStepRows = 1 << 10
	maxStepRows   = 1 << 17
)

// A step is sized by the rows before it. If it takes headroom times the bytes that it should, and at least leastLimit,
// it is tried again with its rows divided by slowdown.
const (
	headroom   = 4
	leastLimit = 4 << 20
	slowdown   = 8
)

// Reader converts Arrow batches a bounded step at a time.
type Reader struct {
	source array.RecordReader
	fields []types.Field
	// positions has each field's column in the source, or -1.
	positions []int
	stepBytes int64

	record   arrow.RecordBatch
	at, step int
	// firstRow counts the rows before the latest batch, and rowsRead those up to its end.
	firstRow, rowsRead int64
}

// NewReader matches a source's columns with fields; those that it lacks are null. A column that is neither a field
// nor ignored is refused. A step takes about stepBytes.
func NewReader(source array.RecordReader, fields []types.Field, ignored []string, stepBytes int64) (*Reader, error) {
	positions, err := match("", source.Schema().Fields(), fields, ignored)
	return &Reader{source: source, fields: fields, positions: positions, stepBytes: stepBytes}, err
}

func match(parent string, given []arrow.Field, fields []types.Field, ignored []string) ([]int, error) {
	positions := slices.Repeat([]int{-1}, len(fields))
	byName := make(map[string]int, len(fields))
	for i, field := range slices.Backward(fields) {
		byName[field.Name] = i
	}
	for at, field := range given {
		switch i, known := byName[field.Name]; {
		case !known && !slices.Contains(ignored, field.Name):
			return nil, unknownColumn(parent, field.Name, fields)
		case known && positions[i] >= 0:
			return nil, fault.InvalidArgument.Errorf("the data has the column %q twice; drop one", parent+field.Name)
		case known:
			positions[i] = at
		}
	}
	return positions, nil
}

func unknownColumn(parent, name string, fields []types.Field) error {
	lack := "the table has no column"
	if parent != "" {
		lack = fmt.Sprintf("the column %q has no field", strings.TrimSuffix(parent, "."))
	}
	return fault.InvalidArgument.Errorf("%s %q, only %q; rename it, leave it out, or add it to the table, as %s does",
		lack, name, types.Names(fields), advice.MergeSchema)
}

// Has reports whether the source has a field.
func (r *Reader) Has(field int) bool { return r.positions[field] >= 0 }

// Next returns some rows for the caller to free, or nil at the end. Their columns may be views of the source's
// memory, which last until the next call. NOT NULL and lengths are left to Check.
func (r *Reader) Next(ctx context.Context) (*column.Batch, error) {
	for r.record == nil || r.at == int(r.record.NumRows()) {
		r.record = nil
		found := r.source.Next()
		if !found {
			return nil, r.source.Err()
		}
		r.record, r.at = r.source.RecordBatch(), 0
	}
	if r.step == 0 {
		var size uint64
		for _, values := range r.record.Columns() {
			size += values.Data().SizeInBytes()
		}
		r.step = min(r.rowsThatFit(int64(size), r.record.NumRows()), firstStepRows)
	}
	r.firstRow = r.rowsRead
	rows := min(r.step, int(r.record.NumRows())-r.at)
	batch, err := r.convertStep(ctx, rows)
	for rows > 1 && errors.Is(err, column.ErrTooLarge) {
		rows = max(rows/slowdown, 1)
		batch, err = r.convertStep(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	r.at, r.rowsRead = r.at+rows, r.rowsRead+int64(rows)
	r.step = min(r.rowsThatFit(int64(batch.Size()), int64(rows)), maxStepRows)
	return batch, nil
}

// convertStep converts the next rows. If there are several and they take far more than a step should, it gives up with
// column.ErrTooLarge.
func (r *Reader) convertStep(ctx context.Context, rows int) (*column.Batch, error) {
	batch, workers := column.NewBatch(r.fields), parallel.CPUs()
	batch.Rows = rows
	if rows <= firstStepRows {
		workers = 1
	}
	limit := max(headroom*int(r.stepBytes), leastLimit)
	if rows > 1 {
		batch.Arena.Limit(limit)
		defer batch.Arena.Limit(0)
	}
	err := parallel.ForEach(ctx, len(r.fields), workers, func(_ context.Context, i int) (err error) {
		if !r.Has(i) {
			batch.Columns[i].AppendNulls(batch.Rows)
			return nil
		}
		at := r.positions[i]
		given := r.record.Schema().Field(at)
		batch.Columns[i], err = convert(batch.Arena, r.fields[i], given, r.record.Column(at), r.at, r.at+rows)
		if rows == 1 && errors.Is(err, column.ErrTooLarge) {
			err = refuse(0, "a value of the column %q takes more than 2 GiB; store it as a blob", r.fields[i].Name)
		}
		return inRows(err, r.firstRow)
	})
	// Views take nothing of the arena.
	if err == nil && rows > 1 && batch.Size() > limit {
		err = column.ErrTooLarge
	}
	if err != nil {
		batch.Free()
		return nil, err
	}
	return batch, nil
}

func (r *Reader) rowsThatFit(bytes, rows int64) int { return int(max(r.stepBytes/(bytes/rows+1), 1)) }

// convert returns src's values from start up to end as a field's.
func convert(
	arena *column.Arena, field types.Field, given arrow.Field, src arrow.Array, start, end int,
) (_ *column.Vector, err error) {
	defer fault.Recover(&err)
	if view := viewOf(field.Type, src, start, end); view != nil && extensionOf(given) == "" {
		return view, nil
	}
	rows := column.Make[int](arena, end-start)
	defer column.Release(arena, rows)
	for i := range rows {
		rows[i] = start + i
	}
	dst := column.New(arena, field.Type)
	return dst, appendRows(dst, field.Name, given, src, rows)
}

// viewOf returns src's own memory as a vector, or nil unless that needs no conversion and no check.
func viewOf(t *types.Type, src arrow.Array, start, end int) *column.Vector {
	if src.NullN() != 0 || t.IsNested() || t.Kind == types.Boolean || !arrow.TypeEqual(src.DataType(), t.Arrow()) {
		return nil
	}
	buffers, offset := src.Data().Buffers(), src.Data().Offset()
	if slices.Contains(buffers[1:], nil) {
		return nil
	}
	whole := &column.Vector{Type: t, Data: buffers[len(buffers)-1].Bytes()}
	if t.IsBytes() {
		whole.Offsets = column.Cast[int32](buffers[1].Bytes())
	}
	view := whole.Slice(offset+start, offset+end)
	switch {
	case t.Kind == types.Decimal && !allFit(column.Values[types.Int128](view), t.Precision),
		t.IsTimestamp() && (t.Precision == 0 || t.Precision%milliDigits != 0):
		return nil
	default:
		return view
	}
}
