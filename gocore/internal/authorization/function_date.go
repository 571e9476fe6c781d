package authorization

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const secondsPerDay = 24 * 60 * 60

func startOfDay(days int64) time.Time { return time.Unix(days*secondsPerDay, 0).UTC() }

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// dateParts are the transforms that take a number out of a DATE or a TIMESTAMP.
var dateParts = map[string]func(time.Time) int{
	"YEAR":            time.Time.Year,
	"QUARTER":         func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"MONTH":           func(t time.Time) int { return int(t.Month()) },
	"DAY":             time.Time.Day,
	"HOUR":            time.Time.Hour,
	"MINUTE":          time.Time.Minute,
	"SECOND":          time.Time.Second,
	"DAY_OF_YEAR":     time.Time.YearDay,
	"DAY_OF_WEEK":     func(t time.Time) int { return int(t.Weekday()) + 1 },
	"WEEKDAY":         daysSinceMonday,
	"ISO_DAY_OF_WEEK": func(t time.Time) int { return daysSinceMonday(t) + 1 },
	"WEEK": func(t time.Time) int {
		_, week := t.ISOWeek()
		return week
	},
	"YEAR_OF_WEEK": func(t time.Time) int {
		year, _ := t.ISOWeek()
		return year
	},
}

func (b *binder) datePart(spelled *transformJSON, part func(time.Time) int) (*transform, error) {
	source, err := b.reference(spelled.FieldRef)
	if err != nil {
		return nil, err
	}
	timeOf := startOfDay
	if t := source.result; t.Kind == types.Timestamp {
		timeOf = func(count int64) time.Time { return types.MomentOf(count, t.Unit()).Time().UTC() }
	} else if t.Kind != types.Date {
		return nil, fmt.Errorf("%s cannot take the column %q, which is %s", spelled.Name, spelled.FieldRef.Name, t)
	}
	f := function{result: types.Of(types.Int), append: func(out *column.Vector, row *arguments) error {
		out.AppendInt(int64(part(timeOf(row.inputs[0].values.Int(row.at)))))
		return nil
	}}
	return f.of([]input{{column: source}}), nil
}

func dateAdd(out *column.Vector, row *arguments) error {
	out.AppendInt(int64(row.integer(0) + row.integer(1)))
	return nil
}

func dateDiff(out *column.Vector, row *arguments) error {
	out.AppendInt(int64(row.integer(0) - row.integer(1)))
	return nil
}

// dateTrunc gives null for a unit that it does not know, as Java does.
func dateTrunc(out *column.Vector, row *arguments) error {
	day := startOfDay(int64(row.integer(0)))
	year, month, dayOfMonth := day.Date()
	switch strings.ToUpper(string(row.text(1))) {
	case "WEEK":
		dayOfMonth -= daysSinceMonday(day)
	case "MONTH", "MON", "MM":
		dayOfMonth = 1
	case "QUARTER":
		month, dayOfMonth = month-(month-1)%3, 1
	case "YEAR", "YYYY", "YY":
		month, dayOfMonth = time.January, 1
	default:
		out.AppendNulls(1)
		return nil
	}
	days := time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	if days < math.MinInt32 {
		return errOutOfRange
	}
	out.AppendInt(days)
	return nil
}
