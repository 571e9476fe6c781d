package scan_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// countingFS tracks how many files are open at once.
type countingFS struct {
	storage.Local
	open, most atomic.Int64
}

type countedFile struct {
	storage.File
	fs *countingFS
}

func (c *countingFS) Open(ctx context.Context, path string, size int64) (storage.File, error) {
	file, err := c.Local.Open(ctx, path, size)
	if err != nil {
		return nil, err
	}
	c.most.Store(max(c.most.Load(), c.open.Add(1)))
	return countedFile{file, c}, nil
}

func (f countedFile) Close() error {
	f.fs.open.Add(-1)
	return f.File.Close()
}

func TestOpenFilesFollowTheOverlapNotTheFileCount(t *testing.T) {
	const disjoint = 40
	ctx, fs := t.Context(), &countingFS{}
	fields := []types.Field{{Name: "id", Type: types.Of(types.BigInt)}, {ID: 1, Name: "v", Type: types.Of(types.BigInt)}}
	table, err := catalog.OpenOn(fs, t.TempDir(), nil).CreateTable(ctx, "db.t", ddl.Definition{
		Fields: fields, PrimaryKeys: []string{"id"}, Options: map[string]string{"bucket": "1", "write-only": "true"},
	})
	require.NoError(t, err)
	upsert := func(v int64, ids ...int64) {
		batch := column.NewBatch(fields)
		for _, id := range ids {
			require.NoError(t, batch.AppendRow(id, v))
		}
		_, err := table.WriteStream(ctx, fields, column.StreamOf(batch), write.Request{Operation: write.Upsert})
		require.NoError(t, err)
	}
	upsert(0, 0, 2*disjoint)
	for i := range int64(disjoint) {
		upsert(1, 2*i, 2*i+1)
	}

	rows, err := table.Scan(ctx, scan.Request{})
	require.NoError(t, err)
	stream, err := rows.Stream(ctx)
	require.NoError(t, err)
	var next int64
	require.NoError(t, column.Drain(stream, func(batch *column.Batch) error {
		for row := range batch.Rows {
			require.Equal(t, []types.Value{next, min(1, 2*disjoint-next)}, column.RowAt(batch.Columns, row))
			next++
		}
		return nil
	}))
	require.EqualValues(t, 2*disjoint+1, next)
	require.EqualValues(t, 2, fs.most.Load())
	require.Zero(t, fs.open.Load())
	require.Zero(t, column.BytesInUse())
}
