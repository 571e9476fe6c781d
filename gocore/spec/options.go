package spec

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// TableTypes are the values of the option type under which snapshots account for a table's files. "paimon" is no
// table's type, but comes along with the options of a Flink catalog.
var TableTypes = []string{"table", "materialized-table", "paimon"}

// Options are settings under Java's keys.
type Options map[string]string

// With returns a copy of o in which overrides win.
func (o Options) With(overrides map[string]string) Options {
	merged := make(Options, len(o)+len(overrides))
	maps.Copy(merged, o)
	maps.Copy(merged, overrides)
	return merged
}

// ProducesChangelog reports whether the table has a changelog-producer.
func (o Options) ProducesChangelog() bool {
	// An unknown value counts as none, under which expiry keeps the most.
	return o.Reader().Choice("changelog-producer", "none", "input", "full-compaction", "lookup") != "none"
}

// DefaultPartitionName is what stands for a null or blank value in the name of a partition.
func (o Options) DefaultPartitionName() string {
	return o.Reader().String("partition.default-name", "__DEFAULT_PARTITION__")
}

// Reader returns a reader of typed values.
func (o Options) Reader() *OptionReader { return &OptionReader{options: o} }

// OptionReader parses options and keeps the first error, so that a caller reads many and checks once.
type OptionReader struct {
	options Options
	err     error
}

// Err reports the first value that could not be parsed.
func (r *OptionReader) Err() error { return r.err }

// Has reports whether an option is set.
func (r *OptionReader) Has(key string) bool {
	_, ok := r.options[key]
	return ok
}

// Key returns the first of an option's names that is set, or else the first.
func (r *OptionReader) Key(name string, olderNames ...string) string {
	if i := slices.IndexFunc(olderNames, r.Has); i >= 0 && !r.Has(name) {
		return olderNames[i]
	}
	return name
}

func read[T any](r *OptionReader, key string, fallback T, wanted string, parse func(string) (T, bool)) T {
	text, ok := r.options[key]
	if !ok {
		return fallback
	}
	value, ok := parse(strings.TrimSpace(text))
	if ok {
		return value
	}
	if r.err == nil {
		r.err = fault.InvalidArgument.Errorf("the option %s is %q; it must be %s", key, text, wanted)
	}
	return fallback
}

// String returns an option as it stands.
func (r *OptionReader) String(key, fallback string) string {
	if text, ok := r.options[key]; ok {
		return text
	}
	return fallback
}

// List returns the items of a comma-separated option.
func (r *OptionReader) List(key string) []string {
	var items []string
	for item := range strings.SplitSeq(r.options[key], ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Bool returns a true-or-false option.
func (r *OptionReader) Bool(key string, fallback bool) bool {
	return read(r, key, fallback, "true or false", func(text string) (bool, bool) {
		isTrue := strings.EqualFold(text, "true")
		return isTrue, isTrue || strings.EqualFold(text, "false")
	})
}

// Int returns a whole-number option.
func (r *OptionReader) Int(key string, fallback int64) int64 {
	return read(r, key, fallback, "a whole number", func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil
	})
}

// Positive returns a whole-number option that must be at least 1.
func (r *OptionReader) Positive(key string, fallback int64) int64 {
	return read(r, key, fallback, "a whole number above 0", func(text string) (int64, bool) {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil && n > 0
	})
}

// Choice returns one of the choices, matched in any case. The first is the default.
func (r *OptionReader) Choice(key string, choices ...string) string {
	return read(r, key, choices[0], "one of "+strings.Join(choices, ", "), func(text string) (string, bool) {
		text = strings.ToLower(text)
		return text, slices.Contains(choices, text)
	})
}

// Duration returns an option such as "1 h".
func (r *OptionReader) Duration(key string, fallback time.Duration) time.Duration {
	return read(r, key, fallback, "a duration such as 30 min, 1 h or 7 d", ParseDuration)
}

// Size returns an option such as "128 mb", in bytes.
func (r *OptionReader) Size(key string, fallback int64) int64 {
	return read(r, key, fallback, "a size such as 64 kb or 128 mb", ParseSize)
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
