package timeline

import (
	"maps"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/internal/change"
)

// Stay is a data file's time in a bucket of a primary-key table. Within it, a row appears once and disappears once
// at most. Its File has the deletion vector that it began with.
type Stay struct {
	*File
	change.Life
	Vectors     []VectorChange
	LevelsCount bool
}

// VectorChange is the deletion vector that a file has from some moment on. It may be nil.
type VectorChange struct {
	Moment change.Moment
	Vector *Vector
}

// Commits returns the moments at which a commit brought or took some of the file's rows.
func (s *Stay) Commits() (moments []change.Moment) {
	moments = append(moments, s.From, s.To)
	for _, next := range s.Vectors {
		moments = append(moments, next.Moment)
	}
	return slices.DeleteFunc(moments, func(m change.Moment) bool { return !m.IsCommit() })
}

// Stays returns every file that the steps know of. Where levels count, a file that is moved begins another Stay.
func (b *Bucket) Stays() (stays []*Stay) {
	current, levelsCount := map[*File]*Stay{}, b.LevelsCount
	begin := func(file *File, moment change.Moment) {
		current[file] = &Stay{File: file, Life: change.Life{From: moment, To: change.Never}, LevelsCount: levelsCount}
		stays = append(stays, current[file])
	}
	end := func(file *File, moment change.Moment) {
		current[file].To = moment
		delete(current, file)
	}
	for _, file := range b.Start {
		begin(file, change.Start)
	}
	for _, step := range b.Steps {
		switches := levelsCount != step.LevelsCount
		levelsCount = step.LevelsCount
		came := slices.Clone(step.Came)
		for _, file := range step.Went {
			end(file, step.Moment)
		}
		for _, kept := range step.Kept {
			stay := current[kept.Old]
			mayReturn := kept.VectorChanged() && len(stay.Vectors) > 0 && !step.OnlyHides(kept)
			if mayReturn || switches || (levelsCount && kept.Old.File.Level != kept.New.File.Level) {
				end(kept.Old, step.Moment)
				came = append(came, kept.New)
				continue
			}
			delete(current, kept.Old)
			current[kept.New] = stay
			if kept.VectorChanged() {
				stay.Vectors = append(stay.Vectors, VectorChange{step.Moment, kept.New.Vector})
			}
		}
		if switches {
			for _, file := range slices.SortedFunc(maps.Keys(current), byOrder) {
				end(file, step.Moment)
				came = append(came, file)
			}
		}
		for _, file := range came {
			begin(file, step.Moment)
		}
	}
	return stays
}

// Needed drops the files that no commit touched, unless they may have a key of one that it did, at that time.
func Needed(stays []*Stay) []*Stay {
	type touch struct {
		moment change.Moment
		file   *File
	}
	var touches []touch
	for _, stay := range stays {
		for _, moment := range stay.Commits() {
			touches = append(touches, touch{moment, stay.File})
		}
	}
	slices.SortFunc(touches, func(a, b touch) int { return int(a.moment - b.moment) })
	return slices.DeleteFunc(stays, func(stay *Stay) bool {
		if len(stay.Commits()) > 0 {
			return false
		}
		first := sort.Search(len(touches), func(i int) bool { return touches[i].moment >= stay.From })
		for _, t := range touches[first:] {
			if t.moment > stay.To {
				break
			}
			if t.file.Overlaps(stay.File) {
				return false
			}
		}
		return true
	})
}
