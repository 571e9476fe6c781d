package views

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// BlameFields are the columns that a blame has after the key.
var BlameFields = slices.Concat([]types.Field{spec.RowKindField, columnField, oldField, newField}, scan.CommitFields)

// Blame gives a row for each cell that a change altered. An insert or a delete alters the cells that are not null.
type Blame struct {
	// Cells are the table's columns to compare.
	Cells []types.Field
	// Filter may use BlameFields and any of the table's columns. A cell passes if it does so with the values of the old
	// row, or with those of the new one.
	Filter *predicate.Predicate
	// Wanted are among the key's columns and BlameFields.
	Wanted []types.Field
}

// Narrowed returns the blame without the cells that its filter rules out by their name.
func (b Blame) Narrowed() Blame {
	names, known := b.Filter.Points(columnField.ID)
	if known {
		b.Cells = slices.DeleteFunc(slices.Clone(b.Cells), func(cell types.Field) bool {
			return !slices.Contains(names, types.Value(cell.Name))
		})
	}
	return b
}

// Of reads exact changes that have some fields: rowkind, the cells, and whatever else is wanted or filtered by.
func (b Blame) Of(changes column.Stream, fields []types.Field) column.Stream {
	return &blameStream{Blame: b, changes: changes, batch: rows{fields: fields}}
}

// A change becomes up to a row for each column, so one batch is given out in pieces of about this many cells.
const cellsPerBatch = 16 << 10

// cell is a column, by its position in Cells, and the rows of its old and its new value. A negative row is none.
type cell struct{ column, old, new int32 }

type blameStream struct {
	Blame
	changes column.Stream
	// batch is the changes at hand, of which those before next are done.
	batch rows
	next  int
	kinds []types.RowKind
	// same says, for each of Cells and the first row of each change, that the change left the cell alone.
	same    [][]bool
	speller speller
}

func (s *blameStream) Next() (*column.Batch, error) {
	for {
		if s.batch.Batch == nil || s.next == s.batch.Rows {
			s.batch.Free()
			var err error
			s.batch.Batch, err = s.changes.Next()
			if s.batch.Batch == nil {
				return nil, err
			}
			s.compare()
		}
		cells, err := s.passing(s.nextCells())
		if err != nil {
			return nil, err
		}
		if len(cells) > 0 {
			return s.output(cells), nil
		}
	}
}

func (s *blameStream) Close() {
	s.batch.Free()
	s.batch.Batch = nil
	s.changes.Close()
}

// compare starts on a new batch.
func (s *blameStream) compare() {
	s.next, s.kinds, s.same = 0, s.batch.kinds(), s.same[:0]
	updates := updatesIn(s.kinds)
	for _, field := range s.Cells {
		values, same := s.batch.column(field.ID), make([]bool, s.batch.Rows)
		copy(same, values.Nulls)
		for _, row := range updates {
			same[row] = false
		}
		for _, row := range unchanged(values, updates) {
			same[row] = true
		}
		s.same = append(s.same, same)
	}
}

// nextCells returns the altered cells of the next changes.
func (s *blameStream) nextCells() (cells []cell) {
	for s.next < s.batch.Rows && len(cells) < cellsPerBatch {
		first := s.next
		found := cell{old: -1, new: -1}
		if s.kinds[first].Retracts() {
			found.old = int32(first)
			s.next++
		}
		if s.kinds[first] != types.Delete {
			found.new = int32(s.next)
			s.next++
		}
		for i, same := range s.same {
			if !same[first] {
				found.column = int32(i)
				cells = append(cells, found)
			}
		}
	}
	return cells
}

// oldRow and newRow return the row of one side of a cell's change or, if that has only one, this.
func oldRow(c cell) int32 {
	if c.old < 0 {
		return c.new
	}
	return c.old
}

func newRow(c cell) int32 { return max(c.old, c.new) }

// passing returns the cells that pass the filter on either side.
func (s *blameStream) passing(cells []cell) ([]cell, error) {
	if s.Filter == nil || len(cells) == 0 {
		return cells, nil
	}
	scratch := column.NewArena()
	defer scratch.Free()
	passes := make([]bool, len(cells))
	// Only the table's columns differ between the sides.
	values := map[int]*column.Vector{}
	for _, side := range []func(cell) int32{newRow, oldRow} {
		for _, id := range s.Filter.FieldIDs() {
			if values[id] == nil || !spec.IsSystemField(id) {
				values[id] = s.values(scratch, id, cells, side)
			}
		}
		passed, err := s.Filter.Select(nil, len(cells), func(id int) *column.Vector { return values[id] })
		if err != nil {
			return nil, err
		}
		if len(passed) == len(cells) {
			return cells, nil
		}
		for _, i := range passed {
			passes[i] = true
		}
	}
	kept := cells[:0]
	for i, c := range cells {
		if passes[i] {
			kept = append(kept, c)
		}
	}
	return kept, nil
}

func (s *blameStream) output(cells []cell) *column.Batch {
	batch := &column.Batch{Rows: len(cells), Arena: column.NewArena()}
	for _, field := range s.Wanted {
		batch.Columns = append(batch.Columns, s.values(batch.Arena, field.ID, cells, newRow))
	}
	return batch
}

// values returns one column for some cells.
func (s *blameStream) values(arena *column.Arena, id int, cells []cell, side func(cell) int32) *column.Vector {
	switch id {
	case columnField.ID:
		names := column.New(arena, columnField.Type)
		for _, c := range cells {
			names.AppendBytes([]byte(s.Cells[c.column].Name))
		}
		return names
	case oldField.ID:
		return s.texts(arena, cells, func(c cell) int32 { return c.old })
	case newField.ID:
		return s.texts(arena, cells, func(c cell) int32 { return c.new })
	}
	taken := make([]int32, len(cells))
	for i, c := range cells {
		taken[i] = side(c)
	}
	return column.Take(arena, s.batch.column(id), taken)
}

func (s *blameStream) texts(arena *column.Arena, cells []cell, row func(cell) int32) *column.Vector {
	sources := make([]*column.Vector, len(s.Cells))
	for i, field := range s.Cells {
		sources[i] = s.batch.column(field.ID)
	}
	texts := column.New(arena, types.String())
	for _, c := range cells {
		s.speller.append(texts, sources[c.column], int(row(c)))
	}
	return texts
}
