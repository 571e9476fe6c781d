package commit

import (
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// promises are the options under which a table expects more of a commit than this client does, each with the
// values that ask for nothing more.
var promises = []struct {
	option   string
	harmless []string
}{
	{"type", spec.TableTypes},
	{"changelog-producer", []string{"none", "input"}},
	{"manifest.format", []string{"avro"}},
	{"metadata.iceberg.storage", []string{"disabled"}},
	{"metastore.partitioned-table", []string{"false"}},
	{"query-auth.enabled", []string{"false"}},
	{"row-tracking.enabled", []string{"false"}},
	{"data-evolution.enabled", []string{"false"}},
	{"chain-table.enabled", []string{"false"}},
	{"sequence.snapshot-ordering", []string{"false"}},
	{"pk-clustering-override", []string{"false"}},
	{"commit.callbacks", nil},
	{"upsert-key", nil},
	{"pk-vector.index.columns", nil},
	{"pk-btree.index.columns", nil},
	{"pk-bitmap.index.columns", nil},
	{"pk-full-text.index.columns", nil},
}

// optionalFileIndexes only speed reads up: every reader copes with a file that lacks them.
var optionalFileIndexes = []string{"bloom-filter", "bitmap", "bsi", "range-bitmap"}

func refuse(format string, args ...any) error {
	return fault.Unsupported.Errorf("writing to a table with "+format+" is not supported; use Flink or Spark", args...)
}

// checkWritable refuses, by name, a table that our commits would break.
func checkWritable(schema *spec.Schema, dynamic spec.Options) error {
	for _, options := range []spec.Options{schema.Options, dynamic} {
		if err := checkPromises(options); err != nil {
			return err
		}
	}
	// What a write or a compaction merges is stored for good, so it must be what every other reader would see.
	fixed := []string{"bucket", deletionVectors}
	for _, key := range dynamic.MergeRules() {
		if schema.HasPrimaryKey() && (schema.Options[key] != "" || !strings.EqualFold(dynamic[key], "false")) {
			fixed = append(fixed, key)
		}
	}
	if key := firstDifference(schema.Options, schema.Options.With(dynamic), fixed...); key != "" {
		return fault.InvalidArgument.Errorf(
			"the option %s cannot differ from the stored one when writing; leave it out, or alter the table", key)
	}
	if schema.Options.Reader().Int("bucket", -1) == manifest.PostponeBucket {
		return refuse("postponed buckets (bucket=-2)")
	}
	for _, name := range schema.PartitionKeys {
		if schema.HasPrimaryKey() && !slices.Contains(schema.PrimaryKeys, name) {
			return refuse("cross-partition upsert (the partition column %q is not in the primary key)", name)
		}
	}
	for _, field := range schema.Fields {
		if opaque := field.Type.FirstOpaque(); opaque != nil {
			return refuse("the %s column %q", opaque, field.Name)
		}
	}
	return nil
}

func checkPromises(options spec.Options) error {
	for _, p := range promises {
		value := strings.TrimSpace(options[p.option])
		if value != "" && !slices.Contains(p.harmless, strings.ToLower(value)) {
			return refuse("%s=%s", p.option, value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		parts := strings.Split(key, ".")
		if len(parts) == 3 && parts[0] == "file-index" && parts[2] == "columns" &&
			!slices.Contains(optionalFileIndexes, parts[1]) {
			return refuse("the unknown index %s", key)
		}
		if strings.HasSuffix(key, ".map.storage-layout") && !strings.EqualFold(options[key], "default") {
			return refuse("%s=%s", key, options[key])
		}
	}
	return nil
}

const deletionVectors = "deletion-vectors.enabled"

// firstDifference returns an immutable option, or one of some others, that differs between a and b.
func firstDifference(a, b spec.Options, others ...string) string {
	for _, key := range slices.Concat(spec.ImmutableOptions, others) {
		// The types that checkPromises lets through are all written alike.
		if a[key] != b[key] && key != "type" {
			return key
		}
	}
	return ""
}

func checkIndexes(indexes []manifest.IndexEntry) error {
	for _, index := range indexes {
		if index.Type != manifest.HashIndex && index.Type != manifest.DeletionVectorIndex {
			return refuse("an index of the unknown type %s", index.Type)
		}
	}
	return nil
}
