package parquetwrite

import (
	"context"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/shredding"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A page ends at whichever of these it reaches first. Small pages let a read of one key skip the rest.
const (
	pageRows  = 20_000
	pageBytes = 1 << 20
)

// columnWriter cuts one of the table's columns into pages. The leaves of a nested column share their cuts.
type columnWriter struct {
	// pending is the rows of the page that is not full yet.
	pending *column.Vector
	// shredded, unless nil, takes each page's rows in the layout that the file has for their variants.
	shredded *column.Vector
	chunks   []*chunk
	stats    Stats
	// raw and encoded are the sizes of all pages so far, before and after encoding and compression.
	raw, encoded int64
}

// write adds rows start to end of a selection of src. Without a selection they are src's own rows.
func (w *columnWriter) write(ctx context.Context, src *column.Vector, selection []int32, start, end int) error {
	rowBytes := src.Size()/src.Len + 1
	for start < end {
		if err := ctx.Err(); err != nil {
			return err
		}
		room := min(pageRows-w.pending.Len, (pageBytes-w.pending.Size())/rowBytes+1)
		stop := min(end, start+max(room, 1))
		fitting := start + rowsWithin(2*pageBytes, src, selection, start, stop)
		full, page := stop-start >= room || fitting < stop, w.pending
		stop = fitting
		switch {
		case selection != nil:
			w.pending.AppendTaken(src, selection[start:stop])
		case full && w.pending.Len == 0:
			page = src.Slice(start, stop)
		default:
			w.pending.AppendRange(src, start, stop)
		}
		if full || w.pending.Size() >= pageBytes {
			if err := w.addPage(page); err != nil {
				return err
			}
		}
		start = stop
	}
	return nil
}

// rowsWithin returns how many of the rows from start up to end take no more than some bytes, and at least one. An
// average does not tell, where a few large values lie among many small ones.
func rowsWithin(bytes int, src *column.Vector, selection []int32, start, end int) int {
	if src.Type.Width() > 0 {
		return end - start
	}
	if selection == nil {
		isTooMany := func(more int) bool { return spanBytes(src, start, start+more+1) > bytes }
		return max(sort.Search(end-start, isTooMany), 1)
	}
	offsets, width := src.Offsets, elementWidth(src.Type)
	for i, row := range selection[start:end] {
		if width > 0 {
			bytes -= width * int(offsets[row+1]-offsets[row])
		} else {
			bytes -= spanBytes(src, int(row), int(row)+1)
		}
		if bytes < 0 {
			return max(i, 1)
		}
	}
	return end - start
}

// elementWidth is the bytes that each step of a type's offsets stands for, or 0 if that varies.
func elementWidth(t *types.Type) int {
	switch {
	case t.IsBytes():
		return 1
	case t.Kind == types.Array:
		return t.Fields[0].Type.Width()
	default:
		return 0
	}
}

// spanBytes is about the Size of a Slice, without making one.
func spanBytes(v *column.Vector, start, end int) (size int) {
	if v.Offsets != nil {
		size = 4 * (end - start)
		start, end = int(v.Offsets[start]), int(v.Offsets[end])
	}
	for _, child := range v.Children {
		size += spanBytes(child, start, end)
	}
	if v.Children == nil {
		size += (end - start) * max(v.Type.Width(), 1)
	}
	return size
}

// addPage encodes the pending rows, or others while none are pending.
func (w *columnWriter) addPage(rows *column.Vector) error {
	if rows.Len == 0 {
		return nil
	}
	s, _ := scratches.Get().(*scratch)
	defer scratches.Put(s)
	before, laidOut := w.pagesSize(), rows
	if w.shredded != nil {
		laidOut = w.shredded
		laidOut.Reset()
		if err := shredding.Shred(laidOut, rows); err != nil {
			return err
		}
	}
	isFull := rows.Len > pageRows*3/4 || rows.Size() > pageBytes*3/4
	for _, c := range w.chunks {
		if err := c.addPage(s, laidOut, isFull); err != nil {
			return err
		}
	}
	w.raw, w.encoded = w.raw+int64(rows.Size()), w.encoded+w.pagesSize()-before
	w.pending.Reset()
	return nil
}

func (w *columnWriter) pagesSize() (size int64) {
	for _, c := range w.chunks {
		size += int64(c.size)
	}
	return size
}

// size estimates what the column's part of the row group will take in the file. The pending rows are taken to shrink
// as the pages before them did.
func (w *columnWriter) size() int64 {
	pending := float64(w.pending.Size())
	if w.raw > 0 {
		pending *= float64(w.encoded) / float64(w.raw)
	}
	return w.pagesSize() + int64(pending)
}
