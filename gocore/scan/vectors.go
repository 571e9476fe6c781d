package scan

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/deletionvector"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/internal/rowqueue"
)

// vectors returns the deletion vectors that reading the file needs.
func (f *File) vectors() []*Deletions {
	vectors := []*Deletions{f.Deletions, f.Among, f.AlsoHidden}
	if f.Stay != nil {
		for _, next := range f.Stay.Vectors {
			vectors = append(vectors, next.Deletions)
		}
	}
	return slices.DeleteFunc(vectors, func(d *Deletions) bool { return d == nil })
}

// applyVectors makes some candidates a file's unread rows, less those that are hidden throughout.
func (r *Reading) applyVectors(ctx context.Context, f *openFile, candidates column.Ranges) (err error) {
	if f.Among != nil {
		others, err := r.survivors(ctx, f.Among, candidates)
		if err != nil {
			return err
		}
		candidates = candidates.Without(others.Ranges())
	}
	if f.AlsoHidden != nil {
		left, err := r.survivors(ctx, f.AlsoHidden, candidates)
		if err != nil {
			return err
		}
		candidates = left.Ranges()
	}
	f.unread, err = r.survivors(ctx, f.Deletions, candidates)
	if err != nil || f.Stay == nil || len(f.Stay.Vectors) == 0 {
		return err
	}
	return r.followVectors(ctx, f, candidates)
}

// survivors returns those of some rows that a vector, which may be nil, does not hide.
func (r *Reading) survivors(ctx context.Context, d *Deletions, rows column.Ranges) (left rowqueue.Queue, _ error) {
	if d == nil || len(rows) == 0 {
		return rowqueue.Of(rows), nil
	}
	isNew := r.report.isNew(d.Paths[0])
	if isNew {
		r.report.VectorFilesRead.Add(1)
	}
	vector, err := datafile.FirstFound(d.Paths, func(path string) (*deletionvector.Vector, error) {
		index, err := r.source.Store.FS.Open(ctx, path, d.FileSize)
		if err != nil {
			return nil, err
		}
		defer func() { _ = index.Close() }()
		vector, err := deletionvector.Read(ctx, index, d.Vector)
		return vector, fault.Damaged(path, err)
	})
	if err != nil {
		return left, err
	}
	vector.EachSurvivor(shifted(rows, d.Skipped), func(start, end int64) { left.Push(start-d.Skipped, end-d.Skipped) })
	return left, nil
}

// timedRows is some rows to which something happened at one moment.
type timedRows struct {
	column.Range
	moment change.Moment
}

func appendTimed(timed []timedRows, rows column.Ranges, moment change.Moment) []timedRows {
	for _, stretch := range rows {
		timed = append(timed, timedRows{stretch, moment})
	}
	return timed
}

// followVectors notes when each later vector of a file hid or showed some of the candidates.
func (r *Reading) followVectors(ctx context.Context, f *openFile, candidates column.Ranges) error {
	everVisible := f.unread.Ranges()
	visible := everVisible
	for _, vector := range f.Stay.Vectors {
		left, err := r.survivors(ctx, vector.Deletions, candidates)
		if err != nil {
			return err
		}
		next := left.Ranges()
		shown, moment := next.Without(visible), change.Moment(vector.Moment)
		if len(shown.Intersect(everVisible)) > 0 {
			return fault.Unsupported.Errorf("a commit that is no overwrite brought back deleted rows of %s; "+
				"use %s, or a range that starts later", f.Paths[0], advice.Mode("net"))
		}
		f.shown, f.hidden = appendTimed(f.shown, shown, moment), appendTimed(f.hidden, visible.Without(next), moment)
		if len(shown) > 0 {
			everVisible = everVisible.Union(shown)
		}
		visible = next
	}
	f.unread = rowqueue.Of(everVisible)
	byRow := func(a, b timedRows) int { return cmp.Compare(a.Start, b.Start) }
	slices.SortFunc(f.shown, byRow)
	slices.SortFunc(f.hidden, byRow)
	return nil
}

// appendLives adds the change.Life of each of some rows to dst.
func (f *openFile) appendLives(dst *column.Vector, rows column.Ranges) {
	lives := column.ExtendValues[change.Life](dst, int(rows.Count()))
	column.Fill(lives, change.Life{From: change.Moment(f.Stay.From), To: change.Moment(f.Stay.To)})
	eachTimed(f.shown, rows, func(position int64, moment change.Moment) { lives[position].From = moment })
	eachTimed(f.hidden, rows, func(position int64, moment change.Moment) { lives[position].To = moment })
}

// eachTimed visits those of the rows that are timed, by their positions among the rows.
func eachTimed(timed []timedRows, rows column.Ranges, visit func(position int64, moment change.Moment)) {
	var before int64
	for _, stretch := range rows {
		timed = timed[sort.Search(len(timed), func(i int) bool { return timed[i].End > stretch.Start }):]
		for _, some := range timed {
			if some.Start >= stretch.End {
				break
			}
			for row := max(some.Start, stretch.Start); row < min(some.End, stretch.End); row++ {
				visit(before+row-stretch.Start, some.moment)
			}
		}
		before += stretch.End - stretch.Start
	}
}
