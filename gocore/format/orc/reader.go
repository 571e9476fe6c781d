package orc

import (
	"fmt"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// reader has an independent fieldReader for each field, or nil if the file lacks it.
type reader struct {
	rows   int64
	fields []*fieldReader
}

// Reader implements format.File.
func (f *file) Reader(fields []types.Field) (format.Reader, error) {
	r := &reader{rows: f.rows, fields: make([]*fieldReader, len(fields))}
	for i, field := range fields {
		id, found := f.columns[0].child(field.Name)
		if !found {
			continue
		}
		shared := newDecoding(f)
		root, err := newNode(shared, id, field.Type)
		if err != nil {
			r.Close()
			return nil, fmt.Errorf("field %s: %w", field.Name, err)
		}
		r.fields[i] = &fieldReader{decoding: shared, root: root}
	}
	return r, nil
}

func (r *reader) Close() {
	for _, field := range r.fields {
		if field != nil {
			field.arena.Free()
		}
	}
}

func (r *reader) Append(dst *column.Vector, field int, rows column.Ranges) (err error) {
	// A vector that outgrows its arena or Arrow's offsets panics, with an error that says so.
	defer fault.Recover(&err)
	if len(rows) > 0 && rows[len(rows)-1].End > r.rows {
		return fmt.Errorf("%w: it ends after %d rows", storage.ErrCutShort, r.rows)
	}
	f := r.fields[field]
	if f == nil {
		dst.AppendNulls(int(rows.Count()))
		return nil
	}
	dst.Reserve(int(rows.Count()), 0)
	for _, part := range rows {
		for start := part.Start; start < part.End && f.err == nil; start = f.row {
			f.moveTo(start)
			if f.err == nil {
				f.read(dst, min(part.End, f.stripeEnd)-start)
			}
		}
	}
	return f.err
}

// fieldReader moves through the stripes for one top-level field.
type fieldReader struct {
	*decoding
	root *node
	// The streams are at row, in a stripe that ends before stripeEnd.
	stripe         *stripe
	row, stripeEnd int64
}

func (f *fieldReader) read(dst *column.Vector, rows int64) {
	f.root.readMany(dst, int(rows))
	f.row += rows
}

// moveTo passes over whole stripes, then over whole row groups, and decodes only what is left.
func (f *fieldReader) moveTo(row int64) {
	if row >= f.stripeEnd || row < f.row {
		f.enterStripe(row)
	}
	if size := f.file.groupRows; size > 0 && row > f.row && f.err == nil {
		group := (row - f.stripe.firstRow) / size
		if start := f.stripe.firstRow + group*size; start > f.row && f.root.loadIndex(f.stripe) {
			f.root.seek(int(group))
			f.row = start
		}
	}
	f.root.skipMany(row - f.row)
	f.row = row
}

func (f *fieldReader) enterStripe(row int64) {
	stripes := f.file.stripes
	f.stripe = stripes[sort.Search(len(stripes), func(i int) bool { return stripes[i].firstRow+stripes[i].rows > row })]
	f.row, f.stripeEnd = f.stripe.firstRow, f.stripe.firstRow+f.stripe.rows
	footer, err := f.stripe.footer()
	f.fail(err)
	if err == nil {
		f.root.open(footer)
	}
}
