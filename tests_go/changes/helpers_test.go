package changes_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

type row = []types.Value

var ctx = fault.WithWarnings(context.Background(), func(string) {})

func TestMain(m *testing.M) { cases.RunInMemory(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func create(t testing.TB, definition ddl.Definition) *table.Table {
	t.Helper()
	warehouse := catalog.OpenOn(storage.Local{}, t.TempDir(), spec.Options{"activity.enabled": "false"})
	return must(warehouse.CreateTable(ctx, "db.t", definition))
}

func reopen(of *table.Table, options spec.Options) *table.Table {
	return must(table.Open(ctx, of.Location(), options.With(spec.Options{"activity.enabled": "false"})))
}

func batchOf(fields []types.Field, rows []row) *column.Batch {
	batch := column.NewBatch(fields)
	for _, values := range rows {
		if err := batch.AppendRow(values...); err != nil {
			panic(err)
		}
	}
	return batch
}

func send(to *table.Table, operation write.Operation, fields []types.Field, rows ...row) {
	must(to.WriteStream(ctx, fields, column.StreamOf(batchOf(fields, rows)), write.Request{Operation: operation}))
}

func between(start, end int64, mode string) scan.Request {
	return scan.Request{Between: &[2]scan.Bound{{Snapshot: &start}, {Snapshot: &end}}, Mode: mode}
}

func batchesOf(t testing.TB, stream column.Stream) (batches [][]row) {
	t.Helper()
	require.NoError(t, column.Drain(stream, func(batch *column.Batch) error {
		rows := make([]row, batch.Rows)
		for i := range rows {
			rows[i] = column.RowAt(batch.Columns, i)
		}
		batches = append(batches, rows)
		return nil
	}))
	return batches
}

func drain(t testing.TB, stream column.Stream) (rows []row) {
	t.Helper()
	for _, batch := range batchesOf(t, stream) {
		rows = append(rows, batch...)
	}
	return rows
}

func auditLog(t testing.TB, of *table.Table, request scan.Request) []row {
	t.Helper()
	return drain(t, must(must(of.AuditLog(ctx, request)).Stream(ctx)))
}
