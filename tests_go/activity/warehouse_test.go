package activity_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

type row = map[string]types.Value

var fields = []types.Field{
	{ID: 0, Name: "part", Type: types.Of(types.BigInt)}, {ID: 1, Name: "id", Type: types.Of(types.BigInt)},
}

// recording returns a warehouse in which nothing is flushed until the test says so.
func recording(t *testing.T, fs storage.FS, root string, options spec.Options) *catalog.Catalog {
	c := catalog.OpenOn(fs, root, spec.Options{"activity.flush-interval": "1 h"}.With(options))
	require.NoError(t, c.ActivityTables().Enable(t.Context(), activity.Setup{}))
	return c
}

// withCase returns a recording warehouse, and a conformance case's table in it.
func withCase(t *testing.T, name string) (*catalog.Catalog, *table.Table) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(root, "db.db", "t"), os.DirFS(cases.Unpack(t, name))))
	c := recording(t, storage.Local{}, root, nil)
	opened, err := c.Table(t.Context(), "db.t")
	require.NoError(t, err)
	return c, opened
}

func create(t *testing.T, c *catalog.Catalog, definition ddl.Definition) *table.Table {
	definition.Fields = fields
	created, err := c.CreateTable(t.Context(), "db.t", definition)
	require.NoError(t, err)
	return created
}

// put writes rows of a partition and an id.
func put(t *testing.T, to *table.Table, operation write.Operation, rows ...[2]int64) {
	batch := column.NewBatch(fields)
	for _, values := range rows {
		require.NoError(t, batch.AppendRow(values[0], values[1]))
	}
	_, err := to.WriteStream(t.Context(), fields, column.StreamOf(batch), write.Request{Operation: operation})
	require.NoError(t, err)
}

func read(t *testing.T, s *table.Scan) (rows []row) {
	stream, err := s.Stream(t.Context())
	require.NoError(t, err)
	require.NoError(t, column.Drain(stream, func(batch *column.Batch) error {
		for i := range batch.Rows {
			values := row{}
			for c, field := range s.Fields() {
				values[field.Name] = batch.Columns[c].Value(i)
			}
			rows = append(rows, values)
		}
		return nil
	}))
	return rows
}

func scanned(t *testing.T, from *table.Table, request scan.Request) []row {
	s, err := from.Scan(t.Context(), request)
	require.NoError(t, err)
	return read(t, s)
}

// recorded flushes, and returns an activity table's rows.
func recorded(t *testing.T, c *catalog.Catalog, name string) []row {
	require.NoError(t, c.ActivityTables().Flush(t.Context()))
	log, err := c.Table(t.Context(), activity.Database+"."+name)
	require.NoError(t, err)
	return scanned(t, log, scan.Request{})
}

func requireNumbers(t *testing.T, want map[string]int64, got row) {
	t.Helper()
	for name, number := range want {
		require.Equal(t, number, got[name], "%s of snapshot %v", name, got["snapshot_id"])
	}
}
