package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/deletions"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// operation is what the table's history shows both commits as.
const operation = "erase"

// Rewrite commits a snapshot without the erased rows and their hashes, unless the latest has none. It is an OVERWRITE,
// so that no reader takes the rewritten rows for new ones, nor the commit for one that kept every row.
func (e *Eraser) Rewrite(ctx context.Context) (*commit.Result, error) {
	for range liveness.MaxAttempts {
		result, err := e.rewriteOnce(ctx)
		if !errors.Is(err, ErrMoved) {
			return result, err
		}
	}
	return nil, liveness.ErrKeepsChanging(e.own.Store)
}

// MergeManifests commits a snapshot whose manifests describe only live files. It drops the statistics if they
// hold a trace, or if rows were rewritten since the survey.
func (s *Survey) MergeManifests(ctx context.Context, rewritten bool) (*commit.Result, error) {
	e := s.eraser
	schema, err := e.own.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	committer, err := commit.New(e.Notes.notingStore(), schema)
	if err != nil {
		return nil, err
	}
	change := &commit.Change{
		Kind: spec.Compact, Operation: operation, CompactsManifests: true,
		DropsStatistics: rewritten || s.currentHolds(liveness.Statistics),
	}
	return committer.Commit(ctx, commit.Scope{}, nil, commit.Fixed(change).Requiring(e.requireLease))
}

func (e *Eraser) requireLease(ctx context.Context, _ *commit.State) error {
	return e.Notes.checkLease(ctx)
}

// scrub is the commit that takes the erased rows out, under one schema.
type scrub struct {
	*Eraser
	store   *meta.Store
	schema  *spec.Schema
	factory *filewrite.Factory
	vectors *deletions.Writer
	hashes  map[binaryrow.Row]map[int32]bool

	// outputs has the files that take the place of those that have been rewritten, by their names and vector.
	outputsMu sync.Mutex
	outputs   map[string][]manifest.Entry
	// factories are all that have written any, the first of which is factory.
	factories []*filewrite.Factory
	// change is that of the last attempt, and basis all that it depends on.
	change *commit.Change
	basis  string
}

func (e *Eraser) rewriteOnce(ctx context.Context) (_ *commit.Result, err error) {
	c := &scrub{Eraser: e, store: e.Notes.notingStore(), outputs: map[string][]manifest.Entry{}}
	c.schema, err = c.store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	committer, err := commit.New(c.store, c.schema)
	if err != nil {
		return nil, err
	}
	c.factory, err = filewrite.NewFactory(c.store, c.schema)
	if err != nil {
		return nil, err
	}
	c.factories = append(c.factories, c.factory)
	defer func() {
		for _, factory := range c.factories {
			factory.Settle(ctx, err)
		}
	}()
	c.vectors, err = deletions.NewWriter(c.store, c.schema, c.factory)
	if err != nil {
		return nil, err
	}
	c.hashes, err = e.erasedHashes()
	if err != nil {
		return nil, err
	}
	result, err := committer.Commit(ctx, commit.Scope{All: true}, nil, commit.Prepare(c.prepare).Requiring(e.requireLease))
	if err == nil {
		c.removeUnused(ctx)
		c.warnOfDroppedIndexes(ctx)
	}
	return result, err
}

func (c *scrub) prepare(ctx context.Context, state *commit.State) (*commit.Change, error) {
	err := c.update(ctx, state)
	if errors.Is(err, fault.NotFound) {
		// Another client may have compacted the same files, and expired them.
		latest, _ := c.store.LatestSnapshot(ctx)
		if latest != nil && latest.ID != state.ID() {
			return nil, ErrMoved
		}
	}
	return c.change, err
}

