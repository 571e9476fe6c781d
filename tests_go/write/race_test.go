package write_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

func pairsOf(from, to int, v string) (rows []row) {
	for id := from; id < to; id++ {
		rows = append(rows, pair(id, v))
	}
	return rows
}

func indexedKeys(t *testing.T, of *table.Table) (keys int64) {
	t.Helper()
	snapshot, err := of.Store().LatestSnapshot(ctx)
	require.NoError(t, err)
	indexes, err := of.Store().IndexManifest(ctx, snapshot.IndexManifest)
	require.NoError(t, err)
	for _, index := range indexes {
		keys += index.Rows
	}
	return keys
}

// reverseIndexes puts the hashes of every index file in another order, as Java's next version of it would have them.
func reverseIndexes(t *testing.T, of *table.Table) {
	t.Helper()
	paths, err := filepath.Glob(of.Location() + "/index/*")
	require.NoError(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		hashes := slices.Collect(slices.Chunk(data, 4))
		slices.Reverse(hashes)
		require.NoError(t, os.WriteFile(path, slices.Concat(hashes...), 0o600))
	}
}

func TestAChangedHashIndexAloneRewritesNoData(t *testing.T) {
	const races = 6
	plain := keyed(t, spec.Options{"write-only": "true"})
	mustPut(t, plain, pairsOf(0, 3, "old")...)
	slow, faulty := wrapped(t, plain, nil)
	lost := 0
	faulty.Hook(func(when faultfs.When, op faultfs.Op) error {
		if when == faultfs.Before && publishing(op) && lost < races {
			// One key is new to both writers, and one is the other's alone.
			mustPut(t, plain, pair(10+lost, "other"), pair(20+lost, "other"))
			if lost++; lost == races/2 {
				reverseIndexes(t, plain)
			}
		}
		return nil
	})
	mustPut(t, slow, pairsOf(0, 20, "ours")...)
	require.Equal(t, 3, faulty.Count(dataWritten), "once, and twice for sequence numbers")
	require.Equal(t, append(pairsOf(0, 20, "ours"), pairsOf(20, 20+races, "other")...), rowsOf(t, plain))
	require.EqualValues(t, 20+races, indexedKeys(t, plain))
	requireSound(t, plain, true)
}

func TestAKeyThatAnOverwriteDroppedIsIndexedAgain(t *testing.T) {
	plain := keyed(t, spec.Options{"dynamic-bucket.target-row-num": "2"})
	mustPut(t, plain, pairsOf(0, 2, "old")...)
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.Before, publishing, func() {
		_, err := send(ctx, plain, write.Request{Operation: write.Overwrite}, pairs, pairsOf(1, 3, "new")...)
		require.NoError(t, err)
	})
	mustPut(t, slow, pair(0, "ours"))
	require.EqualValues(t, 3, indexedKeys(t, plain))
	mustPut(t, plain, pair(0, "new"))
	require.Equal(t, pairsOf(0, 3, "new"), rowsOf(t, plain))
	requireSound(t, plain, true)
}

func TestStoredKeysKeepTheirBucketsInWritesOfAnySize(t *testing.T) {
	const keys = 10_000
	plain := keyed(t, spec.Options{"dynamic-bucket.target-row-num": "3000"})
	mustPut(t, plain, pairsOf(0, keys, "a")...)
	inSteps, _ := wrapped(t, plain, spec.Options{"write-buffer-size": "40 kb"})
	mustPut(t, plain, pair(7, "b"))
	mustPut(t, plain, pairsOf(0, keys, "c")...)
	mustPut(t, inSteps, pairsOf(0, keys, "d")...)
	require.Equal(t, pairsOf(0, keys, "d"), rowsOf(t, plain))
	require.EqualValues(t, keys, indexedKeys(t, plain))
}

func TestAnAppendThatLosesARaceKeepsItsFiles(t *testing.T) {
	plain := create(t, ddl.Definition{
		Fields: pairs, Options: spec.Options{"bucket": "1", "bucket-key": "id", "target-file-row-num": "2"},
	})
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.Before, publishing, func() { mustPut(t, plain, pairsOf(0, 3, "x")...) })
	mustPut(t, slow, pairsOf(3, 6, "x")...)
	require.Equal(t, 2, faulty.Count(dataWritten))
	var sequences []int64
	for _, e := range liveFiles(t, plain) {
		sequences = append(sequences, e.File.MinSequence, e.File.MaxSequence)
	}
	require.Equal(t, []int64{0, 1, 2, 2, 3, 4, 5, 5}, sequences)
	require.Equal(t, pairsOf(0, 6, "x"), rowsOf(t, plain))
	requireSound(t, plain, true)
}
