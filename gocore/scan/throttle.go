package scan

import (
	"errors"
	"math"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rowqueue"
)

// throttle holds windows back after one took too much memory. No format says beforehand what some rows will take: sizes
// may be skewed, and a dictionary or a codec can hide any amount. So a window is sized by the rows before it, and is
// decoded in arenas that have a limit. If it reaches that, it is dropped, and its rows are read again, fewer at a time.
type throttle struct {
	reading *Reading
	// most bounds a window's rows. At 1 the window cannot shrink, so its memory has no limit.
	most int
	// wait is the number of windows until most may grow again.
	wait int
}

const (
	// slowdown divides the rows of a window that was too large. As many windows then cover the same rows.
	slowdown = 8
	// headroom is how many times a window's usual size an arena may hold. A growing vector needs room twice.
	headroom = 4
)

func newThrottle(reading *Reading) *throttle { return &throttle{reading: reading, most: math.MaxInt} }

// rows returns how many stored rows may be decoded at once.
func (t *throttle) rows() int { return min(t.reading.windowRows(), t.most) }

// try has read decode a window of some rows, in the given arenas. If it was too large and can shrink, there is no
// error, and the caller must put its rows back.
func (t *throttle) try(read func(rows int) error, arenas ...*column.Arena) (tooLarge bool, err error) {
	if t.most > 1 {
		limit(arenas, headroom*t.reading.windowBytes)
	}
	rows := t.rows()
	err = recovering(func() error { return read(rows) })
	limit(arenas, 0)
	switch {
	case errors.Is(err, column.ErrTooLarge) && t.most > 1:
		t.most, t.wait = max(rows/slowdown, 1), slowdown
		return true, nil
	case t.wait > 0:
		t.wait--
	case rows == t.most && t.reading.windowRows() > rows:
		t.most *= 2
	}
	return false, err
}

func limit(arenas []*column.Arena, bytes int) {
	for _, arena := range arenas {
		arena.Limit(bytes)
	}
}

func recovering(work func() error) (err error) {
	defer fault.Recover(&err)
	return work()
}

// readWindow has read take about the given number of stored rows, and add what comes of them to some batches. It
// reports false at the end of the split. If the rows take too much memory, all is put as it was and read is called
// again, so it must leave no other trace.
func (r *splitReader) readWindow(read func(rows int) (bool, error), outputs ...*column.Batch) (found bool, err error) {
	for r.ctx.Err() == nil {
		r.window.reset()
		for _, c := range r.cursors {
			c.inHand = c.inHand[:0]
		}
		arenas, before := []*column.Arena{r.window.arena, r.keyArena}, make([]int, len(outputs))
		for i, batch := range outputs {
			arenas, before[i] = append(arenas, batch.Arena), batch.Rows
		}
		tooLarge, err := r.throttle.try(func(rows int) (err error) {
			found, err = read(rows)
			return err
		}, arenas...)
		if !tooLarge {
			r.report.Meter.Add(int64(r.window.taken))
			return found && err == nil, err
		}
		for i, batch := range outputs {
			keepFirst(batch, before[i])
		}
		if err := r.rewind(); err != nil {
			return false, err
		}
	}
	return false, r.ctx.Err()
}

// keepFirst moves a batch's first rows to an arena of their own, and frees the rest, which may be half decoded.
func keepFirst(batch *column.Batch, rows int) {
	old := batch.Arena
	defer old.Free()
	batch.Arena, batch.Rows = column.NewArena(), rows
	for i, v := range batch.Columns {
		batch.Columns[i] = column.New(batch.Arena, v.Type)
		batch.Columns[i].AppendRange(v, 0, rows)
	}
}

func (r *splitReader) rewind() error {
	r.keyArena.Free()
	for _, c := range r.cursors {
		if err := c.rewind(); err != nil {
			return err
		}
	}
	return nil
}

// putBack makes some rows unread again. A decoder cannot go back, so the next window gets new ones.
func (f *openFile) putBack(rows column.Ranges) {
	f.unread = rowqueue.Of(rows.Union(f.unread.Ranges()))
	for stage, reader := range f.readers {
		if reader != nil {
			reader.Close()
		}
		f.readers[stage] = nil
	}
}
