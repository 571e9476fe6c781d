package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/internal/avrowrite"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// drafts writes files in manifest/ that no snapshot refers to yet, and remembers them in case none ever does.
type drafts struct {
	*Committer
	id    string
	paths []string
}

func (c *Committer) newDrafts() *drafts { return &drafts{Committer: c, id: uuid.NewString()} }

func (d *drafts) put(ctx context.Context, prefix string, data []byte) (name string, size int64, err error) {
	name = fmt.Sprintf("%s-%s-%d", prefix, d.id, len(d.paths))
	path, err := d.store.ManifestPath(name)
	if err != nil {
		return "", 0, err
	}
	d.paths = append(d.paths, path)
	return name, int64(len(data)), d.store.WriteManifest(ctx, name, data)
}

// discard deletes the drafts. One that stays is only an orphan.
func (d *drafts) discard(ctx context.Context) {
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	_, _ = d.store.FS.Delete(ctx, d.paths...)
}

func (d *drafts) list(ctx context.Context, metas []manifest.Meta) (name string, size int64, err error) {
	data, err := manifest.EncodeList(metas, d.codec)
	if err != nil {
		return "", 0, err
	}
	return d.put(ctx, "manifest-list", data)
}

// manifests writes entries, in order, as manifests of about the target size. Only the last is ever below it, or they
// would count as small, and be merged again.
func (d *drafts) manifests(ctx context.Context, entries []manifest.Entry) ([]manifest.Meta, error) {
	const leastEntries, margin = 1000, 1.1
	var metas []manifest.Meta
	for next := leastEntries; len(entries) > 0; {
		count := min(next, len(entries))
		data, err := manifest.EncodeEntries(entries[:count], d.codec)
		if err != nil {
			return nil, err
		}
		// Each try says how many entries make a manifest.
		fitting := margin * float64(d.manifestBytes) / float64(len(data)) * float64(count)
		next = max(leastEntries, int(min(fitting, float64(len(entries)))))
		if count < len(entries) && int64(len(data)) < d.manifestBytes {
			continue
		}
		meta, err := d.describe(entries[:count])
		if err == nil {
			meta.Name, meta.Size, err = d.put(ctx, "manifest", data)
		}
		if err != nil {
			return nil, err
		}
		metas, entries = append(metas, meta), entries[count:]
	}
	return metas, nil
}

func (d *drafts) describe(entries []manifest.Entry) (meta manifest.Meta, err error) {
	fields := d.schema.PartitionFields()
	low, high := make([]types.Value, len(fields)), make([]types.Value, len(fields))
	nulls := make([]int64, len(fields))
	buckets, levels := make([]int32, len(entries)), make([]int32, len(entries))
	for at := range entries {
		e := &entries[at]
		if e.Kind == manifest.Add {
			meta.Added++
		} else {
			meta.Deleted++
		}
		meta.SchemaID, buckets[at], levels[at] = max(meta.SchemaID, e.File.SchemaID), e.Bucket.Number, e.File.Level
		values, err := e.Bucket.Partition.Decode(fields)
		if err != nil {
			return meta, err
		}
		for i, value := range values {
			if value == nil {
				nulls[i]++
				continue
			}
			if low[i] == nil || types.Compare(value, low[i]) < 0 {
				low[i] = value
			}
			if types.Compare(value, high[i]) > 0 {
				high[i] = value
			}
		}
	}
	meta.MinBucket, meta.MaxBucket = new(slices.Min(buckets)), new(slices.Max(buckets))
	meta.MinLevel, meta.MaxLevel = new(slices.Min(levels)), new(slices.Max(levels))
	meta.MinRowID, meta.MaxRowID = rowid.Bounds(entries)
	meta.PartitionStats.NullCounts = nulls
	meta.PartitionStats.Min, err = binaryrow.Encode(fields, low)
	if err != nil {
		return meta, err
	}
	meta.PartitionStats.Max, err = binaryrow.Encode(fields, high)
	return meta, err
}

// commonTotalBuckets returns the fixed number of buckets that all entries have, or nil. Java prunes manifests by it.
func commonTotalBuckets(entries []manifest.Entry) *int32 {
	total := entries[0].TotalBuckets
	if total <= 0 || slices.ContainsFunc(entries, func(e manifest.Entry) bool { return e.TotalBuckets != total }) {
		return nil
	}
	return &total
}

