package main

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// described is the arguments of an operation on a blob descriptor, which JSON carries as base64.
type described struct {
	Descriptor []byte `json:"descriptor"`
}

func init() {
	reads("blob.descriptor", func(_ *call, _ none, arguments struct {
		Location string `json:"location"`
		Offset   int64  `json:"offset"`
		Length   int64  `json:"length"`
	}) (any, error) {
		return table.BlobDescriptor(arguments.Location, arguments.Offset, arguments.Length)
	})
	reads("blob.parse", func(_ *call, _ none, arguments described) (any, error) {
		uri, offset, length, err := table.ParseBlobDescriptor(arguments.Descriptor)
		return []any{uri, offset, length}, err
	})
	reads("table.open_blob", func(c *call, t *table.Table, arguments described) (any, error) {
		b, err := t.OpenBlob(c.ctx, arguments.Descriptor)
		if err != nil {
			return nil, err
		}
		return map[string]any{"handle": c.keep(b), "size": b.Size()}, nil
	})
	// blob.read gives one row of one column.
	reads("blob.read", func(c *call, b *table.Blob, arguments struct {
		Position int64 `json:"position"`
		Size     int32 `json:"size"`
	}) (any, error) {
		if arguments.Size < 0 {
			return nil, fault.InvalidArgument.Errorf("size is %d; it must be 0 or more", arguments.Size)
		}
		fields := []types.Field{{Name: "bytes", Type: types.Bytes()}}
		batch := column.NewBatch(fields)
		v := batch.Columns[0]
		v.Extend(1)
		batch.Rows, v.Offsets[1] = 1, arguments.Size
		if err := b.ReadAt(c.ctx, v.ExtendData(int(arguments.Size)), arguments.Position); err != nil {
			batch.Free()
			return nil, err
		}
		return c.collect(column.Records(types.ArrowSchema(fields), column.StreamOf(batch)), nil)
	})
}
