package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Merge says what becomes of the rows of a source and of a table, which match where some columns are equal. Its
// formulas and filters see each pair as two ROW columns, source and target.
type Merge struct {
	// On names the columns to match by. Nil means the primary key. Outside that, a null matches nothing.
	On []string
	// Update changes the rows that match: as Set says or, without that, to the source's values in Columns. Nil Columns
	// are all that the source shares with the table.
	Update   bool
	Set      *Formula
	Columns  []string
	UpdateIf Condition
	// DeleteIf, unless nil, deletes the rows that match and of which it is true, in place of updating them. If it reads
	// only the source, it also keeps a row that matches none from being inserted.
	DeleteIf *Condition
	// Insert adds the source's rows that match none, and DeleteMissing removes the table's.
	Insert, DeleteMissing bool
	// Extra names the source's columns that the table need not have, because they are there for a formula or a filter.
	Extra []string
}

// Merging is a Merge with its source.
type Merging struct {
	Merge
	source *source
	// stored names the source's columns whose values may reach the table.
	stored []string
}

// Close frees the source.
func (m *Merging) Close() { m.source.close() }

// From reads all of a source, and returns the statement that merges it. Past partBytes the source waits in a temporary
// file, and the table is read once for each part of that size.
func (m Merge) From(
	ctx context.Context, schema *spec.Schema, rows array.RecordReader, partBytes int,
) (*Merging, error) {
	if m.On == nil {
		m.On = schema.PrimaryKeys
	}
	if len(m.On) == 0 {
		return nil, fault.InvalidArgument.Errorf(
			"a merge needs columns to match rows by; name them in on, which only a primary key can stand in for")
	}
	if _, err := schema.FieldsNamed(slices.Concat(m.On, m.Columns)); err != nil {
		return nil, err
	}
	takesAll := m.Insert || (m.Update && m.Set == nil && m.Columns == nil)
	for _, name := range namesIn(rows.Schema()) {
		// Passed over, a misspelt column would leave the real one null or stale.
		if _, err := schema.FieldsNamed([]string{name}); err != nil && takesAll && !slices.Contains(m.Extra, name) {
			return nil, fault.InvalidArgument.Errorf("the source has a column that no expression reads, and %w; "+
				"leave it out, or add it to the table, as %s does", err, advice.MergeSchema)
		}
	}
	for _, name := range m.Columns {
		if rows.Schema().NumFields() > 0 && !rows.Schema().HasField(name) {
			return nil, fault.InvalidArgument.Errorf("the source lacks the column %q, which is to be updated; add it", name)
		}
	}
	s, err := readSource(ctx, schema, rows, m.On, partBytes)
	if err != nil {
		return nil, err
	}
	if m.Columns == nil {
		m.Columns = slices.DeleteFunc(s.shared(schema), func(name string) bool { return slices.Contains(m.On, name) })
	}
	stored := m.Columns
	if m.Insert {
		stored = s.shared(schema)
	}
	if rows.Schema().NumFields() == 0 {
		// There is no row to apply them to, and no telling which columns the source would have had.
		m.Update, m.UpdateIf, m.DeleteIf, stored = false, Condition{}, nil, nil
	}
	return &Merging{m, s, stored}, nil
}

// shared names the source's columns that a table has too.
func (s *source) shared(schema *spec.Schema) []string {
	return slices.DeleteFunc(types.Names(s.fields), func(name string) bool {
		return types.IndexOfName(schema.Fields, name) < 0
	})
}
