package resttest

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// change is any of the schema changes that our client sends.
type change struct {
	Action                   string
	Key, Value, NewName      string
	FieldNames               []string
	DataType                 *types.Type
	Comment, NewDefaultValue *string
}

func (b *branch) alter(r request) (any, error) {
	var body struct{ Changes []change }
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	schema, err := b.files.LatestSchema(r.Context())
	if err != nil {
		return nil, err
	}
	for _, c := range body.Changes {
		if err := c.apply(schema); err != nil {
			return nil, err
		}
	}
	schema.ID++
	return nil, b.files.CreateSchema(r.Context(), schema)
}

func (c change) apply(s *spec.Schema) error {
	switch c.Action {
	case "setOption":
		s.Options[c.Key] = c.Value
		return nil
	case "removeOption":
		delete(s.Options, c.Key)
		return nil
	}
	name := c.FieldNames[0]
	at := types.IndexOfName(s.Fields, name)
	switch {
	case c.Action == "addColumn" && at >= 0:
		return taken("COLUMN", name)
	case c.Action == "addColumn":
		s.Fields = append(s.Fields, types.Field{Name: name, Type: c.DataType, Description: c.Comment})
		number(&s.Fields[len(s.Fields)-1], &s.HighestFieldID)
	case at < 0:
		return missing("COLUMN", name)
	case c.Action == "dropColumn":
		s.Fields = slices.Delete(s.Fields, at, at+1)
	case c.Action == "renameColumn":
		renameColumn(s, at, c.NewName)
	case c.Action == "updateColumnDefaultValue":
		s.Fields[at].Default = c.NewDefaultValue
	default:
		return fault.InvalidArgument.Errorf("unknown action %q", c.Action)
	}
	return nil
}

// renameColumn follows a column into the options only where it stands alone in them.
func renameColumn(s *spec.Schema, at int, to string) {
	from := s.Fields[at].Name
	s.Fields[at].Name = to
	if key := slices.Index(s.PrimaryKeys, from); key >= 0 {
		s.PrimaryKeys[key] = to
	}
	for _, key := range []string{option.BucketKey.Key, option.SequenceField.Key} {
		if s.Options[key] == from {
			s.Options[key] = to
		}
	}
}

// number gives new ids to a field and those within it.
func number(field *types.Field, highest *int) {
	*highest++
	field.ID = *highest
	for i := range field.Type.Fields {
		number(&field.Type.Fields[i], highest)
	}
}

func highestID(fields []types.Field) int {
	highest := -1
	for _, field := range fields {
		highest = max(highest, field.ID, highestID(field.Type.Fields))
	}
	return highest
}
