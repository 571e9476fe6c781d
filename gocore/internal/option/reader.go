package option

import (
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Reader parses options and keeps the first error, so that a caller reads many and checks once.
type Reader struct {
	options map[string]string
	err     error
}

// Source is a Reader, or a type that embeds one, as spec.OptionReader does.
type Source interface{ reader() *Reader }

// Read returns a reader of some options.
func Read(options map[string]string) *Reader { return &Reader{options: options} }

func (r *Reader) reader() *Reader { return r }

// Err reports the first value that could not be parsed.
func (r *Reader) Err() error { return r.err }

// Has reports whether a key is set.
func (r *Reader) Has(key string) bool {
	_, ok := r.options[key]
	return ok
}

// Read parses the value of a key. It returns fallback if there is none, or if it is wrong.
func (t Type[T]) Read(source Source, key string, fallback T) T {
	r := source.reader()
	text, ok := r.options[key]
	if !ok {
		return fallback
	}
	value, ok := t.parse(text)
	if ok {
		return value
	}
	if r.err == nil {
		r.err = wrongValue(key, text, t.wanted)
	}
	return fallback
}

func wrongValue(key, text, wanted string) error {
	return fault.InvalidArgument.Errorf("the option %s is %q; it must be %s", key, text, wanted)
}

// Of is an option whose values are of the type T.
type Of[T any] struct {
	*Option
	kind Type[T]
}

// Default returns Java's default, or the zero value if there is none.
func (o Of[T]) Default() T {
	value, _ := o.kind.parse(o.DefaultText)
	return value
}

// Get returns the value, under whichever of the option's names, or else the default.
func (o Of[T]) Get(source Source) T { return o.Or(source, o.Default()) }

// Or is Get with another default.
func (o Of[T]) Or(source Source, fallback T) T {
	return o.kind.Read(source, o.KeyIn(source.reader().options), fallback)
}

// In is Get for a caller that takes a wrong value for the default.
func (o Of[T]) In(options map[string]string) T { return o.Get(Read(options)) }

// For returns the option for one column, given one whose key has a place for it.
func (o Of[T]) For(column string) Of[T] {
	bound := *o.Option
	bound.Key = strings.Replace(o.Key, columnPlace, column, 1)
	return Of[T]{&bound, o.kind}
}
