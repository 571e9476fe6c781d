package views

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// VersionFields are the columns that a version has after the table's own.
var VersionFields = []types.Field{validFromField, validToField, fromSnapshotField, toSnapshotField}

// VersionInputs are the columns that the changes need, besides the table's own.
var VersionInputs = []types.Field{spec.RowKindField, commitSnapshotField, commitTimeField}

// A version begins with a +I or +U, and ends with the -U or -D that repeats its values. The changes must start from the
// empty table, so that every end has its beginning.

// end is the commit that ended a version. The zero value is none.
type end struct{ snapshot, millis int64 }

func (r rows) commitAt(row int) end {
	return end{r.column(commitSnapshotField.ID).Int(row), r.column(commitTimeField.ID).Int(row)}
}

// becomeVersions keeps the rows that begin a version, and adds VersionFields.
func (r rows) becomeVersions(begins []int32, ends []end) {
	if len(begins) < r.Rows {
		r.Keep(begins)
	}
	added := column.NewAll(r.Arena, VersionFields)
	validFrom, validTo, fromSnapshot, toSnapshot := added[0], added[1], added[2], added[3]
	validFrom.AppendAll(r.column(commitTimeField.ID))
	fromSnapshot.AppendAll(r.column(commitSnapshotField.ID))
	for _, e := range ends {
		if e == (end{}) {
			validTo.AppendNulls(1)
			toSnapshot.AppendNulls(1)
		} else {
			validTo.AppendInt(e.millis)
			toSnapshot.AppendInt(e.snapshot)
		}
	}
	r.Columns = slices.Concat(r.Columns, added)
}

// Versions reads changes in which the end of a version, if it has one, directly follows its beginning. That is so where
// no two rows have had the same key at once. The result has the changes' fields, and then VersionFields.
func Versions(changes column.Stream, fields []types.Field) column.Stream {
	return &versionStream{changes: changes, fields: fields}
}

type versionStream struct {
	changes column.Stream
	fields  []types.Field
	// waiting is a batch whose last version may end in the first row of the next.
	waiting *column.Batch
}

func (s *versionStream) Next() (*column.Batch, error) {
	for {
		next, err := s.changes.Next()
		if err != nil {
			return nil, err
		}
		batch := s.waiting
		s.waiting = next
		if batch == nil && next == nil {
			return nil, nil
		}
		if batch != nil {
			s.convert(rows{batch, s.fields}, rows{next, s.fields})
			if batch.Rows > 0 {
				return batch, nil
			}
			batch.Free()
		}
	}
}

func (s *versionStream) convert(batch, next rows) {
	var begins []int32
	var ends []end
	kinds, snapshots, times := batch.kinds(), batch.column(commitSnapshotField.ID), batch.column(commitTimeField.ID)
	for row, kind := range kinds {
		if kind.Retracts() {
			continue
		}
		var ended end
		switch isLast := row+1 == batch.Rows; {
		case !isLast && kinds[row+1].Retracts():
			ended = end{snapshots.Int(row + 1), times.Int(row + 1)}
		case isLast && next.Batch != nil && kindAt(next.column(spec.RowKindField.ID), 0).Retracts():
			ended = next.commitAt(0)
		}
		begins, ends = append(begins, int32(row)), append(ends, ended)
	}
	batch.becomeVersions(begins, ends)
}

func (s *versionStream) Close() {
	s.waiting.Free()
	s.waiting = nil
	s.changes.Close()
}
