package merge

import (
	"math"
	"math/bits"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Newest groups rows by key and keeps only the last of each, for an engine whose NewestWins. It compares no keys, which
// halves the time, but declines unless they are integers that lie close together, as ids do.
//
// Each possible key has a bit. A key's place in the output is then the number of bits that are set before its own.
func (s *Sorter) Newest(keys []*column.Vector) (groups Groups, ok bool) {
	switch key := keys[0]; {
	case len(keys) > 1 || len(key.Nulls) > 0 || key.Len == 0 || !key.Type.IsInteger():
		return Groups{}, false
	case key.Type.Width() == 4:
		return newest(s, column.Values[int32](key))
	case key.Type.Width() == 8:
		return newest(s, column.Values[int64](key))
	default:
		return Groups{}, false
	}
}

// keyBits says which of 64 possible keys occur, and how many keys come before those.
type keyBits struct{ present, before uint64 }

func newest[T int32 | int64](s *Sorter, keys []T) (groups Groups, ok bool) {
	least, greatest := bounds(keys)
	size := uint64(greatest-least)/64 + 1
	if size > uint64(len(keys)) {
		return Groups{}, false
	}
	s.words = column.Resize(s.Arena, s.words, 2*int(size))
	clear(s.words)
	table := column.Cast[keyBits](s.words)
	markKeys(table, keys, least)
	count := 0
	for i := range table {
		table[i].before = uint64(count)
		count += bits.OnesCount64(table[i].present)
	}
	rows, starts := column.Resize(s.Arena, s.groups.Rows, count), column.Resize(s.Arena, s.groups.Starts, count+1)
	placeRows(rows, table, keys, least)
	for i := range starts {
		starts[i] = int32(i)
	}
	s.groups = Groups{Rows: rows, Starts: starts}
	return s.groups, true
}

// The three loops stay out of line: in one function they run out of registers.

//go:noinline
func bounds[T int8 | int16 | int32 | int64](values []T) (least, greatest int64) {
	least, greatest = math.MaxInt64, math.MinInt64
	for _, value := range values {
		least, greatest = min(least, int64(value)), max(greatest, int64(value))
	}
	return least, greatest
}

// markKeys takes both halves at once, since neighbours share a word and so wait for each other.
//
//go:noinline
func markKeys[T int32 | int64](table []keyBits, keys []T, least int64) {
	second := keys[len(keys)/2:]
	first := keys[:len(second)]
	for i := range second {
		a, b := uint64(int64(first[i])-least), uint64(int64(second[i])-least)
		table[a/64].present |= 1 << (a % 64)
		table[b/64].present |= 1 << (b % 64)
	}
}

// placeRows writes each row at its key's place, and so over the older ones.
//
//go:noinline
func placeRows[T int32 | int64](rows []int32, table []keyBits, keys []T, least int64) {
	for row, key := range keys {
		bit := uint64(int64(key) - least)
		word := &table[bit/64]
		rows[word.before+uint64(bits.OnesCount64(word.present<<(63-bit%64)))-1] = int32(row)
	}
}
