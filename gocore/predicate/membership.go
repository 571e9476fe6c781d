package predicate

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// membership passes the rows whose value is in a set. Every test of a column against literals is one.
type membership struct {
	column     *reference
	values     valueSet
	nullPasses bool
	// kernel is built on first use, since most memberships are merged into others before that.
	kernel func() kernel
}

// kernel clears the flag of each row whose value fails. It treats a null as the zero that it holds.
type kernel func(keep []bool, v *column.Vector)

func newMembership(column *reference, values valueSet, nullPasses bool) node {
	if (nullPasses && values.isEverything()) || (!nullPasses && len(values) == 0) {
		return constant(nullPasses)
	}
	m := &membership{column: column, values: values, nullPasses: nullPasses}
	m.kernel = sync.OnceValue(m.compile)
	return m
}

// mergeMemberships joins tests of one column. An intersection is what no complement holds.
func mergeMemberships(all bool, tests []*membership) node {
	if len(tests) == 1 {
		return tests[0]
	}
	var spans []span
	nullPasses := all
	for _, test := range tests {
		if all {
			spans, nullPasses = append(spans, test.values.complement()...), nullPasses && test.nullPasses
		} else {
			spans, nullPasses = append(spans, test.values...), nullPasses || test.nullPasses
		}
	}
	values := unionOf(spans...)
	if all {
		values = values.complement()
	}
	return newMembership(tests[0].column, values, nullPasses)
}

func (m *membership) references(found []*reference) []*reference { return append(found, m.column) }

func (m *membership) matches(values valueSource) bool {
	value := m.column.value(values)
	if value == nil {
		return m.nullPasses
	}
	return m.values.contains(value)
}

func (m *membership) narrow(keep []bool, columns columnSource) {
	v := m.column.vector(columns)
	narrowValues(keep, m.nullPasses, func() { m.kernel()(keep, v) }, v)
}

func (m *membership) compile() kernel {
	switch t := m.column.t; {
	case len(m.values) == 0:
		return func(keep []bool, _ *column.Vector) { clear(keep) }
	case m.values.isEverything():
		return func([]bool, *column.Vector) {}
	case t.IsBytes():
		return bytesKernel(m.values)
	case t.Kind == types.Decimal:
		return decimalKernel(m.values)
	case t.Kind == types.Float:
		return floatKernel[float32](rankRanges(m.values, t))
	case t.Kind == types.Double:
		return floatKernel[float64](rankRanges(m.values, t))
	case t.Width() == 1:
		return integerKernel[int8](rankRanges(m.values, t))
	case t.Width() == 2:
		return integerKernel[int16](rankRanges(m.values, t))
	case t.Width() == 4:
		return integerKernel[int32](rankRanges(m.values, t))
	default:
		return integerKernel[int64](rankRanges(m.values, t))
	}
}

// ranks is a value set of a type that maps, in order, to int64: ascending ranges with both ends included.
type ranks struct{ first, last []int64 }

func rankRanges(values valueSet, t *types.Type) ranks {
	var r ranks
	for _, part := range values {
		first, firstSide := rankOf(part.from, t)
		last, lastSide := rankOf(part.to, t)
		if (firstSide > 0 && first == math.MaxInt64) || (lastSide < 0 && last == math.MinInt64) {
			continue
		}
		first, last = first+int64(max(firstSide, 0)), last+int64(min(lastSide, 0))
		if first <= last {
			r.first, r.last = append(r.first, first), append(r.last, last)
		}
	}
	return r
}

// rankOf moves a cut to the integers.
func rankOf(c cut, t *types.Type) (rank int64, side int) {
	end := c.side
	switch value := c.value.(type) {
	case bool:
		if value {
			return 1, c.side
		}
		return 0, c.side
	case int64:
		return value, c.side
	case float64:
		return types.FloatRank(value), c.side
	case types.Moment:
		if count, fits := value.In(t.Unit()); fits {
			return count, c.side
		}
		end = int(value.Millis)
	}
	if end < 0 {
		return math.MinInt64, -1
	}
	return math.MaxInt64, +1
}

func (r ranks) contains(rank int64) bool {
	i, _ := slices.BinarySearch(r.last, rank)
	return i < len(r.last) && r.first[i] <= rank
}

func integerKernel[T int8 | int16 | int32 | int64](r ranks) kernel {
	if len(r.first) != 1 {
		return func(keep []bool, v *column.Vector) {
			for i, value := range column.Values[T](v)[:len(keep)] {
				keep[i] = keep[i] && r.contains(int64(value))
			}
		}
	}
	// One unsigned comparison checks both ends, without a branch.
	first, width := r.first[0], uint64(r.last[0]-r.first[0])
	return func(keep []bool, v *column.Vector) {
		flags := column.Cast[uint8](keep)
		for i, value := range column.Values[T](v)[:len(flags)] {
			var inside uint8
			if uint64(int64(value)-first) <= width {
				inside = 1
			}
			flags[i] &= inside
		}
	}
}

func floatKernel[T float32 | float64](r ranks) kernel {
	return func(keep []bool, v *column.Vector) {
		for i, value := range column.Values[T](v)[:len(keep)] {
			keep[i] = keep[i] && r.contains(types.FloatRank(withoutNegativeZero(float64(value))))
		}
	}
}

// typedCuts unboxes the cuts of a set that lie at values. If the set starts at the bottom, skipped is 1.
func typedCuts[T any](set valueSet) (values []T, isAfter []bool, skipped int) {
	for _, c := range set.cuts() {
		if c.value != nil {
			values, isAfter = append(values, c.value.(T)), append(isAfter, c.side > 0)
		} else if c.side < 0 {
			skipped = 1
		}
	}
	return values, isAfter, skipped
}

func decimalKernel(set valueSet) kernel {
	cuts, isAfter, skipped := typedCuts[types.Int128](set)
	return func(keep []bool, v *column.Vector) {
		for i, value := range column.Values[types.Int128](v)[:len(keep)] {
			keep[i] = keep[i] && (skipped+sort.Search(len(cuts), func(c int) bool {
				return value.Less(cuts[c]) || (isAfter[c] && value == cuts[c])
			}))%2 == 1
		}
	}
}

func bytesKernel(set valueSet) kernel {
	if len(set) == 1 && set[0].isPoint() {
		wanted := set[0].from.value.(string)
		return func(keep []bool, v *column.Vector) {
			for i := range keep {
				keep[i] = keep[i] && string(v.Bytes(i)) == wanted
			}
		}
	}
	cuts, isAfter, skipped := typedCuts[string](set)
	for c := range cuts {
		if isAfter[c] {
			// Nothing lies between a string and itself followed by a zero byte.
			cuts[c] += "\x00"
		}
	}
	return func(keep []bool, v *column.Vector) {
		for i := range keep {
			value := v.Bytes(i)
			keep[i] = keep[i] && (skipped+sort.Search(len(cuts), func(c int) bool { return string(value) < cuts[c] }))%2 == 1
		}
	}
}
