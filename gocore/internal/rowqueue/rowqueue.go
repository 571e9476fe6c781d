// Package rowqueue holds the rows of a file that are yet to be read. A deletion vector may cut them into a stretch for
// every few rows, so a stretch takes about two bytes here, where column.Ranges needs sixteen.
package rowqueue

import (
	"encoding/binary"
	"math"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Queue is ascending rows. The zero value has none.
type Queue struct {
	// first is empty only if the queue is. For each later stretch, rest has the gap before it and its length.
	first column.Range
	rest  []byte
	// end is the row after the last.
	count, end int64
}

// Of returns a queue of some rows.
func Of(rows column.Ranges) (q Queue) {
	for _, stretch := range rows {
		q.Push(stretch.Start, stretch.End)
	}
	return q
}

// Push adds the rows from start up to end, which must lie after all others.
func (q *Queue) Push(start, end int64) {
	switch {
	case start >= end:
		return
	case q.count == 0:
		q.first = column.Range{Start: start, End: end}
	default:
		q.rest = binary.AppendUvarint(q.rest, uint64(start-q.end))
		q.rest = binary.AppendUvarint(q.rest, uint64(end-start))
	}
	q.count, q.end = q.count+end-start, end
}

// Count returns the number of rows.
func (q *Queue) Count() int64 { return q.count }

// IsEmpty reports whether there is no row.
func (q *Queue) IsEmpty() bool { return q.count == 0 }

// Next returns the first row. There must be one.
func (q *Queue) Next() int64 { return q.first.Start }

// Ranges returns all rows, and leaves them in the queue.
func (q *Queue) Ranges() column.Ranges {
	copied := *q
	return copied.Cut(nil, q.count)
}

// Cut moves the first n rows, or as many as there are, to the end of dst.
func (q *Queue) Cut(dst column.Ranges, n int64) column.Ranges {
	return q.CutBefore(dst, n, math.MaxInt64)
}

// CutBefore is Cut that stops before the row end.
func (q *Queue) CutBefore(dst column.Ranges, n, end int64) column.Ranges {
	for q.count > 0 && n > 0 && q.first.Start < end {
		start := q.first.Start
		taken := min(n, min(q.first.End, end)-start)
		dst = dst.Add(start, start+taken)
		q.first.Start, q.count, n = start+taken, q.count-taken, n-taken
		if q.first.Start == q.first.End && q.count > 0 {
			q.first.Start += q.nextNumber()
			q.first.End = q.first.Start + q.nextNumber()
		}
	}
	return dst
}

func (q *Queue) nextNumber() int64 {
	number, size := binary.Uvarint(q.rest)
	q.rest = q.rest[size:]
	return int64(number)
}
