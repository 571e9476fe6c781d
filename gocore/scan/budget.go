package scan

import (
	"cmp"
	"slices"
)

// maxOpenRuns bounds the open files of one merge, for the sake of what a store buffers for each. Descriptors are no
// concern here: storage.Local keeps within the process's limit however many files are open.
const maxOpenRuns = 128

// queueBudget is the part of the memory budget for batches that wait. The rest is for open files.
//
// A split that is far larger than this shares its columns among the idle threads, so more would not be quicker.
func (s *Source) queueBudget() int {
	const perLaneAhead = 8 << 20
	return min(s.Tuning.MemoryBudget/4, perLaneAhead*(s.lanes()-1))
}

// windowBudget is the bytes of one window, and so about those of a batch.
func (s *Source) windowBudget(keepsAll bool) int {
	const least, most = 1 << 20, 16 << 20
	if keepsAll {
		return most
	}
	return min(max(s.Tuning.MemoryBudget/s.lanes()/headroom, least), most)
}

// heldBytes estimates what an open file holds: a page, stored and decoded, of each column that is read. It takes the
// pages to be of ordinary size, since only the file itself knows better.
func (r *splitReader) heldBytes(file *File) int64 {
	const pageRows, leastWidth, expansion, perColumn, largestPages = 20_000, 12, 4, 12 << 10, 2 << 20
	columns := int64(len(r.how.slots))
	width := max(leastWidth, expansion*file.Size/(file.Rows+1)/int64(len(r.source.Schema.Fields)))
	return columns * (perColumn + min(largestPages, width*min(file.Rows, pageRows)))
}

// keepWithinBudget has the smallest runs spill, if all cannot be open at once, and those that must be sorted first.
func (r *splitReader) keepWithinBudget() {
	left := int64(r.source.Tuning.MemoryBudget-r.source.queueBudget()) / int64(r.source.lanes())
	cursors := slices.Clone(r.cursors)
	slices.SortStableFunc(cursors, func(a, b *cursor) int { return cmp.Compare(b.share, a.share) })
	for i, c := range cursors {
		var held int64
		for _, file := range c.waiting {
			held = max(held, r.heldBytes(file))
		}
		// Spilling needs one open file at a time too, so it saves nothing with one or two runs.
		maySpill := len(cursors) > 2 && !r.KeepsAll
		fits := i < maxOpenRuns && (held <= left || i == 0 || !maySpill)
		c.mustSpill = !fits || (r.merges && r.source.isClustered)
		if maySpill || c.mustSpill {
			c.spill = &r.spill
		}
		if !c.mustSpill {
			c.held = held
			left -= held
		}
	}
	r.spill.room.Store(left)
}

// makeRoomForPages reports whether the budget can hold the pages of the open file. Java looks at the size of a page
// only every hundred rows, so with large values those are far larger than heldBytes expects.
func (c *cursor) makeRoomForPages() bool {
	single, isSingle := c.file.data.(singleFile)
	if !isSingle {
		return true
	}
	var pages int64
	for _, fields := range c.how.fields {
		pages += single.PageBytes(fields)
	}
	fits := pages <= c.held || c.spill.reserve(pages-c.held)
	if fits {
		c.held = max(c.held, pages)
	}
	return fits
}
