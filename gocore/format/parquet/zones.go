package parquet

import (
	"errors"
	"math"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Zones gives a zone for each page where a chunk has a page index, and otherwise for each row group.
func (f *file) Zones(field types.Field, rows column.Ranges) ([]format.Zone, error) {
	n := f.schema.root.child(field.Name)
	if n == nil || field.Type.IsNested() || n.repetition > 0 {
		return nil, nil
	}
	plain, err := plainCodingOf(n, field.Type)
	if err != nil {
		return nil, err
	}
	stats := statistics{plain: plain, scratch: column.New(nil, field.Type), required: n.definition == 0}
	var zones []format.Zone
	for group := range f.groups {
		span := f.groupRows(group)
		if len(rows.Intersect(span)) == 0 {
			continue
		}
		chunk, err := parseChunk(f.groups[group].chunks[n.leaf])
		if err != nil {
			return nil, err
		}
		pages, err := f.pageZones(group, &chunk, stats)
		if err != nil {
			return nil, err
		}
		zones = append(zones, pages...)
		if pages == nil {
			bounds := stats.bounds(chunk.least, chunk.greatest)
			bounds.AllNulls, bounds.NoNulls = chunk.nulls == span.Count(), bounds.NoNulls || chunk.nulls == 0
			zones = append(zones, format.Zone{Range: span[0], Bounds: bounds})
		}
	}
	return zones, nil
}

func (f *file) groupRows(group int) column.Ranges {
	return column.Span(f.groupStarts[group], f.groupStarts[group+1])
}

func (f *file) pageZones(group int, chunk *chunkMeta, stats statistics) ([]format.Zone, error) {
	if chunk.columnIndex.size == 0 {
		return nil, nil
	}
	pages, err := f.pageLocations(group, chunk)
	if len(pages) == 0 {
		return nil, err
	}
	var index pq.ColumnIndex
	if err := f.readIndex(chunk.columnIndex, &index); err != nil {
		return nil, err
	}
	if len(index.NullPages) != len(pages) || len(index.MinValues) != len(pages) || len(index.MaxValues) != len(pages) {
		return nil, errors.New("a column index does not match its offset index")
	}
	zones := make([]format.Zone, len(pages))
	for i, page := range pages {
		zone := &zones[i]
		zone.Start, zone.End = f.groupStarts[group]+page.FirstRowIndex, f.groupStarts[group+1]
		if i > 0 {
			zones[i-1].End = zone.Start
		}
		nulls := int64(-1)
		if len(index.NullCounts) == len(pages) {
			nulls = index.NullCounts[i]
		}
		if index.NullPages[i] {
			// With statistics switched off, parquet-mr marks pages as null but gives a count of -1.
			zone.AllNulls = nulls > 0
			continue
		}
		zone.Bounds = stats.bounds(index.MinValues[i], index.MaxValues[i])
		zone.NoNulls = zone.NoNulls || nulls == 0
	}
	return zones, nil
}

// statistics decodes one column's bounds.
type statistics struct {
	plain    plainCoding
	scratch  *column.Vector
	required bool
}

func (s statistics) bounds(least, greatest []byte) types.Bounds {
	bounds := types.Bounds{Min: s.value(least), Max: s.value(greatest), NoNulls: s.required}
	if low, isFloat := bounds.Min.(float64); isFloat {
		// Writers differ on the sign of a zero bound, and old ones let a NaN spoil both bounds.
		high, _ := bounds.Max.(float64)
		if low == 0 {
			bounds.Min = math.Copysign(0, -1)
		}
		if high == 0 && bounds.Max != nil {
			bounds.Max = 0.0
		}
		if math.IsNaN(low) || math.IsNaN(high) {
			bounds.Min, bounds.Max = nil, nil
		}
	}
	return bounds
}

// value returns nil for a bound that is missing or cannot be used.
func (s statistics) value(data []byte) types.Value {
	switch {
	case len(data) == 0 || s.plain.physical == pq.Int96 || (s.plain.width > 0 && len(data) != s.plain.width):
		return nil
	case s.plain.convert == nil:
		return string(data)
	}
	s.scratch.Reset()
	if s.plain.convert(s.scratch, data, 1) != nil {
		return nil
	}
	return s.scratch.Value(0)
}
