// Package jsonfields keeps the members of a JSON object that a Go struct has no field for, so that writing the struct
// again loses nothing that a newer Paimon added.
package jsonfields

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Unknown is some members of an object, as they stand between its braces. It is comparable.
type Unknown string

// KeysOf returns the keys that a struct's tags name.
func KeysOf[T any]() (keys []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// Of returns the members of an encoded object whose keys are not known.
func Of(object []byte, known []string) (Unknown, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(object, &members); err != nil {
		return "", err
	}
	return Among(members, known)
}

// Among is Of for an object that is decoded already.
func Among[Value any](members map[string]Value, known []string) (Unknown, error) {
	unknown := maps.Clone(members)
	maps.DeleteFunc(unknown, func(key string, _ Value) bool { return slices.Contains(known, key) })
	if len(unknown) == 0 {
		return "", nil
	}
	object, err := Unknown("").Marshal(unknown)
	if err != nil {
		return "", err
	}
	return Unknown(object[1 : len(object)-1]), nil
}

// Marshal encodes a value that is an object with at least one member, and adds the unknown ones.
func (u Unknown) Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	object := bytes.TrimSpace(out.Bytes())
	if u == "" {
		return object, nil
	}
	return slices.Concat(object[:len(object)-1], []byte(","+u+"}")), nil
}
