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
	NewDataType              *types.Type
	NewNullability           bool
	NewComment               *string
	Move                     struct{ FieldName, ReferenceFieldName string }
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
	case "updateColumnPosition":
		at := types.IndexOfName(s.Fields, c.Move.FieldName)
		if at < 0 {
			return missing("COLUMN", c.Move.FieldName)
		}
		moved := s.Fields[at]
		s.Fields = slices.Delete(s.Fields, at, at+1)
		s.Fields = slices.Insert(s.Fields, types.IndexOfName(s.Fields, c.Move.ReferenceFieldName)+1, moved)
		return nil
	}
	fields := &s.Fields
	for _, name := range c.FieldNames[:len(c.FieldNames)-1] {
		at := types.IndexOfName(*fields, name)
		if at < 0 {
			return missing("COLUMN", name)
		}
		fields = &(*fields)[at].Type.Fields
	}
	return c.applyAmong(s, fields)
}

func (c change) applyAmong(s *spec.Schema, fields *[]types.Field) error {
	name := c.FieldNames[len(c.FieldNames)-1]
	at := types.IndexOfName(*fields, name)
	switch {
	case c.Action == "addColumn" && at >= 0:
		return taken("COLUMN", name)
	case c.Action == "addColumn":
		added := types.Field{Name: name, Type: c.DataType, Description: c.Comment}
		number(&added, &s.HighestFieldID)
		*fields = append(*fields, added)
		return nil
	case at < 0:
		return missing("COLUMN", name)
	}
	switch field := &(*fields)[at]; c.Action {
	case "dropColumn":
		*fields = slices.Delete(*fields, at, at+1)
	case "renameColumn":
		if len(c.FieldNames) == 1 {
			renameColumn(s, at, c.NewName)
		}
		field.Name = c.NewName
	case "updateColumnType":
		c.NewDataType.NotNull = field.Type.NotNull
		field.Type = c.NewDataType
	case "updateColumnNullability":
		field.Type = field.Type.Nullable()
		field.Type.NotNull = !c.NewNullability
	case "updateColumnComment":
		field.Description = c.NewComment
	case "updateColumnDefaultValue":
		field.Default = c.NewDefaultValue
	default:
		return fault.InvalidArgument.Errorf("unknown action %q", c.Action)
	}
	return nil
}

// renameColumn follows a column into the options only where it stands alone in them.
func renameColumn(s *spec.Schema, at int, to string) {
	from := s.Fields[at].Name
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
