package cast

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/paimon-go/paimon_go/gocore/types"
)

const millisPerDay = 24 * 60 * 60 * 1000

// Text spells a value as Java's cast to STRING does. Null is "null", and a zoned timestamp shows UTC.
func Text(value types.Value, t *types.Type) string {
	switch value := value.(type) {
	case bool:
		return strconv.FormatBool(value)
	case int64:
		return integerText(value, t)
	case float64:
		if t.Kind == types.Float {
			return JavaFloat(float32(value))
		}
		return JavaDouble(value)
	case string:
		return value
	case types.Int128:
		return PlainDecimal(value, t.Scale)
	case types.Moment:
		at := value.Time()
		return at.Format(time.DateTime) + fraction(at.Nanosecond(), t.Precision)
	case []types.Value:
		return nestedText(value, t)
	default:
		return "null"
	}
}

func integerText(value int64, t *types.Type) string {
	switch t.Kind {
	case types.Date:
		return time.UnixMilli(value * millisPerDay).UTC().Format(time.DateOnly)
	case types.Time:
		at := time.UnixMilli(value).UTC()
		if t.Precision == 0 {
			return at.Format(time.TimeOnly)
		}
		// Unlike a timestamp, a time is cut to its precision and not padded to it.
		digits := fraction(at.Nanosecond(), 1)
		return at.Format(time.TimeOnly) + digits[:min(len(digits), 1+t.Precision)]
	default:
		return strconv.FormatInt(value, 10)
	}
}

// fraction spells the part of a second in at least the given number of digits.
func fraction(nanos, digits int) string {
	all := fmt.Sprintf("%09d", nanos)
	digits = max(digits, len(strings.TrimRight(all, "0")))
	if digits == 0 {
		return ""
	}
	return "." + all[:digits]
}

func nestedText(items []types.Value, t *types.Type) string {
	isMap := t.Kind == types.Map || t.Kind == types.Multiset
	var text strings.Builder
	for i, item := range items {
		switch {
		case isMap && i%2 == 1:
			text.WriteString(" -> ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(Text(item, t.Fields[i%len(t.Fields)].Type))
	}
	if t.Kind == types.Array {
		return "[" + text.String() + "]"
	}
	return "{" + text.String() + "}"
}

// PlainDecimal spells a decimal with all the digits of its scale, and no exponent.
func PlainDecimal(unscaled types.Int128, scale int) string {
	digits, negative := strings.CutPrefix(unscaled.BigInt().String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// InternalText spells a value as Java prints the object that holds it: a DATE or TIME is a count, and a
// timestamp is in ISO 8601.
func InternalText(value types.Value, t *types.Type) string {
	switch value := value.(type) {
	case int64:
		return strconv.FormatInt(value, 10)
	case types.Moment:
		return isoText(value.Time())
	default:
		return Text(value, t)
	}
}

// isoText is the shortest of ISO 8601's forms with 0, 3, 6 or 9 fractional digits.
func isoText(at time.Time) string {
	layout := "2006-01-02T15:04"
	switch nanos := at.Nanosecond(); {
	case nanos%1e3 != 0:
		layout += ":05.000000000"
	case nanos%1e6 != 0:
		layout += ":05.000000"
	case nanos != 0:
		layout += ":05.000"
	case at.Second() != 0:
		layout += ":05"
	}
	if at.Year() > 9999 {
		layout = "+" + layout
	}
	return at.Format(layout)
}

// IsBlank reports whether text is all white space. Java's has the ASCII separators, but neither U+0085 nor the
// spaces that do not break.
func IsBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return (!unicode.IsSpace(r) && (r < 0x1C || r > 0x1F)) || strings.ContainsRune("\u0085\u00A0\u2007\u202F", r)
	})
}
