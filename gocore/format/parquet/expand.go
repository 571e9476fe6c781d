package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

var errDelta = errors.New("a page's delta encoding is invalid")

// expand rewrites count values in the plain encoding, followed by padding. A boolean takes a byte.
func (d *valueDecoder) expand(encoding pq.Encoding, data []byte, count int) ([]byte, error) {
	physical, width := d.plain.physical, d.plain.width
	switch {
	case encoding == pq.Plain && physical == pq.Boolean:
		if count > 8*len(data) {
			return d.expanded, errShortPage
		}
		out := d.room(count)
		for i := range out {
			out[i] = data[i/8] >> (i % 8) & 1
		}
		return out, nil
	case encoding == pq.RLE && physical == pq.Boolean && len(data) >= 4:
		out := d.room(count)
		d.indices.start(d.arena, data[4:], 1)
		return out, d.indices.readBytes(out)
	case encoding == pq.DeltaBinaryPacked && physical == pq.Int32:
		out := d.room(4 * count)
		_, err := decodeDeltas(column.Cast[int32](out), data)
		return out, err
	case encoding == pq.DeltaBinaryPacked && physical == pq.Int64:
		out := d.room(8 * count)
		_, err := decodeDeltas(column.Cast[int64](out), data)
		return out, err
	case encoding == pq.ByteStreamSplit && width > 0 && physical != pq.Boolean:
		if len(data) != count*width {
			return d.expanded, errShortPage
		}
		out := d.room(len(data))
		for stream := range width {
			for i, b := range data[stream*count:][:count] {
				out[i*width+stream] = b
			}
		}
		return out, nil
	case encoding == pq.DeltaLengthByteArray && physical == pq.ByteArray,
		encoding == pq.DeltaByteArray && (physical == pq.ByteArray || physical == pq.FixedLenByteArray):
		return d.expandByteArrays(data, count, encoding == pq.DeltaByteArray)
	default:
		return d.expanded, fault.Unsupported.Errorf("the Parquet encoding %d is not supported for %s", encoding, d.target)
	}
}

func (d *valueDecoder) room(size int) []byte {
	d.expanded = column.Resize(d.arena, d.expanded, size+padding)[:size]
	return d.expanded
}

// expandByteArrays reads lengths and then bytes. With prefixes, each value also starts with some bytes
// of the one before.
func (d *valueDecoder) expandByteArrays(data []byte, count int, hasPrefixes bool) (out []byte, err error) {
	lengths := column.Make[int32](d.arena, 2*count)
	defer column.Release(d.arena, lengths)
	prefixes, suffixes := lengths[:count], lengths[count:]
	clear(prefixes)
	if hasPrefixes {
		data, err = decodeDeltas(prefixes, data)
	}
	if err == nil {
		data, err = decodeDeltas(suffixes, data)
	}
	if err != nil {
		return d.expanded, err
	}
	lengthSize := 4
	if d.plain.width > 0 {
		lengthSize = 0
	}
	size, stored, previous := 0, 0, 0
	for i, suffix := range suffixes {
		if suffix < 0 || prefixes[i] < 0 || int(prefixes[i]) > previous {
			return d.expanded, errDelta
		}
		previous = int(prefixes[i]) + int(suffix)
		size, stored = size+lengthSize+previous, stored+int(suffix)
	}
	if size > MaxPageSize || stored > len(data) {
		return d.expanded, errDelta
	}
	out = d.room(size)[:0]
	previous = 0
	for i, suffix := range suffixes {
		if lengthSize > 0 {
			out = binary.LittleEndian.AppendUint32(out, uint32(prefixes[i]+suffix))
		}
		start := len(out)
		out = append(append(out, out[previous:previous+int(prefixes[i])]...), data[:suffix]...)
		previous, data = start, data[suffix:]
	}
	return out, nil
}

// decodeDeltas fills dst from blocks of bit-packed differences, and returns the bytes after them.
func decodeDeltas[T int32 | int64](dst []T, data []byte) ([]byte, error) {
	const maxBlockSize = 1 << 20
	valid := true
	number := func() uint64 {
		value, size := binary.Uvarint(data)
		valid, data = valid && size > 0, data[max(size, 0):]
		return value
	}
	signed := func() T {
		zigzag := number()
		return T(zigzag>>1) ^ -T(zigzag&1)
	}
	block, parts, count, last := number(), number(), number(), signed()
	if !valid || count != uint64(len(dst)) || parts == 0 || block > maxBlockSize || block < parts || block/parts%8 != 0 {
		return nil, errDelta
	}
	dst[0], dst = last, dst[1:]
	for perPart := int(block / parts); len(dst) > 0; {
		least := signed()
		if !valid || uint64(len(data)) < parts {
			return nil, errDelta
		}
		widths := data[:parts]
		for data = data[parts:]; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			part, width := dst[:min(perPart, len(dst))], int(widths[0])
			switch {
			case width > 8*binary.Size(last) || (len(part)*width+7)/8 > len(data):
				return nil, errDelta
			case width == 0:
				clear(part)
			default:
				bitpack.Unpack(part, data, uint(width))
			}
			for i, delta := range part {
				last += least + delta
				part[i] = last
			}
			dst, data = dst[len(part):], data[min(perPart*width/8, len(data)):]
		}
	}
	return data, nil
}
