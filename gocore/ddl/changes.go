package ddl

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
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
		if at < 0 || !s.Options.Reader().Bool("add-column-before-partition", false) {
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
		s.Fields[types.IndexOfName(s.Fields, from)].Name = to
		if at := slices.Index(s.PrimaryKeys, from); at >= 0 {
			s.PrimaryKeys[at] = to
		}
		rename := func(list string) string {
			names := strings.Split(list, ",")
			for i, name := range names {
				if strings.TrimSpace(name) == from {
					names[i] = to
				}
			}
			return strings.Join(names, ",")
		}
		renamed := spec.Options{}
		for key, value := range s.Options {
			if listsColumns(key) {
				value = rename(value)
			}
			if owners, setting, ok := cutFieldOption(key); ok {
				key = fieldsPrefix + rename(owners) + "." + setting
			}
			renamed[key] = value
		}
		s.Options = renamed
		return nil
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
		maps.DeleteFunc(s.Options, func(key, _ string) bool {
			owner, setting, _ := cutFieldOption(key)
			return owner == name && setting != sequenceGroup
		})
		return nil
	}}
}

// AlterOptions sets some options and removes others.
func AlterOptions(set spec.Options, unset []string) Change {
	data := versions.SchemaChange{Action: versions.AlterOptions, Set: set, Unset: unset}
	return Change{data, func(ctx context.Context, store *meta.Store, s *spec.Schema) error {
		before := s.Options
		s.Options = before.With(set)
		for _, key := range unset {
			if _, both := set[key]; both {
				return fault.InvalidArgument.Errorf("the option %s is both set and unset; choose one", key)
			}
			delete(s.Options, key)
		}
		snapshots, err := store.IDs(ctx, meta.Snapshots)
		if err != nil {
			return err
		}
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(set)), unset) {
			if why := whyFixed(key, before, s.Options, len(snapshots) > 0); why != "" && before[key] != s.Options[key] {
				return fault.InvalidArgument.Errorf("the option %s cannot be changed%s; copy the rows to a new table", key, why)
			}
		}
		return nil
	}}
}

// whyFixed says when a change of an option is forbidden, or returns "" if this one is not.
func whyFixed(key string, before, after spec.Options, hasSnapshots bool) string {
	old, now := before.Reader(), after.Reader()
	switch {
	case slices.Contains([]string{"type", "path", "primary-key", "partition"}, key):
		return " at all"
	case !hasSnapshots:
		return ""
	case slices.Contains(spec.ImmutableOptions, key):
		return " once the table has been written to"
	case key == "bucket" && (old.Int(key, -1) == -1) != (now.Int(key, -1) == -1):
		return " to or from -1"
	case key == deletionVectors && old.Bool(key, false) != now.Bool(key, false) &&
		!old.Bool("deletion-vectors.modifiable", false):
		return " unless deletion-vectors.modifiable is true"
	case (strings.HasSuffix(key, "ignore-delete") || key == "ignore-update-before") &&
		old.Bool(key, false) && !now.Bool(key, false):
		return " from true to false"
	default:
		return ""
	}
}
