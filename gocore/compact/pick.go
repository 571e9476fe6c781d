package compact

import (
	"cmp"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
)

// task is the compaction of one bucket.
type task struct {
	// bucket is what the plan was made from.
	bucket *bucketFiles
	// Each of the rewrites is merged into new files. The moves only change their level.
	rewrites [][]manifest.Entry
	moves    []manifest.Entry
	level    int32
	// older are the files of the runs that the task leaves. whole says that there are none.
	older []manifest.Entry
	whole bool
	// isFinal says that no older version of a key will show, so retractions can go. Only then is expiry not nil.
	isFinal bool
	expiry  *expiry
	// The files below the level oldFrom have new rows. logs says that what those change goes to the changelog.
	oldFrom int32
	logs    bool
	// rewritesAll and order are as in the request.
	rewritesAll bool
	order       *order
}

func (t *task) isNew(e manifest.Entry) bool { return e.File.Level < t.oldFrom }

// bucketFiles is the live files of a bucket.
type bucketFiles struct {
	files   []manifest.Entry
	vectors []manifest.IndexEntry
	// hiddenIn has the name of each file that has a deletion vector, and how many rows that is known to hide.
	hiddenIn   map[string]int64
	hiddenRows int64
}

func (b *bucketFiles) id() manifest.Bucket { return b.files[0].Bucket }

func (b *bucketFiles) hasVector(name string) bool {
	_, has := b.hiddenIn[name]
	return has
}

// isMostlyHidden reports whether deletion vectors hide more rows than they leave. Deletes add no run, so nothing else
// would ever have such files rewritten.
func (b *bucketFiles) isMostlyHidden() bool {
	var rows int64
	for i := range b.files {
		if b.files[i].File.Level > 0 || b.hasVector(b.files[i].File.Name) {
			rows += b.files[i].File.Rows
		}
	}
	return 2*b.hiddenRows > rows
}

// isSmall reports whether a file is well short of where a new one would end.
func (c *Compactor) isSmall(file *manifest.DataFile) bool {
	return file.Size < c.smallBytes && file.Rows < c.maxRows
}

// planAppend merges small files, and drops deleted rows. Where a bucket keeps its rows in order, only neighbours merge.
func (c *Compactor) planAppend(b *bucketFiles, r request) *task {
	files := slices.Clone(b.files)
	slices.SortStableFunc(files, func(x, y manifest.Entry) int {
		return cmp.Compare(x.File.MinSequence, y.File.MinSequence)
	})
	t := &task{bucket: b, whole: true, isFinal: true, rewritesAll: r.rewrite, order: r.order}
	if r.rewrite {
		t.rewrites = [][]manifest.Entry{files}
		return t
	}
	groups := [][]manifest.Entry{nil}
	for _, e := range files {
		// Levels above 0 mark files that Java has clustered.
		if (c.isSmall(&e.File) && e.File.Level == 0) || b.hasVector(e.File.Name) {
			groups[len(groups)-1] = append(groups[len(groups)-1], e)
		} else if e.TotalBuckets > 0 {
			groups = append(groups, nil)
		}
	}
	due := r.full || (r.isAsked && b.isMostlyHidden())
	for _, group := range groups {
		if !r.full {
			group = b.withoutLargeHead(group)
		}
		if len(group) > 1 || (len(group) == 1 && b.hasVector(group[0].File.Name)) {
			t.rewrites = append(t.rewrites, group)
			due = due || len(group) >= c.minFiles
		}
	}
	if !due {
		return nil
	}
	return t
}

// withoutLargeHead leaves out each leading file that is larger than the rest together. So a row is rewritten only
// when its file at least doubles. A file with a deletion vector stays in, so that its deleted rows go.
func (b *bucketFiles) withoutLargeHead(files []manifest.Entry) []manifest.Entry {
	var size int64
	for i := range files {
		size += files[i].File.Size
	}
	for len(files) > 0 && 2*files[0].File.Size > size && !b.hasVector(files[0].File.Name) {
		size, files = size-files[0].File.Size, files[1:]
	}
	return files
}

// run is files whose keys do not overlap: one file of level 0, or all of a higher level.
type run struct {
	level int32
	files []manifest.Entry
	size  int64
}

// sortedRuns returns a bucket's runs, newest first.
func sortedRuns(files []manifest.Entry) []run {
	files = slices.Clone(files)
	slices.SortFunc(files, func(x, y manifest.Entry) int {
		return cmp.Or(cmp.Compare(x.File.Level, y.File.Level), cmp.Compare(y.File.MaxSequence, x.File.MaxSequence))
	})
	var runs []run
	for _, e := range files {
		if len(runs) == 0 || e.File.Level == 0 || runs[len(runs)-1].level != e.File.Level {
			runs = append(runs, run{level: e.File.Level})
		}
		last := &runs[len(runs)-1]
		last.files, last.size = append(last.files, e), last.size+e.File.Size
	}
	return runs
}

