package column

// maxGuess keeps a few huge values from reserving memory that those after them do not need.
const maxGuess = 16 << 20

// Footprint is the room that some values took. It sizes a vector for others like them, which then need not be moved
// as they grow.
type Footprint struct {
	values, bytes int
	// Width is the bytes that a value took on average, with all that it holds.
	Width    int
	children []*Footprint
}

// Footprint measures a vector that is not empty.
func (v *Vector) Footprint() *Footprint {
	f := &Footprint{values: v.Len, Width: (v.Size() + v.Len - 1) / max(v.Len, 1)}
	if v.Type.IsBytes() {
		f.bytes = int(v.Offsets[v.Len] - v.Offsets[0])
	}
	for _, child := range v.Children {
		if v.Type.IsRepeated() {
			child = child.Slice(int(v.Offsets[0]), int(v.Offsets[v.Len]))
		}
		f.children = append(f.children, child.Footprint())
	}
	return f
}

// ReserveLike makes room for n values like those of the sample, which may be nil.
func (v *Vector) ReserveLike(sample *Footprint, n int) {
	if sample == nil || sample.values == 0 {
		v.Reserve(n, 0)
		return
	}
	guess := func(seen, width int) int {
		expected := seen * n / sample.values
		return min(expected+expected/16, maxGuess/width)
	}
	v.Reserve(n, guess(sample.bytes, 1)+ShortValue)
	for i, child := range v.Children {
		if elements := sample.children[i]; v.Type.IsRepeated() {
			child.ReserveLike(elements, guess(elements.values, max(elements.Width, 1)))
		} else {
			child.ReserveLike(elements, n)
		}
	}
}
