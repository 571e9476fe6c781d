package column

import (
	"slices"
	"unsafe"
)

// AppendRange adds the values of src from start up to end. src must not be v.
func (v *Vector) AppendRange(src *Vector, start, end int) {
	first := v.Len
	v.Extend(end - start)
	if len(src.Nulls) != 0 && CountTrue(src.Nulls[start:end]) > 0 {
		copy(v.NullFlags()[first:], src.Nulls[start:end])
	}
	if width := v.Type.Width(); width > 0 {
		copy(v.Data[first*width:], src.Data[start*width:end*width])
		return
	}
	if v.Offsets != nil {
		offsets, shift := v.Offsets[first+1:], v.Offsets[first]-src.Offsets[start]
		for i, offset := range src.Offsets[start+1 : end+1] {
			offsets[i] = offset + shift
		}
		start, end = int(src.Offsets[start]), int(src.Offsets[end])
	}
	if v.Type.IsBytes() {
		copy(v.ExtendData(end-start), src.Data[start:end])
	}
	for i, child := range v.Children {
		Offset(child.Len + end - start)
		child.AppendRange(src.Children[i], start, end)
	}
}

// AppendAll adds every value of src.
func (v *Vector) AppendAll(src *Vector) { v.AppendRange(src, 0, src.Len) }

// AppendTaken adds src's values at the given rows, in that order. src must not be v.
func (v *Vector) AppendTaken(src *Vector, rows []int32) {
	first := v.Len
	v.Extend(len(rows))
	if len(src.Nulls) != 0 {
		Gather(v.NullFlags()[first:], src.Nulls, rows)
	}
	switch v.Type.Width() {
	case 1:
		Gather(v.Data[first:], src.Data, rows)
	case 2:
		Gather(Values[uint16](v)[first:], Values[uint16](src), rows)
	case 4:
		Gather(Values[uint32](v)[first:], Values[uint32](src), rows)
	case 8:
		Gather(Values[uint64](v)[first:], Values[uint64](src), rows)
	case 16:
		// As an array, and unlike a struct, the value moves through one register.
		Gather(Values[[16]byte](v)[first:], Values[[16]byte](src), rows)
	default:
		v.takeVariable(first, src, rows)
	}
}

// AppendTakenOrNull is AppendTaken in which a negative row gives a null.
func (v *Vector) AppendTakenOrNull(src *Vector, rows []int32) {
	for len(rows) > 0 {
		taken, nulls := 0, 0
		for taken < len(rows) && rows[taken] >= 0 {
			taken++
		}
		for taken+nulls < len(rows) && rows[taken+nulls] < 0 {
			nulls++
		}
		v.AppendTaken(src, rows[:taken])
		v.AppendNulls(nulls)
		rows = rows[taken+nulls:]
	}
}

// Take returns a new vector of src's values at the given rows.
func Take(arena *Arena, src *Vector, rows []int32) *Vector {
	taken := New(arena, src.Type)
	taken.AppendTaken(src, rows)
	return taken
}

// Gather sets dst[i] to src[rows[i]].
func Gather[T any](dst, src []T, rows []int32) {
	// Four at a time is nearly twice as quick, and quicker than AVX2's gather.
	for dst = dst[:len(rows)]; len(rows) >= 4 && len(dst) >= 4; dst, rows = dst[4:], rows[4:] {
		dst[0] = src[rows[0]]
		dst[1] = src[rows[1]]
		dst[2] = src[rows[2]]
		dst[3] = src[rows[3]]
	}
	for i, row := range rows {
		dst[i] = src[row]
	}
}

func (v *Vector) takeVariable(first int, src *Vector, rows []int32) {
	if v.Type.IsBytes() {
		v.takeBytes(v.Offsets[first+1:], src, rows)
		return
	}
	if v.Offsets != nil {
		end, offsets, from := int(v.Offsets[first]), v.Offsets[first+1:][:len(rows)], src.Offsets
		for i, row := range rows {
			end += int(from[row+1] - from[row])
			offsets[i] = int32(end)
		}
		size := int(Offset(end) - v.Offsets[first])
		elements := Make[int32](v.arena, size+fewElements)
		defer Release(v.arena, elements)
		listElements(elements, from, rows)
		rows = elements[:size]
	}
	for i, child := range v.Children {
		child.AppendTaken(src.Children[i], rows)
	}
}

const fewElements = 4

// listElements always writes a few, since the length of a short array cannot be predicted. dst has room for them.
func listElements(dst, offsets, rows []int32) {
	for _, row := range rows {
		start, size := offsets[row], int(offsets[row+1]-offsets[row])
		dst[3], dst[2], dst[1], dst[0] = start+3, start+2, start+1, start
		for i := fewElements; i < size; i++ {
			dst[i] = start + int32(i)
		}
		dst = dst[size:]
	}
}

// ShortValue is the size up to which a value is copied as one fixed block, which is several times
// quicker than a call to copy. Both sides need that much room.
const ShortValue = 32

// CopyShort copies at least size bytes, and at most ShortValue, from src[from] to dst[to]. The caller has checked
// both capacities.
func CopyShort(dst []byte, to int, src []byte, from, size int) {
	const half = ShortValue / 2
	target := (*[2][half]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), to))
	source := (*[2][half]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), from))
	target[0] = source[0]
	if size > half {
		target[1] = source[1]
	}
}

// takeBytes reserves what values of src's average size would need, and more whenever that runs out.
func (v *Vector) takeBytes(offsets []int32, src *Vector, rows []int32) {
	for len(rows) > 0 {
		next, total := len(src.Bytes(int(rows[0]))), int(src.Offsets[src.Len]-src.Offsets[0])
		if cap(v.Data)-len(v.Data) < next+ShortValue {
			v.Reserve(0, max(next, min(total*len(rows)/src.Len, maxGuess))+ShortValue)
		}
		room := v.Data[:cap(v.Data)-ShortValue]
		done, end := gatherShort(room, len(v.Data), offsets, src, rows)
		// Long values come in company, so a good stretch is copied the slow way.
		for stop := min(len(rows), done+slowStretch); done < stop; done++ {
			value := src.Bytes(int(rows[done]))
			if end+len(value) > len(room) {
				break
			}
			end += copy(room[end:], value)
			offsets[done] = int32(end)
		}
		v.Data, offsets, rows = v.Data[:Offset(end)], offsets[done:], rows[done:]
	}
}

const slowStretch = 64

// gatherShort copies values for as long as they are short and fit. It calls nothing, so it stays in registers.
func gatherShort(dst []byte, end int, offsets []int32, src *Vector, rows []int32) (done, newEnd int) {
	data, from, lastStart := src.Data, src.Offsets, cap(src.Data)-ShortValue
	offsets = offsets[:len(rows)]
	for i, row := range rows {
		start := int(from[row])
		size := int(from[row+1]) - start
		if size > ShortValue || start > lastStart || end+size > len(dst) {
			return i, end
		}
		CopyShort(dst, end, data, start, size)
		end += size
		offsets[i] = int32(end)
	}
	return len(rows), end
}

// Selected appends to rows the positions at which keep is true.
func Selected(rows []int32, keep []bool) []int32 {
	count := len(rows)
	rows = slices.Grow(rows, len(keep))[:count+len(keep)]
	for i, flag := range Cast[uint8](keep) {
		rows[count] = int32(i)
		count += int(flag)
	}
	return rows[:count]
}