// update makes the change fit a state, and keeps it if it does.
func (c *scrub) update(ctx context.Context, state *commit.State) error {
	var files []*storedFile
	var indexes []manifest.IndexEntry
	for _, p := range state.Partitions {
		indexes = append(indexes, p.Indexes...)
		for i := range p.Files {
			if p.Files[i].File.SchemaID > c.schema.ID {
				// Written under an older schema, it would lose columns.
				return ErrMoved
			}
			f, err := c.storedFile(ctx, c.own, &p.Files[i])
			if err != nil {
				return err
			}
			files = append(files, f)
		}
	}
	erased, err := parallel.Map(ctx, files, parallel.CPUs(), c.locate)
	if err != nil {
		return err
	}
	var inputs []*storedFile
	inRange := c.inErasedRanges(files, erased)
	byBucket, touched := map[manifest.Bucket][]*storedFile{}, map[manifest.Bucket]bool{}
	for i, f := range files {
		byBucket[f.Bucket] = append(byBucket[f.Bucket], f)
		// No file is deleted while one of its name is needed, so a namesake must go too.
		if len(erased[i]) > 0 || c.tracedNames[f.File.Name] || inRange[f.Entry] || c.pointsIntoUncleanPack(f) {
			inputs, touched[f.Bucket] = append(inputs, f), true
		}
	}
	hashIndexes, err := c.readHashIndexes(ctx, indexes, byBucket, touched)
	if err != nil {
		return err
	}
	stale := c.staleGlobalIndexes(state)
	for _, index := range stale {
		touched[index.Bucket] = true
	}
	basis := basisOf(inputs, indexes, touched, byBucket, len(hashIndexes) > 0)
	if c.change != nil && basis == c.basis {
		return nil
	}
	c.dropIndexFiles(ctx)
	c.basis, c.change = basis, nil
	if len(touched) == 0 {
		return nil
	}
	change := &commit.Change{Kind: spec.Overwrite, Operation: operation}
	if err := c.replaceFiles(ctx, change, state, inputs, vectorsByFile(indexes)); err != nil {
		return err
	}
	c.change, change.Indexes = change, append(change.Indexes, stale...)
	return c.replaceHashIndexes(ctx, change, hashIndexes, byBucket)
}

