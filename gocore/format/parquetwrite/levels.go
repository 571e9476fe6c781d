package parquetwrite

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/rle"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

// entries is a page's levels, part of the way down to a leaf. Entry i has come to row rows[i] of the current
// vector; a negative row means that it ended higher up, at a null or an empty list.
type entries struct {
	rows     []int32
	def, rep []uint8
}

func (e *entries) reset() { e.rows, e.def, e.rep = e.rows[:0], e.def[:0], e.rep[:0] }

func (e *entries) add(row int32, def, rep uint8) {
	e.rows, e.def, e.rep = append(e.rows, row), append(e.def, def), append(e.rep, rep)
}

// appendLevels adds the levels of a page that holds all of v to s.body. It returns their number, and the leaf's
// values that are not null, which may lie in spare.
func (s *scratch) appendLevels(l *leaf, v, spare *column.Vector) (count int, values *column.Vector, err error) {
	if len(l.steps) == 1 && !slices.Contains(v.Nulls, true) {
		if l.maxDef > 0 {
			run := append(binary.AppendUvarint(s.levels[:0], uint64(v.Len)<<1), l.maxDef)
			s.body = appendSized(s.body, run)
		}
		return v.Len, v, nil
	}
	if len(l.steps) == 1 && l.maxDef == 1 {
		s.now.def = slices.Grow(s.now.def[:0], v.Len)[:v.Len]
		for i, null := range column.Cast[uint8](v.Nulls) {
			s.now.def[i] = null ^ 1
		}
		s.now.rows = column.Selected(s.now.rows[:0], column.Cast[bool](s.now.def))
	} else {
		v, err = s.descend(l, v)
	}
	if err != nil {
		return 0, nil, err
	}
	err = s.appendRuns(s.now.rep, l.maxRep)
	if err == nil {
		err = s.appendRuns(s.now.def, l.maxDef)
	}
	spare.Reset()
	spare.AppendTaken(v, s.now.rows)
	return len(s.now.def), spare, err
}

// descend follows a leaf's steps from the table's column v. It leaves the levels in s.now, with the rows of the
// returned vector that hold values.
func (s *scratch) descend(l *leaf, v *column.Vector) (*column.Vector, error) {
	s.now.reset()
	for row := range int32(v.Len) {
		s.now.add(row, 0, 0)
	}
	var depth uint8
	for i, step := range l.steps {
		if i > 0 {
			v = v.Children[step.child]
		}
		for at, row := range s.now.rows {
			switch {
			case row < 0:
			case !v.IsNull(int(row)):
				if step.optional {
					s.now.def[at]++
				}
			case step.optional:
				s.now.rows[at] = -1
			default:
				return nil, fault.InvalidArgument.Errorf("the column %q cannot hold a null, but a row has one",
					strings.Join(l.path, "."))
			}
		}
		if v.Type.IsRepeated() {
			depth++
			s.expand(v.Offsets, depth)
		}
	}
	s.now.rows = slices.DeleteFunc(s.now.rows, func(row int32) bool { return row < 0 })
	return v, nil
}

// expand replaces each entry that has come to a list by one for each of its elements.
func (s *scratch) expand(offsets []int32, depth uint8) {
	s.next.reset()
	for at, row := range s.now.rows {
		def, rep := s.now.def[at], s.now.rep[at]
		if row < 0 || offsets[row] == offsets[row+1] {
			s.next.add(-1, def, rep)
			continue
		}
		for item := offsets[row]; item < offsets[row+1]; item++ {
			s.next.add(item, def+1, rep)
			rep = depth
		}
	}
	s.now, s.next = s.next, s.now
}

func (s *scratch) appendRuns(levels []uint8, highest uint8) (err error) {
	if highest > 0 {
		s.levels, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(s.levels, levels)
		s.body = appendSized(s.body, s.levels)
	}
	return err
}

func appendSized(dst, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}
