package compact

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
)

// Options say what Run compacts, and how. The zero value asks for what All does.
type Options struct {
	// Where chooses partitions. It may name only partition columns.
	Where *predicate.Filter `json:"where,omitempty"`
	// Buckets, unless nil, leaves all other buckets alone.
	Buckets []manifest.Bucket `json:"-"`
	// Minor compacts only the buckets that need it, and only as far as they do, as a writer would.
	Minor bool `json:"minor,omitempty"`
	// Rewrite writes every file again, so that none keeps a dropped column or an old format.
	Rewrite bool `json:"rewrite,omitempty"`
	// SortBy rewrites each bucket of an append table in the order of some columns or, with ZOrder, along their curve.
	SortBy []string `json:"sort_by,omitempty"`
	ZOrder bool     `json:"zorder,omitempty"`
	// Spread, unless nil, has other processes write the files.
	Spread Spread `json:"-"`
}

// Run compacts as the options say, in one snapshot. If there is nothing to do, the result has none.
func (c *Compactor) Run(ctx context.Context, o Options) (*commit.Result, error) {
	r, err := c.requestFor(ctx, o)
	if err != nil {
		return nil, err
	}
	return c.compactWithRetries(ctx, r, maxPlans)
}

func (c *Compactor) requestFor(ctx context.Context, o Options) (r request, err error) {
	if o.Minor && (o.Rewrite || len(o.SortBy) > 0) {
		return r, fault.InvalidArgument.Errorf("a minor compaction leaves most files alone, so it cannot rewrite or sort")
	}
	r = request{options: o, full: !o.Minor, isAsked: true, rewrite: o.Rewrite || len(o.SortBy) > 0}
	r.scope.Where, err = predicate.Bind(o.Where, c.schema.PartitionFields())
	if err != nil {
		return r, fault.InvalidArgument.Errorf(
			"where must choose whole partitions (the partition columns are %q): %w", c.schema.PartitionKeys, err)
	}
	r.scope.All = r.scope.Where == nil
	if o.Buckets != nil {
		r.buckets = map[manifest.Bucket]bool{}
		for _, bucket := range o.Buckets {
			r.buckets[bucket] = true
		}
	}
	r.order, err = c.orderFor(ctx, o)
	return r, err
}

// Plan is what a compaction would do.
type Plan struct {
	// SnapshotID is the snapshot that was looked at.
	SnapshotID int64        `json:"snapshot"`
	Buckets    []BucketPlan `json:"buckets"`
}

// BucketPlan is what a compaction would do to one bucket.
type BucketPlan struct {
	Bucket manifest.Bucket `json:"-"`
	// Partition is the partition's directory, such as day=2024-03-10, and Number the bucket's.
	Partition string `json:"partition"`
	Number    int32  `json:"bucket"`
	// Files, Rows and Bytes are those that would be read and written again. Moved files only change their level.
	Files int64 `json:"files"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	Moved int64 `json:"moved"`
}

// Plan says what Run would do, and changes nothing.
func (c *Compactor) Plan(ctx context.Context, o Options) (*Plan, error) {
	r, err := c.requestFor(ctx, o)
	if err != nil {
		return nil, err
	}
	layout, err := c.store.Layout(c.schema)
	if err != nil {
		return nil, err
	}
	state, err := c.committer.Latest(ctx, r.scope, nil)
	if err != nil {
		return nil, err
	}
	tasks, err := c.plan(ctx, state, r)
	if err != nil {
		return nil, err
	}
	tasks = append(r.placements(state), tasks...)
	plan := &Plan{SnapshotID: state.ID(), Buckets: make([]BucketPlan, len(tasks))}
	for i, t := range tasks {
		plan.Buckets[i] = t.describe()
		plan.Buckets[i].Partition, err = layout.PartitionPath(plan.Buckets[i].Bucket.Partition)
		if err != nil {
			return nil, err
		}
	}
	return plan, nil
}

func (t *task) describe() BucketPlan {
	bucket := t.bucket.id()
	p := BucketPlan{Bucket: bucket, Number: bucket.Number, Moved: int64(len(t.moves))}
	for _, inputs := range t.rewrites {
		for i := range inputs {
			p.Files, p.Rows, p.Bytes = p.Files+1, p.Rows+inputs[i].File.Rows, p.Bytes+inputs[i].File.Size
		}
	}
	return p
}
