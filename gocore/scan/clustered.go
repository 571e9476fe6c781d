package scan

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/rowqueue"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Under pk-clustering-override, a file above level 0 is sorted by other columns than the key, and the first and last
// key in its manifest entry are values of those. A scan needs no merge there, since deletion vectors leave each key one
// row. Whatever does merge takes all files of a bucket to overlap, and sorts each as it opens it.

// rangeKeys returns the columns by which the manifests bound each file's keys. With none, all files overlap.
func (s *Source) rangeKeys() []types.Field {
	if s.isClustered {
		return nil
	}
	return s.keys
}

// takeSorted is take for a file whose rows are not in the order of their keys. It holds the keys, and one more column.
func (s *spiller) takeSorted(ctx context.Context, f *openFile, r *Reading) error {
	defer f.close()
	scratch := column.NewArena()
	defer scratch.Free()
	all, keys := newPart(scratch, f, f.unread.Ranges()), column.NewAll(scratch, r.source.keys)
	for i, key := range keys {
		if err := all.append(scratch, key, slot{keyStage, i}); err != nil {
			return err
		}
	}
	order, spilled := (&merge.Sorter{Arena: scratch}).Sort(keys).Rows, map[slot]*spilledColumn{}
	for _, at := range r.storedSlots() {
		if err := ctx.Err(); err != nil {
			return err
		}
		values := column.New(scratch, f.fields[at.stage][at.index].Type)
		if at.stage == keyStage && at.index < len(keys) {
			values = keys[at.index]
		} else if err := all.append(scratch, values, at); err != nil {
			return err
		}
		sorted := column.Take(scratch, values, order)
		spilled[at] = &spilledColumn{}
		if err := s.store(spilled[at], sorted, true); err != nil {
			return err
		}
		releaseAll([]*column.Vector{values, sorted})
	}
	f.unread, f.spilled = rowqueue.Of(column.Span(0, int64(all.count))), spilled
	return nil
}
