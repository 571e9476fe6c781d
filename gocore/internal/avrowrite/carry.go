package avrowrite

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	hamba "github.com/hamba/avro/v2"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// ErrConflict is rows that cannot lie in one file, because they give one unknown field different types.
var ErrConflict = errors.New("writers gave it different types")

var errValues = fault.InvalidArgument.Errorf("the values of some unknown fields do not match their schema")

func cannotCarry(cause error) error {
	return fault.Unsupported.Errorf("another writer added a field that this client cannot keep: %w; "+
		"write with the Paimon that added it", cause)
}

// survey finds out which unknown fields the records of a file have.
type survey struct {
	// places has the distinct schemas of unknown fields at each place, in the order in which they came.
	places map[string][]string
	// bare lists the places at which some record has no unknown field.
	bare []string
}

func newSurvey() *survey { return &survey{places: map[string][]string{}} }

func (s *survey) note(place, schema string) {
	switch {
	case schema == "" && !slices.Contains(s.bare, place):
		s.bare = append(s.bare, place)
	case schema != "" && !slices.Contains(s.places[place], schema):
		s.places[place] = append(s.places[place], schema)
	}
}

func (s *survey) carried() (map[string]*carriedRecord, error) {
	records := map[string]*carriedRecord{}
	for place, schemas := range s.places {
		if slices.Contains(s.bare, place) {
			schemas = append(schemas, "")
		}
		record, err := newCarriedRecord(schemas)
		if err != nil {
			return nil, cannotCarry(err)
		}
		records[place] = record
	}
	return records, nil
}

// declaration is a field as a schema spells it. Its type refers to nothing outside itself.
type declaration map[string]any

func (d declaration) name() string { return fmt.Sprint(d["name"]) }

// branches returns the types that a value may have, and whether it starts with the number of its own.
func (d declaration) branches() (branches []any, isUnion bool) {
	if union, ok := d["type"].([]any); ok {
		return union, true
	}
	return []any{d["type"]}, false
}

func isNull(branch any) bool { return branch == "null" }

// valueBranches returns the branches other than null.
func (d declaration) valueBranches() []any {
	branches, _ := d.branches()
	return slices.DeleteFunc(slices.Clone(branches), isNull)
}

func (d declaration) isNullable() bool {
	branches, _ := d.branches()
	return slices.ContainsFunc(branches, isNull)
}

// nullable returns the field with null as its first branch and its default.
func (d declaration) nullable() declaration {
	wider := maps.Clone(d)
	wider["type"] = append([]any{"null"}, d.valueBranches()...)
	wider["default"] = nil
	return wider
}

// absentValue returns the encoded value of a row that lacks the field, if the field's type has one.
func (d declaration) absentValue() (value []byte, ok bool) {
	branches, isUnion := d.branches()
	if d["default"] == nil {
		at := slices.IndexFunc(branches, isNull)
		if isUnion {
			value = binary.AppendVarint(nil, int64(at))
		}
		return value, at >= 0
	}
	// A default is a value of the first branch.
	first := maps.Clone(d)
	first["type"] = branches[0]
	text, err := json.Marshal(map[string]any{
		"type": "record", "name": RootPlace, "fields": []any{newDescriber(nil).unknownField(first)},
	})
	if err != nil {
		return nil, false
	}
	record, err := hamba.ParseBytesWithCache(text, "", &hamba.SchemaCache{})
	if err != nil {
		return nil, false
	}
	// The library writes the default of a field that it is not given.
	value, err = hamba.Marshal(record, map[string]any{})
	if isUnion {
		value = append([]byte{0}, value...)
	}
	return value, err == nil
}

// carriedRecord is the unknown fields of one record of the new file.
type carriedRecord struct {
	fields []carriedField
	// sources has, for each schema that rows come with, its fields.
	sources map[string][]declaration
}

