package write_test

import (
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
