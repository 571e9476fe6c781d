package option

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Option is all that is known of one option, or of a family of them.
type Option struct {
	Key string
	// Aliases are older keys, which count where Key is not set. The first wins.
	Aliases []string
	// TypeName is Java's name for the type. Choices are the values of an Enum.
	TypeName    string
	Choices     []string
	DefaultText string
	Flags       Flag

	topic    *topic
	meanings [activities]meaning
	columns  naming
	wanted   string
	parse    func(text string) (any, bool)
	// pattern is nil unless the key has places in it.
	pattern func() *regexp.Regexp
}

// Flag is a property of an option.
type Flag uint

const (
	// Permanent options are given when a table is created, or never.
	Permanent Flag = 1 << iota
	// Immutable options say what the stored files mean, so they cannot change once there is a snapshot.
	Immutable
	// StaysOn options cannot go from true to false once there is a snapshot.
	StaysOn
	// FixedForReads options would give wrong rows if one read could change them.
	FixedForReads
	// FixedForWrites options may be altered, but a write must use the stored value, as every reader will.
	FixedForWrites
	// MergeRule options may be altered, and change the row that a key's versions add up to.
	MergeRule
	// ShapesLevels options say what compaction has left in each level. So an old snapshot is read under the values of
	// its own time, and a commit does not go through a change of them.
	ShapesLevels
	// SteersReads options only choose what a read returns. Writes and compactions do not see them.
	SteersReads
	// TunesReads options change how a read works, and never its rows.
	TunesReads
	// NoBlankItems options are lists in which Java takes a blank, even the only one, for a column's name.
	NoBlankItems
	// Compact options are lists in which Java takes the blanks beside a comma for part of a name.
	Compact
	// Elsewhere options are for a catalog, a store or one engine. A wrong value does not keep Java from using a table.
	Elsewhere
)

// Is reports whether the option has one of some flags. A nil option, which stands for a foreign key, has none.
func (o *Option) Is(flags Flag) bool { return o != nil && o.Flags&flags != 0 }

// String returns the key.
func (o *Option) String() string { return o.Key }

// Names returns the key and then its aliases.
func (o *Option) Names() []string { return slices.Concat([]string{o.Key}, o.Aliases) }

// KeyIn returns the first of the option's names that is set, or else its key.
func (o *Option) KeyIn(options map[string]string) string {
	if _, ok := options[o.Key]; ok {
		return o.Key
	}
	for _, alias := range o.Aliases {
		if _, ok := options[alias]; ok {
			return alias
		}
	}
	return o.Key
}

// IsSet reports whether the option is set under any of its names.
func (o *Option) IsSet(options map[string]string) bool {
	_, ok := options[o.KeyIn(options)]
	return ok
}

// Trim removes the blanks around a value that is not text. Java does not read past them.
func (o *Option) Trim(text string) string {
	if o == nil || o.wanted == "" {
		return text
	}
	return strings.TrimSpace(text)
}

// CheckValue refuses a value that Java could not read as the option's type.
func (o *Option) CheckValue(key, text string) error {
	if o == nil {
		return nil
	}
	value, ok := o.parse(text)
	if !ok {
		return wrongValue(key, text, o.wanted)
	}
	if text != o.Trim(text) && o.TypeName != Size.name && o.TypeName != Duration.name {
		return wrongValue(key, text, o.wanted+", without blanks")
	}
	if n, _ := value.(int64); o.TypeName == javaInteger && (n < math.MinInt32 || n > math.MaxInt32) {
		return wrongValue(key, text, o.wanted+", of at most 2147483647")
	}
	return nil
}

// Same reports whether a key means the same in two sets of options, however it is spelt or left to its default.
func Same(key string, a, b map[string]string) bool {
	o := Find(key)
	if o == nil {
		return a[key] == b[key]
	}
	return reflect.DeepEqual(o.valueIn(a, key), o.valueIn(b, key))
}

// valueIn returns the parsed value, or the text of a wrong one.
func (o *Option) valueIn(options map[string]string, key string) any {
	if o.pattern == nil {
		key = o.KeyIn(options)
	}
	text, ok := options[key]
	if !ok {
		text = o.DefaultText
	}
	if value, ok := o.parse(text); ok {
		return value
	}
	return text
}
