package write_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

func manifestsOf(t *testing.T, of *table.Table) []manifest.Meta {
	t.Helper()
	snapshot, err := of.Store().LatestSnapshot(ctx)
	require.NoError(t, err)
	metas, err := of.Store().DataManifests(ctx, snapshot)
	require.NoError(t, err)
	return metas
}

func TestSmallAppendsNeitherReadNorRewriteALargeManifest(t *testing.T) {
	const files = 300
	buckets := spec.Options{"bucket": "1", "bucket-key": "id"}
	for name, definition := range map[string]ddl.Definition{
		"plain":               {},
		"partitions":          {PartitionKeys: []string{"v"}},
		"buckets":             {Options: buckets},
		"partitions, buckets": {Options: buckets, PartitionKeys: []string{"v"}},
		"buckets, write-only": {Options: buckets.With(spec.Options{"write-only": "true", "target-file-row-num": "2"})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := spec.Options{"target-file-row-num": "1", "manifest.merge-min-count": "5"}
			definition.Fields, definition.Options = pairs, options.With(definition.Options)
			plain := create(t, definition)
			rows := 2 * files
			mustPut(t, plain, pairsOf(0, rows, "x")...)
			large := manifestsOf(t, plain)[0]
			// With buckets, this one has to look at the partition's layout.
			mustPut(t, plain, pair(rows, "x"))
			for range 12 {
				rows++
				fresh, counted := wrapped(t, plain, nil)
				mustPut(t, fresh, pair(rows, "x"))
				require.Zero(t, counted.Count(func(op faultfs.Op) bool { return strings.HasSuffix(op.Path, large.Name) }))
			}
			metas := manifestsOf(t, plain)
			require.Equal(t, large.Name, metas[0].Name)
			require.LessOrEqual(t, len(metas), 6)
			if definition.Options["bucket"] != "" {
				require.Equal(t, pairsOf(0, rows+1, "x"), rowsInOrder(t, plain))
			}
		})
	}
}

// The newest manifests say nothing of a bucket that got its last row long ago.
func TestAnAppendFollowsTheFilesOfItsBucketThatItDoesNotRead(t *testing.T) {
	plain := create(t, ddl.Definition{
		Fields: pairs, Options: spec.Options{"bucket": "4", "bucket-key": "id", "target-file-row-num": "1"},
	})
	mustPut(t, plain, pairsOf(0, 300, "old")...)
	for id := range 12 {
		mustPut(t, plain, pair(id, "new"))
	}
	next := map[manifest.Bucket]int64{}
	for _, e := range liveFiles(t, plain) {
		require.GreaterOrEqual(t, e.File.MinSequence, next[e.Bucket])
		next[e.Bucket] = e.File.MaxSequence + 1
	}
}

func TestSmallAppendsAmongManyFilesAreStillCompacted(t *testing.T) {
	plain := create(t, ddl.Definition{
		Fields: pairs, Options: spec.Options{"bucket": "1", "bucket-key": "id", "target-file-row-num": "10"},
	})
	mustPut(t, plain, pairsOf(0, 3000, "x")...)
	for id := 3000; id < 3005; id++ {
		mustPut(t, plain, pair(id, "x"))
	}
	small := slices.DeleteFunc(liveFiles(t, plain), func(e manifest.Entry) bool { return e.File.Rows == 10 })
	require.Len(t, small, 1)
	require.Equal(t, pairsOf(0, 3005, "x"), rowsInOrder(t, plain))
}

// overflowing upserts many times write-buffer-size in no order, and each key twice. It returns the files of the table.
func overflowing(t *testing.T, options spec.Options) []manifest.Entry {
	t.Helper()
	const keys = 1500
	plain := keyed(t, options.With(spec.Options{"bucket": "2", "write-buffer-size": "16 kb", "write-only": "true"}))
	var rows []row
	for _, v := range []string{"old", "new"} {
		for _, id := range rand.New(rand.NewPCG(uint64(v[0]), 1)).Perm(keys) {
			rows = append(rows, pair(id, v))
		}
	}
	mustPut(t, plain, rows...)
	kept := "new"
	if options["merge-engine"] == "first-row" {
		kept = "old"
	}
	require.Equal(t, pairsOf(0, keys, kept), rowsOf(t, plain))
	requireSound(t, plain, true)
	return liveFiles(t, plain)
}

func TestAWriteThatOverflowsItsBufferLeavesOneRunABucket(t *testing.T) {
	for _, options := range []spec.Options{{}, {"merge-engine": "first-row"}, {"changelog-producer": "input"}} {
		files := overflowing(t, options)
		require.Len(t, files, 2)
		require.EqualValues(t, 1500, files[0].File.Rows+files[1].File.Rows)
	}
}

func TestAWriteDoesWithoutTheTemporaryDirectory(t *testing.T) {
	direct := len(overflowing(t, spec.Options{"write-buffer-spillable": "false"}))
	bounded := len(overflowing(t, spec.Options{"write-buffer-spill.max-disk-size": "30 kb"}))
	require.Less(t, 2, bounded)
	require.Less(t, bounded, direct)
	// The test's own directories lie under one that it has made already.
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	require.Greater(t, len(overflowing(t, nil)), bounded)
}
