package column

import (
	"math"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// Vector is a column of values and, through its Append and Extend methods, a builder of one.
// Appending may move its memory, which invalidates earlier views and slices of it.
type Vector struct {
	Type *types.Type
	Len  int
	// Nulls is empty if no value is null, and otherwise has Len flags. A null holds zero, or nothing.
	Nulls []bool
	// Data holds values of Type.Width bytes, or the bytes of text and binary values. Timestamps count in
	// Type.Unit, and decimals are types.Int128.
	Data []byte
	// Offsets has Len+1 positions in Data, or in Children for arrays and maps. The first need not be 0.
	Offsets []int32
	// Children follow Type.Fields. Those of a row have Len values each, null where the row is.
	Children []*Vector

	arena *Arena
}

// New returns an empty vector that grows in the arena.
func New(arena *Arena, t *types.Type) *Vector {
	v := &Vector{Type: t, arena: arena}
	if t.IsBytes() || t.IsRepeated() {
		v.Offsets = Make[int32](arena, 1)
		v.Offsets[0] = 0
	}
	for _, field := range t.Fields {
		v.Children = append(v.Children, New(arena, field.Type))
	}
	return v
}

// NewAll returns an empty vector for each field.
func NewAll(arena *Arena, fields []types.Field) []*Vector {
	return New(arena, types.RowOf(fields...)).Children
}

// Arena returns the arena that v grows in. Values on their way to v belong there too, under the same limit.
func (v *Vector) Arena() *Arena { return v.arena }

// Reset empties v and keeps its memory.
func (v *Vector) Reset() {
	v.Len, v.Nulls, v.Data = 0, v.Nulls[:0], v.Data[:0]
	if v.Offsets != nil {
		v.Offsets = v.Offsets[:1]
	}
	for _, child := range v.Children {
		child.Reset()
	}
}

// Release gives v's memory back ahead of its arena. It must not be called on a view.
func (v *Vector) Release() {
	Release(v.arena, v.Nulls)
	Release(v.arena, v.Data)
	Release(v.arena, v.Offsets)
	for _, child := range v.Children {
		child.Release()
	}
	*v = Vector{Type: v.Type}
}

// Values views the values of a fixed-width vector. T must be Type.Width bytes wide.
func Values[T any](v *Vector) []T { return Cast[T](v.Data) }

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) != 0 && v.Nulls[i] }

// Bytes views text or binary value i.
func (v *Vector) Bytes(i int) []byte { return v.Data[v.Offsets[i]:v.Offsets[i+1]] }

// Slice returns a read-only view of the values from start up to end.
func (v *Vector) Slice(start, end int) *Vector {
	view := &Vector{Type: v.Type, Len: end - start, Data: v.Data, Children: v.Children}
	if len(v.Nulls) != 0 {
		view.Nulls = v.Nulls[start:end]
	}
	switch width := v.Type.Width(); {
	case width > 0:
		view.Data = v.Data[start*width : end*width]
	case v.Type.IsStruct():
		view.Children = make([]*Vector, len(v.Children))
		for i, child := range v.Children {
			view.Children[i] = child.Slice(start, end)
		}
	default:
		view.Offsets = v.Offsets[start : end+1]
	}
	return view
}

// Size is the number of bytes that v's values take.
func (v *Vector) Size() int {
	size := len(v.Nulls) + 4*len(v.Offsets)
	if v.Type.IsBytes() {
		return size + int(v.Offsets[v.Len]-v.Offsets[0])
	}
	for _, child := range v.Children {
		if v.Type.IsRepeated() {
			child = child.Slice(int(v.Offsets[0]), int(v.Offsets[v.Len]))
		}
		size += child.Size()
	}
	return size + len(v.Data)
}

// Reserve makes room for more values, and for more bytes of text or binary data.
func (v *Vector) Reserve(values, bytes int) {
	if v.Offsets != nil {
		v.Offsets = Grow(v.arena, v.Offsets, values)
	}
	if v.Type.IsBytes() {
		v.Data = Grow(v.arena, v.Data, bytes)
	} else {
		v.Data = Grow(v.arena, v.Data, values*v.Type.Width())
	}
}

// Extend adds n values that are not null. The caller fills in their Data or Offsets, and their Children.
func (v *Vector) Extend(n int) {
	v.Reserve(n, 0)
	v.Data = v.Data[:len(v.Data)+n*v.Type.Width()]
	if v.Offsets != nil {
		v.Offsets = v.Offsets[:len(v.Offsets)+n]
	}
	if len(v.Nulls) != 0 {
		v.Nulls = Grow(v.arena, v.Nulls, n)[:v.Len+n]
		clear(v.Nulls[v.Len:])
	}
	v.Len += n
}

// ExtendValues adds n fixed-width values, and returns them to be filled in.
func ExtendValues[T any](v *Vector, n int) []T {
	v.Extend(n)
	return Values[T](v)[v.Len-n:]
}

// ExtendData adds n bytes to a text or binary vector's Data, and returns them to be filled in.
func (v *Vector) ExtendData(n int) []byte {
	end := Offset(len(v.Data) + n)
	v.Data = Grow(v.arena, v.Data, n)[:end]
	return v.Data[int(end)-n:]
}

// Offset narrows a position to Arrow's 32 bits. It panics, with ErrTooLarge, on one that is too large.
func Offset(position int) int32 {
	if position > math.MaxInt32 {
		panic(ErrTooLarge)
	}
	return int32(position)
}

// NullFlags returns Len flags that can be set, adding them if v had none.
func (v *Vector) NullFlags() []bool {
	if len(v.Nulls) == 0 {
		room := max(v.Len, cap(v.Offsets)-1)
		if width := v.Type.Width(); width > 0 {
			room = cap(v.Data) / width
		}
		v.Nulls = Resize(v.arena, v.Nulls, room)[:v.Len]
		clear(v.Nulls)
	}
	return v.Nulls
}

// Append adds one fixed-width value.
func Append[T any](v *Vector, value T) { ExtendValues[T](v, 1)[0] = value }

// AppendBytes adds one text or binary value.
func (v *Vector) AppendBytes(value []byte) {
	copy(v.ExtendData(len(value)), value)
	v.Extend(1)
	v.Offsets[v.Len] = int32(len(v.Data))
}

// CloseNested adds one array, map or row, made of what was appended to Children since the last one.
func (v *Vector) CloseNested() {
	v.Extend(1)
	if v.Offsets != nil {
		v.Offsets[v.Len] = Offset(v.Children[0].Len)
	}
}

// AppendNulls adds n nulls.
func (v *Vector) AppendNulls(n int) {
	if n == 0 {
		return
	}
	start := v.Len
	v.Extend(n)
	Fill(v.NullFlags()[start:], true)
	switch {
	case v.Offsets != nil:
		Fill(v.Offsets[start+1:], v.Offsets[start])
	case v.Type.IsStruct():
		for _, child := range v.Children {
			child.AppendNulls(n)
		}
	default:
		clear(v.Data[start*v.Type.Width():])
	}
}

// Fill sets every element to value.
func Fill[T any](values []T, value T) {
	const seed = 16
	for i := range min(seed, len(values)) {
		values[i] = value
	}
	for filled := seed; filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
}
