package option

// The options in this file govern what Java's writers do beside storing the rows. They are passed over.

var javaExpiry = &topic{
	name: "Java's handling of expiring partitions",
	why:  "They change no row. This client checks for expired partitions whenever it is asked to",
}

func init() {
	declare(javaExpiry, "compaction.skip-expired-partitions", Bool, "false")
	declare(javaExpiry, "partition.timestamp-format.strict", Bool, "false")
	declare(javaExpiry, "end-input.check-partition-expire", Bool, "false")
}

var autoTags = &topic{
	name: "Automatic tags, and signals to other systems",
	why:  "A commit or a tag of this client's makes no other tag, marks no partition as done and calls nobody",
}

// A schema is checked against these.
var (
	TagCallbacks = declare(autoTags, "tag.callbacks", List, "")
)

func init() {
	declare(autoTags, "partition.end-input-to-done", Bool, "false")
	declare(autoTags, "commit.callback.*.param", Text, "")
	declare(autoTags, "tag.callback.*.param", Text, "")
	declare(autoTags, "partition.mark-done-action", Text, "success-file")
	declare(autoTags, "partition.mark-done-action.custom.class", Text, "")
	declare(autoTags, "partition.mark-done-action.http.url", Text, "")
	declare(autoTags, "partition.mark-done-action.http.params", Text, "")
	declare(autoTags, "metastore.tag-to-partition.preview", oneOf("none process-time watermark batch"), "none")
	declare(autoTags, "tag.automatic-creation", oneOf("none process-time watermark batch"), "none")
	declare(autoTags, "tag.create-success-file", Bool, "false")
	declare(autoTags, "tag.creation-period", oneOf("daily hourly two-hours"), "daily")
	declare(autoTags, "tag.creation-delay", Duration, "0 ms")
	declare(autoTags, "tag.period-formatter", oneOf("with_dashes without_dashes without_dashes_and_spaces"),
		"with_dashes")
	declare(autoTags, "tag.creation-period-duration", Duration, "")
	declare(autoTags, "tag.num-retained-max", integer, "")
	declare(autoTags, "tag.automatic-completion", Bool, "false")
	declare(autoTags, "tag.batch.customized-name", Text, "")
	declare(autoTags, "snapshot.watermark-idle-timeout", Duration, "")
	declare(autoTags, "sink.watermark-time-zone", Text, "UTC")
	declare(autoTags, "sink.process-time-zone", Text, "")
	declare(autoTags, "partition.idle-time-to-report-statistic", Duration, "0 ms")
	declare(autoTags, "visibility-callback.enabled", Bool, "false")
	declare(autoTags, "visibility-callback.timeout", Duration, "30 min")
	declare(autoTags, "visibility-callback.check-interval", Duration, "10 s")
}

var ordering = &topic{
	name: "Clustering and sorted manifests",
	why:  "They order rows or entries for speed. What this client writes is left for Java to order",
}

// A schema is checked against these.
var (
	OrderedBuckets    = declare(ordering, "bucket-append-ordered", Bool, "true")
	ManifestSidecars  = declare(ordering, "manifest.sidecar.enabled", Bool, "")
	ManifestSort      = declare(ordering, "manifest-sort.enabled", Bool, "false")
	ManifestSortField = declare(ordering, "manifest-sort.partition-field", Text, "")
	ClusteringColumns = declare(ordering, "clustering.columns", List, "", names(inValue),
		formerly("sink.clustering.by-columns"))
	ClusteringStrategy    = declare(ordering, "clustering.strategy", Text, "auto", formerly("sink.clustering.strategy"))
	IncrementalClustering = declare(ordering, "clustering.incremental", Bool, "false")
)

func init() {
	declare(ordering, "manifest-sort.max-rewrite-size", Size, "256 mb")
	declare(ordering, "zorder.var-length-contribution", integer, "8")
	declare(ordering, "sort-compaction.range-strategy", oneOf("size quantity"), "size")
	declare(ordering, "sort-compaction.local-sample.magnification", integer, "1000")
	declare(ordering, "clustering.history-partition.limit", integer, "5")
	declare(ordering, "clustering.history-partition.idle-to-full-sort", Duration, "")
	declare(ordering, "clustering.incremental.optimize-write", Bool, "false")
	declare(ordering, "clustering.incremental.mode", oneOf("global-sort local-sort"), "global-sort")
}

