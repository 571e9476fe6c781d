// Package bitmap reads sets of row numbers from the portable form of Roaring bitmaps.
package bitmap

import (
	"errors"
	"io"
	"iter"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Read reads exactly one 32-bit bitmap, and returns its stretches in order, with base added to their numbers. They are
// worked out as they are visited, so memory follows the bytes read and not the rows that they claim.
func Read(from io.Reader, base int64) (iter.Seq[column.Range], error) {
	decoded := roaring.New()
	if _, err := decoded.ReadFrom(from); err != nil {
		return nil, err
	}
	var count, previousEnd uint64
	for start, end := range decoded.Ranges() {
		if uint64(start) < previousEnd {
			return nil, errDisordered
		}
		count, previousEnd = count+end-uint64(start), end
	}
	// Ranges swallows numbers that are out of order.
	if count != decoded.GetCardinality() {
		return nil, errDisordered
	}
	return func(yield func(column.Range) bool) {
		for start, end := range decoded.Ranges() {
			if !yield(column.Range{Start: base + int64(start), End: base + int64(end)}) {
				return
			}
		}
	}, nil
}

// Append adds what Read finds to rows, which must all be smaller.
func Append(rows column.Ranges, from io.Reader, base int64) (column.Ranges, error) {
	stretches, err := Read(from, base)
	if err != nil {
		return nil, err
	}
	for stretch := range stretches {
		if len(rows) > 0 && stretch.Start < rows[len(rows)-1].End {
			return nil, errDisordered
		}
		rows = rows.Add(stretch.Start, stretch.End)
	}
	return rows, nil
}

var errDisordered = errors.New("a bitmap's numbers are out of order or miscounted")
