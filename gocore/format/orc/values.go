package orc

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var (
	errLength  = errors.New("an ORC value has an impossible length")
	errDecimal = errors.New("an ORC decimal does not fit its type")
)

func newValues(n *node, stored kind) values {
	plain := stream{decoding: n.decoding}
	signed, unsigned := intRuns{stream: plain, signed: true}, intRuns{stream: plain}
	switch stored {
	case kindStruct:
		return nil
	case kindBoolean:
		return &booleans{bitRuns{bytes: byteRuns{stream: plain}}}
	case kindByte:
		return &tinyInts{byteRuns{stream: plain}}
	case kindShort, kindInt, kindLong, kindDate:
		return &integers{data: batchedInts{intRuns: signed}}
	case kindFloat, kindDouble:
		return &floats{plain}
	case kindDecimal:
		return &decimals{digits: plain, scales: batchedInts{intRuns: signed}}
	case kindTimestamp, kindInstant:
		return &timestamps{seconds: signed, nanos: batchedInts{intRuns: unsigned}, isInstant: stored == kindInstant}
	case kindList, kindMap:
		return &collections{lengths: batchedInts{intRuns: unsigned}, elements: n.children}
	default:
		return newByteStrings(n.decoding, stored == kindChar)
	}
}

// batchedInts decodes integers that are not a column's values as they stand.
type batchedInts struct {
	intRuns
	batch []int64
}

// next returns n integers, which are valid until the next call.
func (b *batchedInts) next(n int) []int64 {
	b.batch = column.Resize(b.arena, b.batch, n)
	b.read(b.batch)
	return b.batch
}

// extendOffsets appends n values whose lengths come next, and returns the sum of those.
func (b *batchedInts) extendOffsets(dst *column.Vector, n int) int {
	first, start := dst.Len, int64(dst.Offsets[dst.Len])
	dst.Extend(n)
	end, offsets, allBits := start, dst.Offsets[first+1:], int64(0)
	for i, length := range b.next(n) {
		end += length
		allBits |= length
		offsets[i] = int32(end)
	}
	if uint64(allBits) > math.MaxInt32 {
		b.fail(errLength)
		return 0
	}
	return int(column.Offset(int(end))) - int(start)
}

// total returns the sum of the next n lengths.
func (b *batchedInts) total(n int) (sum int64) {
	for _, length := range b.next(n) {
		if uint64(length) > math.MaxInt32 {
			b.fail(errLength)
			return 0
		}
		sum += length
	}
	return sum
}

type booleans struct{ data bitRuns }

func (v *booleans) open(c *stripeColumn, _ *stripeFooter) { v.data.open(c.streams[dataStream]) }
func (v *booleans) seek(p *positions)                     { v.data.seek(p) }
func (v *booleans) read(dst *column.Vector, n int)        { v.data.read(column.ExtendValues[bool](dst, n)) }

type tinyInts struct{ data byteRuns }

func (v *tinyInts) open(c *stripeColumn, _ *stripeFooter) { v.data.open(c.streams[dataStream]) }
func (v *tinyInts) seek(p *positions)                     { v.data.seek(p) }
func (v *tinyInts) read(dst *column.Vector, n int)        { v.data.read(column.ExtendValues[byte](dst, n)) }

type floats struct{ data stream }

func (v *floats) open(c *stripeColumn, _ *stripeFooter) { v.data.open(c.streams[dataStream]) }
func (v *floats) seek(p *positions)                     { v.data.seek(p) }

func (v *floats) read(dst *column.Vector, n int) {
	start := len(dst.Data)
	dst.Extend(n)
	v.data.fill(dst.Data[start:])
}

type integers struct{ data batchedInts }

func (v *integers) open(c *stripeColumn, _ *stripeFooter) { v.data.open(c, dataStream) }
func (v *integers) seek(p *positions)                     { v.data.seek(p) }

func (v *integers) read(dst *column.Vector, n int) {
	switch dst.Type.Width() {
	case 2:
		narrow(column.ExtendValues[int16](dst, n), v.data.next(n))
	case 4:
		narrow(column.ExtendValues[int32](dst, n), v.data.next(n))
	default:
		v.data.read(column.ExtendValues[int64](dst, n))
	}
}

func narrow[T int16 | int32](out []T, values []int64) {
	out = out[:len(values)]
	for i, value := range values {
		out[i] = T(value)
	}
}

// decimals are zigzag varints of any length, each with its own scale: writers drop trailing zeros.
type decimals struct {
	digits stream
	scales batchedInts
}

func (v *decimals) open(c *stripeColumn, _ *stripeFooter) {
	v.digits.open(c.streams[dataStream])
	v.scales.open(c, secondaryStream)
}

func (v *decimals) seek(p *positions) {
	v.digits.seek(p)
	v.scales.seek(p)
}

func (v *decimals) read(dst *column.Vector, n int) {
	const maxDigits = 38
	out := column.ExtendValues[types.Int128](dst, n)
	for i, scale := range v.scales.next(n) {
		value := v.next()
		switch missing := int64(dst.Type.Scale) - scale; {
		case missing < -maxDigits || missing > maxDigits:
			v.digits.fail(errDecimal)
		case missing > 0:
			value = value.Mul(decimal128.GetScaleMultiplier(int(missing)))
		case missing < 0:
			value = value.ReduceScaleBy(int32(-missing), true)
		}
		out[i] = value
	}
}

func (v *decimals) next() types.Int128 {
	var high, low uint64
	for shift := uint(0); shift < 128; shift += 7 {
		b := v.digits.byte()
		part := uint64(b & 0x7F)
		// A shift that is negative, and so wraps around, gives zero.
		low |= part << shift
		high |= part<<(shift-64) | part>>(64-shift)
		if b < 0x80 {
			sign := -(low & 1)
			return decimal128.New(int64(high>>1^sign), (low>>1|high<<63)^sign)
		}
	}
	v.digits.fail(errDecimal)
	return types.Int128{}
}

// collections are lists or maps: a length each, and their elements end to end in the columns below.
type collections struct {
	lengths  batchedInts
	elements []*node
}

func (v *collections) open(c *stripeColumn, _ *stripeFooter) { v.lengths.open(c, lengthStream) }
func (v *collections) seek(p *positions)                     { v.lengths.seek(p) }

func (v *collections) skip(n int) {
	count := v.lengths.total(n)
	for _, element := range v.elements {
		element.skipMany(count)
	}
}

func (v *collections) read(dst *column.Vector, n int) {
	count := v.lengths.extendOffsets(dst, n)
	for i, element := range v.elements {
		element.readMany(dst.Children[i], count)
	}
}
