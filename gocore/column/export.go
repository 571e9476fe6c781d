package column

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Export hands the batch over as an Arrow record batch, without copying its values. Releasing the
// result frees the batch.
func (b *Batch) Export(schema *arrow.Schema) arrow.RecordBatch {
	owner := &exported{arena: b.Arena}
	owner.holders.Store(1)
	defer owner.Free(nil)
	columns := make([]arrow.Array, len(b.Columns))
	for i, v := range b.Columns {
		data := owner.data(v, schema.Field(i).Type)
		columns[i] = array.MakeFromData(data)
		data.Release()
	}
	record := array.NewRecordBatch(schema, columns, int64(b.Rows))
	for _, column := range columns {
		column.Release()
	}
	return record
}

// exported frees an arena once Arrow has let go of every buffer in it.
type exported struct {
	// Allocator is nil: Arrow only ever frees these buffers.
	memory.Allocator
	arena   *Arena
	holders atomic.Int64
}

func (e *exported) Free([]byte) {
	left := e.holders.Add(-1)
	if left == 0 {
		e.arena.Free()
	}
}

func (e *exported) buffer(data []byte) *memory.Buffer {
	e.holders.Add(1)
	return memory.NewBufferWithAllocator(data, e)
}

func (e *exported) laidOutAs(v *Vector, t arrow.DataType) *Vector {
	isVariant := v.Type != nil && v.Type.Kind == types.Variant
	switch {
	case t.ID() == arrow.FIXED_SIZE_LIST:
		return asFixedSize(e.arena, v)
	case isVariant && t.ID() == arrow.STRING:
		return asJSON(e.arena, v)
	case isVariant:
		return withRequiredParts(v)
	default:
		return v
	}
}

func (e *exported) data(v *Vector, t arrow.DataType) arrow.ArrayData {
	v = e.laidOutAs(v, t)
	buffers, nulls := []*memory.Buffer{nil}, 0
	if len(v.Nulls) != 0 {
		var valid []byte
		valid, nulls = packBits(e.arena, v.Nulls, true)
		if nulls > 0 {
			buffers[0] = e.buffer(valid)
		}
	}
	if v.Offsets != nil {
		buffers = append(buffers, e.buffer(Cast[byte](v.Offsets)))
	}
	var children []arrow.ArrayData
	switch t := t.(type) {
	case *arrow.BooleanType:
		values, _ := packBits(e.arena, Values[bool](v), false)
		buffers = append(buffers, e.buffer(values))
	case *arrow.MapType:
		entries := &Vector{Len: v.Children[0].Len, Children: v.Children}
		children = append(children, e.data(entries, t.Elem()))
	case arrow.NestedType:
		for i, field := range t.Fields() {
			children = append(children, e.data(v.Children[i], field.Type))
		}
	default:
		buffers = append(buffers, e.buffer(v.Data))
	}
	data := array.NewData(t, v.Len, buffers, children, nulls, 0)
	for _, buffer := range buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
	for _, child := range children {
		child.Release()
	}
	return data
}

// packBits returns a bit for each flag, inverted on request, and the number of true flags.
func packBits(arena *Arena, flags []bool, invert bool) (packed []byte, set int) {
	var flip byte
	if invert {
		flip = 0xFF
	}
	packed = Make[byte](arena, (len(flags)+7)/8)
	source := Cast[byte](flags)
	for i := range packed {
		eight := source[i*8:]
		if len(eight) < 8 {
			var padded [8]byte
			copy(padded[:], eight)
			eight = padded[:]
		}
		// The product moves the low bit of each byte into the top byte.
		b := byte(binary.LittleEndian.Uint64(eight) * 0x0102040810204080 >> 56)
		set += bits.OnesCount8(b)
		packed[i] = b ^ flip
	}
	return packed, set
}

// Records presents a stream as an Arrow reader. Releasing the reader closes the stream.
func Records(schema *arrow.Schema, stream Stream) array.RecordReader {
	r := &recordReader{schema: schema, stream: stream}
	r.holders.Store(1)
	return r
}

type recordReader struct {
	schema  *arrow.Schema
	stream  Stream
	current arrow.RecordBatch
	err     error
	holders atomic.Int64
}

func (r *recordReader) Schema() *arrow.Schema          { return r.schema }
func (r *recordReader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *recordReader) Record() arrow.RecordBatch      { return r.current }
func (r *recordReader) Err() error                     { return r.err }
func (r *recordReader) Retain()                        { r.holders.Add(1) }

func (r *recordReader) Release() {
	left := r.holders.Add(-1)
	if left == 0 {
		r.dropCurrent()
		r.stream.Close()
	}
}

func (r *recordReader) Next() bool {
	// Spelling variants may outgrow a batch.
	defer fault.Recover(&r.err)
	r.dropCurrent()
	if r.err != nil {
		return false
	}
	var batch *Batch
	batch, r.err = r.stream.Next()
	if batch == nil {
		return false
	}
	r.current = batch.Export(r.schema)
	return true
}

func (r *recordReader) dropCurrent() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}
