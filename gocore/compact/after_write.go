package compact

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// fullProperty marks the snapshot from which the commits until the next full compaction are counted.
const fullProperty = "paimon_go.full-compaction"

// AfterWrite compacts those of the written buckets that have too many runs or files, or rows that wait for a lookup or
// a full compaction, unless the table is write-only; and those whose new rows would stay hidden. It returns nil if it
// committed nothing.
func (c *Compactor) AfterWrite(
	ctx context.Context, scope commit.Scope, before *commit.State, written []manifest.Entry,
) (*commit.Result, error) {
	return c.afterCommit(ctx, request{scope: scope}, before, written)
}

// AfterOverwrite is AfterWrite for the files of an overwrite, whose rows get no changelog.
func (c *Compactor) AfterOverwrite(
	ctx context.Context, scope commit.Scope, before *commit.State, written []manifest.Entry,
) (*commit.Result, error) {
	r := request{scope: scope, unlogged: map[manifest.Identity]bool{}}
	for i := range written {
		r.unlogged[written[i].Identity()] = written[i].Kind == manifest.Add
	}
	return c.afterCommit(ctx, r, before, written)
}

// CompletesWrites reports whether a write leaves work that its compaction must do: to show its rows, or to log them.
func (c *Compactor) CompletesWrites() bool {
	return c.liftsLevel0() || (c.fullEvery == 1 && !c.writeOnly)
}

func (c *Compactor) liftsLevel0() bool { return c.hidesLevel0 || (c.looksUp && !c.writeOnly) }

func (c *Compactor) afterCommit(
	ctx context.Context, r request, before *commit.State, written []manifest.Entry,
) (*commit.Result, error) {
	r.scope.Recent, r.buckets = false, map[manifest.Bucket]bool{}
	for i := range written {
		// As in Java, writers leave an append table without buckets alone.
		if e := &written[i]; e.Kind == manifest.Add && (c.engine != nil || e.TotalBuckets > 0) {
			r.buckets[e.Bucket] = true
		}
	}
	if len(r.buckets) == 0 {
		return nil, nil
	}
	isDue, err := c.isFullCompactionDue(ctx, before)
	if err != nil {
		return nil, err
	}
	// Left on level 0, an overwrite's rows would be logged later.
	r.full = isDue || (r.unlogged != nil && c.changelog.onFull && !c.writeOnly)
	if isDue && c.fullEvery > 1 {
		// The commits since the last one may have written to any bucket.
		r.scope, r.buckets = commit.Scope{All: true}, nil
	}
	tries, isOptional := maxPlans, !r.full && !c.liftsLevel0()
	if isOptional {
		// Most writes need not look at the table again.
		r.buckets = c.crowdedBuckets(r.buckets, before, written)
		if len(r.buckets) == 0 {
			return nil, nil
		}
		tries = 1
	}
	result, err := c.compactWithRetries(ctx, r, tries)
	if (err == nil && result.Snapshot == nil) || (errors.Is(err, fault.CommitConflict) && isOptional) {
		return nil, nil
	}
	return result, err
}

// crowdedBuckets returns those of some buckets that may need a compaction once some entries are committed on a state.
func (c *Compactor) crowdedBuckets(
	chosen map[manifest.Bucket]bool, before *commit.State, written []manifest.Entry,
) map[manifest.Bucket]bool {
	if c.writeOnly {
		return nil
	}
	// If writes spread over many buckets, each has few recent files however many it has in all. So the whole is looked at
	// once for every so many written buckets. A prime does not fall in step with a writer's habits.
	const lookEvery = 251
	if count := int64(len(chosen)); before.Partial && before.ID()*count%lookEvery < count {
		return chosen
	}
	buckets, removed := byBucket(before, chosen), map[manifest.Identity]bool{}
	unseen := map[manifest.Bucket]bool{}
	for _, e := range written {
		switch {
		case !chosen[e.Bucket]:
		case e.Kind == manifest.Delete:
			removed[e.Identity()] = true
		case buckets[e.Bucket] == nil:
			buckets[e.Bucket], unseen[e.Bucket] = &bucketFiles{files: []manifest.Entry{e}}, before.Partial
		default:
			buckets[e.Bucket].files = append(buckets[e.Bucket].files, e)
		}
	}
	crowded := maps.Clone(chosen)
	for bucket, b := range buckets {
		b.files = slices.DeleteFunc(b.files, func(e manifest.Entry) bool { return removed[e.Identity()] })
		// Of a partial state, a bucket that has no recent file may have any number of older ones.
		if !unseen[bucket] && !c.isCrowded(b) {
			delete(crowded, bucket)
		}
	}
	return crowded
}

func (c *Compactor) isCrowded(b *bucketFiles) bool {
	switch {
	case c.engine != nil:
		return len(sortedRuns(b.files)) >= c.trigger
	case c.hasVectors:
		// The same commit may have given any file a vector.
		return len(b.files) >= c.minFiles
	default:
		return c.planAppend(b, request{}) != nil
	}
}

// isFullCompactionDue reports whether the commit on top of a state completes full-compaction.delta-commits. If the
// snapshots that would tell have expired, it does.
func (c *Compactor) isFullCompactionDue(ctx context.Context, before *commit.State) (bool, error) {
	if c.fullEvery == 0 || c.writeOnly {
		return false, nil
	}
	for id, commits := before.ID(), int64(1); commits < c.fullEvery; id-- {
		if id == 0 {
			return false, nil
		}
		snapshot, err := c.store.Snapshot(ctx, id)
		if errors.Is(err, fault.NotFound) {
			break
		}
		if err != nil || snapshot.Properties[fullProperty] != "" {
			return false, err
		}
		if snapshot.CommitKind == spec.Append || snapshot.CommitKind == spec.Overwrite {
			commits++
		}
	}
	return true, nil
}
