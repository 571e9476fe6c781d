package scan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// CheckAccess refuses every read of a table whose rows a catalog must authorize.
func CheckAccess(stored, dynamic spec.Options) error {
	for _, options := range []spec.Options{stored, dynamic} {
		read := options.Reader()
		if read.Bool("query-auth.enabled", false) {
			return fault.Unsupported.Errorf("query-auth.enabled is set: only a REST catalog can say which rows you may see; " +
				"read through an engine that asks one")
		}
		if err := read.Err(); err != nil {
			return err
		}
	}
	return nil
}

// refusal is an option that changes a table's rows in a way that this client does not follow.
type refusal struct {
	key *regexp.Regexp
	// harmless matches the values that change nothing, in any case.
	harmless *regexp.Regexp
	// ofFiles says that the option describes how files were written, so no dynamic option can switch it off.
	ofFiles bool
	remedy  string
}

// refuse takes keys in which * stands for any column.
func refuse(keys, harmless string, ofFiles bool, remedy string) refusal {
	keys = strings.NewReplacer(".", `\.`, "*", ".+", " ", "|").Replace(keys)
	return refusal{
		regexp.MustCompile("^(" + keys + ")$"), regexp.MustCompile(`(?i)^\s*(` + harmless + `)\s*$`), ofFiles, remedy,
	}
}

const (
	useJava       = "read the table with Java Paimon"
	readAsItWas   = "leave it out, and choose a snapshot, tag or timestamp"
	readOneBranch = `to read one branch alone, set it to "" for this read`
)

var refusals = []refusal{
	refuse("type", strings.Join(spec.TableTypes, "|"), true, useJava),
	refuse("data-evolution.enabled chain-table.enabled pk-clustering-override", "false", true, useJava),
	refuse("blob-field blob-descriptor-field blob.stored-descriptor-fields blob-view-field", "", true, useJava),
	refuse("vector-field vector.file.format", "", true, useJava),
	refuse("fields.*.map.storage-layout", "default", true, useJava),
	refuse("file.format changelog-file.format", "parquet|orc|avro|", true, useJava),
	refuse("file.format.per.level", `([^:,]*:\s*(parquet|orc|avro)\s*,?)*`, true, useJava),
	refuse("manifest.format", "avro|orc", true, useJava),

	refuse("scan.fallback-branch scan.primary-branch scan.fallback-snapshot-branch scan.fallback-delta-branch", "",
		false, readOneBranch),
	refuse("postpone.merge-on-read", "false", false, "to read only the compacted rows, set it to false for this read"),
	refuse("scan.file-creation-time-millis scan.creation-time-millis incremental-to-auto-tag", "", false, readAsItWas),
	refuse("scan.mode log.scan", "default|latest|(latest-)?full|from-timestamp|from-snapshot(-full)?|incremental",
		false, readAsItWas),
	refuse("stream-scan-mode", "none", false, "it is for Java's own jobs; leave it out"),
	refuse("key-value.sequence_number.enabled", "false", false,
		"store table-read.sequence-number.enabled with the table, and read the audit log"),
}

// fixedOptions would give wrong rows if a read could change them.
var fixedOptions = []string{
	"merge-engine", "force-lookup", "deletion-vectors.enabled", "sequence.snapshot-ordering", "bucket-key",
	"bucket-function.type", "aggregation.remove-record-on-delete", "partial-update.remove-record-on-delete",
	"partial-update.remove-record-on-sequence-group",
}

// checkReadable refuses a table whose rows need a feature that this client lacks.
func checkReadable(schema *spec.Schema, dynamic spec.Options) error {
	options := schema.Options.With(dynamic)
	for _, key := range slices.Sorted(maps.Keys(options)) {
		for _, r := range refusals {
			if !r.key.MatchString(key) {
				continue
			}
			value := options[key]
			if stored, isStored := schema.Options[key]; isStored && r.ofFiles && r.harmless.MatchString(value) {
				value = stored
			}
			if !r.harmless.MatchString(value) {
				return fault.Unsupported.Errorf("the option %s=%s is not supported; %s", key, value, r.remedy)
			}
		}
	}
	for _, key := range fixedOptions {
		if stored := schema.Options[key]; !strings.EqualFold(cmp.Or(stored, "false"), cmp.Or(options[key], "false")) {
			return fault.InvalidArgument.Errorf(
				"the option %s says what the stored rows mean, so it cannot differ for one read; leave it out", key)
		}
	}
	for _, field := range schema.Fields {
		if opaque := field.Type.FirstOpaque(); opaque != nil {
			return fault.Unsupported.Errorf("the column %q has the type %s, which is not supported; %s",
				field.Name, opaque, useJava)
		}
	}
	return nil
}
