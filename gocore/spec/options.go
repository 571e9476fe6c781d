package spec

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

// TableTypes are the values of the option type under which snapshots account for a table's files. "paimon" is no
// table's type, but comes along with the options of a Flink catalog.
var TableTypes = slices.Clone(option.TableTypes)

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
	return option.ChangelogProducer.In(o) != option.NoChangelog
}

// DefaultPartitionName is what stands for a null or blank value in the name of a partition.
func (o Options) DefaultPartitionName() string { return option.DefaultPartitionName.In(o) }

// WarnOfNearMisses warns of each key that looks like a slip for a known one, and names that. It shows no value.
func (o Options) WarnOfNearMisses(ctx context.Context) { option.WarnOfNearMisses(ctx, maps.Keys(o)) }

// Reader returns a reader of typed values.
func (o Options) Reader() *OptionReader { return &OptionReader{*option.Read(o), o} }

// OptionReader parses options and keeps the first error, so that a caller reads many and checks once.
type OptionReader struct {
	parser
	options Options
}

// parser is embedded, so that the registry's options can be read from an OptionReader.
type parser = option.Reader

// Err reports the first value that could not be parsed.
func (r *OptionReader) Err() error { return r.parser.Err() }

// Has reports whether an option is set.
func (r *OptionReader) Has(key string) bool { return r.parser.Has(key) }

// Key returns the first of an option's names that is set, or else the first.
func (r *OptionReader) Key(name string, olderNames ...string) string {
	return (&option.Option{Key: name, Aliases: olderNames}).KeyIn(r.options)
}

// String returns an option as it stands.
func (r *OptionReader) String(key, fallback string) string { return option.Text.Read(r, key, fallback) }

// List returns the items of a comma-separated option.
func (r *OptionReader) List(key string) []string { return option.List.Read(r, key, nil) }

// Bool returns a true-or-false option.
func (r *OptionReader) Bool(key string, fallback bool) bool {
	return option.Bool.Read(r, key, fallback)
}

// Int returns a whole-number option.
func (r *OptionReader) Int(key string, fallback int64) int64 {
	return option.Long.Read(r, key, fallback)
}

// Positive returns a whole-number option that must be at least 1.
func (r *OptionReader) Positive(key string, fallback int64) int64 {
	return option.Positive.Read(r, key, fallback)
}

// Choice returns one of the choices, matched in any case. The first is the default.
func (r *OptionReader) Choice(key string, choices ...string) string {
	return option.OneOf(choices...).Read(r, key, choices[0])
}

// Duration returns an option such as "1 h".
func (r *OptionReader) Duration(key string, fallback time.Duration) time.Duration {
	return option.Duration.Read(r, key, fallback)
}

// Size returns an option such as "128 mb", in bytes.
func (r *OptionReader) Size(key string, fallback int64) int64 {
	return option.Size.Read(r, key, fallback)
}

// ParseSize reads a whole number and a unit, by default bytes.
func ParseSize(text string) (int64, bool) { return option.ParseSize(text) }

// ParseDuration reads a whole number and a unit, by default milliseconds. One of more than 292 years
// becomes the longest that Go has.
func ParseDuration(text string) (time.Duration, bool) { return option.ParseDuration(text) }
