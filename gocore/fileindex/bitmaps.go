package fileindex

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/bitmap"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// maxScannedValues is the largest dictionary that is searched for a range or a pattern. Above that, it is
// quicker to read the column.
const maxScannedValues = 4096

// bitmapSearch reads a bitmap index: a dictionary from each value to a position, and then the bitmaps.
// A negative position p stands for the one row -1-p. Version 1 has its dictionary in one piece and in no
// order; version 2 sorts it into blocks, and lists the first value of each.
type bitmapSearch struct {
	*cursor
	t    *types.Type
	test predicate.Test
	// positions belong to the values that could pass.
	positions []int64
}

// searchBitmaps returns those of the rows whose value could pass.
func searchBitmaps(
	index *io.SectionReader, t *types.Type, test predicate.Test, rows column.Ranges,
) (column.Ranges, error) {
	s := bitmapSearch{cursor: newCursor(index), t: t, test: test}
	version, rowCount, values := s.integer(1), s.integer(4), s.integer(4)
	_, few := test.Points()
	usable := (version == 1 || version == 2) && rowCount >= rows[len(rows)-1].End &&
		t.Kind != types.Decimal && t.IsBytes() == t.IsText()
	if !usable || (!few && values > maxScannedValues) {
		return rows, s.err
	}
	if hasNull := s.integer(1) != 0; hasNull {
		s.note(test.Passes(nil), version)
	}
	if version == 1 {
		s.searchEntries(values, version)
	} else {
		s.searchBlocks()
	}
	return rows.Intersect(s.readRows()), s.err
}

// note reads a value's position, and keeps it if the value could pass.
func (s *bitmapSearch) note(passes bool, version int64) {
	position := s.integer(4)
	if passes {
		s.positions = append(s.positions, position)
	}
	if version == 2 {
		s.integer(4) // The bitmap's length, which the bitmap itself tells.
	}
}

func (s *bitmapSearch) searchEntries(count, version int64) {
	for range s.times(count) {
		if value := s.value(); s.t.IsTimestamp() {
			s.note(s.test.MayPass(s.between(value, value)), version)
		} else {
			s.note(s.test.Passes(value), version)
		}
	}
}

// searchBlocks leaves the cursor at the first bitmap.
func (s *bitmapSearch) searchBlocks() {
	var firstValues []types.Value
	var offsets []int64
	for range s.counted() {
		firstValues, offsets = append(firstValues, s.value()), append(offsets, s.integer(4))
	}
	firstValues = append(firstValues, nil)
	length, start := s.integer(4), s.position()
	for i, offset := range offsets {
		if s.test.MayPass(s.between(firstValues[i], firstValues[i+1])) {
			s.skipTo(start + offset)
			s.searchEntries(s.integer(4), 2)
		}
	}
	s.skipTo(start + length)
}

// between bounds the values that the dictionary has from one to another. It drops nanoseconds.
func (s *bitmapSearch) between(first, last types.Value) types.Bounds {
	if moment, isTimestamp := last.(types.Moment); isTimestamp {
		moment.Nanos += 999
		last = moment
	}
	return types.Bounds{Min: first, Max: last, NoNulls: true}
}

func (s *bitmapSearch) value() types.Value {
	if s.t.IsText() {
		return s.text(s.integer(4))
	}
	switch number := s.integer(s.t.Width()); {
	case s.t.Kind == types.Boolean:
		return number != 0
	case s.t.Kind == types.Float:
		return float64(math.Float32frombits(uint32(number)))
	case s.t.Kind == types.Double:
		return math.Float64frombits(uint64(number))
	case s.t.IsTimestamp():
		return types.MomentOf(number, indexedUnit(s.t))
	default:
		return number
	}
}

// indexedUnit is what both kinds of index count a timestamp in.
func indexedUnit(t *types.Type) arrow.TimeUnit {
	if t.Precision <= 3 {
		return arrow.Millisecond
	}
	return arrow.Microsecond
}

// readRows unites the rows at the noted positions, which count from the cursor.
func (s *bitmapSearch) readRows() column.Ranges {
	var parts []column.Range
	start := s.position()
	slices.Sort(s.positions)
	for i := range s.times(int64(len(s.positions))) {
		position := s.positions[i]
		if position < 0 {
			parts = append(parts, column.Range{Start: -1 - position, End: -position})
			continue
		}
		s.skipTo(start + position)
		rows, err := bitmap.Append(nil, s.cursor, 0)
		s.fail(err)
		parts = append(parts, rows...)
	}
	slices.SortFunc(parts, func(a, b column.Range) int { return cmp.Compare(a.Start, b.Start) })
	var united column.Ranges
	for _, part := range parts {
		united = united.Add(part.Start, part.End)
	}
	return united
}
