package avrowrite

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// RootPlace is the place of a file's rows.
const RootPlace = "record"

// Place returns the place of the record within a field, be that the field's type or the item of its array.
func Place(parent, field string) string { return parent + "_" + field }

// unknownPrefix starts no name that Avro allows.
const unknownPrefix = "\x00"

// UnknownColumn is a last field for the record at a place. The Avro reader fills it with the values of all the fields
// that the record's type lacks, each encoded and behind its size, or with null if there are none.
func UnknownColumn(place string) types.Field {
	return types.Field{Name: unknownPrefix + place, Type: types.Bytes()}
}

// PlaceOf returns the place that UnknownColumn was given. It is not ok for any other field.
func PlaceOf(field types.Field) (place string, ok bool) {
	return strings.CutPrefix(field.Name, unknownPrefix)
}

// AppendValue adds one encoded value to a value of an UnknownColumn.
func AppendValue(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func splitValues(data []byte) (values [][]byte, ok bool) {
	for len(data) > 0 {
		size, start := binary.Uvarint(data)
		if start <= 0 || size > uint64(len(data)-start) {
			return nil, false
		}
		values = append(values, data[start:][:size])
		data = data[start+int(size):]
	}
	return values, true
}

// UnknownSchemas declares what the UnknownColumns within row hold: for each place, a JSON list of fields in the order
// of their values. The Avro reader must have accepted fileSchema, so that it is neither recursive nor huge.
func UnknownSchemas(fileSchema []byte, row *types.Type) (map[string]string, error) {
	var root any
	if err := decodeJSON(fileSchema, &root); err != nil {
		return nil, err
	}
	unknown := map[string][]any{}
	findUnknown(namedTypes{}.inline(root, ""), row, unknown)
	schemas := map[string]string{}
	for place, fields := range unknown {
		text, err := json.Marshal(fields)
		if err != nil {
			return nil, err
		}
		schemas[place] = string(text)
	}
	return schemas, nil
}

// decodeJSON keeps numbers as they are spelt, since a default may have more digits than a float.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func findUnknown(stored any, t *types.Type, unknown map[string][]any) {
	if union, ok := stored.([]any); ok {
		for _, branch := range union {
			findUnknown(branch, t, unknown)
		}
	}
	object, isObject := stored.(map[string]any)
	if !isObject || !t.IsNested() {
		return
	}
	if t.Kind == types.Array {
		findUnknown(object["items"], t.Fields[0].Type, unknown)
		return
	}
	place, keeps := PlaceOf(t.Fields[len(t.Fields)-1])
	for _, field := range fieldsOf(object) {
		if at := types.IndexOfName(t.Fields, field.name()); at >= 0 {
			findUnknown(field["type"], t.Fields[at].Type, unknown)
		} else if keeps {
			unknown[place] = append(unknown[place], field)
		}
	}
}

func fieldsOf(record map[string]any) (fields []declaration) {
	items, _ := record["fields"].([]any)
	for _, item := range items {
		if field, ok := item.(map[string]any); ok {
			fields = append(fields, field)
		}
	}
	return fields
}

// withParts returns a copy of a type in which each type directly within it is replaced.
func withParts(object map[string]any, replace func(part any) any) map[string]any {
	changed := maps.Clone(object)
	switch object["type"] {
	case "array":
		changed["items"] = replace(object["items"])
	case "map":
		changed["values"] = replace(object["values"])
	case "record", "error":
		fields := []any{}
		for _, field := range fieldsOf(object) {
			field = maps.Clone(field)
			field["type"] = replace(field["type"])
			fields = append(fields, map[string]any(field))
		}
		changed["fields"] = fields
	}
	return changed
}

func withBranches(union []any, replace func(part any) any) []any {
	changed := slices.Clone(union)
	for i, branch := range union {
		changed[i] = replace(branch)
	}
	return changed
}

func isNamed(object map[string]any) bool {
	kind, _ := object["type"].(string)
	return kind == "record" || kind == "error" || kind == "enum" || kind == "fixed"
}

func fullName(space, name string) string {
	if space == "" || strings.Contains(name, ".") {
		return name
	}
	return space + "." + name
}

// namedTypes has the types that a schema has defined so far, by their full names.
type namedTypes map[string]any

// inline returns a type with each reference replaced by its definition, and each named type with its own namespace.
// Any part of the result can be moved to another schema.
func (n namedTypes) inline(t any, space string) any {
	switch t := t.(type) {
	case string:
		if defined, ok := n[fullName(space, t)]; ok {
			return defined
		}
	case []any:
		return withBranches(t, func(branch any) any { return n.inline(branch, space) })
	case map[string]any:
		return n.inlineObject(t, space)
	}
	return t
}

func (n namedTypes) inlineObject(object map[string]any, space string) any {
	if len(object) == 1 {
		// {"type": "long"} is "long".
		return n.inline(object["type"], space)
	}
	if !isNamed(object) {
		return withParts(object, func(part any) any { return n.inline(part, space) })
	}
	if own, ok := object["namespace"].(string); ok {
		space = own
	}
	name := fullName(space, fmt.Sprint(object["name"]))
	dot := strings.LastIndexByte(name, '.')
	space = name[:max(dot, 0)]
	defined := withParts(object, func(part any) any { return n.inline(part, space) })
	defined["name"], defined["namespace"] = name[dot+1:], space
	n[name] = defined
	return defined
}
