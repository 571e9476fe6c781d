package system

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// total adds up the files of a bucket or a partition.
type total struct {
	bucket             manifest.Bucket
	partition          string
	rows, bytes, files int64
	// updated is the latest creation time of any file that the manifests name, live or not.
	updated types.Value
	// totalBuckets is what the last entry says, and lastManifest is where that entry lies.
	totalBuckets int32
	lastManifest int
}

func (t *total) add(entry *manifest.Entry, position int) {
	sign := int64(1)
	if entry.Kind == manifest.Delete {
		sign = -1
	}
	t.rows, t.bytes, t.files = t.rows+sign*entry.File.Rows, t.bytes+sign*entry.File.Size, t.files+sign
	if created := entry.File.CreatedMillis; created != nil && types.Compare(moment(*created), t.updated) > 0 {
		t.updated = moment(*created)
	}
	if entry.Kind == manifest.Add && position >= t.lastManifest {
		t.totalBuckets, t.lastManifest = entry.TotalBuckets, position
	}
}

// totals sums the entries that groupOf accepts, without holding them. It returns the groups that have files,
// sorted by the names of their partitions.
func (s source) totals(ctx context.Context, groupOf func(*manifest.Entry) (manifest.Bucket, bool),
	nameOf func(binaryrow.Row) (string, error),
) ([]*total, error) {
	metas, err := s.dataManifests(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	groups := map[manifest.Bucket]*total{}
	err = parallel.ForEach(ctx, len(metas), s.FS.Concurrency(), func(ctx context.Context, position int) error {
		entries, err := s.Entries(ctx, metas[position])
		mu.Lock()
		defer mu.Unlock()
		for i := range entries {
			if group, counts := groupOf(&entries[i]); counts {
				if groups[group] == nil {
					groups[group] = &total{bucket: group}
				}
				groups[group].add(&entries[i], position)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(groups, func(_ manifest.Bucket, t *total) bool { return t.files <= 0 })
	for _, t := range groups {
		t.partition, err = nameOf(t.bucket.Partition)
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *total) int {
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.bucket.Partition, b.bucket.Partition),
			cmp.Compare(a.bucket.Number, b.bucket.Number))
	}), nil
}

var bucketFields = systable.Declare(
	"partition STRING", "bucket INT NOT NULL", "record_count BIGINT NOT NULL", "file_size_in_bytes BIGINT NOT NULL",
	"file_count BIGINT NOT NULL", "last_update_time TIMESTAMP(3)",
)

func readBuckets(ctx context.Context, from source, out *rows) error {
	buckets, err := from.totals(ctx, func(e *manifest.Entry) (manifest.Bucket, bool) { return e.Bucket, true },
		from.partitionText)
	if err != nil {
		return err
	}
	for _, t := range buckets {
		if err := out.add(t.partition, int64(t.bucket.Number), t.rows, t.bytes, t.files, t.updated); err != nil {
			return err
		}
	}
	return nil
}

// The columns from created_at to options, and done, are kept by a metastore. Without one they are empty.
var partitionFields = systable.Declare(
	"partition STRING", "record_count BIGINT NOT NULL", "file_size_in_bytes BIGINT NOT NULL",
	"file_count BIGINT NOT NULL", "last_update_time TIMESTAMP(3)", "created_at TIMESTAMP(3)", "created_by STRING",
	"updated_by STRING", "options STRING", "total_buckets INT NOT NULL", "done BOOLEAN NOT NULL",
	"deleted_record_count BIGINT",
)

func readPartitions(ctx context.Context, from source, out *rows) error {
	partitions, err := from.totals(ctx, func(e *manifest.Entry) (manifest.Bucket, bool) {
		return manifest.Bucket{Partition: e.Bucket.Partition}, isAssigned(e)
	}, from.partitionSpec)
	if err != nil || len(partitions) == 0 {
		return err
	}
	indexes, err := from.IndexManifest(ctx, from.snapshot.IndexManifest)
	if err != nil {
		return err
	}
	deleted, uncounted := map[binaryrow.Row]int64{}, map[binaryrow.Row]bool{}
	for _, index := range indexes {
		for _, vector := range index.Vectors {
			if vector.Cardinality == nil {
				uncounted[index.Bucket.Partition] = true
			} else {
				deleted[index.Bucket.Partition] += *vector.Cardinality
			}
		}
	}
	for _, t := range partitions {
		var count types.Value
		if !uncounted[t.bucket.Partition] {
			count = deleted[t.bucket.Partition]
		}
		err := out.add(t.partition, t.rows, t.bytes, t.files, t.updated, nil, nil, nil, nil,
			int64(t.totalBuckets), false, count)
		if err != nil {
			return err
		}
	}
	return nil
}

// partitionSpec spells a partition with its columns' names, and nothing escaped: day=2024-01-01/region=eu.
func (s source) partitionSpec(partition binaryrow.Row) (string, error) {
	fields := s.schema.PartitionFields()
	values, err := partition.Decode(fields)
	parts := make([]string, len(values))
	for i, value := range values {
		text := cast.Text(value, fields[i].Type)
		if value == nil || cast.IsBlank(text) {
			text = s.Options(s.schema).DefaultPartitionName()
		}
		parts[i] = fields[i].Name + "=" + text
	}
	return strings.Join(parts, "/"), s.damaged(err)
}
