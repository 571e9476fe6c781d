package compact

import (
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Postponed returns those of the partitions chosen by some options that have postponed rows. Placing them takes a
// writer, so Run leaves them alone, and package write does it beforehand.
func (c *Compactor) Postponed(ctx context.Context, o Options) (commit.Scope, error) {
	scope := commit.Scope{Partitions: map[binaryrow.Row][]types.Value{}}
	r, err := c.requestFor(ctx, o)
	// A table may have been given a fixed number of buckets since, but only after its first schema.
	mayPostpone := option.Bucket.In(c.schema.Options) == manifest.PostponeBucket || c.schema.ID > 0
	if err != nil || c.engine == nil || !mayPostpone {
		return scope, err
	}
	state, err := c.committer.Latest(ctx, r.scope, nil)
	if err != nil {
		return scope, err
	}
	for row, p := range state.Partitions {
		if len(r.postponedIn(p)) > 0 {
			scope.Partitions[row] = p.Values
		}
	}
	return scope, nil
}

// postponedIn returns the files of a partition's postponed bucket, if the request takes that.
func (r request) postponedIn(p *commit.Partition) []manifest.Entry {
	return slices.DeleteFunc(slices.Clone(p.Files), func(e manifest.Entry) bool {
		return e.Bucket.Number != manifest.PostponeBucket || (r.buckets != nil && !r.buckets[e.Bucket])
	})
}

// placements returns a task for each postponed bucket, only to describe it.
func (r request) placements(state *commit.State) (tasks []*task) {
	for _, row := range slices.Sorted(maps.Keys(state.Partitions)) {
		if files := r.postponedIn(state.Partitions[row]); len(files) > 0 {
			tasks = append(tasks, &task{bucket: &bucketFiles{files: files}, rewrites: [][]manifest.Entry{files}})
		}
	}
	return tasks
}
