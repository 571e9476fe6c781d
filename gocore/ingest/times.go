package ingest

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/internal/isotime"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const day = 24 * time.Hour

// clock is a column of dates, times or timestamps.
type clock struct {
	count func(row int) int64
	unit  time.Duration
	// kind is Time, TimestampLTZ, or else Timestamp: a date is a timestamp at midnight.
	kind types.Kind
}

func clockOf(src arrow.Array) (clock, bool) {
	c := clock{kind: types.Timestamp}
	if t, ok := src.DataType().(arrow.TemporalWithUnit); ok {
		c.unit = t.TimeUnit().Multiplier()
	}
	switch src := src.(type) {
	case *array.Date32:
		c.count, c.unit = widened(src.Date32Values()), day
	case *array.Date64:
		c.count, c.unit = widened(src.Date64Values()), time.Millisecond
	case *array.Time32:
		c.count, c.kind = widened(src.Time32Values()), types.Time
	case *array.Time64:
		c.count, c.kind = widened(src.Time64Values()), types.Time
	case *array.Timestamp:
		c.count = widened(src.TimestampValues())
		if t, _ := src.DataType().(*arrow.TimestampType); t.TimeZone != "" {
			c.kind = types.TimestampLTZ
		}
	}
	return c, c.count != nil
}

func (c conversion) appendTimes() error {
	t := c.dst.Type
	// A count is in unit, a multiple of step, and at most limit from zero.
	kind, unit, step, limit := t.Kind, time.Millisecond, int64(1), int64(math.MaxInt64)
	switch {
	case t.Kind == types.Date:
		kind, unit = types.Timestamp, day
	case t.IsTimestamp():
		unit, step = t.Unit().Multiplier(), int64(math.Pow10(milliDigits*int(t.Unit())-t.Precision))
		if unit == time.Second {
			// Seconds are stored as milliseconds.
			limit /= 1000
		}
	}
	if texts, isText := c.src.(array.StringLike); isText {
		return c.appendTimeTexts(texts, kind, unit, step)
	}
	from, ok := clockOf(c.src)
	switch {
	case !ok || (kind == types.Time) != (from.kind == types.Time):
		return c.mismatch()
	case kind != from.kind:
		return c.otherZone(c.firstValue())
	case from.unit >= unit:
		factor := int64(from.unit / unit)
		highest := limit / factor
		return c.appendIntegers(func(row int) (int64, bool) {
			count := from.count(row)
			return count * factor, count <= highest && count >= -highest &&
				(step == 1 || count*factor%step == 0)
		})
	default:
		divisor := int64(unit / from.unit)
		return c.appendIntegers(func(row int) (int64, bool) {
			count := from.count(row)
			return count / divisor, count%(divisor*step) == 0
		})
	}
}

func (c conversion) otherZone(at int) error {
	return refuse(at, "the column %q is %s but the data is %s, as in %s, and only one of them has a time zone; "+
		"add or remove the zone first", c.path, c.dst.Type.Nullable(), c.src.DataType(), spell(c.src, c.rows[at]))
}

// appendTimeTexts reads ISO 8601 text as counts of a unit, which must be multiples of step.
func (c conversion) appendTimeTexts(texts array.StringLike, kind types.Kind, unit time.Duration, step int64) error {
	counts := make([]int64, len(c.rows))
	for at, row := range c.rows {
		if row == null {
			continue
		}
		when, found, ok := parseTime(texts.Value(row), kind == types.Time)
		if !ok {
			return refuse(at, "the column %q is %s, which cannot take the text %s; write it as in %s",
				c.path, c.dst.Type.Nullable(), spell(c.src, row), timeExamples[c.dst.Type.Kind])
		}
		if found != kind {
			return c.otherZone(at)
		}
		count, exact := countOf(when, unit)
		if !exact || count%step != 0 {
			return c.lossy(at)
		}
		counts[at], c.rows[at] = count, at
	}
	// Each row now stands for its own count. A year has at most six digits, so days fit in 32 bits.
	return c.appendIntegers(func(at int) (int64, bool) { return counts[at], true })
}

var timeExamples = map[types.Kind]string{
	types.Date: "2024-01-31", types.Time: "13:45:00.250",
	types.Timestamp: "2024-01-31T13:45:00", types.TimestampLTZ: "2024-01-31T13:45:00+01:00",
}

// parseTime also returns the kind of clock that the text is of. A time of day is one on the first day of 1970.
func parseTime(text string, ofDay bool) (when time.Time, kind types.Kind, ok bool) {
	if ofDay {
		sinceMidnight, ok := isotime.Time(text)
		return time.Unix(0, int64(sinceMidnight)), types.Time, ok
	}
	when, zoned, ok := isotime.Timestamp(text)
	if zoned {
		return when, types.TimestampLTZ, ok
	}
	return when, types.Timestamp, ok
}

// countOf returns a time in units since 1970, and whether that is the whole of it.
func countOf(when time.Time, unit time.Duration) (count int64, exact bool) {
	seconds, nanos := when.Unix(), int64(when.Nanosecond())
	if unit >= time.Second {
		perUnit := int64(unit / time.Second)
		return seconds / perUnit, nanos == 0 && seconds%perUnit == 0
	}
	perSecond := int64(time.Second / unit)
	count = seconds*perSecond + nanos/int64(unit)
	return count, nanos%int64(unit) == 0 && types.FloorDiv(count, perSecond) == seconds
}
