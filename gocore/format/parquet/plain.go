package parquet

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// plainCoding turns plainly encoded values of a physical type into values of a table's type.
type plainCoding struct {
	physical pq.Type
	// width is a stored value's size, or 0 if each starts with its length. A boolean has been given a byte.
	width int
	// convert adds n values of that width. Without a width it adds one value, and nil copies the bytes.
	convert converter
}

type converter func(dst *column.Vector, src []byte, n int) error

func plainCodingOf(n *node, t *types.Type) (plainCoding, error) {
	c := plainCoding{physical: n.Type.V}
	precision, scale, isDecimal := n.decimal()
	switch physical := c.physical; {
	case n.leaf < 0, isDecimal && (t.Kind != types.Decimal || scale != t.Scale || precision > t.Precision):
		return c, n.mismatch(t)
	case physical == pq.Boolean && t.Kind == types.Boolean, physical == pq.Float && t.Kind == types.Float,
		physical == pq.Double && t.Kind == types.Double:
		c.width, c.convert = t.Width(), copyValues
	case physical == pq.Int32 && (t.IsInteger() || t.Kind == types.Date || t.Kind == types.Time),
		physical == pq.Int64 && t.IsInteger():
		c.width, c.convert = integerCoding(n, t)
	case physical == pq.Int64 && n.isUnsigned() && t.SameValues(unsignedLong):
		c.width, c.convert = 8, unsignedDecimals
	case n.isUnsigned(), t.Kind == types.Decimal && !isDecimal && physical != pq.FixedLenByteArray:
		return c, n.mismatch(t)
	case physical == pq.Int64 && t.Kind == types.Time && n.unit(t) != arrow.Millisecond:
		c.width, c.convert = 8, timesFrom(n.unit(t))
	case physical == pq.Int64 && t.IsTimestamp():
		c.width, c.convert = 8, timestampsFrom(n.unit(t), t)
	case physical == pq.Int96 && t.IsTimestamp():
		c.width, c.convert = 12, julianTimestamps
	case physical == pq.Int32 && t.Kind == types.Decimal:
		c.width, c.convert = 4, widenDecimals[int32]
	case physical == pq.Int64 && t.Kind == types.Decimal:
		c.width, c.convert = 8, widenDecimals[int64]
	case physical == pq.FixedLenByteArray && n.TypeLength.V > 0 && t.Kind == types.Decimal:
		c.width, c.convert = int(n.TypeLength.V), bigEndianDecimals
	case physical == pq.FixedLenByteArray && n.TypeLength.V > 0 && t.IsBytes():
		c.width, c.convert = int(n.TypeLength.V), fixedBytes
	case physical == pq.ByteArray && t.Kind == types.Decimal:
		c.convert = bigEndianDecimals
	case physical != pq.ByteArray || !t.IsBytes():
		return c, n.mismatch(t)
	}
	return c, nil
}

// unit is what a 64-bit time or timestamp counts in. Without an annotation, Java goes by the precision.
func (n *node) unit(t *types.Type) arrow.TimeUnit {
	var declared pq.TimeUnitValue
	switch logical := n.LogicalType.Value.(type) {
	case *pq.TimestampType:
		declared = logical.Unit.Value
	case *pq.TimeType:
		declared = logical.Unit.Value
	}
	for _, unit := range []arrow.TimeUnit{arrow.Millisecond, arrow.Microsecond, arrow.Nanosecond} {
		if declared != nil && declared.Duration() == unit.Multiplier() {
			return unit
		}
	}
	switch converted := n.ConvertedType; {
	case converted.Valid && converted.V == deprecated.TimestampMillis, !converted.Valid && t.Precision <= 3:
		return arrow.Millisecond
	default:
		return arrow.Microsecond
	}
}

