package ingest

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Convert returns a source's rows as a write would store them under some fields, for a caller that wants to compare
// with values and not to store them. The batches own their memory.
func Convert(ctx context.Context, source array.RecordReader, fields []types.Field) (column.Stream, error) {
	const stepBytes = 16 << 20
	reader, err := NewReader(source, fields, nil, stepBytes)
	if err != nil {
		return nil, err
	}
	return &converted{ctx: ctx, reader: reader}, nil
}

type converted struct {
	ctx    context.Context
	reader *Reader
}

func (c *converted) Next() (*column.Batch, error) {
	batch, err := c.reader.Next(c.ctx)
	if batch == nil {
		return nil, err
	}
	for i, v := range batch.Columns {
		if err := c.reader.Check(c.reader.fields[i].Name, v); err != nil {
			batch.Free()
			return nil, err
		}
		// The reader may have given a view of the source's memory.
		batch.Columns[i] = column.New(batch.Arena, v.Type)
		batch.Columns[i].AppendAll(v)
	}
	return batch, nil
}

func (*converted) Close() {}
