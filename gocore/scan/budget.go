package scan

import (
	"cmp"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/spill"
)

// maxOpenRuns bounds the open files of one merge, for the sake of what a store buffers for each. Descriptors are no
// concern here: storage.Local keeps within the process's limit however many files are open.
const maxOpenRuns = 128

// queueBudget is the part of the memory budget for batches that wait. The rest is for open files.
//
// A split that is far larger than this shares its columns among the idle threads, so more would not be quicker.
func (s *Source) queueBudget() int {
	const perLaneAhead = 16 << 20
	return min(s.Tuning.MemoryBudget/4, perLaneAhead*(s.lanes()-1))
}

// heldBytes estimates what an open file holds: a page, stored and decoded, of each column that is read.
func (r *splitReader) heldBytes(file *File) int64 {
	const pageRows, leastWidth, expansion, perColumn, largestPages = 20_000, 12, 4, 12 << 10, 2 << 20
	columns := int64(len(r.how.slots))
	width := max(leastWidth, expansion*file.Size/(file.Rows+1)/int64(len(r.source.Schema.Fields)))
	return columns * (perColumn + min(largestPages, width*min(file.Rows, pageRows)))
}

// keepWithinBudget has the smallest runs spill, if all cannot be open at once.
func (r *splitReader) keepWithinBudget() (err error) {
	left := int64(r.source.Tuning.MemoryBudget-r.source.queueBudget()) / int64(r.source.lanes())
	cursors := slices.Clone(r.cursors)
	slices.SortStableFunc(cursors, func(a, b *cursor) int { return cmp.Compare(b.share, a.share) })
	for i, c := range cursors {
		var held int64
		for _, file := range c.waiting {
			held = max(held, r.heldBytes(file))
		}
		// Spilling needs one open file at a time too, so it saves nothing with one or two runs.
		left -= held
		if i < maxOpenRuns && (left >= 0 || i == 0 || len(cursors) == 2 || r.KeepsAll) {
			continue
		}
		if r.spill == nil {
			r.spill, err = spill.Create()
			if err != nil {
				return err
			}
		}
		c.spill = r.spill
	}
	return nil
}

// spillTo decodes the file's unread rows to disk, a column at a time, and closes it.
func (f *openFile) spillTo(ctx context.Context, disk *spill.File, r *Reading) error {
	defer f.close()
	arena := column.NewArena()
	defer arena.Free()
	rows, spilled := f.unread.Count(), map[slot]*spill.Column{}
	for len(f.unread) > 0 {
		next := newPart(f, f.unread.Cut(int64(r.windowRows())))
		for id, at := range r.merged.slots {
			if id == spec.RowKindField.ID || r.source.isPartition(id) {
				continue
			}
			if spilled[at] == nil {
				spilled[at] = disk.Column()
			}
			values := column.New(arena, f.fields[at.stage][at.index].Type)
			err := cmp.Or(ctx.Err(), next.append(arena, values, at))
			if err == nil {
				err = spilled[at].Write(values)
			}
			values.Release()
			if err != nil {
				return err
			}
		}
	}
	f.unread, f.spilled = column.Span(0, rows), spilled
	return nil
}