var javaCompaction = &topic{
	name: "Java's choice of what to compact",
	why:  "They change no row",
}

func init() {
	declare(javaCompaction, "compaction.force-rewrite-all-files", Bool, "false")
	declare(javaCompaction, "manifest.merge.skip-on-write-only", Bool, "false")
	declare(javaCompaction, "manifest.merge-optimize.enabled", Bool, "true")
	declare(javaCompaction, "compaction.small-file-ratio", number, "0.7")
	declare(javaCompaction, "num-sorted-run.stop-trigger", integer, "")
	declare(javaCompaction, "commit.force-compact", Bool, "false")
	declare(javaCompaction, "compaction.force-up-level-0", Bool, "false")
	declare(javaCompaction, "compaction.offpeak.start.hour", integer, "-1")
	declare(javaCompaction, "compaction.offpeak.end.hour", integer, "-1")
	declare(javaCompaction, "compaction.offpeak-ratio", integer, "0")
	declare(javaCompaction, "compaction.optimization-interval", Duration, "")
	declare(javaCompaction, "compaction.total-size-threshold", Size, "")
	declare(javaCompaction, "compaction.incremental-size-threshold", Size, "")
	declare(javaCompaction, "compaction.file-num-limit", integer, "100000")
	declare(javaCompaction, "compaction.delete-ratio-threshold", number, "0.2")
	declare(javaCompaction, "continuous-compaction.initial-scan-mode", oneOf("earliest latest"), "earliest")
	declare(javaCompaction, "manifest.delete-file-drop-stats", Bool, "false")
}

var resources = &topic{
	name: "Java's memory, threads and shuffles",
	why:  "They change no row",
}

func init() {
	declare(resources, "snapshot.expire.execution-mode", oneOf("sync async"), "sync")
	declare(resources, "sort-engine", oneOf("min-heap loser-tree"), "loser-tree")
	declare(resources, "sort-spill-threshold", integer, "")
	declare(resources, "sort-spill-buffer-size", Size, "64 mb")
	declare(resources, "spill-compression", Text, "zstd")
	declare(resources, "spill-compression.zstd-level", integer, "1")
	declare(resources, "write-buffer-for-append", Bool, "false")
	declare(resources, "write-max-writers-to-spill", integer, "10")
	declare(resources, "local-sort.max-num-file-handles", integer, "128")
	declare(resources, "page-size", Size, "64 kb")
	declare(resources, "write.batch-size", integer, "1024", formerly("orc.write.batch-size"))
	declare(resources, "write.batch-memory", Size, "128 mb")
	declare(resources, "dynamic-bucket.initial-buckets", integer, "", is(Immutable))
	declare(resources, "dynamic-bucket.assigner-parallelism", integer, "")
	declare(resources, "partition.sink-strategy", oneOf("none hash partition_dynamic"), "none")
	declare(resources, "local-merge-buffer-size", Size, "")
	declare(resources, "file-operation.thread-num", integer, "", formerly("delete-file.thread-num"))
	declare(resources, "async-file-write", Bool, "true")
}

var javaRules = &topic{
	name: "Rules for Java's own commits and statements",
	why:  "This client has its own checks of a commit",
}

// A schema is checked against these.
var (
	AutoCreate = declare(javaRules, "auto-create", Bool, "false")
)

func init() {
	declare(javaRules, "commit.auto-rollback.enabled", Bool, "false")
	declare(javaRules, "delete.force-produce-changelog", Bool, "false")
	declare(javaRules, "commit.last-safe-snapshot", Long, "", formerly("commit.strict-mode.last-safe-snapshot"))
	declare(javaRules, "commit.strict-mode.enabled", Bool, "true")
	declare(javaRules, "commit.discard-duplicate-files", Bool, "false")
}
