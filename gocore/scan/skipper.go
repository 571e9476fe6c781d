package scan

import (
	"math"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// skipper lets a cursor pass over the files and pages that hold none of the keys that its leaders have. The leaders
// decode first, and stand still while it works. A nil *skipper skips nothing.
type skipper struct {
	keys    []types.Field
	leaders []*cursor
	// stretches cover the unread rows of file.
	file      *openFile
	stretches []stretch
}

// stretch is the rows up to end, from where the one before it ended, with bounds for their keys. Nil is unknown.
type stretch struct {
	end             int64
	least, greatest []types.Value
}

// setFollowers has the first cursors read only where the others have keys.
func (r *splitReader) setFollowers(count int) {
	r.followers = count
	if r.source.Tuning.Prune && !r.source.isClustered {
		for _, follower := range r.cursors[:count] {
			follower.skipper = &skipper{keys: r.source.keys, leaders: r.cursors[count:]}
		}
	}
}

// isNeeded reports whether a leader has a key within the bounds, or may yet decode one. The bounds may be prefixes.
func (s *skipper) isNeeded(least, greatest []types.Value) bool {
	if len(least) == 0 {
		return true
	}
	return slices.ContainsFunc(s.leaders, func(leader *cursor) bool {
		keys, ahead := leader.keys[:len(least)], leader.keysAhead()
		next := sort.Search(ahead, func(row int) bool { return types.CompareRows(column.RowAt(keys, row), least) >= 0 })
		if next == ahead {
			return leader.horizon().key != nil
		}
		return types.CompareRows(column.RowAt(keys, next), greatest) <= 0
	})
}

// skipFiles drops the first files of a run, as far as they are not needed.
func (s *skipper) skipFiles(run Run) Run {
	for s != nil && len(run) > 0 {
		first, firstErr := binaryrow.Row(run[0].Stay.FirstKey).Decode(s.keys)
		last, lastErr := binaryrow.Row(run[0].Stay.LastKey).Decode(s.keys)
		if firstErr != nil || lastErr != nil || s.isNeeded(first, last) {
			break
		}
		run = run[1:]
	}
	return run
}

// cut takes up to count of a file's next unread rows that are needed. It may drop some and take none.
func (s *skipper) cut(file *openFile, count int64) (taken column.Ranges, err error) {
	if s == nil || file.spilled != nil {
		return file.unread.Cut(nil, count), nil
	}
	if s.file != file {
		s.stretches, err = s.stretchesOf(file)
		if err != nil {
			return nil, err
		}
		s.file = file
	}
	for unread := &file.unread; count > 0 && !unread.IsEmpty(); {
		for s.stretches[0].end <= unread.Next() {
			s.stretches = s.stretches[1:]
		}
		next, before := s.stretches[0], unread.Count()
		if s.isNeeded(next.least, next.greatest) {
			taken = unread.CutBefore(taken, count, next.end)
			count -= before - unread.Count()
		} else {
			unread.CutBefore(nil, before, next.end)
		}
	}
	return taken, nil
}

// stretchesOf cuts a file wherever a zone of a key column ends. A row that is within each column's bounds is also,
// as a key, between the least of all columns and the greatest.
func (s *skipper) stretchesOf(file *openFile) (stretches []stretch, err error) {
	var columns [][]format.Zone
	unread := file.unread.Ranges()
	for _, key := range s.keys {
		zones, err := file.data.Zones(key, unread)
		if err != nil {
			return nil, err
		}
		// The bounds of floats leave NaN out.
		if len(zones) == 0 || key.Type.IsFloating() {
			break
		}
		columns = append(columns, zones)
	}
	for start := int64(0); start < math.MaxInt64; start = stretches[len(stretches)-1].end {
		next := stretch{end: math.MaxInt64}
		for i := range columns {
			for len(columns[i]) > 0 && columns[i][0].End <= start {
				columns[i] = columns[i][1:]
			}
			if len(columns[i]) == 0 {
				break
			}
			zone := columns[i][0]
			if zone.Start > start {
				next.end = min(next.end, zone.Start)
				break
			}
			// Older releases wrote retractions with nulls in the table's key columns.
			next.end = min(next.end, zone.End)
			if zone.Min == nil || zone.Max == nil || (!zone.NoNulls && file.MayRetract) {
				break
			}
			// A zone's bounds leave out nulls, which as keys come first.
			least := zone.Min
			if !zone.NoNulls && !s.keys[i].Type.NotNull {
				least = nil
			}
			next.least, next.greatest = append(next.least, least), append(next.greatest, zone.Max)
		}
		stretches = append(stretches, next)
	}
	return stretches, nil
}
