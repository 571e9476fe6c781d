package scan

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/rowqueue"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/spill"
)

// spiller takes the files of a merge that cannot stay open. Their rows go to disk, except those of small files,
// which stay in memory for as long as there is room. It is safe for concurrent use.
type spiller struct {
	room  atomic.Int64
	arena column.Arena

	mu   sync.Mutex
	disk *spill.File
}

// spilledColumn is one column of a file, in memory or on disk.
type spilledColumn struct {
	memory *column.Vector
	disk   *spill.Column
}

func (s *spiller) close() {
	s.arena.Free()
	s.disk.Close()
}

// take decodes a file's unread rows, a window at a time, and closes it.
func (s *spiller) take(ctx context.Context, f *openFile, r *Reading) error {
	if r.source.isClustered && f.Level > 0 && !f.unread.IsEmpty() {
		return s.takeSorted(ctx, f, r)
	}
	defer f.close()
	scratch := column.NewArena()
	defer scratch.Free()
	total, slots, throttle := f.unread.Count(), r.storedSlots(), newThrottle(r)
	spilled, columns := map[slot]*spilledColumn{}, make([]*column.Vector, len(slots))
	for _, at := range slots {
		spilled[at] = &spilledColumn{}
	}
	for !f.unread.IsEmpty() {
		scratch.Free()
		var taken column.Ranges
		tooLarge, err := throttle.try(func(rows int) error {
			taken = f.unread.Cut(nil, int64(rows))
			next := newPart(scratch, f, taken)
			for i, at := range slots {
				field := f.fields[at.stage][at.index]
				columns[i] = column.New(scratch, field.Type)
				decode := func() error { return next.append(scratch, columns[i], at) }
				if err := r.appendSized(columns[i], field.ID, next.count, decode); err != nil {
					return err
				}
			}
			return ctx.Err()
		}, scratch)
		if tooLarge {
			f.putBack(taken)
			continue
		}
		for i := 0; i < len(slots) && err == nil; i++ {
			err = s.store(spilled[slots[i]], columns[i], taken.Count() == total)
		}
		if err != nil {
			return err
		}
	}
	f.unread, f.spilled = rowqueue.Of(column.Span(0, total)), spilled
	return nil
}

// storedSlots returns the columns that a merge takes from each file.
func (r *Reading) storedSlots() (slots []slot) {
	for id, at := range r.merged.slots {
		if id != spec.RowKindField.ID && !r.source.isPartition(id) {
			slots = append(slots, at)
		}
	}
	return slots
}

// store adds values to a column. whole says that there are no others.
func (s *spiller) store(to *spilledColumn, values *column.Vector, whole bool) error {
	// A buffer can be a quarter larger than what it holds, and is never tiny.
	const overhead = 256
	staysInMemory := whole && s.reserve(int64(values.Size()*5/4+overhead))
	if staysInMemory {
		to.memory = column.New(&s.arena, values.Type)
		to.memory.AppendAll(values)
		return nil
	}
	if to.disk == nil {
		disk, err := s.file()
		if err != nil {
			return err
		}
		to.disk = disk.Column()
	}
	return to.disk.Write(values)
}

func (s *spiller) reserve(size int64) bool {
	left := s.room.Add(-size)
	if left < 0 {
		s.room.Add(size)
	}
	return left >= 0
}

func (s *spiller) file() (_ *spill.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.disk == nil {
		s.disk, err = spill.Create()
	}
	return s.disk, err
}

func (c *spilledColumn) append(dst *column.Vector, rows column.Ranges) error {
	if c.memory == nil {
		return c.disk.Append(dst, rows)
	}
	for _, stretch := range rows {
		dst.AppendRange(c.memory, int(stretch.Start), int(stretch.End))
	}
	return nil
}
