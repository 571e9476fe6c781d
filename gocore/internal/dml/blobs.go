package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/blob"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A target's rows have descriptors in the place of blobs. A formula or a query sees what a scan would.

type blobsKey struct{}

// WithBlobs returns the context under which to run statements and make views, if the table has blobs.
func WithBlobs(ctx context.Context, reader *blob.Reader) context.Context {
	return context.WithValue(ctx, blobsKey{}, reader)
}

func blobsOf(ctx context.Context) *blob.Reader {
	reader, _ := ctx.Value(blobsKey{}).(*blob.Reader)
	return reader
}

// update is Target.Update for values that the caller gave or computed.
func update(ctx context.Context, target Target, batch *column.Batch, rows []int32, values []*column.Vector) error {
	for at, field := range target.Schema().Fields {
		if values[at] == nil || !blob.Holds(field) {
			continue
		}
		if err := blobsOf(ctx).CheckInput(field, values[at]); err != nil {
			return err
		}
	}
	return target.Update(ctx, batch, rows, values)
}

// asBytes returns a type with BYTES for each BLOB. That is what a source has, whose values are no stored descriptors.
func asBytes(t *types.Type) *types.Type {
	if !t.Holds(types.Blob) {
		return t
	}
	plain := *t
	plain.Fields = slices.Clone(t.Fields)
	if t.Kind == types.Blob {
		plain.Kind = types.VarBinary
	}
	for i, field := range t.Fields {
		plain.Fields[i].Type = asBytes(field.Type)
	}
	return &plain
}

// computeWithBlobs computes a formula for a few rows at a time, so that their blobs fit in memory. It frees the batch.
func (f *Formula) computeWithBlobs(
	ctx context.Context, fields []types.Field, batch *column.Batch,
) (arrow.RecordBatch, error) {
	parts := blobsOf(ctx).Stream(ctx, column.StreamOf(batch), fields)
	defer parts.Close()
	var results []arrow.RecordBatch
	defer func() {
		for _, result := range results {
			result.Release()
		}
	}()
	for {
		part, err := parts.Next()
		if err != nil {
			return nil, err
		}
		if part == nil {
			return concatenate(results)
		}
		result, err := f.compute(ctx, exportBatch(fields, part))
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
}

func concatenate(batches []arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
	columns, parts := make([]arrow.Array, batches[0].NumCols()), make([]arrow.Array, len(batches))
	var rows int64
	for _, batch := range batches {
		rows += batch.NumRows()
	}
	for at := range columns {
		for i, batch := range batches {
			parts[i] = batch.Column(at)
		}
		// This is Go's own memory, which needs no release.
		columns[at], err = array.Concatenate(parts, memory.NewGoAllocator())
		if err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(batches[0].Schema(), columns, rows), nil
}
