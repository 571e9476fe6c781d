package upkeep_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/cases"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

var ctx = fault.WithWarnings(context.Background(), func(string) {})

func TestMain(m *testing.M) { cases.RunInMemory(m) }

type row struct {
	day   string
	id, v int64
}

var fields = []types.Field{
	{Name: "day", Type: types.String()},
	{Name: "id", Type: types.Of(types.BigInt)}, {Name: "v", Type: types.Of(types.BigInt)},
}

// Under the options of create, only the first of these partitions expires.
const oldDay, undated = "2020-01-01", "unknown"

var today = time.Now().Format(time.DateOnly)

func withoutOld(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.day == oldDay })
}

type kind struct {
	name    string
	keyed   bool
	options spec.Options
}

var kinds = []kind{
	{"append", false, nil},
	{"append with vectors", false, spec.Options{"deletion-vectors.enabled": "true"}},
	{"dynamic buckets with a changelog", true, spec.Options{
		"changelog-producer": "input", "changelog.num-retained.max": "4",
	}},
	{"key with vectors and a changelog", true, spec.Options{
		"bucket": "1", "deletion-vectors.enabled": "true", "changelog-producer": "lookup",
	}},
	{"key", true, spec.Options{"bucket": "1", "num-sorted-run.compaction-trigger": "2", "write-only": "true"}},
}

// rescaledKinds have the buckets that the append tables above lack, and get no other call.
var rescaledKinds = []kind{
	{"append in buckets", false, spec.Options{"bucket": "1", "bucket-key": "id"}},
	{"append in buckets with vectors", false, spec.Options{
		"bucket": "1", "bucket-key": "id", "deletion-vectors.enabled": "true",
	}},
}

func (k kind) create(t testing.TB) *table.Table {
	t.Helper()
	definition := ddl.Definition{Fields: fields, PartitionKeys: []string{"day"}, Options: k.options.With(spec.Options{
		"partition.expiration-time": "30 d", "snapshot.num-retained.min": "1", "snapshot.num-retained.max": "2",
		"compaction.min.file-num": "2", "commit.min-retry-wait": "0 ms",
	})}
	if k.keyed {
		definition.PrimaryKeys = []string{"day", "id"}
	}
	created, err := catalog.OpenOn(storage.Local{}, t.TempDir(), nil).CreateTable(ctx, "db.t", definition)
	require.NoError(t, err)
	return created
}

// call is one of the calls under test.
type call struct {
	name string
	// expires says that it drops the old partition.
	expires bool
	run     func(*table.Table) error
}

func (k kind) calls() []call {
	compacting := func(options compact.Options) func(*table.Table) error {
		return func(of *table.Table) error { return second(of.CompactWith(ctx, options)) }
	}
	rescale := call{"rescale", false, func(of *table.Table) error {
		return second(of.Rescale(ctx, write.RescaleOptions{Buckets: new(int64(2))}))
	}}
	hasBuckets := k.options["bucket"] != ""
	if hasBuckets && !k.keyed {
		return []call{rescale}
	}
	calls := []call{
		{"where", false, compacting(compact.Options{Where: predicate.SQL("day = '" + oldDay + "'")})},
		{"rewrite", false, compacting(compact.Options{Rewrite: true})},
		{"manifests", false, func(of *table.Table) error { return second(of.CompactManifests(ctx)) }},
		{"partitions", true, func(of *table.Table) error {
			return second(of.ExpirePartitions(ctx, table.PartitionRetention{}))
		}},
		{"maintain", true, func(of *table.Table) error { return second(of.Maintain(ctx, table.MaintainOptions{})) }},
	}
	if hasBuckets {
		calls = append(calls, rescale)
	}
	if !k.keyed {
		calls = append(calls, call{"zorder", false, compacting(compact.Options{SortBy: []string{"v", "id"}, ZOrder: true})})
	}
	return calls
}

func second[T any](_ T, err error) error { return err }

func wrapped(t *testing.T, plain *table.Table, options spec.Options) (*table.Table, *faultfs.FS) {
	t.Helper()
	other, err := table.Open(ctx, plain.Location(), options)
	require.NoError(t, err)
	faulty := faultfs.New(storage.Local{})
	other.Store().FS = faulty
	return other, faulty
}

func put(ctx context.Context, to *table.Table, rows ...row) error {
	batch := column.NewBatch(fields)
	for _, r := range rows {
		if err := batch.AppendRow(r.day, r.id, r.v); err != nil {
			return err
		}
	}
	return second(to.WriteStream(ctx, fields, column.StreamOf(batch), write.Request{Operation: write.Append}))
}

func deleteID(t *testing.T, from *table.Table, id int64) {
	t.Helper()
	tx, err := from.Begin(ctx, nil)
	require.NoError(t, err)
	require.NoError(t, tx.Delete(ctx, write.Condition{Filter: predicate.SQL(fmt.Sprint("id = ", id))}))
	require.NoError(t, second(tx.Commit(ctx)))
}

func expire(t *testing.T, of *table.Table) {
	t.Helper()
	require.NoError(t, second(of.ExpireSnapshots(ctx, maintain.Retention{RetainMax: new(int64(1))})))
}

func rowsOf(t *testing.T, from *table.Table) (rows []row) {
	t.Helper()
	s, err := from.Scan(ctx, scan.Request{})
	require.NoError(t, err)
	stream, err := s.Stream(ctx)
	require.NoError(t, err)
	require.NoError(t, column.Drain(stream, func(batch *column.Batch) error {
		for i := range batch.Rows {
			values := column.RowAt(batch.Columns, i)
			rows = append(rows, row{values[0].(string), values[1].(int64), values[2].(int64)})
		}
		return nil
	}))
	return rows
}

func requireWhole(t *testing.T, of *table.Table) {
	t.Helper()
	verification, err := of.Verify(ctx, false)
	require.NoError(t, err)
	require.Empty(t, verification.Problems)
}
