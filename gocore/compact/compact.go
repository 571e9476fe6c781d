package compact

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Compactor compacts a table under one schema.
type Compactor struct {
	store     *meta.Store
	schema    *spec.Schema
	committer *commit.Committer
	// engine is nil for an append table.
	engine *merge.Engine

	writeOnly                   bool
	trigger, minFiles           int
	topLevel                    int32
	sizeRatio, maxAmplification int64
	smallBytes, maxRows         int64
	// hidesLevel0 says that scans skip level 0. uniqueAcrossLevels says that readers do not merge the levels above it.
	hidesLevel0, uniqueAcrossLevels bool
}

// New returns a compactor, or refuses a table that this client cannot write.
func New(store *meta.Store, schema *spec.Schema) (c *Compactor, err error) {
	r := store.Options(schema).Reader()
	c = &Compactor{
		store: store, schema: schema,
		writeOnly:        option.WriteOnly.Get(r),
		trigger:          int(min(option.CompactionTrigger.Get(r), math.MaxInt32-1)),
		minFiles:         int(option.MinFiles.Get(r)),
		sizeRatio:        option.SizeRatio.Get(r),
		maxAmplification: option.MaxAmplification.Get(r),
		maxRows:          option.TargetFileRows.Get(r),
	}
	// The traits take a wrong number of levels for the default. A compaction must not.
	option.NumLevels.Get(r)
	traits := option.TraitsOf(r, schema.HasPrimaryKey())
	c.topLevel, c.uniqueAcrossLevels = max(traits.TopLevel, 1), traits.UsesLookup
	c.hidesLevel0 = option.HidesWrites(schema.Options, schema.HasPrimaryKey())
	const smallFilePercent = 70
	c.smallBytes = filewrite.TargetBytes(r, schema) / 100 * smallFilePercent
	c.committer, err = commit.New(store, schema)
	if err != nil {
		return nil, err
	}
	if schema.HasPrimaryKey() {
		c.engine, err = merge.NewEngine(schema, store.Options(schema))
		if err != nil {
			return nil, err
		}
	}
	return c, r.Err()
}

// TopLevel returns the level of a primary-key table's oldest rows.
func (c *Compactor) TopLevel() int32 { return c.topLevel }

// HidesLevel0 reports whether scans show a write's rows only once they are compacted.
func (c *Compactor) HidesLevel0() bool { return c.hidesLevel0 }

// maxPlans is how often a compaction is planned before it yields to the others that keep getting in first.
const maxPlans = 8

// All merges each bucket of a primary-key table into one run without retractions, or the small files of an append
// table. If there is nothing to do, the result has no snapshot.
func (c *Compactor) All(ctx context.Context) (*commit.Result, error) {
	return c.compactWithRetries(ctx, commit.Scope{All: true}, nil, maxPlans)
}

// AfterWrite compacts those of the written buckets that have too many runs or files, unless the table is write-only,
// and those whose new rows would stay hidden. It returns nil if it committed nothing.
func (c *Compactor) AfterWrite(
	ctx context.Context, scope commit.Scope, before *commit.State, written []manifest.Entry,
) (*commit.Result, error) {
	counts := map[manifest.Bucket]int{}
	for _, e := range written {
		// As in Java, writers leave an append table without buckets alone.
		if e.Kind == manifest.Add && (c.engine != nil || e.TotalBuckets > 0) {
			counts[e.Bucket]++
		}
	}
	for _, p := range before.Partitions {
		for _, e := range p.Files {
			if counts[e.Bucket] > 0 {
				counts[e.Bucket]++
			}
		}
	}
	limit, tries := c.trigger, maxPlans
	if c.engine == nil {
		limit = c.minFiles
	}
	if !c.hidesLevel0 {
		// A bucket has no more runs than files, so most writes need not look at the table again.
		maps.DeleteFunc(counts, func(_ manifest.Bucket, files int) bool { return files < limit || c.writeOnly })
		tries = 1
	}
	if len(counts) == 0 {
		return nil, nil
	}
	result, err := c.compactWithRetries(ctx, scope, counts, tries)
	if (err == nil && result.Snapshot == nil) || (errors.Is(err, fault.CommitConflict) && !c.hidesLevel0) {
		return nil, nil
	}
	return result, err
}

// compactWithRetries compacts the chosen buckets as far as they need it, or if chosen is nil every bucket in full.
func (c *Compactor) compactWithRetries(
	ctx context.Context, scope commit.Scope, chosen map[manifest.Bucket]int, tries int,
) (result *commit.Result, err error) {
	for range tries {
		result, err = c.compactOnce(ctx, scope, chosen)
		if !errors.Is(err, fault.CommitConflict) {
			break
		}
	}
	return result, err
}

func (c *Compactor) compactOnce(
	ctx context.Context, scope commit.Scope, chosen map[manifest.Bucket]int,
) (*commit.Result, error) {
	state, err := c.committer.Latest(ctx, scope, nil)
	if err != nil {
		return nil, err
	}
	// Read after the snapshot, the schema is as new as any file's. An older one would drop their new columns.
	schema, err := c.store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	if schema.ID != c.schema.ID {
		c, err = New(c.store, schema)
		if err != nil {
			return nil, err
		}
	}
	tasks, err := c.plan(state, chosen)
	if err != nil || len(tasks) == 0 {
		return &commit.Result{SnapshotID: state.ID()}, err
	}
	return c.run(ctx, scope, state, tasks)
}

func byBucket(state *commit.State) map[manifest.Bucket]*bucketFiles {
	buckets := map[manifest.Bucket]*bucketFiles{}
	for _, p := range state.Partitions {
		for _, e := range p.Files {
			if buckets[e.Bucket] == nil {
				buckets[e.Bucket] = &bucketFiles{hasVector: map[string]bool{}}
			}
			buckets[e.Bucket].files = append(buckets[e.Bucket].files, e)
		}
		for _, index := range p.Indexes {
			if b := buckets[index.Bucket]; b != nil && index.Type == manifest.DeletionVectorIndex {
				b.vectors = append(b.vectors, index)
				for _, vector := range index.Vectors {
					b.hasVector[vector.DataFile] = true
				}
			}
		}
	}
	return buckets
}

func (c *Compactor) plan(state *commit.State, chosen map[manifest.Bucket]int) (tasks []*task, err error) {
	buckets := byBucket(state)
	for _, bucket := range slices.SortedFunc(maps.Keys(buckets), func(a, b manifest.Bucket) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Number, b.Number))
	}) {
		var t *task
		switch _, isChosen := chosen[bucket]; {
		case bucket.Number == manifest.PostponeBucket, chosen != nil && !isChosen:
		case c.engine == nil:
			t = c.planAppend(buckets[bucket], chosen == nil)
		default:
			t, err = c.planKeyed(buckets[bucket], chosen == nil)
			if err != nil {
				return nil, err
			}
		}
		if t != nil && len(t.rewrites)+len(t.moves) > 0 {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}
