package views

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Counter adds up changes of any mode. An update is a +U, with the -U of its key if that comes directly before it. A -U
// that no +U follows takes its row away, and so counts as a delete.
type Counter struct {
	// Fields are those of the changes. They include rowkind, the Keys and the Compared.
	Fields, Keys, Compared []types.Field

	Inserted, Updated, Deleted int64
	// Changed has, by field id, the updates that altered a compared column. It misses those that LacksOldRows tells of.
	Changed      map[int]int64
	LacksOldRows bool
}

// Add counts the changes of a batch of which some row is among those that are shown.
func (c *Counter) Add(batch *column.Batch, shown []int32) {
	changes, counts := rows{batch, c.Fields}, make([]bool, batch.Rows)
	for _, row := range shown {
		counts[row] = true
	}
	kinds := changes.kinds()
	updates := updatesIn(kinds)
	for _, key := range c.Keys {
		updates = change.Unchanged(changes.column(key.ID), updates)
	}
	updates = slices.DeleteFunc(updates, func(row int32) bool { return !counts[row] && !counts[row+1] })
	c.Updated += int64(len(updates))
	for _, field := range c.Compared {
		c.Changed[field.ID] += int64(len(updates) - len(unchanged(changes.column(field.ID), updates)))
	}
	for _, row := range updates {
		counts[row], counts[row+1] = false, false
	}
	for row, kind := range kinds {
		switch {
		case !counts[row]:
		case kind == types.Insert:
			c.Inserted++
		case kind == types.UpdateAfter:
			c.Updated++
			c.LacksOldRows = true
		default:
			c.Deleted++
		}
	}
}

// WholeUpdates moves a -U that ends a batch to the front of the next. The batches' columns must not be views.
func WholeUpdates(changes column.Stream, fields []types.Field) column.Stream {
	return &wholeUpdates{changes: changes, fields: fields}
}

type wholeUpdates struct {
	changes column.Stream
	fields  []types.Field
	// carried is nil, or has the one row.
	carried *column.Batch
}

func (w *wholeUpdates) Next() (*column.Batch, error) {
	for {
		batch, err := w.changes.Next()
		if err != nil {
			return nil, err
		}
		carried := w.carried
		w.carried = nil
		if batch == nil {
			return carried, nil
		}
		if carried != nil {
			appendRows(carried, batch, 0)
			batch.Free()
			batch = carried
		}
		w.carry(batch)
		if batch.Rows > 0 {
			return batch, nil
		}
		batch.Free()
	}
}

// carry takes the last row out of a batch, if that is a -U.
func (w *wholeUpdates) carry(batch *column.Batch) {
	last := batch.Rows - 1
	if kindAt(rows{batch, w.fields}.column(spec.RowKindField.ID), last) != types.UpdateBefore {
		return
	}
	w.carried = column.NewBatch(w.fields)
	appendRows(w.carried, batch, last)
	batch.Keep(column.FirstRows(last))
}

func (w *wholeUpdates) Close() {
	w.carried.Free()
	w.carried = nil
	w.changes.Close()
}

// appendRows adds the rows of src, from the first on, to dst.
func appendRows(dst, src *column.Batch, first int) {
	for i, values := range dst.Columns {
		values.AppendRange(src.Columns[i], first, src.Rows)
	}
	dst.Rows += src.Rows - first
}