type carriedField struct {
	declaration
	// absent is the value of a row that lacks the field.
	absent []byte
	// origins says where a row of each schema has the field, if it does.
	origins map[string]origin
}

type origin struct {
	position int
	isUnion  bool
	// branches has the number in the new file of each branch, or is nil if the new type is no union.
	branches []int64
}

func newCarriedRecord(schemas []string) (*carriedRecord, error) {
	r := &carriedRecord{sources: map[string][]declaration{}}
	for _, schema := range schemas {
		var fields []declaration
		if schema != "" {
			if err := decodeJSON([]byte(schema), &fields); err != nil {
				return nil, err
			}
		}
		r.sources[schema] = fields
		for position, field := range fields {
			if err := r.add(field, schema, position); err != nil {
				return nil, err
			}
		}
	}
	for i := range r.fields {
		r.complete(&r.fields[i])
	}
	return r, nil
}

func (r *carriedRecord) add(field declaration, schema string, position int) error {
	at := slices.IndexFunc(r.fields, func(f carriedField) bool { return f.name() == field.name() })
	if at < 0 {
		at = len(r.fields)
		r.fields = append(r.fields, carriedField{declaration: field, origins: map[string]origin{}})
	}
	merged := &r.fields[at]
	if !reflect.DeepEqual(unnamed(merged.valueBranches()), unnamed(field.valueBranches())) {
		return fmt.Errorf("%s: %w", field.name(), ErrConflict)
	}
	if field.isNullable() && !merged.isNullable() {
		merged.declaration = field
	}
	merged.origins[schema] = origin{position: position}
	return nil
}

// complete settles a field's type, once every schema is known, and how each schema's values turn into it.
func (r *carriedRecord) complete(field *carriedField) {
	if len(field.origins) < len(r.sources) {
		if _, ok := field.absentValue(); !ok {
			field.declaration = field.nullable()
		}
		field.absent, _ = field.absentValue()
	}
	targets, targetIsUnion := field.branches()
	for schema, from := range field.origins {
		branches, isUnion := r.sources[schema][from.position].branches()
		from.isUnion = isUnion
		if targetIsUnion {
			from.branches = renumber(branches, targets)
		}
		field.origins[schema] = from
	}
}

// renumber returns the number among targets of each branch. The two differ at most in where they have null.
func renumber(branches, targets []any) (numbers []int64) {
	null, next := slices.IndexFunc(targets, isNull), 0
	for _, branch := range branches {
		if isNull(branch) {
			numbers = append(numbers, int64(null))
			continue
		}
		if next == null {
			next++
		}
		numbers = append(numbers, int64(next))
		next++
	}
	return numbers
}

// unnamed returns a type without the names and comments of the types within it, which say nothing of its values.
func unnamed(t any) any {
	switch t := t.(type) {
	case []any:
		return withBranches(t, unnamed)
	case map[string]any:
		bare := withParts(t, unnamed)
		for _, key := range []string{"name", "namespace", "aliases", "doc"} {
			delete(bare, key)
		}
		return bare
	default:
		return t
	}
}

func (r *carriedRecord) write(w *Writer, schema string, values []byte) {
	parts, ok := splitValues(values)
	if !ok || len(parts) != len(r.sources[schema]) {
		w.Fail(errValues)
		return
	}
	for i := range r.fields {
		if from, has := r.fields[i].origins[schema]; has {
			from.write(w, parts[from.position])
		} else {
			_, _ = w.Write(r.fields[i].absent)
		}
	}
}

// write copies a value, under the number that its branch has in the new file.
func (o origin) write(w *Writer, value []byte) {
	var branch int64
	if o.isUnion {
		var size int
		branch, size = binary.Varint(value)
		if size <= 0 || branch < 0 || branch >= int64(max(len(o.branches), 1)) {
			w.Fail(errValues)
			return
		}
		value = value[size:]
	}
	if o.branches != nil {
		w.WriteLong(o.branches[branch])
	}
	_, _ = w.Write(value)
}
