package sorting

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spill"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Runs is sorted runs in a temporary file, which are to be merged. It must be closed.
type Runs struct {
	// Keys has the positions of the columns by which each run is sorted.
	Keys []int
	// Room is about how many bytes of rows are held at a time.
	Room int
	// Unique says that no run has a key twice. Merge then passes on all rows of a key together.
	Unique bool

	// disk is nil until there is a run.
	disk   *spill.File
	fields []types.Field
	// rowBytes is the highest average size of a row in any run.
	rowBytes int
	runs     []*run
}

// run is sorted rows on disk. Those before next have been passed on, the last taken of them in the latest round.
type run struct {
	columns           []*spill.Column
	rows, next, taken int64
}

// Add writes some rows of some columns, in the given order, as a run. After an error the earlier runs are as they were.
func (s *Runs) Add(ctx context.Context, columns []*column.Vector, order []int32) (err error) {
	if len(order) == 0 {
		return nil
	}
	if s.disk == nil {
		s.disk, err = spill.Create()
		if err != nil {
			return err
		}
	}
	r, size := &run{rows: int64(len(order))}, 0
	s.fields = s.fields[:0]
	for _, v := range columns {
		s.fields, size = append(s.fields, types.Field{Type: v.Type}), size+v.Size()
		r.columns = append(r.columns, s.disk.Column())
	}
	s.rowBytes = max(s.rowBytes, size/columns[0].Len+sorterBytes)
	// One column at a time is gathered from less memory, and so more of it from the processor's cache.
	for i := range columns {
		err := inPieces(ctx, columns[i:i+1], order, s.Room, func(piece *column.Batch) error {
			return r.columns[i].Write(piece.Columns[0])
		})
		if err != nil {
			return err
		}
	}
	s.runs = append(s.runs, r)
	return nil
}

// Size returns the bytes of the temporary file. Like Close, it takes nil for no runs.
func (s *Runs) Size() int64 {
	if s == nil {
		return 0
	}
	return s.disk.Size()
}

// Close frees the temporary file.
func (s *Runs) Close() {
	if s != nil {
		s.disk.Close()
		s.disk, s.runs = nil, nil
	}
}

// Merge passes on all rows, in batches that it frees, each with the order of its rows. Equal rows are in the order of
// their runs. Each round looks at a window of the next keys of every run, and takes the rows up to the first that ends
// a window, since what follows that one on disk has not been seen.
func (s *Runs) Merge(ctx context.Context, visit func(*column.Batch, merge.Groups) error) error {
	sorter := &merge.Sorter{Arena: column.NewArena()}
	defer sorter.Arena.Free()
	// Rows may be far larger than the average in places. A round that meets such is repeated with fewer.
	const slowdown = 8
	most := int64(s.Room / max(s.rowBytes, 1))
	for room := most; len(s.runs) > 0 && ctx.Err() == nil; {
		err := s.round(room, sorter, visit)
		switch {
		case errors.Is(err, errTooManyRows):
			room /= slowdown
		case err != nil:
			return err
		default:
			room = min(2*room+1, most)
			s.runs = slices.DeleteFunc(s.runs, func(r *run) bool { return r.next == r.rows })
		}
	}
	return ctx.Err()
}

var errTooManyRows = errors.New("the rows of a round do not fit its memory")

// round passes on about as many rows as it has room for, and at least one.
func (s *Runs) round(room int64, sorter *merge.Sorter, visit func(*column.Batch, merge.Groups) error) error {
	rows := column.NewBatch(s.fields)
	defer rows.Free()
	ends, err := s.read(rows, room)
	if room > 0 && errors.Is(err, column.ErrTooLarge) {
		return errTooManyRows
	}
	if err != nil {
		return err
	}
	for _, r := range s.runs {
		r.next += r.taken
	}
	return visit(rows, sorter.MergeRuns(columnsAt(rows, s.Keys), ends))
}

// read appends a round's rows to a batch, and returns where those of each run end.
func (s *Runs) read(into *column.Batch, room int64) (ends []int, err error) {
	defer fault.Recover(&err)
	const headroom, leastLimit = 8, 1 << 20
	if room > 0 {
		into.Arena.Limit(max(headroom*s.Room, leastLimit))
		defer into.Arena.Limit(0)
	}
	if err := s.take(room, into.Arena); err != nil {
		return nil, err
	}
	for _, r := range s.runs {
		if r.taken == 0 {
			continue
		}
		for i, v := range into.Columns {
			if err := r.columns[i].Append(v, column.Span(r.next, r.next+r.taken)); err != nil {
				return nil, err
			}
		}
		into.Rows += int(r.taken)
		ends = append(ends, into.Rows)
	}
	return ends, nil
}

// readWindows appends the next keys of each run to a batch, and returns where each run's start, and the last one's end.
// Those that gave most in the last round get most of the room, so that input which was nearly in order does not crawl.
func (s *Runs) readWindows(into *column.Batch, room int64) (starts []int, err error) {
	evenShare, taken := max(room/4/int64(len(s.runs)), 1), int64(1)
	for _, r := range s.runs {
		taken += r.taken
	}
	starts = []int{0}
	for _, r := range s.runs {
		window := column.Span(r.next, min(r.rows, r.next+evenShare+room*r.taken/taken))
		for _, at := range s.Keys {
			if err := r.columns[at].Append(into.Columns[at], window); err != nil {
				return nil, err
			}
		}
		into.Rows += int(window.Count())
		starts = append(starts, into.Rows)
	}
	return starts, nil
}

// take sets how many rows each run gives in this round.
func (s *Runs) take(room int64, limit *column.Arena) error {
	keys := column.NewBatch(s.fields)
	defer keys.Free()
	keys.Arena.LimitLike(limit)
	starts, err := s.readWindows(keys, room)
	if err != nil {
		return err
	}
	compare := column.CompareBy(columnsAt(keys, s.Keys)...)
	// last is the least row that ends the window of a run which has more, or -1.
	last := int32(-1)
	for i, r := range s.runs {
		r.taken = int64(starts[i+1] - starts[i])
		end := int32(starts[i+1] - 1)
		if r.next+r.taken < r.rows && (last < 0 || compare(end, last) < 0) {
			last = end
		}
	}
	for i := 0; last >= 0 && i < len(s.runs); i++ {
		// An equal row of a later run has to wait for those that the last one's run may still have.
		waits := !s.Unique && int32(starts[i]) > last
		s.runs[i].taken = int64(sort.Search(starts[i+1]-starts[i], func(row int) bool {
			order := compare(int32(starts[i]+row), last)
			return order > 0 || (order == 0 && waits)
		}))
	}
	return nil
}
