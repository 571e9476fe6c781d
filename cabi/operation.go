package main

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// operation is one thing that the host can ask for by name.
type operation struct {
	run func(c *call, target handle, arguments string) (any, error)
	// changes marks an operation whose outcome the caller must learn even after cancelling it.
	changes bool
}

var operations = map[string]operation{}

// none is the target or the arguments of an operation that has none.
type none struct{}

// reads registers an operation that changes no file. The call's handle must name a Target, its JSON is decoded
// into Arguments, and the result is encoded as JSON.
func reads[Target, Arguments any](name string, run func(*call, Target, Arguments) (any, error)) {
	operations[name] = operation{run: typed(run)}
}

// changes registers an operation that writes or deletes files.
func changes[Target, Arguments any](name string, run func(*call, Target, Arguments) (any, error)) {
	operations[name] = operation{run: typed(run), changes: true}
}

func typed[Target, Arguments any](
	run func(*call, Target, Arguments) (any, error),
) func(*call, handle, string) (any, error) {
	return func(c *call, id handle, text string) (_ any, err error) {
		var target Target
		if _, absent := any(target).(none); !absent {
			target, err = lookUp[Target](id)
			if err != nil {
				return nil, err
			}
		}
		var arguments Arguments
		if err := decode(text, &arguments); err != nil {
			return nil, err
		}
		return run(c, target, arguments)
	}
}

func decode(text string, arguments any) error {
	if text == "" {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(arguments)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fault.InvalidArgument.Errorf("%s must be %s; got %s", name, describe(wrong.Type), wrong.Value)
	}
	if err != nil && fault.KindOf(err) == fault.Internal {
		return fault.InvalidArgument.Errorf("the arguments are not valid: %w", err)
	}
	return err
}

// describe names a type in words that mean something outside Go.
func describe(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt(), zero.CanUint():
		return "a whole number that fits in " + t.Kind().String()
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "a list"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "a mapping"
	default:
		return "a " + t.Kind().String()
	}
}
