package scan

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// countFrom adds to dst the positions of a part's rows in their file, counted from first.
func (p *part) countFrom(dst *column.Vector, first int64) {
	for _, stretch := range p.rows {
		numbers := column.ExtendValues[int64](dst, int(stretch.End-stretch.Start))
		for i := range numbers {
			numbers[i] = first + stretch.Start + int64(i)
		}
	}
}

func isTracking(id int) bool { return id == rowid.Field.ID || id == spec.SequenceNumberField.ID }

// asStored returns some fields with the types in which a file of a table with row tracking holds them.
func asStored(fields []types.Field) []types.Field {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if isTracking(field.ID) {
			fields[i] = rowid.Nullable(field)
		}
	}
	return fields
}

// decodeTracking adds the ids or the sequence numbers of a part's rows, in a table with row tracking.
func (w *window) decodeTracking(dst *column.Vector, id int, p *part) error {
	file := p.file
	if file.FirstRowID != nil && id == rowid.Field.ID {
		p.countFrom(dst, *file.FirstRowID)
		return nil
	}
	stored := column.New(w.arena, dst.Type.Nullable())
	defer stored.Release()
	if file.FirstRowID != nil {
		stored.AppendNulls(p.count)
	} else if err := p.append(w.arena, stored, w.reader.how.slots[id]); err != nil {
		return err
	}
	if id == spec.SequenceNumberField.ID && file.MaxSequence < rowid.Pending {
		numbers := column.ExtendValues[int64](dst, p.count)
		copy(numbers, column.Values[int64](stored))
		for i, isNull := range stored.Nulls {
			if isNull {
				numbers[i] = file.MaxSequence
			}
		}
		return nil
	}
	if dst.Type.NotNull && slices.Contains(stored.Nulls, true) {
		return fault.Unsupported.Errorf("%s has rows without an id, since its writer did not track rows; overwrite the "+
			"table to give them one", file.Paths[0])
	}
	dst.AppendAll(stored)
	return nil
}

// zones returns what a file knows of a column's values in some rows.
func (f *openFile) zones(field types.Field, rows column.Ranges) ([]format.Zone, error) {
	if field.ID != rowid.Field.ID {
		return f.data.Zones(field, rows)
	}
	if f.FirstRowID == nil {
		return f.data.Zones(rowid.Nullable(field), rows)
	}
	const zoneRows = 1024
	var zones []format.Zone
	for start := int64(0); start < f.Rows; start += zoneRows {
		zone := column.Range{Start: start, End: min(start+zoneRows, f.Rows)}
		zones = append(zones, format.Zone{Range: zone, Bounds: idBounds(*f.FirstRowID+start, zone.End-start)})
	}
	return zones, nil
}

func idBounds(first, rows int64) types.Bounds {
	return types.Bounds{Min: first, Max: first + rows - 1, NoNulls: true}
}
