package column

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// Dictionary is values that are looked up by index, again and again.
type Dictionary struct {
	values *Vector
	// tiny repeats text values if all fit a slot, which then needs no offsets and is copied in one move.
	tiny    []slot
	longest int
	// narrow repeats decimals if all fit 64 bits, which halves what look-ups must keep in the cache.
	narrow []int64
	// warmth only keeps the reads of Warm from being optimized away.
	warmth byte
}

// slot is a value, and in its last byte the value's length.
type slot [16]byte

const tinyValue = len(slot{}) - 1

// NewDictionary takes over a vector without nulls.
func NewDictionary(values *Vector) *Dictionary {
	const mostSlots = 4096
	d := &Dictionary{values: values}
	if values.Type.Kind == types.Decimal {
		d.narrow = narrowed(values)
	}
	if !values.Type.IsBytes() || values.Len > mostSlots {
		return d
	}
	for i := range values.Len {
		d.longest = max(d.longest, len(values.Bytes(i)))
		if d.longest > tinyValue {
			return d
		}
	}
	d.tiny = Make[slot](values.arena, values.Len)
	for i := range d.tiny {
		d.tiny[i][tinyValue] = byte(copy(d.tiny[i][:], values.Bytes(i)))
	}
	return d
}

func narrowed(decimals *Vector) []int64 {
	narrow := Make[int64](decimals.arena, decimals.Len)
	for i, value := range Values[types.Int128](decimals) {
		narrow[i] = int64(value.LowBits())
		if value.HighBits() != narrow[i]>>63 {
			Release(decimals.arena, narrow)
			return nil
		}
	}
	return narrow
}

// Release gives the dictionary's memory back.
func (d *Dictionary) Release() {
	Release(d.values.arena, d.tiny)
	Release(d.values.arena, d.narrow)
	d.values.Release()
}

// Warm reads the dictionary through if so many look-ups would touch most of it. Other columns have pushed it out
// of the cache since it was last used, and one pass costs far less than a miss for each look-up.
func (d *Dictionary) Warm(lookups int) {
	const line, largest = 64, 256 << 10
	data := d.values.Data
	if d.narrow != nil {
		data = Cast[byte](d.narrow)
	}
	if len(data) <= min(largest, lookups*line) {
		var sum byte
		for at := 0; at < len(data); at += line {
			sum += data[at]
		}
		d.warmth = sum
	}
}

// AppendTo adds the values at some indices to dst. If one is out of range it returns false, and dst is fit only
// to be freed.
func (d *Dictionary) AppendTo(dst *Vector, indices []int32) (valid bool) {
	// The gather checks each index anyway, so a pass of our own would do it twice.
	defer func() {
		if !valid && slices.ContainsFunc(indices, func(i int32) bool { return i < 0 || int(i) >= d.values.Len }) {
			_ = recover()
		}
	}()
	switch first := dst.Len; {
	case d.tiny != nil:
		dst.Extend(len(indices))
		dst.Reserve(0, len(indices)*d.longest+len(slot{}))
		dst.Data = dst.Data[:Offset(gatherSlots(dst.Data, dst.Offsets[first+1:], d.tiny, indices))]
	case d.narrow != nil:
		gatherWidened(ExtendValues[types.Int128](dst, len(indices)), d.narrow, indices)
	default:
		dst.AppendTaken(d.values, indices)
	}
	return true
}

func gatherWidened(dst []types.Int128, src []int64, indices []int32) {
	dst = dst[:len(indices)]
	for i, index := range indices {
		dst[i] = decimal128.New(src[index]>>63, uint64(src[index]))
	}
}

// gatherSlots adds values to data, which has the capacity for a slot after the last, and returns its new length.
func gatherSlots(data []byte, offsets []int32, slots []slot, indices []int32) int {
	start, end := unsafe.Pointer(unsafe.SliceData(data)), len(data)
	offsets = offsets[:len(indices)]
	for i, index := range indices {
		value := &slots[index]
		*(*slot)(unsafe.Add(start, end)) = *value
		end += int(value[tinyValue])
		offsets[i] = int32(end)
	}
	return end
}
