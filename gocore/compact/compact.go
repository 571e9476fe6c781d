package compact

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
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
	// hidesLevel0 says that scans skip level 0. looksUp says that rows leave level 0 only through a lookup.
	hidesLevel0, looksUp bool
	// keysAreUnique says that above level 0 a key has one row that is not hidden.
	hasVectors, keysAreUnique bool
	changelog                 *changelog
	// fullEvery is after how many commits a full compaction is due, or 0.
	fullEvery int64
	// timeout is for how long a compaction keeps catching up with other writers.
	timeout time.Duration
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
		timeout:          option.CommitTimeout.Or(r, commit.UsualTimeout),
	}
	// The traits take a wrong number of levels for the default. A compaction must not.
	option.NumLevels.Get(r)
	traits := option.TraitsOf(r, schema.HasPrimaryKey())
	c.topLevel, c.looksUp = max(traits.TopLevel, 1), traits.UsesLookup
	c.hasVectors, c.keysAreUnique = traits.DeletionVectors, traits.KeysAreUnique
	c.hidesLevel0 = option.HidesWrites(schema.Options, schema.HasPrimaryKey())
	const smallFilePercent = 70
	c.smallBytes = filewrite.TargetBytes(r, schema) / 100 * smallFilePercent
	c.committer, err = commit.New(store, schema)
	if err != nil {
		return nil, err
	}
	c.changelog, err = changelogOf(schema, r)
	if err != nil {
		return nil, err
	}
	if c.changelog.onFull || option.FullCompactionCommits.IsSet(store.Options(schema)) {
		c.fullEvery = max(option.FullCompactionCommits.Or(r, 1), 1)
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
	return c.Run(ctx, Options{})
}

// request is what to compact.
type request struct {
	// options are those that the request was made from, if any.
	options Options
	scope   commit.Scope
	// buckets is nil for all in scope.
	buckets map[manifest.Bucket]bool
	// full asks for one run in each bucket. Otherwise they are compacted as far as they need it.
	full bool
	// isAsked says that the compaction follows no write, so that write-only does not hold it back.
	isAsked bool
	// rewrite leaves no file as it is. order is nil unless it also sorts.
	rewrite bool
	order   *order
	// unlogged has the files of an overwrite.
	unlogged map[manifest.Identity]bool
	// expiry is set when the tasks are planned.
	expiry *expiry
}

func (c *Compactor) compactWithRetries(ctx context.Context, r request, tries int) (result *commit.Result, err error) {
	for range tries {
		result, err = c.compactOnce(ctx, r)
		if !errors.Is(err, fault.CommitConflict) {
			break
		}
	}
	return result, err
}

func (c *Compactor) compactOnce(ctx context.Context, r request) (*commit.Result, error) {
	state, err := c.committer.Latest(ctx, r.scope, nil)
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
	tasks, err := c.plan(ctx, state, r)
	if err != nil {
		return nil, c.conflictIfStale(ctx, err, r.scope, state)
	}
	if len(tasks) == 0 {
		return &commit.Result{SnapshotID: state.ID()}, nil
	}
	return c.run(ctx, r, state, tasks)
}

// byBucket returns what a state has in the chosen buckets, or for nil in all.
func byBucket(state *commit.State, chosen map[manifest.Bucket]bool) map[manifest.Bucket]*bucketFiles {
	buckets := map[manifest.Bucket]*bucketFiles{}
	for _, p := range state.Partitions {
		for _, e := range p.Files {
			if chosen != nil && !chosen[e.Bucket] {
				continue
			}
			if buckets[e.Bucket] == nil {
				buckets[e.Bucket] = &bucketFiles{hiddenIn: map[string]int64{}}
			}
			buckets[e.Bucket].files = append(buckets[e.Bucket].files, e)
		}
		for _, index := range p.Indexes {
			if b := buckets[index.Bucket]; b != nil && index.Type == manifest.DeletionVectorIndex {
				b.vectors = append(b.vectors, index)
				for _, vector := range index.Vectors {
					count := *cmp.Or(vector.Cardinality, new(int64))
					b.hiddenIn[vector.DataFile], b.hiddenRows = count, b.hiddenRows+count
				}
			}
		}
	}
	return buckets
}

func (c *Compactor) plan(ctx context.Context, state *commit.State, r request) (tasks []*task, err error) {
	r.expiry, err = expiryOf(c.schema, time.Now())
	if err != nil {
		return nil, err
	}
	buckets := byBucket(state, r.buckets)
	for _, bucket := range slices.SortedFunc(maps.Keys(buckets), func(a, b manifest.Bucket) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Number, b.Number))
	}) {
		var t *task
		switch {
		case bucket.Number == manifest.PostponeBucket:
		case rowid.Evolves(c.schema):
			t = c.planRanges(buckets[bucket], r)
		case c.engine == nil:
			t = c.planAppend(buckets[bucket], r)
		default:
			t, err = c.planKeyed(ctx, buckets[bucket], r)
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
