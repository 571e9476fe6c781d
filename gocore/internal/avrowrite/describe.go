package avrowrite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const namespace = "org.apache.paimon.avro.generated"

// typeJSON and fieldJSON spell a schema, with their keys in Java's order.
type typeJSON struct {
	Type      string `json:"type"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Fields    []any  `json:"fields,omitzero"`
	Items     any    `json:"items,omitempty"`
	Values    any    `json:"values,omitempty"`
	Logical   string `json:"logicalType,omitempty"`
	Precision int    `json:"precision,omitempty"`
	Scale     *int   `json:"scale,omitempty"`
}

type fieldJSON struct {
	Name    string          `json:"name"`
	Type    any             `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
}

var plainTypes = map[types.Kind]any{
	types.Boolean: "boolean", types.TinyInt: "int", types.SmallInt: "int", types.Int: "int", types.BigInt: "long",
	types.Float: "float", types.Double: "double", types.Char: "string", types.VarChar: "string",
	types.Binary: "bytes", types.VarBinary: "bytes",
	types.Date: typeJSON{Type: "int", Logical: "date"}, types.Time: typeJSON{Type: "int", Logical: "time-millis"},
}

// HasTextKeys reports whether an array, map or multiset is written as an Avro map. Other maps are arrays of records.
func HasTextKeys(t *types.Type) bool { return t.Kind != types.Array && t.Fields[0].Type.IsText() }

// describer spells one schema, in which a name may be defined only once.
type describer struct {
	carried map[string]*carriedRecord
	// defined has the named types so far, by full name. Those of known fields are nil, and so equal no other.
	defined map[string]map[string]any
}

func newDescriber(carried map[string]*carriedRecord) *describer {
	return &describer{carried: carried, defined: map[string]map[string]any{}}
}

func (d *describer) record(fields []types.Field, place string) (typeJSON, error) {
	record := typeJSON{Type: "record", Name: d.freeName(namespace, place), Fields: []any{}}
	d.defined[fullName(namespace, record.Name)] = nil
	for _, field := range fields {
		described, err := d.describe(field.Type, Place(place, field.Name))
		if err != nil {
			return record, err
		}
		spelt := &fieldJSON{Name: field.Name, Type: described}
		if !field.Type.NotNull {
			spelt.Default = json.RawMessage("null")
		}
		record.Fields = append(record.Fields, spelt)
	}
	if carried := d.carried[place]; carried != nil {
		for _, field := range carried.fields {
			record.Fields = append(record.Fields, d.unknownField(field.declaration))
		}
	}
	return record, nil
}

// freeName returns name, or one like it if that is taken. A type's name has no part in how its values are encoded.
func (d *describer) freeName(space, name string) string {
	for {
		if _, taken := d.defined[fullName(space, name)]; !taken {
			return name
		}
		name += "_"
	}
}

func (d *describer) unknownField(field declaration) declaration {
	field = maps.Clone(field)
	field["type"] = d.unknownType(field["type"])
	return field
}

// unknownType undoes namedTypes.inline: a named type that comes again becomes a reference.
func (d *describer) unknownType(t any) any {
	if union, ok := t.([]any); ok {
		return withBranches(union, d.unknownType)
	}
	object, ok := t.(map[string]any)
	if !ok {
		return t
	}
	if !isNamed(object) {
		return withParts(object, d.unknownType)
	}
	// Not every reader can refer to a type without a namespace from within one.
	space, _ := object["namespace"].(string)
	space = cmp.Or(space, namespace)
	name := fmt.Sprint(object["name"])
	if reflect.DeepEqual(d.defined[fullName(space, name)], object) {
		return fullName(space, name)
	}
	name = d.freeName(space, name)
	d.defined[fullName(space, name)] = object
	spelt := withParts(object, d.unknownType)
	spelt["name"], spelt["namespace"] = name, space
	return spelt
}

// describe spells a type. A record within it takes the given name.
func (d *describer) describe(t *types.Type, name string) (described any, err error) {
	var part any
	switch {
	case plainTypes[t.Kind] != nil:
		described = plainTypes[t.Kind]
	case t.Kind == types.Decimal:
		described = typeJSON{Type: "bytes", Logical: "decimal", Precision: t.Precision, Scale: &t.Scale}
	case t.IsTimestamp() && t.Unit() != arrow.Nanosecond:
		logical := "timestamp-millis"
		if t.Unit() == arrow.Microsecond {
			logical = "timestamp-micros"
		}
		// Paimon has Avro's two meanings the wrong way round.
		if t.Kind == types.TimestampLTZ {
			logical = "local-" + logical
		}
		described = typeJSON{Type: "long", Logical: logical}
	case t.Kind == types.Row:
		described, err = d.record(t.Fields, name)
	case t.Kind == types.Array:
		part, err = d.describe(t.Fields[0].Type, name)
		described = typeJSON{Type: "array", Items: part}
	case t.IsRepeated() && HasTextKeys(t):
		part, err = d.describe(t.Fields[1].Type, name)
		described = typeJSON{Type: "map", Values: part}
	case t.IsRepeated():
		var entry typeJSON
		entry, err = d.record(t.Fields, name)
		if err != nil {
			return nil, err
		}
		entry.Fields[0].(*fieldJSON).Default = nil
		described = typeJSON{Type: "array", Items: entry, Logical: "map"}
	default:
		err = fault.Unsupported.Errorf("an Avro file cannot hold the type %s", t)
	}
	if !t.NotNull {
		described = []any{"null", described}
	}
	return described, err
}
