package write_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// compactAgainst compacts a table while each of some rivals, in turn, gets in before an attempt to publish.
func compactAgainst(t *testing.T, plain *table.Table, options compact.Options, rivals ...func()) {
	t.Helper()
	slow, faulty := wrapped(t, plain, nil)
	faulty.Hook(func(when faultfs.When, op faultfs.Op) error {
		if when == faultfs.Before && publishing(op) && len(rivals) > 0 {
			rivals[0]()
			rivals = rivals[1:]
		}
		return nil
	})
	_, err := slow.CompactWith(ctx, options)
	require.NoError(t, err)
	require.Empty(t, rivals)
	requireSound(t, plain, true)
}

func compactMinor(t *testing.T, of *table.Table) {
	t.Helper()
	result, err := of.CompactWith(ctx, compact.Options{Minor: true})
	require.NoError(t, err)
	require.NotNil(t, result.Snapshot)
}

func deleteWhereID(t *testing.T, from *table.Table, id int) {
	t.Helper()
	tx, err := from.Begin(ctx, nil)
	require.NoError(t, err)
	require.NoError(t, tx.Delete(ctx, write.Condition{Filter: predicate.Column("id").Equal(id)}))
	_, err = tx.Commit(ctx)
	require.NoError(t, err)
}

func TestCatchingUpBringsBackNoRowThatWasDeletedBeforeARivalMergedIt(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{
		"bucket": "1", "bucket-key": "id", "deletion-vectors.enabled": "true", "write-only": "true",
		"compaction.min.file-num": "2",
	}})
	rows := randomPairs(0, 3010)
	mustPut(t, plain, rows[:3000]...)
	mustPut(t, plain, rows[3000])
	appendAndDelete := func() {
		mustPut(t, plain, rows[3001:]...)
		deleteWhereID(t, plain, 3009)
	}
	compactAgainst(t, plain, compact.Options{}, appendAndDelete, func() { compactMinor(t, plain) })
	require.Equal(t, rows[3000:3009], rowsInOrder(t, plain)[3000:])
}

func TestCatchingUpLogsAMovedFileOnce(t *testing.T) {
	plain := keyed(t, spec.Options{
		"bucket": "1", "changelog-producer": "full-compaction", "write-only": "true", "target-file-row-num": "3000",
		"num-sorted-run.compaction-trigger": "3", "num-levels": "6", "full-compaction.delta-commits": "100",
	})
	mustPut(t, plain, randomPairs(0, 3000)...)
	logged := mustCompact(t, plain).SnapshotID
	mustPut(t, plain, pair(5000, "moved"))
	writer, _ := wrapped(t, plain, spec.Options{"write-only": "false"})
	compactAgainst(t, plain, compact.Options{}, func() {
		require.NotNil(t, mustPut(t, writer, pair(5001, "new")).Compaction)
	})
	mustCompact(t, plain)
	require.Len(t, wholeChangelog(t, plain, logged), 2)
}

func TestASortIsNotLeftToARivalThatOnlyMerges(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{"bucket": "1", "bucket-key": "id"}})
	mustPut(t, plain, pair(2, "a"))
	mustPut(t, plain, pair(1, "a"))
	compactAgainst(t, plain, compact.Options{SortBy: []string{"id"}}, func() { mustCompact(t, plain) })
	require.Equal(t, pairsOf(1, 3, "a"), rowsInOrder(t, plain))
}

func TestARewriteLeavesNoFileThatARivalHasMoved(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "force-lookup": "true", "write-only": "true"})
	mustPut(t, plain, randomPairs(0, 3000)...)
	mustCompact(t, plain)
	mustPut(t, plain, pair(1, "b"))
	old := liveFiles(t, plain)
	compactAgainst(t, plain, compact.Options{Rewrite: true}, func() { compactMinor(t, plain) })
	for _, e := range liveFiles(t, plain) {
		require.False(t, slices.ContainsFunc(old, func(was manifest.Entry) bool { return was.File.Name == e.File.Name }))
	}
}

// Flink commits all merges since its last checkpoint as one. Here a full one has left no file, and a later one has.
func TestCatchingUpBringsBackNoRowThatTheFirstOfTwoMergesDropped(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "target-file-row-num": "100", "write-only": "true"})
	mustPut(t, plain, pairsOf(0, 100, "a")...)
	mustCompact(t, plain)
	mustPut(t, plain, pair(200, "b"))
	mustPut(t, plain, pair(201, "b"))
	compactAgainst(t, plain, compact.Options{}, func() {
		_, err := send(ctx, plain, write.Request{Operation: write.Delete}, pairs, pairsOf(200, 202, "b")...)
		require.NoError(t, err)
		mustPut(t, plain, pair(100, "a"))
		merged := slices.DeleteFunc(liveFiles(t, plain), func(e manifest.Entry) bool { return e.File.Level > 0 })
		bySequence := func(x, y manifest.Entry) int { return int(x.File.MinSequence - y.File.MinSequence) }
		lifted := slices.MaxFunc(merged, bySequence)
		lifted.File.Level = 4
		for i := range merged {
			merged[i].Kind = manifest.Delete
		}
		schema, err := plain.Store().LatestSchema(ctx)
		require.NoError(t, err)
		committer, err := commit.New(plain.Store(), schema)
		require.NoError(t, err)
		change := &commit.Change{Kind: spec.Compact, Files: append(merged, lifted)}
		_, err = committer.Commit(ctx, commit.Scope{}, nil, commit.Fixed(change))
		require.NoError(t, err)
	})
	require.Equal(t, pairsOf(99, 101, "a"), rowsOf(t, plain)[99:])
}

func TestCatchingUpShowsNoIgnoredRowInThePlaceOfAnExpiredOne(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: counters, PrimaryKeys: []string{"id"}, Options: spec.Options{
		"bucket": "1", "merge-engine": "first-row", "record-level.time-field": "n", "num-sorted-run.compaction-trigger": "3",
	}})
	add := func(rows ...row) {
		_, err := send(ctx, plain, write.Request{Operation: write.Append}, counters, rows...)
		require.NoError(t, err)
	}
	rows := []row{{int64(0), int64(1), "expired"}}
	for _, r := range randomPairs(1, 3000) {
		rows = append(rows, row{r[0], nil, r[1]})
	}
	add(rows...)
	add(row{int64(3000), nil, "new"})
	require.NoError(t, plain.Alter(ctx, ddl.AlterOptions(spec.Options{"record-level.expire-time": "1 h"}, nil)))
	compactAgainst(t, plain, compact.Options{}, func() { add(row{int64(0), nil, "ignored"}) })
	require.Equal(t, rows[1], rowsOf(t, plain)[0])
}

// The newest manifests have two files of each bucket, however many there are.
func TestAppendsToManyBucketsAreStillCompacted(t *testing.T) {
	const buckets = 90
	options := spec.Options{"bucket": "90", "bucket-key": "id", "compaction.min.file-num": "4"}
	plain := create(t, ddl.Definition{Fields: pairs, Options: options})
	for range 5 {
		mustPut(t, plain, pairsOf(0, 1000, "x")...)
	}
	require.Less(t, len(liveFiles(t, plain)), 4*buckets)
}
