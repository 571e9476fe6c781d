package scan

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/authorization"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// LookUp is Stored for a compaction that looks its keys up in older files, or that produces a changelog. It is for
// package compact alone.
func LookUp(ctx context.Context, store *meta.Store, schema *spec.Schema, job *change.Compaction) error {
	guarded, err := authorization.Needed(ctx, store, schema)
	if err != nil {
		return err
	}
	if !guarded {
		return lookUp(ctx, store, schema, job)
	}
	store, schema = authorization.Unguarded(store, schema)
	return authorization.Conceal(lookUp(ctx, store, schema, job))
}

func lookUp(ctx context.Context, store *meta.Store, schema *spec.Schema, job *change.Compaction) (err error) {
	defer fault.Recover(&err)
	source, err := newSourceForRewriting(store, schema)
	if err != nil {
		return err
	}
	r, err := newLookupReader(ctx, source, job)
	if err != nil {
		return err
	}
	defer r.Close()
	r.busy.Add(1)
	for more := true; more && err == nil; {
		more, err = r.nextWindow()
	}
	return err
}

// lookupReader merges a compaction's inputs with the older files, which only follow: they are read where the inputs
// have keys, and beyond their keys only for the rows that are found.
type lookupReader struct {
	*splitReader
	job    *change.Compaction
	engine *merge.Engine
	finder change.Finder
	// older has the entries of the files that follow.
	older map[*File]*manifest.Entry
	// replaced has the older rows that the window's new ones replace.
	replaced []part
	// firstWins says that a key which is found keeps its row. needsOlderRows is false if a new row wins in any case.
	firstWins, needsOlderRows bool
}

func newLookupReader(ctx context.Context, source *Source, job *change.Compaction) (*lookupReader, error) {
	engine := source.engine.ForNewRows()
	r := &lookupReader{job: job, engine: engine, older: map[*File]*manifest.Entry{}}
	r.firstWins = engine.Name() == merge.FirstRow
	r.needsOlderRows = job.Changes != nil || !engine.NewestWins()
	r.finder = change.Finder{Engine: engine, ShowsKeptRows: !r.firstWins}

	report := &Report{}
	planner := source.Planner(nil, report)
	followers, err := r.describeOlder(planner)
	if err != nil {
		return nil, err
	}
	inputs, err := planner.withDeletions(job.Inputs, job.Indexes)
	if err != nil {
		return nil, err
	}
	leaders, err := planner.Runs(inputs)
	if err != nil {
		return nil, err
	}
	split := &Split{Partition: []byte(job.Inputs[0].Bucket.Partition), Runs: slices.Concat(followers, leaders)}
	reading := source.Read(Query{Fields: source.Schema.StoredFields()}, report)
	r.splitReader, err = newSplitReader(ctx, reading, split, true)
	if err != nil {
		return nil, err
	}
	r.setFollowers(len(followers))
	for _, follower := range r.cursors[:r.followers] {
		// Spilling would read the whole file, and number its rows afresh.
		follower.spill = nil
	}
	return r, nil
}

func (r *lookupReader) describeOlder(planner *Planner) ([]Run, error) {
	candidates, err := planner.withDeletions(r.job.Older, r.job.Indexes)
	if err != nil {
		return nil, err
	}
	describe := func(c *Candidate) *manifest.DataFile { return &c.File }
	sections, err := manifest.Sections(candidates, describe, planner.source.keys)
	if err != nil {
		return nil, err
	}
	sorted := fewestRuns(slices.Concat(sections...))
	runs, err := planner.describe(sorted)
	for i, run := range runs {
		for j, file := range run {
			entry := sorted[i][j].Entry
			file.Stay = &Stay{FirstKey: []byte(entry.File.MinKey), LastKey: []byte(entry.File.MaxKey)}
			r.older[file] = entry
		}
	}
	return runs, err
}

// The parts that a stored row can play.
const (
	newRow int32 = 1 << iota
	oldInput
	olderRow
)

func (r *lookupReader) roleOf(p part) int32 {
	switch {
	case r.older[p.file.File] != nil:
		return olderRow
	case p.file.Level < r.job.OldFrom:
		return newRow
	default:
		return oldInput
	}
}

func (r *lookupReader) nextWindow() (more bool, err error) {
	rows, changes := column.NewBatch(r.Fields), column.NewBatch(r.Fields)
	defer rows.Free()
	defer changes.Free()
	read := func(stored int) (bool, error) { return r.lookUpWindow(rows, changes, stored) }
	more, err = r.readWindow(read, rows, changes)
	if !more {
		return false, err
	}
	return true, r.deliver(rows, changes)
}

// lookUpWindow works out the output and the changes of about the given number of stored rows.
func (r *lookupReader) lookUpWindow(rows, changes *column.Batch, stored int) (bool, error) {
	w := &r.window
	r.replaced = r.replaced[:0]
	groups, err := r.groupWindow(stored)
	if groups.Len() == 0 {
		return false, err
	}
	if slices.ContainsFunc(w.parts, func(p part) bool { return r.roleOf(p) == olderRow }) {
		groups = r.matchOlderRows(groups)
	}
	if groups.Len() == 0 || (r.job.Rows == nil && r.job.Changes == nil) {
		return true, nil
	}
	if len(groups.Rows) < w.size {
		w.narrowTo(groups)
	}
	if err := r.resolveBoth(groups); err != nil {
		return false, err
	}
	return true, r.gather(rows, changes)
}

// matchOlderRows notes the older rows that have a new row's key. It shrinks the groups, in place, to the versions
// that the output depends on.
func (r *lookupReader) matchOlderRows(groups merge.Groups) merge.Groups {
	w := &r.window
	roles, replaced := w.ofParts(r.roleOf), column.Make[bool](w.arena, w.size)
	clear(replaced)
	kept := merge.Groups{Rows: groups.Rows[:0], Starts: groups.Starts[:1]}
	var start int32
	for _, end := range groups.Starts[1:] {
		versions := groups.Rows[start:end]
		start = end
		var present int32
		for _, row := range versions {
			present |= roles[row]
		}
		wanted, replaces := newRow|oldInput, false
		switch {
		case present&newRow == 0 || present&olderRow == 0:
		case r.firstWins:
			wanted = oldInput
		case r.needsOlderRows:
			wanted, replaces = wanted|olderRow, true
		default:
			replaces = true
		}
		for _, row := range versions {
			replaced[row] = replaces && roles[row] == olderRow
			if roles[row]&wanted != 0 {
				kept.Rows = append(kept.Rows, row)
			}
		}
		if present&wanted != 0 {
			kept.Starts = append(kept.Starts, int32(len(kept.Rows)))
		}
	}
	r.noteReplaced(replaced)
	return kept
}

func (r *lookupReader) noteReplaced(replaced []bool) {
	for _, p := range r.window.parts {
		if r.older[p.file.File] != nil && r.job.Replaced != nil {
			positions := column.Selected(column.Make[int32](r.window.arena, p.count)[:0], replaced[:p.count])
			r.replaced = append(r.replaced, part{file: p.file, rows: p.rows.Pick(positions)})
		}
		replaced = replaced[p.count:]
	}
}
