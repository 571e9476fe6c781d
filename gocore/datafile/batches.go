package datafile

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// EachBatch visits some rows of a file as they lie in it, in batches of about some size in bytes, which it frees.
func (f *File) EachBatch(
	ctx context.Context, fields []types.Field, rows column.Ranges, batchBytes int64, visit func(*column.Batch) error,
) error {
	reader, err := f.Reader(fields)
	if err != nil {
		return err
	}
	defer reader.Close()
	// Each step is as long as the last one's size allows.
	step := int64(16)
	visitNext := func(window column.Ranges) error {
		batch := column.NewBatch(fields)
		defer batch.Free()
		for i, v := range batch.Columns {
			if err := reader.Append(v, i, window); err != nil {
				return err
			}
		}
		batch.Rows = int(window.Count())
		step = min(batchBytes/int64(batch.Size()/batch.Rows+1)+1, 16*step)
		return visit(batch)
	}
	for rows = slices.Clone(rows); len(rows) > 0 && ctx.Err() == nil; {
		if err := visitNext(rows.Cut(step)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
