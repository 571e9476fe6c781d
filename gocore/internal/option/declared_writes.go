package option

// The options in this file govern writes, compaction and upkeep.

var changes = &topic{name: "[Writing](../writing/writing.md)", writing: honoured}

// What a write does with its rows.
var (
	ChangelogProducer = declare(changes, "changelog-producer",
		OneOf(NoChangelog, InputChangelog, FullCompactionChangelog, LookupChangelog), NoChangelog,
		is(ShapesLevels), honouredIn(Reading), honouredIn(Upkeep))
	RowKindField       = declare(changes, "rowkind.field", Text, "", is(Immutable), names(inValue))
	IgnoreUpdateBefore = declare(changes, "ignore-update-before", Bool, "false", is(StaysOn))
	DynamicOverwrite   = declare(changes, "dynamic-partition-overwrite", Bool, "true")
	OverwriteUpgrade   = declare(changes, "overwrite-upgrade", Bool, "true")
	WriteBufferSize    = declare(changes, "write-buffer-size", Size, "256 mb")
	WriteBufferSpills  = declare(changes, "write-buffer-spillable", Bool, "true")
	MaxSpilledSize     = declare(changes, "write-buffer-spill.max-disk-size", Size, "9223372036854775807 bytes")

	SequenceInitMode = declare(changes, "write.sequence-number-init-mode", oneOf("scan snapshot"), "scan")
)

var producedChanges = &topic{name: "[Changelogs made by compaction](../writing/lookups.md)", writing: honoured}

// What a compaction logs, and when.
var (
	FullCompactionCommits = declare(producedChanges, "full-compaction.delta-commits", integer, "")
	DeduplicateChangelog  = declare(producedChanges, "changelog-producer.row-deduplicate", Bool, "false")
	DeduplicateIgnores    = declare(producedChanges, "changelog-producer.row-deduplicate-ignore-fields", List, "",
		names(inValue))
	ChangelogOmitsUpdateBefore = declare(producedChanges, "changelog-producer.ignore-update-before", Bool, "false")
	ChangelogOmitsDelete       = declare(producedChanges, "changelog-producer.ignore-delete", Bool, "false")
)

var recordExpiry = &topic{name: "[Expiry of rows](../writing/lookups.md#expire-rows-by-their-age)", writing: honoured}

// The rows that a compaction removes.
var (
	RecordLifetime  = declare(recordExpiry, "record-level.expire-time", Duration, "")
	RecordTimeField = declare(recordExpiry, "record-level.time-field", Text, "", names(inValue))
)

var dataFiles = &topic{name: "What data files hold", writing: honoured}

// The data files that are written.
var (
	TargetFileSize = declare(dataFiles, "target-file-size", Size, "")
	TargetFileRows = declare(dataFiles, "target-file-row-num", Positive, "9223372036854775807")
	BlockSize      = declare(dataFiles, "file.block-size", Size, "")
	ThinMode       = declare(dataFiles, "data-file.thin-mode", Bool, "false", honouredIn(Reading))

	Compression          = declare(dataFiles, "file.compression", Text, "zstd")
	CompressionPerLevel  = declare(dataFiles, "file.compression.per.level", perLevel, "")
	ChangelogCompression = declare(dataFiles, "changelog-file.compression", Text, "")
	ZstdLevel            = declare(dataFiles, "file.compression.zstd-level", integer, "1")

	ParquetCompression = declare(dataFiles, "parquet.compression", Text, "")
	ParquetZstdLevel   = declare(dataFiles, "parquet.compression.codec.zstd.level", integer, "")
	ParquetBlockSize   = declare(dataFiles, "parquet.block.size", Size, "")
	// Java declares a number, but its Parquet writer reads true or false.
	ParquetDictionary = declare(dataFiles, "parquet.enable.dictionary", Bool, "true")

	StatsMode          = declare(dataFiles, "metadata.stats-mode", Text, "truncate(16)")
	StatsModePerLevel  = declare(dataFiles, "metadata.stats-mode.per.level", perLevel, "")
	ChangelogStatsMode = declare(dataFiles, "changelog-file.stats-mode", Text, "")
	ColumnStatsMode    = declare(dataFiles, "fields.<column>.stats-mode", Text, "")
	DenseStats         = declare(dataFiles, "metadata.stats-dense-store", Bool, "true")
	ColumnsWithStats   = declare(dataFiles, "metadata.stats-keep-first-n-columns", integer, "-1")
)

