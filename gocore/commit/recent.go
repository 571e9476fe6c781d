package commit

import (
	"context"
	"maps"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// An append to a bucket needs two things of the files that are there: their layout, which any file of the partition
// shows, and a sequence number above theirs. So the snapshots of a large append table with buckets record a number that
// lies above all in the table, and the append reads only the newest manifests. Other clients do not carry the number
// on. It is recorded again by the next commit of ours that has read every manifest.

// recentEntries is how many entries the newest manifests may have. A table with no more needs no record.
const recentEntries = 256

// loadRecent fills a state from the last of some manifests, and reports whether those show all its partitions.
func (c *Committer) loadRecent(ctx context.Context, s *State, metas []manifest.Meta) (bool, error) {
	first := len(metas)
	for entries := int64(0); first > 0 && entries+countEntries(metas[first-1]) <= recentEntries; first-- {
		entries += countEntries(metas[first-1])
	}
	if first == 0 || s.nextSequence == nil {
		return false, nil
	}
	if err := c.loadFiles(ctx, s, metas[first:]); err != nil {
		return false, err
	}
	for row := range s.scope.Partitions {
		if len(s.Partition(row).Files) == 0 {
			clear(s.Partitions)
			return false, nil
		}
	}
	s.Partial, s.NextSequence = true, *s.nextSequence
	return true, nil
}

func countEntries(metas ...manifest.Meta) (entries int64) {
	for i := range metas {
		entries += metas[i].Added + metas[i].Deleted
	}
	return entries
}

// recordNextSequence gives the snapshot that adds some files to a parent the record, if it needs one and that is known.
func (c *Committer) recordNextSequence(s *spec.Snapshot, parent *State, files []manifest.Entry) {
	isLarge := countEntries(parent.manifests...)+int64(len(files)) > recentEntries
	if !isLarge || parent.nextSequence == nil || c.schema.HasPrimaryKey() || option.Bucket.In(c.schema.Options) < 1 {
		return
	}
	next := *parent.nextSequence
	for i := range files {
		next = max(next, files[i].File.MaxSequence+1)
	}
	properties := map[string]string{operation.NextSequence: strconv.FormatInt(next, 10)}
	maps.Copy(properties, s.Properties)
	s.Properties = properties
}
