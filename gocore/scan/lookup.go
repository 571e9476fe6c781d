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
	"github.com/paimon-go/paimon_go/gocore/types"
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
	if err := lookUp(ctx, store, schema, job); err != nil {
		return authorization.Conceal(err)
	}
	return nil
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
	if err := r.ctx.Err(); err != nil {
		return false, err
	}
	w := &r.window
	w.reset()
	groups, err := r.groupWindow()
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
	return true, r.deliver()
}

// matchOlderRows reports the older rows that have a new row's key. It shrinks the groups, in place, to the versions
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
	r.reportReplaced(replaced)
	return kept
}

func (r *lookupReader) reportReplaced(replaced []bool) {
	for _, p := range r.window.parts {
		if entry := r.older[p.file.File]; entry != nil && r.job.Replaced != nil {
			positions := column.Selected(column.Make[int32](r.window.arena, p.count)[:0], replaced[:p.count])
			r.job.Replaced(entry, p.rows.Pick(positions))
		}
		replaced = replaced[p.count:]
	}
}

// resolveBoth works out which of the window's rows make the output, and which the changes.
func (r *lookupReader) resolveBoth(groups merge.Groups) error {
	w := &r.window
	groups, err := r.orderVersions(groups)
	if err != nil {
		return err
	}
	if r.engine.Folds() {
		levels := w.ofParts(func(p part) int32 { return p.file.Level })
		groups.Level = func(row int32) int32 { return levels[row] }
	}
	kinds, err := w.engineInputs(true)
	if err != nil {
		return err
	}
	if r.job.Changes != nil {
		versions := change.Versions{Groups: groups, Lives: r.lives(), Kinds: kinds, Control: w.decoded}
		if err := r.finder.Find(w.arena, versions); err != nil {
			return err
		}
		if r.firstWins {
			// Java logs a first row as it was written, even as a +U.
			column.Gather(r.finder.Kinds, kinds, r.finder.Rows)
		}
	}
	if r.job.Rows == nil {
		return nil
	}
	return r.engine.Resolve(&w.result, groups, kinds, w.decoded, r.job.KeepRetractions)
}

// lives shows the new rows as those of one commit, and the others as having been there before it.
func (r *lookupReader) lives() []change.Life {
	w := &r.window
	lives := column.Make[change.Life](w.arena, w.size)
	for i, end := range w.ends() {
		life := change.Life{From: change.Start, To: change.Never}
		if r.roleOf(w.parts[i]) == newRow {
			life.From = change.After(0)
		}
		column.Fill(lives[end-w.parts[i].count:end], life)
	}
	return lives
}

// deliver decodes each column once, for both the output and the changes, and hands those over.
func (r *lookupReader) deliver() error {
	rows, changes := column.NewBatch(r.Fields), column.NewBatch(r.Fields)
	defer rows.Free()
	defer changes.Free()
	rows.Rows, changes.Rows = len(r.window.result.Rows), len(r.finder.Rows)
	if rows.Rows+changes.Rows == 0 {
		return nil
	}
	err := r.spread(r.ctx, len(r.Fields), r.storedRows, func(i int) error {
		return r.output(rows.Columns[i], changes.Columns[i], r.Fields[i])
	})
	if err == nil && rows.Rows > 0 {
		err = r.job.Rows(rows)
	}
	if err == nil && changes.Rows > 0 {
		err = r.job.Changes(changes, r.finder.Updates)
	}
	return err
}

// output adds a column's values to the output and to the changes. It may run for several columns at once.
func (r *lookupReader) output(rows, changes *column.Vector, field types.Field) (err error) {
	w, result, found := &r.window, &r.window.result, &r.finder
	switch constant := r.constants[field.ID]; {
	case isKind(field.ID):
		AppendKinds(rows, result.Kinds, len(result.Rows))
		AppendKinds(changes, found.Kinds, len(found.Rows))
		return nil
	case constant != nil:
		w.repeat(rows, constant, len(result.Rows))
		w.repeat(changes, constant, len(found.Rows))
		return nil
	}
	stored := w.decoded(field.ID)
	if stored == nil {
		stored = column.New(w.arena, field.Type)
		defer stored.Release()
		err = w.decode(stored, field.ID, w.parts)
	}
	if err == nil && len(result.Rows) > 0 {
		err = result.AppendColumn(rows, stored, field)
	}
	if err == nil && len(found.Rows) > 0 {
		err = found.AppendColumn(w.arena, changes, stored, field)
	}
	return err
}