var (
	fileIndexes     = &topic{name: "Bloom filters and bitmap indexes of files", reading: honoured, writing: honoured}
	rareFileIndexes = &topic{name: "Other indexes of files, which a write leaves out", reading: honoured}
)

// Every reader copes with a file that lacks these indexes.
var (
	BloomFilterColumns = declare(fileIndexes, "file-index.bloom-filter.columns", List, "", indexedColumns)
	BitmapColumns      = declare(fileIndexes, "file-index.bitmap.columns", List, "", indexedColumns)
	FileIndexSetting   = declare(fileIndexes, "file-index.<name>.<column>.<name>", Text, "", names(withMapKeys))
	EmbeddedIndexSize  = declare(fileIndexes, "file-index.in-manifest-threshold", Size, "500 bytes")
	BitSliceColumns    = declare(rareFileIndexes, "file-index.bsi.columns", List, "", indexedColumns)
	RangeBitmapColumns = declare(rareFileIndexes, "file-index.range-bitmap.columns", List, "", indexedColumns)

	indexedColumns = both(is(NoBlankItems), names(inValue|withMapKeys))
)

var commits = &topic{name: "Commits and manifests", writing: honoured}

// Commits and manifests.
var (
	CommitUserPrefix  = declare(commits, "commit.user-prefix", Text, "")
	CommitTimeout     = declare(commits, "commit.timeout", Duration, "")
	CommitMaxRetries  = declare(commits, "commit.max-retries", integer, "10")
	CommitMinWait     = declare(commits, "commit.min-retry-wait", Duration, "10 ms")
	CommitMaxWait     = declare(commits, "commit.max-retry-wait", Duration, "10 s")
	ForceSnapshot     = declare(commits, "commit.force-create-snapshot", Bool, "false")
	IgnoreEmptyCommit = declare(commits, "snapshot.ignore-empty-commit", Bool, "")

	ManifestCompression   = declare(commits, "manifest.compression", Text, "zstd")
	ManifestSize          = declare(commits, "manifest.target-file-size", Size, "8 mb")
	ManifestFullMergeSize = declare(commits, "manifest.full-compaction-threshold-size", Size, "16 mb")
	ManifestMergeCount    = declare(commits, "manifest.merge-min-count", count, "30")
)

var compaction = &topic{name: "Compaction", writing: honoured}

// When files are compacted.
var (
	WriteOnly        = declare(compaction, "write-only", Bool, "false", formerly("write.compaction-skip"))
	MinFiles         = declare(compaction, "compaction.min.file-num", count, "5")
	SizeRatio        = declare(compaction, "compaction.size-ratio", integer, "1")
	MaxAmplification = declare(compaction, "compaction.max-size-amplification-percent", integer, "200")
)

var retention = &topic{name: "How long files live", upkeep: honoured}

// How long files live. A changelog's options fall back to the snapshot's.
var (
	SnapshotsMin  = declare(retention, "snapshot.num-retained.min", integer, "10")
	SnapshotsMax  = declare(retention, "snapshot.num-retained.max", integer, "2147483647")
	SnapshotTime  = declare(retention, "snapshot.time-retained", Duration, "1 h")
	ChangelogsMin = declare(retention, "changelog.num-retained.min", integer, "")
	ChangelogsMax = declare(retention, "changelog.num-retained.max", integer, "")
	ChangelogTime = declare(retention, "changelog.time-retained", Duration, "")
	ExpireLimit   = declare(retention, "snapshot.expire.limit", integer, "50")

	CleanEmptyDirectories = declare(retention, "snapshot.clean-empty-directories", Bool, "false",
		formerly("snapshot.expire.clean-empty-directories"))

	ConsumerLifetime      = declare(retention, "consumer.expiration-time", Duration, "")
	ConsumerChangelogOnly = declare(retention, "consumer.changelog-only", Bool, "false")
	TagLifetime           = declare(retention, "tag.default-time-retained", Duration, "")
	IcebergLocation       = declare(retention, "metadata.iceberg.storage-location",
		oneOf("table-location catalog-location"), "")
	TagsExpire = declare(retention, "tag.time-expire-enabled", Bool, "true")
)
