package dml

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/ingest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// source is all rows of a merge, with an index of the columns that they match by.
type source struct {
	*parts
	on []string
	// nullsMatch says that those columns are the primary key, in which a null is a value like any other.
	nullsMatch bool
	// first has, by its digest, the first row with each key. repeated marks those that later rows share their key with.
	first    map[xxh3.Uint128]int32
	repeated []bool
}

// readSource converts the columns that the table has to its types. The others keep theirs.
func readSource(
	ctx context.Context, schema *spec.Schema, rows array.RecordReader, on []string, partBytes int,
) (*source, error) {
	given := rows.Schema().Fields()
	if len(given) == 0 {
		// An empty list has no columns to tell. It stands for no rows of the table's.
		return emptySource(ctx, schema, rows, on)
	}
	var fields []types.Field
	for i, field := range given {
		t, err := sourceType(schema, field)
		if err != nil {
			return nil, err
		}
		fields = append(fields, types.Field{ID: i, Name: field.Name, Type: t.Nullable()})
	}
	for _, name := range on {
		if types.IndexOfName(fields, name) < 0 {
			return nil, fault.InvalidArgument.Errorf("the source lacks the column %q, by which rows are matched; add it", name)
		}
	}
	stream, err := ingest.Convert(ctx, rows, fields)
	if err != nil {
		return nil, err
	}
	s := newSource(schema, fields, on, partBytes)
	err = column.Drain(stream, s.take)
	if err == nil {
		err = s.end()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func newSource(schema *spec.Schema, fields []types.Field, on []string, partBytes int) *source {
	return &source{
		parts: newParts(fields, partBytes), on: on, nullsMatch: isPrimaryKey(schema, on), first: map[xxh3.Uint128]int32{},
	}
}

// under returns the source with the types that its columns have in another schema. If that takes a copy, the caller
// closes the copy.
func (s *source) under(ctx context.Context, schema *spec.Schema) (*source, error) {
	fields, differs := slices.Clone(s.fields), false
	for i, field := range fields {
		at := types.IndexOfName(schema.Fields, field.Name)
		if at >= 0 && !schema.Fields[at].Type.SameValues(field.Type) {
			fields[i].Type, differs = schema.Fields[at].Type.Nullable(), true
		}
	}
	if !differs {
		return s, nil
	}
	converted := newSource(schema, fields, s.on, s.partBytes)
	err := s.each(func(p *part) error {
		rows, err := frame{s.fields, p.columns, column.FirstRows(p.rows)}.reader(nil)
		if err != nil {
			return err
		}
		defer rows.Release()
		stream, err := ingest.Convert(ctx, rows, fields)
		if err != nil {
			return err
		}
		return column.Drain(stream, converted.take)
	})
	if err == nil {
		err = converted.end()
	}
	if err != nil {
		converted.close()
		return nil, err
	}
	return converted, nil
}

func emptySource(ctx context.Context, schema *spec.Schema, rows array.RecordReader, on []string) (*source, error) {
	columns, err := collect(ctx, nil, rows, schema.Fields)
	if err == nil && columns[0].Len > 0 {
		err = fault.InvalidArgument.Errorf("the source has rows but no columns; give it at least %q", on)
	}
	if err != nil {
		return nil, err
	}
	return &source{parts: newParts(schema.Fields, 0), on: on}, nil
}

func sourceType(schema *spec.Schema, field arrow.Field) (*types.Type, error) {
	if at := types.IndexOfName(schema.Fields, field.Name); at >= 0 {
		return schema.Fields[at].Type, nil
	}
	if field.Type.ID() == arrow.NULL {
		// Any type holds only nulls.
		return types.String(), nil
	}
	own, err := ingest.Fields([]arrow.Field{field})
	if err != nil {
		return nil, err
	}
	return own[0].Type, nil
}

func isPrimaryKey(schema *spec.Schema, names []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(schema.PrimaryKeys)))
}

// keysOf returns, of some fields' columns, those that rows match by.
func (s *source) keysOf(fields []types.Field, columns []*column.Vector) []*column.Vector {
	keys := make([]*column.Vector, len(s.on))
	for i, name := range s.on {
		keys[i] = columns[types.IndexOfName(fields, name)]
	}
	return keys
}

