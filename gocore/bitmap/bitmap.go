// Package bitmap reads sets of row numbers from the portable form of Roaring bitmaps.
package bitmap

import (
	"errors"
	"io"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Append reads exactly one 32-bit bitmap, adds base to its numbers, and appends them to rows, which must
// all be smaller. Runs stay runs, so memory follows the bytes read and not the rows that they claim.
func Append(rows column.Ranges, from io.Reader, base int64) (column.Ranges, error) {
	decoded := roaring.New()
	if _, err := decoded.ReadFrom(from); err != nil {
		return nil, err
	}
	runs := 0
	for range decoded.Ranges() {
		runs++
	}
	rows = slices.Grow(rows, runs)
	var count uint64
	for start, end := range decoded.Ranges() {
		if len(rows) > 0 && base+int64(start) < rows[len(rows)-1].End {
			return nil, errDisordered
		}
		rows, count = rows.Add(base+int64(start), base+int64(end)), count+end-uint64(start)
	}
	// Ranges swallows numbers that are out of order.
	if count != decoded.GetCardinality() {
		return nil, errDisordered
	}
	return rows, nil
}

var errDisordered = errors.New("a bitmap's numbers are out of order or miscounted")
