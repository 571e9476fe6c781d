package merge

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// packer squeezes each row's key into the bits that its row number leaves free in one integer, so that
// keys of any type are ordered by plain integer comparisons. It keeps only what varies among the rows
// at hand, most significant first, and stops when the integer is full.
type packer struct {
	packed, words []uint64
	// free counts the bits that are still unused; they lie between the key so far and the row number.
	free, rowBits int
}

// pack fills packed, and reports whether it holds the whole of every key.
func (p *packer) pack(arena *column.Arena, keys []*column.Vector) (whole bool) {
	rows := keys[0].Len
	p.packed, p.words = column.Resize(arena, p.packed, rows), column.Resize(arena, p.words, rows)
	p.rowBits = bits.Len(uint(rows))
	p.free = 64 - p.rowBits
	packed := p.packed
	for row := range packed {
		packed[row] = uint64(row)
	}
	for _, key := range keys {
		whole = p.addColumn(key)
		if !whole {
			return false
		}
	}
	return true
}

func (p *packer) addColumn(v *column.Vector) bool {
	if len(v.Nulls) != 0 {
		for row, null := range column.Cast[uint8](v.Nulls) {
			p.words[row] = uint64(1 - null)
		}
		whole := p.addBits(0, 1)
		if !whole {
			return false
		}
	}
	switch t := v.Type; {
	case t.IsNested():
		return false
	case t.IsBytes():
		return p.addBytes(v)
	case t.Kind == types.Float:
		return addFloats(p, column.Values[float32](v))
	case t.Kind == types.Double:
		return addFloats(p, column.Values[float64](v))
	case t.Kind == types.Decimal:
		return p.addDecimals(column.Values[types.Int128](v))
	case t.Width() == 1:
		return addInts(p, column.Values[int8](v))
	case t.Width() == 2:
		return addInts(p, column.Values[int16](v))
	case t.Width() == 4:
		return addInts(p, column.Values[int32](v))
	default:
		return addInts(p, column.Values[int64](v))
	}
}

// claim takes up to width free bits. It returns how many low bits of a value do not fit, and where the rest go.
func (p *packer) claim(width int) (dropped, position uint) {
	kept := min(width, p.free)
	p.free -= kept
	return uint(width - kept), uint(p.free + p.rowBits)
}

// addBits adds width bits of each word, starting at the bit lowest.
func (p *packer) addBits(lowest, width int) bool {
	dropped, position := p.claim(width)
	mask, packed := uint64(1)<<(uint(width)-dropped)-1, p.packed[:len(p.words)]
	for row, word := range p.words {
		packed[row] |= (word >> ((uint(lowest) + dropped) & 63) & mask) << (position & 63)
	}
	return dropped == 0
}

// addInts adds each value's distance from the least.
func addInts[T int8 | int16 | int32 | int64](p *packer, values []T) bool {
	least, greatest := bounds(values)
	dropped, position := p.claim(bits.Len64(uint64(greatest - least)))
	if dropped == 64 || least == greatest {
		return dropped == 0
	}
	packed := p.packed[:len(values)]
	for row, value := range values {
		packed[row] |= uint64(int64(value)-least) >> (dropped & 63) << (position & 63)
	}
	return dropped == 0
}

func addFloats[T float32 | float64](p *packer, values []T) bool {
	ranks := column.Cast[int64](p.words)
	for row, value := range values {
		ranks[row] = types.FloatRank(float64(value))
	}
	return addInts(p, ranks)
}

func (p *packer) addDecimals(values []types.Int128) bool {
	halves, small := column.Cast[int64](p.words), true
	for row, value := range values {
		halves[row] = int64(value.LowBits())
		small = small && value.HighBits() == halves[row]>>63
	}
	if small {
		return addInts(p, halves)
	}
	for row, value := range values {
		halves[row] = value.HighBits()
	}
	whole := addInts(p, halves)
	if !whole {
		return false
	}
	for row, value := range values {
		halves[row] = int64(value.LowBits()) ^ math.MinInt64
	}
	return addInts(p, halves)
}

// addBytes adds, of each byte position, the bits that vary: none for a shared prefix, four for a digit.
func (p *packer) addBytes(v *column.Vector) bool {
	const maxPosition = 128
	starts, ends := v.Offsets[:v.Len], v.Offsets[1:][:v.Len]
	shortest, longest := int32(math.MaxInt32), int32(0)
	for row, end := range ends {
		shortest, longest = min(shortest, end-starts[row]), max(longest, end-starts[row])
	}
	for position := 0; position < int(longest); position += 8 {
		if position >= maxPosition {
			return false
		}
		var varying uint64
		if shortest == longest && longest >= 8 {
			varying = loadEvenWords(p.words, v.Data[starts[0]:], int(longest), position)
		} else {
			varying = loadWords(p.words, v.Data, v.Offsets, position)
		}
		for varying != 0 {
			top := bits.Len64(varying)
			width := bits.LeadingZeros64(^(varying << (64 - top)))
			whole := p.addBits(top-width, width)
			if !whole {
				return false
			}
			varying &= 1<<(top-width) - 1
		}
	}
	if shortest == longest {
		return true
	}
	// Values that agree so far differ at most in trailing zero bytes.
	lengths := column.Cast[int32](p.words)[:len(ends)]
	for row, end := range ends {
		lengths[row] = end - starts[row]
	}
	return addInts(p, lengths)
}

// loadWords reads eight bytes of each value, padded with zeros, and returns the bits in which they differ.
func loadWords(words []uint64, data []byte, offsets []int32, position int) (varying uint64) {
	some, all := uint64(0), ^uint64(0)
	for row := range words {
		start, end := int(offsets[row])+position, int(offsets[row+1])
		var word uint64
		if start+8 <= len(data) {
			word = binary.BigEndian.Uint64(data[start:start+8]) &^ (^uint64(0) >> (8 * uint(max(end-start, 0))))
		} else if start < end {
			var padded [8]byte
			copy(padded[:], data[start:end])
			word = binary.BigEndian.Uint64(padded[:])
		}
		words[row] = word
		some, all = some|word, all&word
	}
	return some ^ all
}

// loadEvenWords is loadWords for values of one size, which is at least eight.
func loadEvenWords(words []uint64, data []byte, size, position int) (varying uint64) {
	some, all, start := uint64(0), ^uint64(0), min(position, size-8)
	repeated := uint(8 * (position - start))
	for row := range words {
		word := binary.BigEndian.Uint64(data[start:start+8]) << (repeated & 63)
		words[row], start = word, start+size
		some, all = some|word, all&word
	}
	return some ^ all
}
