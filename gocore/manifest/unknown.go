package manifest

import (
	"bytes"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/internal/avrowrite"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Unknown is the fields of one record that a newer writer added. Encoding the record writes them again. Records
// share it, so it never changes.
type Unknown struct {
	// Schema is a JSON list of Avro fields.
	Schema string
	// Values has the encoded value of each, behind its size.
	Values []byte
}

// keepingUnknown returns a type in which every record ends with a column for its unknown fields.
func keepingUnknown(t *types.Type, place string) *types.Type {
	changed := *t
	changed.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		if t.Kind == types.Row {
			changed.Fields[i].Type = keepingUnknown(field.Type, avrowrite.Place(place, field.Name))
		} else {
			changed.Fields[i].Type = keepingUnknown(field.Type, place)
		}
	}
	if t.Kind == types.Row {
		changed.Fields = append(changed.Fields, avrowrite.UnknownColumn(place))
	}
	return &changed
}

// unknownSchemas declares the unknown fields of the files that have one Avro schema.
type unknownSchemas struct {
	fileSchema []byte
	byPlace    map[string]string
}

// unknownReader makes the Unknowns of one file.
type unknownReader struct {
	layout  *layout
	file    []byte
	schemas *unknownSchemas
	// last has the latest Unknown of each place. Most often the next is the same: all nulls.
	last map[string]*Unknown
	err  error
}

func (r *unknownReader) read(place string, values []byte) *Unknown {
	if last := r.last[place]; last != nil && bytes.Equal(last.Values, values) {
		return last
	}
	if r.last == nil {
		r.last = map[string]*Unknown{}
		r.schemas, r.err = r.layout.unknownSchemasOf(r.file)
	}
	if r.err != nil {
		return nil
	}
	r.last[place] = &Unknown{Schema: r.schemas.byPlace[place], Values: bytes.Clone(values)}
	return r.last[place]
}

func (l *layout) unknownSchemasOf(file []byte) (*unknownSchemas, error) {
	fileSchema, err := avro.SchemaOf(file)
	if err != nil {
		return nil, err
	}
	if last := l.lastUnknown.Load(); last != nil && bytes.Equal(last.fileSchema, fileSchema) {
		return last, nil
	}
	byPlace, err := avrowrite.UnknownSchemas(fileSchema, l.decoded)
	if err != nil {
		return nil, err
	}
	schemas := &unknownSchemas{bytes.Clone(fileSchema), byPlace}
	l.lastUnknown.Store(schemas)
	return schemas, nil
}
