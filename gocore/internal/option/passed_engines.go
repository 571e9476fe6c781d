package option

// The options in this file belong to one engine. They are declared so that none is taken for a slip.

var engines = &topic{
	name: "Flink, Spark, Hive and pypaimon", flags: Elsewhere,
	why: "Only that engine reads them, `scan.partitions` and `read.changelog` included",
}

func init() {
	// Flink keeps a table's watermark and computed columns among its options.
	declare(engines, "schema.watermark.<name>.rowtime", Text, "", names(inValue|loosely))
	declare(engines, "schema.watermark.<name>.strategy.expr", Text, "", names(inExpression))
	declare(engines, "schema.<name>.expr", Text, "", names(inExpression))

	// Flink.
	known(engines, `
		sink.parallelism scan.parallelism unaware-bucket.compaction.parallelism unaware-bucket.no-shuffle
		compaction.bucket-distribution-strategy scan.infer-parallelism scan.infer-parallelism.max
		changelog-producer.compaction-interval scan.watermark.emit.strategy scan.watermark.alignment.group
		scan.watermark.idle-timeout scan.watermark.alignment.max-drift scan.watermark.alignment.update-interval
		scan.split-enumerator.batch-size scan.max-snapshot.count scan.split-enumerator.mode
		sink.use-managed-memory-allocator scan.remove-normalize log.scan.remove-normalize
		read.shuffle-bucket-with-partition streaming-read.shuffle-bucket-with-partition
		sink.managed.writer-buffer-memory sink.cross-partition.managed-memory source.checkpoint-align.enabled
		source.checkpoint-align.timeout lookup.async lookup.bootstrap-parallelism lookup.async-thread-number
		lookup.cache scan.partitions lookup.dynamic-partition lookup.dynamic-partition.refresh-interval
		lookup.refresh.async lookup.dynamic-partition.refresh.async lookup.refresh.async.pending-snapshot-count
		lookup.refresh.time-periods-blacklist lookup.refresh.full-load-threshold sink.savepoint.auto-tag sink.writer-cpu
		sink.writer-memory sink.committer-cpu sink.committer-memory sink.committer-operator-chaining
		partition.mark-done-action.mode partition.idle-time-to-done partition.time-interval
		partition.mark-done.recover-from-state sink.clustering.sort-in-cluster sink.clustering.sample-factor
		end-input.watermark precommit-compact changelog.precommit-compact changelog.precommit-compact.thread-num
		changelog.precommit-compact.buffer-size source.operator-uid.suffix sink.operator-uid.suffix scan.bounded
		scan.dedicated-split-generation commit.custom-listeners sink.coordinator-commit.enabled
		sink.writer-coordinator.enabled sink.key-only-deletes.enabled sink.writer-coordinator.cache-memory
		sink.writer-coordinator.cache-expire-after-access sink.writer-coordinator.cache-soft-values
		sink.writer-coordinator.page-size sink.writer-coordinator.prefetch-manifests
		filesystem.job-level-settings.enabled sink.writer-refresh-detectors default-database
		disable-create-table-in-default-db lineage-use-catalog-key-as-identifier cdc.schema-change-retry-interval
		cdc.retry-sleep-time cdc.schema-change-retry-max-num cdc.skip-corrupt-record cdc.log-corrupt-record connector
		schema.*`)

	// Spark and Hive.
	known(engines, `
		requiredSparkConfsCheck.enabled legacy-timestamp-mapping.enabled vector-search.lateral-join.parallelism
		write.merge-schema write.merge-schema.type-widening write.merge-schema.explicit-cast write.use-v2-write
		write.hive-style-dynamic-partition.enabled write.data-evolution.update-conflict-retry.max-attempts
		write.data-evolution.update-conflict-retry.wait-ms read.stream.maxFilesPerTrigger read.stream.maxBytesPerTrigger
		read.stream.maxRowsPerTrigger read.stream.minRowsPerTrigger read.stream.maxTriggerDelayMs read.changelog
		read.allow.fullScan format-table.repair.collect-statistics format-table.statistics.parallelism
		source.split.target-size-with-column-pruning catalog.create-underlying-session-catalog defaultDatabase
		v1Function.enabled paimon.respect.minmaxsplitsize.enabled paimon.split.openfilecost hive.*
		table_type`)

	// pypaimon.
	known(engines, `
		application.parallelism cache.blob-index.max-size commit.native.enabled file-format.metadata-cache.max-size
		file-io.read-coalesce.max-block file-io.read-coalesce.max-gap fuse.enabled fuse.mode fuse.root
		fuse.validation-mode global-index.build.parallelism read.native.enabled read.parallelism
		scan.native-plan.enabled tmp.dir user.name write.native.enabled`)
}
