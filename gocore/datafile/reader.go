package datafile

import (
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Stored returns a field as the files of a schema hold it, or false if they were written without it.
func Stored(schema *spec.Schema, field types.Field) (types.Field, bool) {
	if spec.IsSystemField(field.ID) {
		return field, true
	}
	if at := types.IndexOfID(schema.Fields, field.ID); at >= 0 {
		return schema.Fields[at], true
	}
	return types.Field{}, false
}

// Reader decodes some fields, in windows as format.Reader describes. Fields are matched by id, and cast
// if their type has changed; one that the file lacks is null.
type Reader struct {
	file    *File
	decoder format.Reader
	// stored has the fields as the file's schema has them, and decoded as the file itself does.
	stored, decoded []types.Field
	// positions has each field's place in stored, or -1.
	positions []int
	// variants has the columns that hold some, by their places in stored.
	variants map[int]variantColumn
	arena    *column.Arena
}

// Reader starts at the first row.
func (f *File) Reader(fields []types.Field) (*Reader, error) {
	r := &Reader{file: f, positions: make([]int, len(fields)), arena: column.NewArena()}
	r.variants = map[int]variantColumn{}
	for i, field := range fields {
		if err := CheckDecodable(field, nil); err != nil {
			return nil, err
		}
		stored, present := Stored(f.schema, field)
		if !present {
			r.positions[i] = -1
			continue
		}
		if err := CheckDecodable(stored, f.schema.Options); err != nil {
			return nil, err
		}
		if err := cast.Check(stored.Type, field.Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		r.positions[i], r.stored = len(r.stored), append(r.stored, stored)
	}
	err := f.guard(func() (err error) {
		r.decoded = make([]types.Field, len(r.stored))
		for i, stored := range r.stored {
			r.decoded[i], err = f.resolve(stored)
			if err != nil {
				return err
			}
		}
		for i, at := range r.positions {
			if at < 0 {
				continue
			}
			if err := r.planVariants(at, fields[i].Type); err != nil {
				return err
			}
		}
		r.decoder, err = f.decoder.Reader(r.decoded)
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Append adds the given rows of one field to dst.
func (r *Reader) Append(dst *column.Vector, field int, rows column.Ranges) error {
	at := r.positions[field]
	if at < 0 {
		dst.AppendNulls(int(rows.Count()))
		return nil
	}
	stored, decoded := r.stored[at], r.decoded[at].Type
	rehashes := r.file.isAvro && holdsRehashed(stored.Type)
	// Decoders find a row's fields by name, so a nested column is always read with its stored names.
	if !rehashes && decoded == stored.Type && stored.Type.SameValues(dst.Type) && sameNames(stored.Type, dst.Type) {
		return r.decode(dst, at, rows)
	}
	old := column.New(dst.Arena(), decoded)
	defer old.Release()
	if err := r.decode(old, at, rows); err != nil {
		return err
	}
	if err := filetype.Convert(r.arena, old, stored.Type); err != nil {
		return fmt.Errorf("column %q of %s: %w", stored.Name, r.file.path, err)
	}
	if rehashes {
		rehashMaps(r.arena, old)
	}
	if err := cast.Append(dst, old); err != nil {
		return fmt.Errorf("column %q of %s: %w", stored.Name, r.file.path, err)
	}
	return nil
}

// decode adds some rows of a stored column to dst, which must be empty if the column holds variants.
func (r *Reader) decode(dst *column.Vector, at int, rows column.Ranges) error {
	return r.file.guard(func() error {
		first := dst.Len
		if err := r.decoder.Append(dst, at, rows); err != nil {
			return err
		}
		if err := checkVectors(dst, first, dst.Len); err != nil {
			return fmt.Errorf("column %q: %w", r.stored[at].Name, err)
		}
		return r.assembleVariants(dst, at, rows)
	})
}

func sameNames(a, b *types.Type) bool {
	for i, field := range a.Fields {
		if field.Name != b.Fields[i].Name || !sameNames(field.Type, b.Fields[i].Type) {
			return false
		}
	}
	return true
}

// Close frees the reader's memory.
func (r *Reader) Close() {
	r.decoder.Close()
	r.arena.Free()
}

// PageBytes is that of format.Paged, for some fields together.
func (f *File) PageBytes(fields []types.Field) (sum int64) {
	paged, hasPages := f.decoder.(format.Paged)
	for _, field := range fields {
		stored, present := Stored(f.schema, field)
		if hasPages && present {
			sum += paged.PageBytes(stored)
		}
	}
	return sum
}

// Zones returns a field's statistics for stretches of the given rows, or nil if there are none.
func (f *File) Zones(field types.Field, rows column.Ranges) (zones []format.Zone, err error) {
	stored, present := Stored(f.schema, field)
	if !present || field.Type.Holds(types.Variant) {
		return nil, nil
	}
	var decoded types.Field
	err = f.guard(func() (err error) {
		decoded, err = f.resolve(stored)
		if err == nil {
			zones, err = f.decoder.Zones(decoded, rows)
		}
		return err
	})
	for i := range zones {
		if decoded.Type != stored.Type {
			zones[i].Bounds = EvolveBounds(zones[i].Bounds, decoded.Type, stored.Type)
		}
		zones[i].Bounds = EvolveBounds(zones[i].Bounds, stored.Type, field.Type)
	}
	return zones, err
}

// EvolveBounds turns the bounds of a stored column into those of the values that it is read as.
func EvolveBounds(bounds types.Bounds, from, to *types.Type) types.Bounds {
	same := from.SameValues(to)
	if !same && !cast.KeepsOrder(from, to) {
		return types.Bounds{AllNulls: bounds.AllNulls}
	}
	for _, bound := range []*types.Value{&bounds.Min, &bounds.Max} {
		// A column counts in its precision's unit, even where a writer kept more digits.
		if moment, ok := (*bound).(types.Moment); ok {
			if count, fits := moment.In(from.Unit()); fits {
				*bound = types.MomentOf(count, from.Unit())
			}
		}
		if !same && *bound != nil {
			value, err := cast.Value(*bound, from, to)
			if err != nil || value == nil {
				return types.Bounds{}
			}
			*bound = value
		}
	}
	return bounds
}
