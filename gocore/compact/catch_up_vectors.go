package compact

import (
	"context"
	"math"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/internal/deletions"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
)

// hideKeys hides the rows of a task's outputs that have a key of some files.
func (u *catchingUp) hideKeys(ctx context.Context, s *staged, files []manifest.Entry) error {
	if len(files) == 0 || len(s.outputs) == 0 {
		return nil
	}
	found := rowsByFile{}
	err := scan.LookUp(ctx, u.store, u.schema, &change.Compaction{
		Inputs: files, OldFrom: math.MaxInt32, Older: s.outputs, Indexes: s.bucket.vectors, Replaced: found.add,
	})
	for file, rows := range found {
		s.hidden[file.File.Name] = s.hidden[file.File.Name].Union(rows)
	}
	return err
}

// followDeletes hides the rows of an append table's outputs that have left its inputs. The outputs, end to end, have
// the rows that the inputs showed, end to end.
func (u *catchingUp) followDeletes(ctx context.Context, s *staged, now *bucketFiles) error {
	if !u.hasVectors {
		return nil
	}
	inputs := slices.Concat(s.rewrites...)
	if s.order != nil || len(s.tail)+len(without(s.replaced, inputs)) > 0 {
		return u.conflict()
	}
	vectors, err := deletions.NewWriter(u.store, u.schema, u.factory)
	if err != nil {
		return err
	}
	hiddenThen, err := vectors.Hidden(ctx, s.bucket.vectors)
	if err != nil {
		return err
	}
	hiddenNow, err := vectors.Hidden(ctx, now.vectors)
	if err != nil {
		return err
	}
	var gone []manifest.Entry
	s.replaced, gone = split(inputs, now.files)
	if len(s.replaced) == 0 {
		return u.conflict()
	}
	for _, e := range gone {
		hiddenNow[e.File.Name] = column.Span(0, e.File.Rows)
	}
	var left column.Ranges
	var start int64
	for _, e := range inputs {
		then, since := hiddenThen[e.File.Name], hiddenNow[e.File.Name]
		if len(then.Without(since)) > 0 {
			// A delete was undone.
			return u.conflict()
		}
		left = addClosedUp(left, since.Without(then), then, start)
		start += e.File.Rows - then.Count()
	}
	start = 0
	for _, e := range s.outputs {
		s.hidden[e.File.Name] = addClosedUp(nil, left.Intersect(column.Span(start, start+e.File.Rows)), nil, -start)
		start += e.File.Rows
	}
	return nil
}

// addClosedUp adds the positions that some rows have once some others are dropped, and the rest shifted.
func addClosedUp(to, rows, dropped column.Ranges, shift int64) column.Ranges {
	for _, stretch := range rows {
		for ; len(dropped) > 0 && dropped[0].End <= stretch.Start; dropped = dropped[1:] {
			shift -= dropped[0].End - dropped[0].Start
		}
		to = to.Add(stretch.Start+shift, stretch.End+shift)
	}
	return to
}

// writeVectors writes a task's indexes anew, for the bucket as it was last seen.
func (u *catchingUp) writeVectors(ctx context.Context, s *staged) error {
	if !u.hasVectors {
		return nil
	}
	vectors, err := deletions.NewWriter(u.store, u.schema, u.factory)
	if err != nil {
		return err
	}
	var edit deletions.Edit
	for i := range s.replaced {
		edit.Drop(&s.replaced[i])
	}
	for i := range s.outputs {
		edit.Mark(&s.outputs[i], s.hidden[s.outputs[i].File.Name])
	}
	withOutputs := &commit.Partition{Files: slices.Concat(s.seen.files, s.outputs), Indexes: s.seen.vectors}
	state := &commit.State{Partitions: map[binaryrow.Row]*commit.Partition{s.bucket.id().Partition: withOutputs}}
	remove(ctx, u.factory, nil, s.indexes)
	s.indexes, err = vectors.Write(ctx, state, &edit)
	return err
}
