package ddl

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// AddColumn adds a column, which is null in the rows that there are.
func AddColumn(field types.Field) Change {
	data := versions.SchemaChange{Action: versions.AddColumn, Column: field}
	return Change{data, func(_ context.Context, _ *meta.Store, s *spec.Schema) error {
		if err := checkFree(s, field.Name); err != nil {
			return err
		}
		if field.Type.NotNull {
			return fault.InvalidArgument.Errorf(
				"the new column %q cannot be NOT NULL: the rows that there are have no value for it", field.Name)
		}
		at := slices.IndexFunc(s.Fields, func(f types.Field) bool { return slices.Contains(s.PartitionKeys, f.Name) })
		if at < 0 || !option.AddColumnBeforePartition.In(s.Options) {
			at = len(s.Fields)
		}
		s.Fields = slices.Insert(s.Fields, at, numbered(field, &s.HighestFieldID))
		return nil
	}}
}

func checkFree(s *spec.Schema, name string) error {
	if types.IndexOfName(s.Fields, name) >= 0 {
		return fault.AlreadyExists.Errorf("the table has a column %q already; choose another name", name)
	}
	return nil
}

// RenameColumn renames a column, in the keys and options too.
func RenameColumn(from, to string) Change {
	data := versions.SchemaChange{Action: versions.RenameColumn, Column: types.Field{Name: from}, NewName: to}
	return Change{data, func(_ context.Context, _ *meta.Store, s *spec.Schema) error {
		if _, err := s.FieldsNamed([]string{from}); err != nil {
			return err
		}
		if slices.Contains(s.PartitionKeys, from) {
			return fault.InvalidArgument.Errorf("the partition column %q cannot be renamed: it names directories", from)
		}
		if err := checkFree(s, to); err != nil {
			return err
		}
		field := &s.Fields[types.IndexOfName(s.Fields, from)]
		if holdsBlob(field.Type) {
			return fault.InvalidArgument.Errorf("the column %q cannot be renamed: its blob files go by its name", from)
		}
		field.Name = to
		if at := slices.Index(s.PrimaryKeys, from); at >= 0 {
			s.PrimaryKeys[at] = to
		}
		var err error
		s.Options, err = option.RenameColumn(s.Options, from, to)
		return err
	}}
}

// DropColumn removes a column, with the options that are only about it.
func DropColumn(name string) Change {
	data := versions.SchemaChange{Action: versions.DropColumn, Column: types.Field{Name: name}}
	return Change{data, func(_ context.Context, _ *meta.Store, s *spec.Schema) error {
		if _, err := s.FieldsNamed([]string{name}); err != nil {
			return err
		}
		if slices.Contains(s.PrimaryKeys, name) || slices.Contains(s.PartitionKeys, name) {
			return fault.InvalidArgument.Errorf("the column %q cannot be dropped: it is a primary or partition key", name)
		}
		s.Fields = slices.DeleteFunc(s.Fields, func(f types.Field) bool { return f.Name == name })
		var err error
		s.Options, err = option.DropColumn(s.Options, name)
		return err
	}}
}
