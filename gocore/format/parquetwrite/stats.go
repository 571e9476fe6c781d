package parquetwrite

import (
	"bytes"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Stats describes the values of a column that is not nested.
type Stats struct {
	// Min and Max are nil if every value is null, and for INT96 timestamps, which Parquet does not order.
	// As in Java, NaN is above every number.
	Min, Max types.Value
	Nulls    int64
}

func (s *Stats) add(other Stats) {
	s.Nulls += other.Nulls
	switch {
	case s.Min == nil:
		s.Min, s.Max = other.Min, other.Max
	case other.Min != nil:
		if types.Compare(other.Min, s.Min) < 0 {
			s.Min = other.Min
		}
		if types.Compare(other.Max, s.Max) > 0 {
			s.Max = other.Max
		}
	}
}

func isInt96(t *types.Type) bool { return t.IsTimestamp() && t.Precision > 6 }

// statsOf bounds some values, none of them null.
func statsOf(v *column.Vector) Stats {
	var low, high int
	switch t := v.Type; {
	case v.Len == 0, isInt96(t):
		return Stats{}
	case t.Kind == types.Float:
		return floatStats(column.Values[float32](v))
	case t.Kind == types.Double:
		return floatStats(column.Values[float64](v))
	case t.IsBytes():
		low, high = extremeBytes(v)
	case t.Kind == types.Decimal:
		low, high = extremeDecimals(column.Values[types.Int128](v))
	case t.Width() == 1:
		low, high = extremes(column.Values[int8](v))
	case t.Width() == 2:
		low, high = extremes(column.Values[int16](v))
	case t.Width() == 4:
		low, high = extremes(column.Values[int32](v))
	default:
		low, high = extremes(column.Values[int64](v))
	}
	return Stats{Min: v.Value(low), Max: v.Value(high)}
}

func extremes[T int8 | int16 | int32 | int64](values []T) (low, high int) {
	least, most := values[0], values[0]
	for i, value := range values {
		if value < least {
			least, low = value, i
		}
		if value > most {
			most, high = value, i
		}
	}
	return low, high
}

func extremeDecimals(values []types.Int128) (low, high int) {
	least, most := values[0], values[0]
	for i, value := range values {
		if value.Less(least) {
			least, low = value, i
		} else if most.Less(value) {
			most, high = value, i
		}
	}
	return low, high
}

func extremeBytes(v *column.Vector) (low, high int) {
	least, most := v.Bytes(0), v.Bytes(0)
	for i := range v.Len {
		if value := v.Bytes(i); bytes.Compare(value, most) > 0 {
			most, high = value, i
		} else if bytes.Compare(value, least) < 0 {
			least, low = value, i
		}
	}
	return low, high
}

func floatStats[T float32 | float64](values []T) Stats {
	low, high, hasNaN := math.Inf(1), math.Inf(-1), false
	for _, value := range values {
		if f := float64(value); !(f > low && f < high) {
			hasNaN = hasNaN || math.IsNaN(f)
			if !math.IsNaN(f) {
				low, high = min(low, f), max(high, f)
			}
		}
	}
	if low > high {
		low = math.NaN()
	}
	if hasNaN {
		high = math.NaN()
	}
	return Stats{Min: low, Max: high}
}

// Truncated returns bounds of at most length characters, or bytes for a binary type, that still hold.
// Both are nil if nothing so short is above the maximum.
func (s Stats) Truncated(t *types.Type, length int) (low, high types.Value) {
	if !t.IsBytes() || s.Min == nil {
		return s.Min, s.Max
	}
	least, _ := s.Min.(string)
	most, _ := s.Max.(string)
	low, short := prefix(t, least, length), prefix(t, most, length)
	if len(short) == len(most) {
		return low, most
	}
	for len(short) > 0 {
		last, size := rune(short[len(short)-1]), 1
		if t.IsText() {
			last, size = utf8.DecodeLastRuneInString(short)
		}
		short = short[:len(short)-size]
		switch {
		case !t.IsText() && last < math.MaxUint8:
			return low, short + string([]byte{byte(last + 1)})
		case t.IsText() && last != utf8.RuneError && utf8.ValidRune(last+1):
			return low, short + string(last+1)
		}
	}
	return nil, nil
}

func prefix(t *types.Type, value string, length int) string {
	if !t.IsText() {
		return value[:min(length, len(value))]
	}
	for at := range value {
		length--
		if length < 0 {
			return value[:at]
		}
	}
	return value
}

// maxBoundLength keeps long values out of the footer and the page index.
const maxBoundLength = 64

// clipped keeps no more of long values than encodeBounds looks at.
func (s Stats) clipped() Stats {
	const enough = (maxBoundLength + 1) * utf8.UTFMax
	for _, bound := range []*types.Value{&s.Min, &s.Max} {
		if text, _ := (*bound).(string); len(text) > enough {
			*bound = strings.Clone(text[:enough])
		}
	}
	return s
}

// encodeBounds returns the bounds as Parquet stores them, or nil if there are none.
func (s Stats) encodeBounds(l *leaf, t *types.Type) (low, high []byte) {
	encode := func(value types.Value) []byte {
		if text, ok := value.(string); ok {
			return append([]byte{}, text...)
		}
		v, err := column.FromValues(t, value)
		if value == nil || err != nil {
			return nil
		}
		return appendPlain(nil, l, v)
	}
	least, most := s.Truncated(t, maxBoundLength)
	if f, ok := most.(float64); ok && math.IsNaN(f) {
		return nil, nil
	}
	// In Parquet a bound of zero covers both zeros.
	if least == 0.0 {
		least = math.Copysign(0, -1)
	}
	if most == 0.0 {
		most = 0.0
	}
	return encode(least), encode(most)
}