// basisOf spells all that a change depends on, so that a lost race seldom costs more than another try.
func basisOf(
	inputs []*storedFile, indexes []manifest.IndexEntry, touched map[manifest.Bucket]bool,
	byBucket map[manifest.Bucket][]*storedFile, hasHashes bool,
) string {
	var parts []string
	for _, f := range inputs {
		parts = append(parts, fmt.Sprint(placeOf(f.Entry), f.File.Level, f.File.ExtraFiles))
	}
	for _, index := range indexes {
		if !touched[index.Bucket] {
			continue
		}
		parts = append(parts, index.Name)
		for _, f := range byBucket[index.Bucket] {
			if hasHashes {
				parts = append(parts, f.File.Name)
			}
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

// readHashIndexes returns the hash indexes that lose hashes, and marks their buckets as touched.
func (c *scrub) readHashIndexes(
	ctx context.Context, indexes []manifest.IndexEntry, byBucket map[manifest.Bucket][]*storedFile,
	touched map[manifest.Bucket]bool,
) (map[*manifest.IndexEntry]hashIndex, error) {
	changed := map[*manifest.IndexEntry]hashIndex{}
	for i := range indexes {
		entry := &indexes[i]
		if entry.Type != manifest.HashIndex {
			continue
		}
		index, err := c.readHashIndex(ctx, c.own, entry, c.hashes, byBucket[entry.Bucket])
		if err != nil {
			return nil, err
		}
		if index.erases {
			changed[entry], touched[entry.Bucket] = index, true
		}
	}
	return changed, nil
}

func (c *scrub) replaceFiles(
	ctx context.Context, change *commit.Change, state *commit.State, inputs []*storedFile, vectors map[place]vector,
) error {
	units, err := c.unitsOf(inputs)
	if err != nil {
		return err
	}
	outputs, err := parallel.Map(ctx, units, parallel.CPUs(),
		func(ctx context.Context, unit []manifest.Entry) ([]manifest.Entry, error) {
			return c.outputsOf(ctx, unit, vectors[placeOf(&unit[0])])
		})
	if err != nil {
		return err
	}
	var edit deletions.Edit
	for _, f := range inputs {
		removed := *f.Entry
		removed.Kind = manifest.Delete
		change.Files = append(change.Files, removed)
		edit.Drop(f.Entry)
	}
	change.Files = append(change.Files, slices.Concat(outputs...)...)
	change.Indexes, err = c.vectors.Write(ctx, state, &edit)
	return err
}

func (c *scrub) outputsOf(ctx context.Context, unit []manifest.Entry, v vector) ([]manifest.Entry, error) {
	key := v.String()
	for _, file := range unit {
		key += fmt.Sprint(placeOf(&file), file.File.Level)
	}
	c.outputsMu.Lock()
	outputs, isWritten := c.outputs[key]
	c.outputsMu.Unlock()
	if isWritten {
		return outputs, nil
	}
	hidden, err := c.hiddenRows(ctx, v)
	if err != nil {
		return nil, err
	}
	dropped := c.findingOf(&unit[0]).erased.Union(hidden)
	if rowid.Evolves(c.schema) {
		outputs, err = c.splitRange(ctx, unit, dropped)
	} else {
		outputs, err = c.rewrite(ctx, &unit[0], dropped)
	}
	if err != nil {
		return nil, err
	}
	c.outputsMu.Lock()
	defer c.outputsMu.Unlock()
	c.outputs[key] = outputs
	return outputs, nil
}

// replaceHashIndexes also drops the index of a bucket that is left empty, which would go on naming its partition.
func (c *scrub) replaceHashIndexes(
	ctx context.Context, change *commit.Change, indexes map[*manifest.IndexEntry]hashIndex,
	byBucket map[manifest.Bucket][]*storedFile,
) error {
	gained := map[manifest.Bucket]int{}
	for _, entry := range change.Files {
		gained[entry.Bucket] += map[manifest.Kind]int{manifest.Add: 1, manifest.Delete: -1}[entry.Kind]
	}
	for entry, index := range indexes {
		removed := *entry
		removed.Kind = manifest.Delete
		change.Indexes = append(change.Indexes, removed)
		if len(index.kept) == 0 || len(byBucket[entry.Bucket])+gained[entry.Bucket] == 0 {
			continue
		}
		added, err := c.factory.WriteIndex(ctx, entry.Bucket, index.kept)
		if err != nil {
			return err
		}
		added.Type, added.Rows = manifest.HashIndex, int64(len(index.kept)/hashSize)
		change.Indexes = append(change.Indexes, added)
	}
	return nil
}

func (c *scrub) warnOfDroppedIndexes(ctx context.Context) {
	isGlobal := func(index manifest.IndexEntry) bool { return index.Global != nil }
	if c.change != nil && slices.ContainsFunc(c.change.Indexes, isGlobal) {
		fault.Warn(ctx, "global indexes of %s held erased rows, and were dropped; "+
			"build them again with Flink or Spark", c.store)
	}
}

// dropIndexFiles deletes those that were written for a change which no longer fits.
func (c *scrub) dropIndexFiles(ctx context.Context) {
	if c.change == nil {
		return
	}
	for _, index := range c.change.Indexes {
		if index.Kind == manifest.Add {
			c.factory.Remove(ctx, index.Name)
		}
	}
}

// removeUnused deletes the outputs whose inputs another writer replaced first.
func (c *scrub) removeUnused(ctx context.Context) {
	used := map[string]bool{}
	if c.change != nil {
		for _, entry := range c.change.Files {
			used[entry.File.Name] = true
		}
	}
	for _, output := range slices.Concat(slices.Collect(maps.Values(c.outputs))...) {
		for _, factory := range c.factories {
			if !used[output.File.Name] {
				factory.Remove(ctx, output.File.Name)
			}
		}
	}
}
