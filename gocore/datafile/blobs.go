package datafile

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/blob"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// EachDescriptor visits the descriptors that some rows of a file have in some columns. It follows none.
func EachDescriptor(
	ctx context.Context, fs storage.FS, source Source, fields []types.Field, rows column.Ranges,
	visit func(blob.Descriptor),
) error {
	const batchBytes = 1 << 20
	file, err := Open(ctx, fs, source)
	if err != nil {
		return err
	}
	defer file.Close()
	parse := func(value []byte) error {
		d, err := blob.ParseDescriptor(value)
		if err != nil {
			return file.Damaged("in a BLOB column, %v", err)
		}
		visit(d)
		return nil
	}
	return file.EachBatch(ctx, fields, rows, batchBytes, func(batch *column.Batch) error {
		for _, v := range batch.Columns {
			if err := blob.Each(v, 0, v.Len, parse); err != nil {
				return err
			}
		}
		return nil
	})
}
