package views

import (
	"math"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var idType = types.Of(types.BigInt)

// The columns that the views add. Their ids lie below those of the reader's own.
var (
	columnField = types.Field{ID: math.MaxInt32 - 200, Name: "_column", Type: types.String().Required()}
	oldField    = types.Field{ID: math.MaxInt32 - 201, Name: "_old", Type: types.String()}
	newField    = types.Field{ID: math.MaxInt32 - 202, Name: "_new", Type: types.String()}

	validFromField    = types.Field{ID: math.MaxInt32 - 203, Name: "_valid_from", Type: types.InstantOf(3).Required()}
	validToField      = types.Field{ID: math.MaxInt32 - 204, Name: "_valid_to", Type: types.InstantOf(3)}
	fromSnapshotField = types.Field{ID: math.MaxInt32 - 205, Name: "_from_snapshot", Type: idType.Required()}
	toSnapshotField   = types.Field{ID: math.MaxInt32 - 206, Name: "_to_snapshot", Type: idType}
)

var commitSnapshotField, commitTimeField = scan.CommitFields[0], scan.CommitFields[1]

// rows is a batch of changes, with the fields of its columns. Those include rowkind.
type rows struct {
	*column.Batch
	fields []types.Field
}

func (r rows) column(id int) *column.Vector { return r.Columns[types.IndexOfID(r.fields, id)] }

// kinds returns the kind of each row.
func (r rows) kinds() []types.RowKind {
	spelled, kinds := r.column(spec.RowKindField.ID), make([]types.RowKind, r.Rows)
	for row := range kinds {
		kinds[row] = kindAt(spelled, row)
	}
	return kinds
}

func kindAt(spelled *column.Vector, row int) types.RowKind {
	switch string(spelled.Bytes(row)) {
	case "+I":
		return types.Insert
	case "-U":
		return types.UpdateBefore
	case "+U":
		return types.UpdateAfter
	default:
		return types.Delete
	}
}

// updatesIn returns the position of each -U that is followed by a +U.
func updatesIn(kinds []types.RowKind) (updates []int32) {
	for row := 0; row+1 < len(kinds); row++ {
		if kinds[row] == types.UpdateBefore && kinds[row+1] == types.UpdateAfter {
			updates = append(updates, int32(row))
		}
	}
	return updates
}

// unchanged returns those of the updates that leave a column as it was.
func unchanged(values *column.Vector, updates []int32) []int32 {
	return change.Unchanged(values, append([]int32(nil), updates...))
}