// planKeyed merges a bucket's newest runs, or all of them, into the level just above the first that it leaves.
func (c *Compactor) planKeyed(ctx context.Context, b *bucketFiles, r request) (*task, error) {
	runs := sortedRuns(b.files)
	count := len(runs)
	mustLift := (c.liftsLevel0() || (r.isAsked && c.looksUp)) && runs[0].level == 0
	awaitsLogging := c.changelog.onFull && runs[0].level < c.topLevel
	switch {
	case r.full, r.isAsked && (awaitsLogging || b.isMostlyHidden()):
	case !mustLift && (len(runs) < max(c.trigger, 2) || (c.writeOnly && !r.isAsked)):
		return nil, nil
	case !b.isMostlyHidden():
		count = c.newestToMerge(runs)
	}
	t := &task{bucket: b, whole: count == len(runs), level: max(c.topLevel, runs[len(runs)-1].level), oldFrom: 1}
	if !t.whole {
		t.level, t.older = runs[count].level-1, filesOf(runs[count:])
	}
	t.isFinal, t.rewritesAll = t.whole || c.keysAreUnique, r.rewrite
	if t.isFinal {
		t.expiry = r.expiry
	}
	if c.changelog.onFull && t.whole {
		t.oldFrom = t.level
	}
	files := filesOf(runs[:count])
	needsLogging := func(e manifest.Entry) bool { return t.isNew(e) && !r.unlogged[e.Identity()] }
	t.logs = (c.changelog.onLookup || (c.changelog.onFull && t.whole)) && slices.ContainsFunc(files, needsLogging)
	return t, c.divide(ctx, t, files)
}

func filesOf(runs []run) (files []manifest.Entry) {
	for _, r := range runs {
		files = append(files, r.files...)
	}
	return files
}

// newestToMerge returns how many runs to merge: enough to get below the trigger, and then each next one that is not
// much larger than those together. So a large old run is rewritten only once as much again has piled up on it.
func (c *Compactor) newestToMerge(runs []run) int {
	var size, newer int64
	count := 0
	for i, r := range runs {
		// The output needs a level of its own, above 0.
		if i == count && (i < len(runs)-c.trigger+2 || r.level <= 1 || size*(100+c.sizeRatio)/100 >= r.size) {
			count, size = count+1, size+r.size
		}
		newer += r.size
	}
	oldest := runs[len(runs)-1].size
	if (newer-oldest)*100 > c.maxAmplification*oldest || !c.mergesInParts(runs[:count]) {
		return len(runs)
	}
	return count
}

// mergesInParts reports whether merging some newer runs first gives the same rows as merging all at once.
func (c *Compactor) mergesInParts(runs []run) bool {
	switch {
	case c.looksUp, c.engine.Name() == merge.Deduplicate:
		return true
	default:
		// A folded row cannot say that it replaces older ones, nor when each of its columns was set.
		return len(c.engine.ControlFields()) == 0 && !slices.ContainsFunc(runs, func(r run) bool {
			return slices.ContainsFunc(r.files, func(e manifest.Entry) bool { return e.File.MayRetract() })
		})
	}
}

// canMove reports whether a file that overlaps no other input has the very rows that the task would make of it.
func (c *Compactor) canMove(t *task, e manifest.Entry) bool {
	switch {
	case t.rewritesAll, t.bucket.hasVector(e.File.Name), t.isFinal && e.File.MayRetract():
		return false
	case !c.looksUp || e.File.Level > 0 || c.engine.NewestWins():
		return true
	default:
		// A lookup may change the new rows, and a changelog shows them as the engine folds them.
		return t.whole && (!t.logs || !c.engine.Folds())
	}
}

// divide shares files out between a task's rewrites and moves. A file that overlaps no other, and has nothing to
// drop, stays as it is, unless it is small and has a neighbour to merge with.
func (c *Compactor) divide(ctx context.Context, t *task, files []manifest.Entry) error {
	hasExpired, err := c.withExpiredRows(ctx, t.expiry, files)
	if err != nil {
		return err
	}
	sections, err := manifest.Sections(files, (*manifest.Entry).DataFile, c.schema.KeyFields())
	if err != nil {
		return err
	}
	isClean := func(files []manifest.Entry) bool {
		return len(files) == 1 && c.canMove(t, files[0]) && !hasExpired[files[0].File.Name]
	}
	place := func(files []manifest.Entry) {
		switch {
		case len(files) == 0:
		case !isClean(files):
			t.rewrites = append(t.rewrites, files)
		case files[0].File.Level != t.level:
			t.moves = append(t.moves, files[0])
		}
	}
	var pending []manifest.Entry
	for _, spans := range sections {
		section := make([]manifest.Entry, len(spans))
		for i := range spans {
			section[i] = spans[i].File
		}
		if isClean(section) && !c.isSmall(&section[0].File) {
			place(pending)
			place(section)
			pending = nil
		} else {
			pending = append(pending, section...)
		}
	}
	place(pending)
	return nil
}
