package write

import (
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// prepare implements commit.Prepare.
func (w *writer) prepare(ctx context.Context, latest *commit.State) (_ *commit.Change, err error) {
	w.state = latest
	if err := w.catchUpPlaces(ctx); err != nil {
		return nil, err
	}
	if err := w.catchUp(ctx); err != nil {
		return nil, err
	}
	overwrites := slices.ContainsFunc(w.replacements, (*replacement).mayReplace)
	if w.change == nil || overwrites {
		w.change, err = w.newFiles(ctx)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case overwrites:
		return w.change, w.replace(latest)
	case len(w.change.Files) > 0, w.commitsEmpty && len(w.replacements) == 0:
		return w.change, nil
	default:
		return nil, nil
	}
}

func (p *partition) inOrder() []*target {
	var targets []*target
	for _, number := range slices.Sorted(maps.Keys(p.targets)) {
		targets = append(targets, p.targets[number])
	}
	return targets
}

func (w *writer) newFiles(ctx context.Context) (*commit.Change, error) {
	change := &commit.Change{Kind: spec.Append, Operation: w.request.recorded(), Properties: w.properties}
	w.request.Commit.stamp(change)
	for _, p := range w.partitions {
		for _, t := range p.inOrder() {
			if err := w.upgrade(p, t); err != nil {
				return nil, err
			}
			change.Files, change.Changelog = append(change.Files, t.files...), append(change.Changelog, t.changelog...)
		}
		indexes, err := w.indexChanges(ctx, p)
		if err != nil {
			return nil, err
		}
		change.Indexes = append(change.Indexes, indexes...)
	}
	return change, nil
}

// upgrade puts an overwrite's files on the top level if they are what a full compaction would make of them.
func (w *writer) upgrade(p *partition, t *target) error {
	if !p.replaced || w.engine == nil || !w.upgrades || w.postpones ||
		slices.ContainsFunc(t.files, func(e manifest.Entry) bool { return e.File.MayRetract() }) {
		return nil
	}
	sections, err := manifest.Sections(t.files, (*manifest.Entry).DataFile, w.schema.KeyFields())
	for i := 0; len(sections) == len(t.files) && i < len(t.files); i++ {
		t.files[i].File.Level = w.compactor.TopLevel()
	}
	return err
}

// headroom is the gap in sequence numbers that a writer leaves once it has had to renumber twice. Others can then go
// on committing below it while it renumbers, so it is not overtaken for ever.
const headroom = 1 << 20

// catchUp brings our files up to date with w.state, so that they count as written after all that it holds.
//
// Rows whose bucket may have changed are routed again. Rows that another writer's sequence numbers have caught up
// with are numbered again, or that writer's older values would win.
func (w *writer) catchUp(ctx context.Context) error {
	var stale []*target
	var dropped []string
	partitionOf := map[*target]*partition{}
	for _, p := range w.partitions {
		existing := w.state.Partition(p.row)
		if w.postpones && p.dateAfter(existing) {
			w.change = nil
		}
		if !w.buildsOn(p) {
			continue
		}
		for _, t := range p.targets {
			partitionOf[t] = p
		}
		now, err := w.layoutOf(p, existing)
		if err != nil {
			return err
		}
		stays := now == p.layout
		if stays {
			stays, err = w.catchUpIndex(ctx, p, existing)
			if err != nil {
				return err
			}
		}
		if !stays {
			stale = append(stale, p.inOrder()...)
			for _, file := range p.index.written() {
				dropped = append(dropped, file.Name)
			}
			if err := w.start(ctx, p); err != nil {
				return err
			}
			continue
		}
		p.follow(w.state)
		for _, t := range p.inOrder() {
			switch number := t.Bucket.Number; {
			case p.nextIn(number) <= t.FirstSequence, w.postpones:
			case w.engine == nil:
				t.renumber(p.nextIn(number))
				w.change = nil
			default:
				stale = append(stale, t)
				p.next[number] += headroom * int64(min(w.rewrites, 1))
				delete(p.targets, number)
				clear(p.recent[:])
			}
		}
	}
	if len(stale) == 0 {
		return nil
	}
	w.change = nil
	w.rewrites++
	for _, t := range stale {
		if err := w.addAgain(ctx, partitionOf[t], t); err != nil {
			return err
		}
	}
	w.dropFiles(ctx, stale)
	w.factory.Remove(ctx, dropped...)
	return w.flushBuffers(ctx)
}

// dropFiles deletes the files of some targets, or has that wait for the commit if a requirement reads them.
func (w *writer) dropFiles(ctx context.Context, targets []*target) {
	var dropped []string
	for _, t := range targets {
		for _, e := range slices.Concat(t.files, t.changelog) {
			if name := e.File.Name; w.needed[name] {
				w.superseded = append(w.superseded, name)
			} else {
				dropped = append(dropped, name)
			}
		}
	}
	w.factory.Remove(ctx, dropped...)
}

// renumber moves the sequence numbers of an append table's files, which only their manifest entries hold.
func (t *target) renumber(first int64) {
	shift := first - t.FirstSequence
	for i := range t.files {
		t.files[i].File.MinSequence += shift
		t.files[i].File.MaxSequence += shift
	}
	t.FirstSequence, t.next = first, t.next+shift
}

// addAgain reads a target's rows back from its files, in an order that keeps each key's versions as they were.
func (w *writer) addAgain(ctx context.Context, p *partition, t *target) error {
	files := t.files
	if w.logsChanges && t.Bucket.Number != manifest.PostponeBucket {
		files = t.changelog
	}
	add := func(batch *column.Batch) error {
		if w.cross == nil {
			return w.routeWithin(ctx, p, batch)
		}
		// The keys have been looked up, and have not moved since.
		var touched []*target
		for row := range batch.Rows {
			touched = p.target(t.Bucket.Number).give(row, touched)
		}
		return w.share(ctx, batch, touched)
	}
	for _, e := range files {
		if err := w.readFile(ctx, &e, add); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addFile(ctx context.Context, entry *manifest.Entry) error {
	return w.readFile(ctx, entry, func(batch *column.Batch) error { return w.accept(ctx, batch) })
}

// readFile visits a file's rows as they lie in it, in the columns that the writer takes.
func (w *writer) readFile(ctx context.Context, entry *manifest.Entry, visit func(*column.Batch) error) error {
	written := &entry.File
	schema, err := w.schemas(ctx, written.SchemaID)
	if err != nil {
		return err
	}
	paths, err := w.factory.Layout().DataPaths(entry.Bucket, written)
	if err != nil {
		return err
	}
	file, err := datafile.Open(ctx, w.store.FS, datafile.Source{
		Paths: paths, Size: written.Size, Rows: written.Rows, Schema: schema,
	})
	if err != nil {
		return err
	}
	defer file.Close()
	return file.EachBatch(ctx, w.rowFields(), column.Span(0, written.Rows), w.stepBytes, visit)
}
