package spec

import (
	"maps"
	"slices"
	"strings"
)

// ImmutableOptions say what a table's stored files mean, so they cannot change once it has a snapshot.
var ImmutableOptions = []string{
	"type", "primary-key", "partition", "bucket-key", "bucket-function.type", "dynamic-bucket.initial-buckets",
	"data-file.path-directory", "index-file-in-data-file-dir", "merge-engine", "rowkind.field", "force-lookup",
	"sequence.snapshot-ordering", "aggregation.remove-record-on-delete", "partial-update.remove-record-on-delete",
	"partial-update.remove-record-on-sequence-group", "row-tracking.enabled", "data-evolution.enabled",
	"blob-field", "blob-descriptor-field", "blob-view-field", "pk-clustering-override",
	// Java lets these two change, and then no longer finds the files of the partitions that they name.
	"partition.default-name", "partition.legacy-name",
}

// MergeRules returns the keys in o that may be altered, and that change the row which a key's versions add up to.
func (o Options) MergeRules() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(key string) bool {
		ofColumn := strings.HasPrefix(key, "fields.") && !strings.HasSuffix(key, ".stats-mode")
		return !ofColumn && !strings.HasPrefix(key, "sequence.field") && !strings.HasSuffix(key, "ignore-delete")
	})
}
