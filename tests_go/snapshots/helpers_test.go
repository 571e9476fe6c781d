// Package snapshots_test checks how the latest snapshot is found and published, and what that costs.
package snapshots_test

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/cases"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

var ctx = fault.WithWarnings(context.Background(), func(string) {})

func TestMain(m *testing.M) { cases.RunInMemory(m) }

var fields = []types.Field{{Name: "id", Type: types.Of(types.BigInt)}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is one table, as two clients have opened it. ours is the one under test.
type fixture struct {
	t            *testing.T
	ours, theirs *table.Table
	catalog      *catalog.Catalog
	// server is nil on a disk.
	server  *s3mock.Server
	options spec.Options
}

func onDisk(t *testing.T) *fixture { return (&fixture{t: t}).in(t.TempDir()) }

func onS3(t *testing.T) *fixture {
	server := s3mock.Start()
	t.Cleanup(server.Close)
	return (&fixture{t: t, server: server, options: server.Options()}).in("s3://" + s3mock.Bucket + "/w")
}

func onEachStore(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("disk", func(t *testing.T) { test(t, onDisk(t)) })
	t.Run("S3", func(t *testing.T) { test(t, onS3(t)) })
}

func (f *fixture) in(warehouse string) *fixture {
	f.catalog = catalog.OpenOn(must(storage.For(ctx, warehouse, f.options)), warehouse, f.options)
	f.create(fields)
	f.ours = f.open()
	return f
}

func (f *fixture) create(columns []types.Field) {
	options := spec.Options{"bucket": "1", "write-only": "true"}
	definition := ddl.Definition{Fields: columns, PrimaryKeys: []string{"id"}, Options: options}
	f.theirs = must(f.catalog.CreateTable(ctx, "db.t", definition))
}

func (f *fixture) open() *table.Table { return must(table.Open(ctx, f.theirs.Location(), f.options)) }

func (f *fixture) store() *meta.Store { return f.theirs.Store().Direct() }

func upsert(to *table.Table, id int64) (*write.Result, error) {
	batch := column.NewBatch(fields)
	if err := batch.AppendRow(id); err != nil {
		return nil, err
	}
	return to.WriteStream(ctx, fields, column.StreamOf(batch), write.Request{Operation: write.Upsert})
}

// idsIn returns the column id of a scan's rows, sorted.
func idsIn(s *table.Scan) (ids []int64) {
	stream := must(s.Stream(ctx))
	defer stream.Close()
	at := types.IndexOfName(s.Fields(), "id")
	for batch := must(stream.Next()); batch != nil; batch = must(stream.Next()) {
		for i := range batch.Rows {
			ids = append(ids, column.RowAt(batch.Columns, i)[at].(int64))
		}
		batch.Free()
	}
	slices.Sort(ids)
	return ids
}

func idsOf(from *table.Table) []int64 { return idsIn(must(from.Scan(ctx, scan.Request{}))) }

func (f *fixture) put(path string, data []byte) {
	if f.server != nil {
		f.server.Store(strings.TrimPrefix(path, "s3://"+s3mock.Bucket+"/"), data)
		return
	}
	require.NoError(f.t, os.WriteFile(path, data, 0o600))
}

// repeat stores a snapshot again under a run of ids, as commits that changed nothing would.
func (f *fixture) repeat(snapshot *spec.Snapshot, first, last int64) {
	for id := first; id <= last; id++ {
		again := *snapshot
		again.ID = id
		f.put(f.store().Path(meta.Snapshots, id), must(again.Marshal()))
	}
}

// growTo repeats the latest snapshot until it has an id.
func (f *fixture) growTo(id int64) {
	latest := must(f.store().LatestSnapshot(ctx))
	f.repeat(latest, latest.ID+1, id)
	f.hint(meta.LatestHint, strconv.FormatInt(id, 10))
}

func (f *fixture) hintPath(name string) string {
	return storage.Join(f.store().Dir(meta.Snapshots), name)
}

func (f *fixture) hint(name, text string) { f.put(f.hintPath(name), []byte(text)) }

// remove deletes the files of a run of snapshots.
func (f *fixture) remove(first, last int64) {
	var paths []string
	for id := first; id <= last; id++ {
		paths = append(paths, f.store().Path(meta.Snapshots, id))
	}
	must(f.store().FS.Delete(ctx, paths...))
}

func (f *fixture) expireAllButOne() {
	one, all := new(int64(1)), new(int64(10_000))
	must(f.theirs.ExpireSnapshots(ctx, maintain.Retention{RetainMax: one, RetainMin: one, MaxDeletes: all}))
}

// requests returns how many requests some work makes.
func (f *fixture) requests(work func()) (total int) {
	f.server.Counts()
	work()
	for _, count := range f.server.Counts() {
		total += count
	}
	return total
}

// around runs others just before, and just after, the first request that creates a snapshot. Either may be nil.
func (f *fixture) around(snapshot int64, before, after func()) {
	var done atomic.Bool
	f.server.Inject(func(operation string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		isCreation := operation == "PutObject" && strings.HasSuffix(r.URL.Path, "/snapshot-"+strconv.Itoa(int(snapshot)))
		isFirst := isCreation && !done.Swap(true)
		if isFirst && before != nil {
			before()
		}
		serve(w)
		if isFirst && after != nil {
			after()
		}
	})
}

func (f *fixture) rollBackTo(id int64) {
	must(f.theirs.RollBack(ctx, scan.Bound{Snapshot: &id}, false))
}

func (f *fixture) drop() { require.NoError(f.t, f.catalog.DropTable(ctx, "db.t")) }
