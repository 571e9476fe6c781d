package option

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Type is a kind of value.
type Type[T any] struct {
	// name is the type in Java's terms, and wanted is the same for an error.
	name, wanted string
	parse        func(text string) (T, bool)
	choices      []string
}

// The types. Only text keeps the blanks around it.
var (
	Text     = Type[string]{name: "String", parse: func(text string) (string, bool) { return text, true }}
	List     = Type[[]string]{name: "String", parse: func(text string) ([]string, bool) { return split(text), true }}
	Bool     = Type[bool]{name: "Boolean", wanted: "true or false", parse: parseBool}
	Long     = Type[int64]{name: "Long", wanted: "a whole number", parse: parseWhole}
	Positive = Type[int64]{name: "Long", wanted: "a whole number above 0", parse: parsePositive}
	Size     = Type[int64]{name: "MemorySize", wanted: "a size such as 64 kb or 128 mb", parse: ParseSize}
	Duration = Type[time.Duration]{
		name: "Duration", wanted: "a duration such as 30 min, 1 h or 7 d", parse: ParseDuration,
	}

	// Java holds these two in 32 bits. That is checked when a value is stored, not when it is read.
	integer = Type[int64]{name: javaInteger, wanted: Long.wanted, parse: parseWhole}
	count   = Type[int64]{name: javaInteger, wanted: Positive.wanted, parse: parsePositive}

	number = Type[float64]{name: "Double", wanted: "a number", parse: parseNumber}
	// perLevel holds items such as 0:avro.
	perLevel = Type[[]string]{name: "Map", parse: List.parse}
)

const javaInteger = "Integer"

// OneOf is the type of some words in lower case, which are matched in any case.
func OneOf(choices ...string) Type[string] {
	return Type[string]{
		name: "Enum", wanted: "one of " + strings.Join(choices, ", "), choices: choices,
		parse: func(text string) (string, bool) {
			text = strings.ToLower(strings.TrimSpace(text))
			return text, slices.Contains(choices, text)
		},
	}
}

// oneOf is OneOf for words with spaces between them.
func oneOf(choices string) Type[string] { return OneOf(strings.Fields(choices)...) }

func split(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseBool(text string) (bool, bool) {
	text = strings.TrimSpace(text)
	isTrue := strings.EqualFold(text, "true")
	return isTrue, isTrue || strings.EqualFold(text, "false")
}

func parseWhole(text string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n, err == nil
}

func parsePositive(text string) (int64, bool) {
	n, ok := parseWhole(text)
	return n, ok && n > 0
}

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return x, err == nil && !math.IsInf(x, 0) && !math.IsNaN(x)
}

// ParseSize reads a whole number and a unit, by default bytes.
func ParseSize(text string) (int64, bool) { return parseQuantity(text, sizeUnits) }

// ParseDuration reads a whole number and a unit, by default milliseconds. One of more than 292 years
// becomes the longest that Go has.
func ParseDuration(text string) (time.Duration, bool) {
	nanos, ok := parseQuantity(text, durationUnits)
	return time.Duration(nanos), ok
}

type unit struct {
	size  int64
	names string
}

var (
	quantity      = regexp.MustCompile(`^\s*(\d+)\s*(\S*)\s*$`)
	durationUnits = []unit{
		{int64(24 * time.Hour), "d,day,days"}, {int64(time.Hour), "h,hour,hours"},
		{int64(time.Minute), "m,min,minute,minutes"}, {int64(time.Second), "s,sec,secs,second,seconds"},
		{int64(time.Millisecond), ",ms,milli,millis,millisecond,milliseconds"},
		{int64(time.Microsecond), "µs,micro,micros,microsecond,microseconds"}, {1, "ns,nano,nanos,nanosecond,nanoseconds"},
	}
	sizeUnits = []unit{
		{1, ",b,bytes"}, {1 << 10, "k,kb,kibibytes"}, {1 << 20, "m,mb,mebibytes"},
		{1 << 30, "g,gb,gibibytes"}, {1 << 40, "t,tb,tebibytes"},
	}
)

func parseQuantity(text string, units []unit) (int64, bool) {
	parts := quantity.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, false
	}
	count, err := strconv.ParseInt(parts[1], 10, 64)
	for _, u := range units {
		if err == nil && slices.Contains(strings.Split(u.names, ","), parts[2]) {
			if count > math.MaxInt64/u.size {
				return math.MaxInt64, true
			}
			return count * u.size, true
		}
	}
	return 0, false
}