// appendKey encodes a row's key, and reports false if it matches nothing. The padding of a CHAR does not count.
func (s *source) appendKey(encoded []byte, keys []*column.Vector, row int) ([]byte, bool) {
	for i, v := range keys {
		switch {
		case v.IsNull(row) && !s.nullsMatch:
			return encoded, false
		case v.Type.Kind == types.Char && !v.IsNull(row):
			encoded = fmt.Appendf(encoded, "%q", bytes.TrimRight(v.Bytes(row), " "))
		default:
			encoded = column.AppendIdentity(encoded, keys[i:i+1], row)
		}
	}
	return encoded, true
}

// take indexes a batch, and keeps its rows.
func (s *source) take(batch *column.Batch) error {
	if s.rows+batch.Rows > math.MaxInt32 {
		return fault.InvalidArgument.Errorf("the source of a merge has over %d rows; merge it in pieces", math.MaxInt32)
	}
	s.repeated = append(s.repeated, make([]bool, batch.Rows)...)
	keys := s.keysOf(s.fields, batch.Columns)
	var key []byte
	for row := range batch.Rows {
		var canMatch bool
		key, canMatch = s.appendKey(key[:0], keys, row)
		if !canMatch {
			continue
		}
		digest := xxh3.Hash128(key)
		if first, seen := s.first[digest]; seen {
			s.repeated[first] = true
		} else {
			s.first[digest] = int32(s.rows + row)
		}
	}
	return s.add(batch)
}

// match returns the rows of a table's batch whose source row is in a part, those rows of the part, and the rows that
// have no source row in any.
func (s *source) match(
	p *part, fields []types.Field, batch *column.Batch,
) (matched, partners, missing []int32, err error) {
	keys := s.keysOf(fields, batch.Columns)
	var key []byte
	for row := range batch.Rows {
		var canMatch bool
		key, canMatch = s.appendKey(key[:0], keys, row)
		switch partner, found := s.first[xxh3.Hash128(key)]; {
		case !canMatch || !found:
			missing = append(missing, int32(row))
		case s.repeated[partner]:
			return nil, nil, nil, fault.InvalidArgument.Errorf("more than one row of the source matches the row with %s, "+
				"so nothing was changed; keep one of them", DescribeKey(s.on, keys, row))
		case p.holds(partner):
			matched, partners = append(matched, int32(row)), append(partners, partner-p.first)
		}
	}
	return matched, partners, missing, nil
}

// DescribeKey spells a row's values in some named columns, for a message.
func DescribeKey(names []string, columns []*column.Vector, row int) string {
	parts := make([]string, len(names))
	for i, value := range column.RowAt(columns, row) {
		parts[i] = predicate.Column(names[i]).Equal(predicate.Stored(value, columns[i].Type)).String()
	}
	return strings.Join(parts, " and ")
}

// filter passes every row of the table that can have a source row in a part, and few others.
func (s *source) filter(p *part) *predicate.Filter {
	if p.rows == 0 {
		return predicate.Constant(false)
	}
	var filters []*predicate.Filter
	for i, v := range s.keysOf(s.fields, p.columns) {
		// A filter tells these values apart in other ways than a match does.
		if v.Type.IsNested() || v.Type.IsFloating() || v.Type.Kind == types.Char {
			continue
		}
		filter := amongValues(predicate.Column(s.on[i]), v)
		if s.nullsMatch && slices.Contains(v.Nulls, true) {
			filter = predicate.Or(filter, predicate.Column(s.on[i]).IsNull())
		}
		filters = append(filters, filter)
	}
	return predicate.And(filters...)
}

// mostListed is how many values a filter lists. Of more, it has only the range.
const mostListed = 1 << 17

func amongValues(term predicate.Term, v *column.Vector) *predicate.Filter {
	rows := slices.DeleteFunc(column.FirstRows(v.Len), func(row int32) bool { return v.IsNull(int(row)) })
	compare := column.CompareBy(v)
	slices.SortFunc(rows, compare)
	rows = slices.CompactFunc(rows, func(a, b int32) bool { return compare(a, b) == 0 })
	literal := func(row int32) any { return predicate.Stored(column.RowAt([]*column.Vector{v}, int(row))[0], v.Type) }
	if len(rows) > mostListed {
		return term.Between(literal(rows[0]), literal(rows[len(rows)-1]))
	}
	literals := make([]any, len(rows))
	for i, row := range rows {
		literals[i] = literal(row)
	}
	return term.In(literals...)
}