// merged returns manifests that say what some others do, but fewer of them if there were too many.
//
// Once the manifests that are small or delete files add up to a threshold, all are rewritten; if none deletes, only
// those from the first small one on. Until then, neighbours are merged when they add up to the target size, and the
// small ones at the end when they are many, less those that are still far larger than what follows.
func (d *drafts) merged(ctx context.Context, metas []manifest.Meta) ([]manifest.Meta, error) {
	var mergeable int64
	first := len(metas)
	for i, m := range metas {
		if m.Deleted > 0 {
			mergeable, first = mergeable+m.Size, 0
		} else if m.Size < d.manifestBytes {
			mergeable, first = mergeable+m.Size, min(first, i)
		}
	}
	if mergeable >= d.fullMergeBytes {
		merged, err := d.merge(ctx, metas[first:])
		return slices.Concat(metas[:first], merged), err
	}
	var result []manifest.Meta
	var size int64
	start := 0
	for i, m := range metas {
		size += m.Size
		if size >= d.manifestBytes {
			merged, err := d.merge(ctx, metas[start:i+1])
			if err != nil {
				return nil, err
			}
			result, start, size = append(result, merged...), i+1, 0
		}
	}
	if len(metas)-start < d.mergeCount {
		return append(result, metas[start:]...), nil
	}
	first = start + largeHead(metas[start:])
	merged, err := d.merge(ctx, metas[first:])
	return slices.Concat(result, metas[start:first], merged), err
}

// largeHead counts the leading manifests that each have several times the entries of all that follow. With those left
// out of a merge, an entry is rewritten only as its manifest grows by a fixed share, and not every so many commits.
func largeHead(metas []manifest.Meta) (count int) {
	const times = 4
	for rest := countEntries(metas...); count < len(metas); count++ {
		entries := countEntries(metas[count])
		rest -= entries
		if entries <= max(times*rest, recentEntries) {
			break
		}
	}
	return count
}

// merge is rewrite wherever that is possible and gains something.
func (d *drafts) merge(ctx context.Context, metas []manifest.Meta) ([]manifest.Meta, error) {
	if len(metas) < 2 {
		return metas, nil
	}
	firstDraft := len(d.paths)
	merged, err := d.rewrite(ctx, metas)
	if errors.Is(err, avrowrite.ErrConflict) {
		// Merging only saves time, so it is left to a writer that knows the field.
		_, _ = d.store.FS.Delete(ctx, d.paths[firstDraft:]...)
		return metas, nil
	}
	return merged, err
}

// rewrite merges neighbouring manifests. A Delete cancels the Add before it; one whose Add is in an earlier
// manifest stays. Entries keep their unknown fields. Those of the list, like sidecars, describe a manifest that is
// replaced, and go with it.
func (d *drafts) rewrite(ctx context.Context, metas []manifest.Meta) ([]manifest.Meta, error) {
	read, err := parallel.Map(ctx, metas, d.store.FS.Concurrency(), d.store.Entries)
	if err != nil {
		return nil, err
	}
	entries := slices.Concat(read...)
	added, cancelled := map[manifest.Identity]int{}, make([]bool, len(entries))
	for i := range entries {
		identity := entries[i].Identity()
		if at, ok := added[identity]; ok && entries[i].Kind == manifest.Delete {
			cancelled[at], cancelled[i] = true, true
			delete(added, identity)
		} else if entries[i].Kind == manifest.Add {
			added[identity] = i
		}
	}
	kept := entries[:0]
	for i := range entries {
		if !cancelled[i] {
			kept = append(kept, entries[i])
		}
	}
	merged, err := d.manifests(ctx, kept)
	if len(kept) > 0 && slices.ContainsFunc(metas, func(m manifest.Meta) bool { return m.TotalBuckets != nil }) {
		total := commonTotalBuckets(kept)
		for i := range merged {
			merged[i].TotalBuckets = total
		}
	}
	return merged, err
}

// indexManifest returns the name of the index manifest that follows from a state and some changes to it.
func (d *drafts) indexManifest(ctx context.Context, state *State, changes []manifest.IndexEntry) (string, error) {
	if len(changes) == 0 && state.Snapshot != nil {
		return state.Snapshot.IndexManifest, nil
	}
	if len(changes) == 0 {
		return "", nil
	}
	deleted := map[string]bool{}
	for _, change := range changes {
		deleted[change.Name] = change.Kind == manifest.Delete
	}
	live := slices.DeleteFunc(slices.Concat(state.indexes, changes), func(e manifest.IndexEntry) bool {
		return deleted[e.Name]
	})
	if len(live) == 0 {
		return "", nil
	}
	data, err := manifest.EncodeIndex(live, d.codec)
	if err != nil {
		return "", err
	}
	name, _, err := d.put(ctx, "index-manifest", data)
	return name, err
}
