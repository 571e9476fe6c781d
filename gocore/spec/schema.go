package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/jsonfields"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// SchemaVersion is the newest version of schema file that is understood, and the one that is written.
const SchemaVersion = 3

// Schema is a schema file. It is shared once read, so it never changes.
type Schema struct {
	Version        int           `json:"version"`
	ID             int64         `json:"id"`
	Fields         []types.Field `json:"fields"`
	HighestFieldID int           `json:"highestFieldId"`
	PartitionKeys  []string      `json:"partitionKeys"`
	PrimaryKeys    []string      `json:"primaryKeys"`
	Options        Options       `json:"options"`
	Comment        *string       `json:"comment,omitempty"`
	TimeMillis     int64         `json:"timeMillis"`

	// unknown is what a newer Paimon added. A copy keeps it, and so the next schema does.
	unknown jsonfields.Unknown
}

var schemaKeys = jsonfields.KeysOf[Schema]()

// ParseSchema reads a schema file, and makes explicit the defaults that older versions implied.
func ParseSchema(data []byte) (*Schema, error) {
	s := &Schema{Version: 1}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, err
	}
	if s.Version < 1 || s.Version > SchemaVersion {
		return nil, fault.Unsupported.Errorf("schema version %d is not supported; the newest known is %d",
			s.Version, SchemaVersion)
	}
	if len(s.Fields) == 0 || slices.ContainsFunc(s.Fields, func(f types.Field) bool { return f.Type == nil }) {
		return nil, errors.New("it has no fields, or one without a type")
	}
	for _, name := range slices.Concat(s.PartitionKeys, s.PrimaryKeys) {
		if types.IndexOfName(s.Fields, name) < 0 {
			return nil, fmt.Errorf("the key %q is not a column", name)
		}
	}
	implied := Options{}
	if s.Version <= 1 {
		implied[option.Bucket.Key] = "1"
	}
	if s.Version <= 2 {
		implied[option.FileFormat.Key] = "orc"
	}
	s.Options = implied.With(s.Options)
	var err error
	s.unknown, err = jsonfields.Of(data, schemaKeys)
	return s, err
}

// Marshal returns the schema file.
func (s *Schema) Marshal() ([]byte, error) {
	// Java reads no null in place of an empty list.
	whole := *s
	whole.PartitionKeys = append([]string{}, s.PartitionKeys...)
	whole.PrimaryKeys = append([]string{}, s.PrimaryKeys...)
	whole.Options = s.Options.With(nil)
	return marshal(&whole, s.unknown)
}

func marshal(value any, unknown jsonfields.Unknown) ([]byte, error) {
	object, err := unknown.Marshal(value)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, append(object, '\n'), "", "  ")
	return out.Bytes(), err
}

// HasPrimaryKey reports whether the table merges rows by key.
func (s *Schema) HasPrimaryKey() bool { return len(s.PrimaryKeys) > 0 }

// PartitionFields returns the fields of a partition, in their declared order.
func (s *Schema) PartitionFields() []types.Field {
	fields, _ := s.FieldsNamed(s.PartitionKeys)
	return fields
}

// KeyFields returns the fields that files are sorted by: the primary key in its declared order, less
// the partition columns.
func (s *Schema) KeyFields() []types.Field {
	fields, _ := s.FieldsNamed(s.PrimaryKeys)
	return slices.DeleteFunc(fields, func(f types.Field) bool { return slices.Contains(s.PartitionKeys, f.Name) })
}

// StoredFields returns the table's columns and then, for a primary-key table, _SEQUENCE_NUMBER and _VALUE_KIND.
func (s *Schema) StoredFields() []types.Field {
	if !s.HasPrimaryKey() {
		return s.Fields
	}
	return slices.Concat(s.Fields, []types.Field{SequenceNumberField, ValueKindField})
}

// FieldsNamed returns the columns with those names, in that order.
func (s *Schema) FieldsNamed(names []string) ([]types.Field, error) {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		at := types.IndexOfName(s.Fields, name)
		if at < 0 {
			return nil, fault.InvalidArgument.Errorf("there is no column %q; the columns are %q", name, types.Names(s.Fields))
		}
		fields[i] = s.Fields[at]
	}
	return fields, nil
}

// Equal reports whether two schemas would be the same file.
func (s *Schema) Equal(other *Schema) bool {
	ours, err := s.Marshal()
	theirs, otherErr := other.Marshal()
	return err == nil && otherErr == nil && bytes.Equal(ours, theirs)
}
