package ddl

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Definition describes a new table. The ids of its fields are ignored.
type Definition struct {
	Fields                     []types.Field
	PrimaryKeys, PartitionKeys []string
	Options                    spec.Options
	Comment                    *string
}

// Schema returns the first schema of a table so defined, if Java would accept it.
func (d Definition) Schema() (*spec.Schema, error) {
	s := &spec.Schema{
		Version: spec.SchemaVersion, HighestFieldID: -1, Options: tidied(d.Options.With(nil)), Comment: d.Comment,
		PrimaryKeys: d.PrimaryKeys, PartitionKeys: d.PartitionKeys,
	}
	for o, keys := range keyOptions(s) {
		if named := s.Options.Reader().List(o.Key); len(named) > 0 {
			if len(*keys) > 0 {
				return nil, fault.InvalidArgument.Errorf("the option %s repeats the keys that were given; drop one", o)
			}
			*keys = named
		}
		delete(s.Options, o.Key)
	}
	// This comes along with the options of a table that was opened on a branch. Stored, it would make Java look there.
	delete(s.Options, option.Branch.Key)
	for _, field := range d.Fields {
		s.Fields = append(s.Fields, numbered(field, &s.HighestFieldID))
	}
	setKeyNullability(s)
	c := check(s)
	c.excludes(option.AutoCreate, option.AutoCreate.In(s.Options), "a catalog")
	return s, c.refusal()
}

// CheckDefaults refuses a definition in which a column has a default that writers could not store.
func (d Definition) CheckDefaults() error {
	for i := range d.Fields {
		if err := checkDefault([]string{d.Fields[i].Name}, &d.Fields[i]); err != nil {
			return err
		}
	}
	return nil
}

// keyOptions returns the options that may stand for a schema's keys when it is defined.
func keyOptions(s *spec.Schema) map[*option.Option]*[]string {
	return map[*option.Option]*[]string{
		option.PrimaryKey.Option: &s.PrimaryKeys, option.Partition.Option: &s.PartitionKeys,
	}
}

// setKeyNullability makes the columns of the primary key NOT NULL or, if the options ask for that, nullable.
func setKeyNullability(s *spec.Schema) {
	for i, field := range s.Fields {
		switch {
		case !slices.Contains(s.PrimaryKeys, field.Name):
		case option.NullableKey.In(s.Options):
			s.Fields[i].Type = field.Type.Nullable()
		default:
			s.Fields[i].Type = field.Type.Required()
		}
	}
}

// numbered gives a column, and then the fields within it, the ids after highest. As in Java, one of those comes after
// its own parts.
func numbered(field types.Field, highest *int) types.Field {
	*highest++
	field.ID = *highest
	field.Type = numberedParts(field.Type, highest)
	return field
}

func numberedParts(t *types.Type, highest *int) *types.Type {
	changed := *t
	changed.Fields = slices.Clone(t.Fields)
	for i, part := range t.Fields {
		changed.Fields[i].Type = numberedParts(part.Type, highest)
		if t.Kind == types.Row {
			*highest++
			changed.Fields[i].ID = *highest
		}
	}
	return &changed
}

// Create writes a table's first schema, or fails with fault.AlreadyExists.
func Create(ctx context.Context, store *meta.Store, schema *spec.Schema) error {
	if err := CheckNew(ctx, schema); err != nil {
		return err
	}
	return CreateChecked(ctx, store, schema)
}

// CreateChecked is Create for a schema that has passed CheckNew.
func CreateChecked(ctx context.Context, store *meta.Store, schema *spec.Schema) error {
	if _, err := store.Layout(schema); err != nil {
		return err
	}
	ids, err := store.IDs(ctx, meta.Schemas)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		err = store.CreateSchema(ctx, schema)
	}
	if len(ids) > 0 || errors.Is(err, fault.AlreadyExists) {
		return fault.AlreadyExists.Errorf("there is a table at %s already; open it, or drop it first", store)
	}
	return err
}