// append adds the first n of the left values in data, which is followed by padding, and returns the rest.
func (c plainCoding) append(dst *column.Vector, data []byte, n, left int) ([]byte, error) {
	switch {
	case n == 0:
		return data, nil
	case n < 0 || left > len(data)/max(c.width, 1) || (c.width == 0 && left > len(data)/4):
		return nil, errShortPage
	case c.width > 0:
		return data[n*c.width:], c.convert(dst, data[:n*c.width], n)
	case c.convert == nil:
		return appendByteArrays(dst, data, n, left)
	}
	for range n {
		rest, err := c.skip(data, 1)
		if err == nil {
			err = c.convert(dst, data[4:len(data)-len(rest)], 1)
		}
		data = rest
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (c plainCoding) skip(data []byte, n int) ([]byte, error) {
	at := n * c.width
	for ; c.width == 0 && n > 0; n-- {
		if at+4 > len(data) {
			return nil, errShortPage
		}
		at += 4 + int(binary.LittleEndian.Uint32(data[at:]))
	}
	if at > len(data) {
		return nil, errShortPage
	}
	return data[at:], nil
}

// appendByteArrays drops the length before each value, in one pass.
func appendByteArrays(dst *column.Vector, data []byte, n, left int) ([]byte, error) {
	first := dst.Len
	dst.Extend(n)
	offsets := dst.Offsets[first+1:]
	for len(offsets) > 0 {
		if len(data) < 4 {
			return nil, errShortPage
		}
		next := int(binary.LittleEndian.Uint32(data))
		if next > len(data)-4 {
			return nil, errShortPage
		}
		dst.Reserve(0, max(next, (len(data)-4*left)/left*len(offsets))+column.ShortValue)
		done, read, end := copyByteArrays(dst.Data[:cap(dst.Data)-column.ShortValue], len(dst.Data), data, offsets)
		dst.Data, data, offsets, left = dst.Data[:column.Offset(end)], data[read:], offsets[done:], left-done
	}
	return data, nil
}

// copyByteArrays copies values until one does not fit src or dst. Both are followed by padding.
func copyByteArrays(dst []byte, end int, src []byte, offsets []int32) (done, read, newEnd int) {
	done, read, end = copyEvenByteArrays(dst, end, src, offsets)
	for done < len(offsets) {
		var copied int
		copied, read, end = copyShortByteArrays(dst, end, src, read, offsets[done:])
		done += copied
		if done == len(offsets) || read+4 > len(src) {
			break
		}
		size := int(binary.LittleEndian.Uint32(src[read:]))
		if read+4+size > len(src) || end+size > len(dst) {
			break
		}
		read, end = read+4+size, end+copy(dst[end:], src[read+4:][:size])
		offsets[done] = int32(end)
		done++
	}
	return done, read, end
}

// copyEvenByteArrays copies values for as long as they fit and are as short as the first, as codes and ids are. Where
// each starts is then known before the length of the last is read, which halves the time.
func copyEvenByteArrays(dst []byte, end int, src []byte, offsets []int32) (done, read, newEnd int) {
	size := lengthAt(src, 0)
	if size == 0 || size > column.ShortValue {
		return 0, 0, end
	}
	offsets = offsets[:min(len(offsets), len(src)/(4+size), (len(dst)-end)/size)]
	for i := range offsets {
		if lengthAt(src, read) != size {
			return i, read, end
		}
		column.CopyShort(dst, end, src, read+4, size)
		read, end = read+4+size, end+size
		offsets[i] = int32(end)
	}
	return len(offsets), read, end
}

// lengthAt reads a value's length. The padding makes that safe before knowing that it lies within src.
func lengthAt(src []byte, at int) int {
	return int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), at))[:]))
}

// copyShortByteArrays copies values for as long as they are short and fit. It calls nothing, so it stays in registers.
func copyShortByteArrays(dst []byte, end int, src []byte, read int, offsets []int32) (done, newRead, newEnd int) {
	for i := range offsets {
		size := lengthAt(src, read)
		if size > column.ShortValue || read+4+size > len(src) || end+size > len(dst) {
			return i, read, end
		}
		column.CopyShort(dst, end, src, read+4, size)
		read, end = read+4+size, end+size
		offsets[i] = int32(end)
	}
	return len(offsets), read, end
}

func copyValues(dst *column.Vector, src []byte, n int) error {
	dst.Extend(n)
	copy(dst.Data[len(dst.Data)-len(src):], src)
	return nil
}

func unsignedDecimals(dst *column.Vector, src []byte, n int) error {
	values := column.ExtendValues[types.Int128](dst, n)
	for i, value := range column.Cast[uint64](src) {
		values[i] = decimal128.FromU64(value)
	}
	return nil
}

func widenDecimals[T int32 | int64](dst *column.Vector, src []byte, n int) error {
	values := column.ExtendValues[types.Int128](dst, n)
	for i, value := range column.Cast[T](src) {
		values[i] = decimal128.New(int64(value)>>63, uint64(value))
	}
	return nil
}

func bigEndianDecimals(dst *column.Vector, src []byte, n int) error {
	width := len(src) / n
	if width > 16 {
		return fault.Unsupported.Errorf("Parquet decimals of more than 16 bytes are not supported")
	}
	values := column.ExtendValues[types.Int128](dst, n)
	for i := range values {
		values[i] = types.Int128FromBigEndian(src[i*width:][:width])
	}
	return nil
}

func fixedBytes(dst *column.Vector, src []byte, n int) error {
	for i, width := 0, len(src)/n; i < n; i++ {
		dst.AppendBytes(src[i*width:][:width])
	}
	return nil
}

func timesFrom(unit arrow.TimeUnit) converter {
	return func(dst *column.Vector, src []byte, n int) error {
		values := column.ExtendValues[int32](dst, n)
		for i, count := range column.Cast[int64](src) {
			values[i] = int32(types.MomentOf(count, unit).Millis)
		}
		return nil
	}
}

func timestampsFrom(unit arrow.TimeUnit, t *types.Type) converter {
	if unit == t.Unit() {
		return copyValues
	}
	return func(dst *column.Vector, src []byte, n int) error {
		counts := column.Cast[int64](src)
		return appendMoments(dst, n, func(i int) types.Moment { return types.MomentOf(counts[i], unit) })
	}
}

// julianTimestamps reads INT96: nanoseconds of the day, then the Julian day.
func julianTimestamps(dst *column.Vector, src []byte, n int) error {
	const epochDay, dayMillis = 2_440_588, 86_400_000
	return appendMoments(dst, n, func(i int) types.Moment {
		moment := types.MomentOf(int64(binary.LittleEndian.Uint64(src[12*i:])), arrow.Nanosecond)
		moment.Millis += (int64(int32(binary.LittleEndian.Uint32(src[12*i+8:]))) - epochDay) * dayMillis
		return moment
	})
}

func appendMoments(dst *column.Vector, n int, moment func(i int) types.Moment) error {
	values, unit := column.ExtendValues[int64](dst, n), dst.Type.Unit()
	for i := range values {
		var fits bool
		values[i], fits = moment(i).In(unit)
		if !fits {
			return column.TimestampOutOfRange(moment(i), dst.Type)
		}
	}
	return nil
}
