package compact

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// staged is a task whose files are written, and wait for the commit.
type staged struct {
	*task
	// seen is the bucket on top of which all that follows is right.
	seen *bucketFiles
	// replaced has the live files whose place the outputs and the tail take. moved has those that only change their
	// level, as they are now.
	replaced, moved []manifest.Entry
	// outputs are what the task wrote, and tail what catching up has added.
	outputs, tail []manifest.Entry
	changelog     []manifest.Entry
	indexes       []manifest.IndexEntry
	// hidden has, by their names, the rows of the outputs that others have deleted or replaced since the plan.
	hidden map[string]column.Ranges
	// isDone says that another writer has done the task's work, so nothing is left to commit.
	isDone bool
}

// stagedOf shares a change out among the tasks that it came from.
func stagedOf(tasks []*task, change *commit.Change) []*staged {
	all, of := make([]*staged, len(tasks)), map[manifest.Bucket]*staged{}
	for i, t := range tasks {
		all[i] = &staged{task: t, seen: t.bucket, hidden: map[string]column.Ranges{}}
		of[t.bucket.id()] = all[i]
	}
	mentions := map[string]int{}
	for i := range change.Files {
		mentions[change.Files[i].File.Name]++
	}
	for _, e := range change.Files {
		switch s, isMoved := of[e.Bucket], mentions[e.File.Name] > 1; {
		case isMoved && e.Kind == manifest.Delete:
			s.moved = append(s.moved, e)
		case isMoved:
		case e.Kind == manifest.Delete:
			s.replaced = append(s.replaced, e)
		default:
			s.outputs = append(s.outputs, e)
		}
	}
	for _, e := range change.Changelog {
		of[e.Bucket].changelog = append(of[e.Bucket].changelog, e)
	}
	for _, index := range change.Indexes {
		of[index.Bucket].indexes = append(of[index.Bucket].indexes, index)
	}
	return all
}

// changeOf is the reverse of stagedOf.
func changeOf(all []*staged) *commit.Change {
	change := &commit.Change{Kind: spec.Compact}
	for _, s := range all {
		for _, e := range slices.Concat(s.replaced, s.moved) {
			e.Kind = manifest.Delete
			change.Files = append(change.Files, e)
		}
		change.Files = append(change.Files, slices.Concat(s.outputs, s.tail, s.afterMoving())...)
		change.Changelog, change.Indexes = append(change.Changelog, s.changelog...), append(change.Indexes, s.indexes...)
	}
	return change
}

// afterMoving returns the entries that add the moved files on the task's level.
func (s *staged) afterMoving() []manifest.Entry {
	moved := slices.Clone(s.moved)
	for i := range moved {
		moved[i].Kind, moved[i].File.Level = manifest.Add, s.level
	}
	return moved
}

// remove deletes some staged files, and those of some indexes that are new.
func remove(ctx context.Context, factory *filewrite.Factory, files []manifest.Entry, indexes []manifest.IndexEntry) {
	var names []string
	for i := range files {
		names = append(names, files[i].File.Name)
	}
	for i := range indexes {
		names = append(names, indexes[i].Name)
	}
	// A factory deletes only what it has written.
	factory.Remove(ctx, names...)
}

// fits reports whether all that has happened to a task's bucket, which may be nil, since it was seen is new files on
// top. None of those may overlap the output on its level, or be one that a lookup should have read.
func (c *Compactor) fits(s *staged, now *bucketFiles) bool {
	if now == nil || !now.hasAllOf(s.seen) || (rowid.Evolves(c.schema) && !s.hasSameRanges(now)) {
		return false
	}
	lowest := s.level
	if len(s.tail) > 0 {
		lowest = s.tail[0].File.Level
	}
	return !slices.ContainsFunc(without(now.files, s.seen.files), func(e manifest.Entry) bool {
		return e.File.Level > 0 && (c.looksUp || e.File.Level >= lowest)
	})
}

func (c *Compactor) conflict() error {
	return fault.CommitConflict.Errorf("another writer compacted, overwrote or deleted from the same files of %s, so "+
		"this compaction was dropped; try again", c.store)
}

// hasAllOf reports whether a bucket has every file that it had earlier, and the same deletion vectors.
func (b *bucketFiles) hasAllOf(earlier *bucketFiles) bool {
	return len(without(earlier.files, b.files)) == 0 &&
		slices.EqualFunc(earlier.vectors, b.vectors, func(x, y manifest.IndexEntry) bool { return x.Name == y.Name })
}

// split parts some files into those that are among some others, and those that are not.
func split(files, others []manifest.Entry) (among, rest []manifest.Entry) {
	isOther := make(map[manifest.Identity]bool, len(others))
	for i := range others {
		isOther[others[i].Identity()] = true
	}
	for _, e := range files {
		if isOther[e.Identity()] {
			among = append(among, e)
		} else {
			rest = append(rest, e)
		}
	}
	return among, rest
}

func without(files, others []manifest.Entry) []manifest.Entry {
	_, rest := split(files, others)
	return rest
}
