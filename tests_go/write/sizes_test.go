package write_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
)

func requireNothingToCompact(t *testing.T, of *table.Table) {
	t.Helper()
	result, err := of.Compact(ctx)
	require.NoError(t, err)
	require.Nil(t, result.Snapshot)
}

func TestFilesOfRowsThatCompressWellReachTheTargetSize(t *testing.T) {
	const target = 64 << 10
	plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{"target-file-size": fmt.Sprint(target)}})
	var rows []row
	for id := range 60_000 {
		rows = append(rows, pair(id, fmt.Sprint(strings.Repeat("path/", 20), id)))
	}
	mustPut(t, plain, rows...)
	files := liveFiles(t, plain)
	require.Greater(t, len(files), 1)
	for _, e := range files[:len(files)-1] {
		require.GreaterOrEqual(t, e.File.Size, int64(target))
		require.Less(t, e.File.Size, int64(target*5/4))
	}
	requireNothingToCompact(t, plain)
}

func TestAppendFilesWithTheTargetNumberOfRowsAreNotSmall(t *testing.T) {
	plain := create(t, ddl.Definition{
		Fields: pairs, Options: spec.Options{"bucket": "1", "bucket-key": "id", "target-file-row-num": "3"},
	})
	for range 6 {
		require.Nil(t, mustPut(t, plain, pairsOf(0, 3, "x")...).Compaction)
	}
	requireNothingToCompact(t, plain)
}

func TestSmallAppendsLeaveALargerFileAlone(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{"bucket": "1", "bucket-key": "id"}})
	const many, few = 10_000, 9
	mustPut(t, plain, pairsOf(0, many, "x")...)
	large := liveFiles(t, plain)[0]
	for id := many; id < many+few; id++ {
		mustPut(t, plain, pair(id, "x"))
	}
	require.Len(t, liveFiles(t, plain), 2)
	require.Contains(t, liveFiles(t, plain), large)
	s, err := plain.Scan(ctx, scan.Request{})
	require.Equal(t, pairsOf(0, many+few, "x"), drain(t, s, err))

	_, err = plain.Compact(ctx)
	require.NoError(t, err)
	require.Len(t, liveFiles(t, plain), 1)
}

func TestFullManifestsAreNotRewritten(t *testing.T) {
	const target = 40 << 10
	for _, threshold := range []int{2 * target, 1} {
		plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{
			"manifest.target-file-size": fmt.Sprint(target), "manifest.full-compaction-threshold-size": fmt.Sprint(threshold),
		}})
		// The first entries take more room than the others.
		random, change := rand.New(rand.NewPCG(1, 2)), &commit.Change{Kind: spec.Append}
		for i := range 12_000 {
			name := fmt.Sprintf("data-%x", random.Uint64())
			if i < 1000 {
				name += fmt.Sprintf("%x%x", random.Uint64(), random.Uint64())
			}
			none := manifest.Stats{Min: binaryrow.Empty, Max: binaryrow.Empty}
			change.Files = append(change.Files, manifest.Entry{
				Bucket: manifest.Bucket{Partition: binaryrow.Empty}, TotalBuckets: -1,
				File: manifest.DataFile{Name: name, MinKey: none.Min, MaxKey: none.Max, KeyStats: none, ValueStats: none},
			})
		}
		schema, err := plain.Schema(ctx)
		require.NoError(t, err)
		committer, err := commit.New(plain.Store(), schema)
		require.NoError(t, err)
		first, err := committer.Commit(ctx, commit.Scope{}, nil,
			func(context.Context, *commit.State) (*commit.Change, error) { return change, nil })
		require.NoError(t, err)
		written, err := plain.Store().DataManifests(ctx, first.Snapshot)
		require.NoError(t, err)
		require.Greater(t, len(written), 2)

		mustPut(t, plain, pair(1, "a"))
		later, err := plain.Store().DataManifests(ctx, mustPut(t, plain, pair(2, "a")).Snapshot)
		require.NoError(t, err)
		for i, m := range written[:len(written)-1] {
			require.GreaterOrEqual(t, m.Size, int64(target))
			require.Equal(t, m.Name, later[i].Name)
		}
		require.Len(t, liveFiles(t, plain), len(change.Files)+2)
	}
}
