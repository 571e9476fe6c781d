package changes_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// watchedFS counts how often each data file is opened, and the bytes that are read of them.
type watchedFS struct {
	storage.Local
	mu    sync.Mutex
	opens map[string]int
	bytes int
}

type watchedFile struct {
	storage.File
	fs *watchedFS
}

func (w *watchedFS) Open(ctx context.Context, path string, size int64) (storage.File, error) {
	file, err := w.Local.Open(ctx, path, size)
	if err != nil || !strings.HasSuffix(path, ".parquet") {
		return file, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.opens[path]++
	return watchedFile{file, w}, nil
}

func (f watchedFile) ReadAt(into []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	f.fs.bytes += len(into)
	f.fs.mu.Unlock()
	return f.File.ReadAt(into, offset)
}

func watch(t *testing.T, of *table.Table, request scan.Request, options spec.Options) ([]row, *watchedFS) {
	t.Helper()
	opened, fs := reopen(of, options), &watchedFS{opens: map[string]int{}}
	opened.Store().FS = fs
	return auditLog(t, opened, request), fs
}

var pairs = []types.Field{{Name: "id", Type: types.Of(types.BigInt)}, {Name: "v", Type: types.String()}}

func put(to *table.Table, v string, ids ...int64) {
	rows := make([]row, len(ids))
	for i, id := range ids {
		rows[i] = row{id, v}
	}
	send(to, write.Append, pairs, rows...)
}

func keyed(t *testing.T, more ...string) *table.Table {
	t.Helper()
	all := options(more...).With(spec.Options{"write-only": "true"})
	return create(t, ddl.Definition{Fields: pairs, PrimaryKeys: []string{"id"}, Options: all})
}

func TestEachFileIsOpenedOnceAndCompactionsAreNotRead(t *testing.T) {
	for _, keys := range [][]string{{"id"}, nil} {
		of := create(t, ddl.Definition{Fields: pairs, PrimaryKeys: keys, Options: spec.Options{"write-only": "true"}})
		const writes = 6
		for i := range int64(writes) {
			put(of, fmt.Sprint(i), 0, 1+i)
			if i%2 == 1 {
				must(of.Compact(ctx))
			}
		}
		_, fs := watch(t, of, between(0, writes+writes/2, "exact"), nil)
		require.Equal(t, slices.Repeat([]int{1}, writes), slices.Collect(maps.Values(fs.opens)))

		for _, mode := range []string{"exact", "net"} {
			rows, fs := watch(t, of, between(2, 3, mode), nil)
			require.Empty(t, rows)
			require.Empty(t, fs.opens)
		}
	}
}

func TestOnlyTouchedBucketsAndKeyRangesAreOpened(t *testing.T) {
	of := keyed(t)
	for first := int64(0); first < 50; first += 10 {
		put(of, "old", first, first+5)
	}
	put(of, "new", 0, 45)
	rows, fs := watch(t, of, between(5, 6, "exact"), nil)
	require.Equal(t, []row{{"-U", int64(0), "old"}, {"+U", int64(0), "new"}, {"-U", int64(45), "old"},
		{"+U", int64(45), "new"}}, rows)
	require.Len(t, fs.opens, 3)

	of = keyed(t, "bucket", "4")
	put(of, "old", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	put(of, "new", 4)
	put(of, "newer", 1, 2, 3, 4, 5)
	_, fs = watch(t, of, between(1, 2, "exact"), nil)
	require.Len(t, fs.opens, 2)
	filtered := between(1, 3, "exact")
	filtered.Filter = predicate.SQL("id = 4")
	rows, fs = watch(t, of, filtered, nil)
	require.Len(t, rows, 4)
	require.Len(t, fs.opens, 3)
}

func TestOnlyThePagesOfTouchedKeysAreRead(t *testing.T) {
	const keys = 200_000
	fields := slices.Concat([]types.Field{{Name: "shop", Type: types.String()}}, pairs)
	of := create(t, ddl.Definition{
		Fields: fields, PrimaryKeys: []string{"shop", "id"},
		Options: options("write-only", "true", "file.compression", "none", "parquet.enable.dictionary", "false"),
	})
	// The first column of the key says little, and the second starts again in the middle of a page.
	rowAt := func(position int64, v string) row { return row{fmt.Sprint(position / 110_000), position % 110_000, v} }
	rows := make([]row, keys)
	for i := range rows {
		rows[i] = rowAt(int64(i), "old")
	}
	send(of, write.Upsert, fields, rows...)
	var updates, want []row
	for _, position := range []int64{0, 110_000, keys - 1} {
		updates = append(updates, rowAt(position, "new"))
		want = append(want, append(row{"-U"}, rowAt(position, "old")...), append(row{"+U"}, rowAt(position, "new")...))
	}
	send(of, write.Upsert, fields, updates...)

	request := between(1, 2, "exact")
	got, pruned := watch(t, of, request, nil)
	require.Equal(t, want, got)
	got, unpruned := watch(t, of, request, spec.Options{"read.pruning": "false"})
	require.Equal(t, want, got)
	require.Less(t, pruned.bytes, unpruned.bytes/2)
}

func TestManyRunsGiveTheSameRowsInMemoryAndOnDisk(t *testing.T) {
	of := keyed(t)
	player := newForeign(t, of)
	const commits = 140
	for i := range int64(commits) {
		player.add(targetOfOnlyBucket(), []row{{int64(0), fmt.Sprint(i), 2 * i, int64(0)}, {1 + i, "a", 2*i + 1, int64(0)}})
		player.commit(spec.Append)
	}
	inMemory := auditLog(t, of, between(0, commits, "exact"))
	require.Len(t, inMemory, 3*commits-1)
	require.Equal(t, row{"+U", int64(0), "139"}, inMemory[2*commits-2])
	onDisk := auditLog(t, reopen(of, spec.Options{"read.memory-budget": "1 kb"}), between(0, commits, "exact"))
	require.Equal(t, inMemory, onDisk)
}

func TestAFailedReadIsAnErrorAndLeaksNothing(t *testing.T) {
	for _, keys := range [][]string{{"id"}, nil} {
		of := create(t, ddl.Definition{Fields: pairs, PrimaryKeys: keys})
		put(of, "a", 1, 2)
		put(of, "b", 2, 3)
		send(of, write.Overwrite, pairs, row{int64(1), "a"}, row{int64(4), "c"})
		want, held := auditLog(t, of, between(1, 3, "exact")), column.BytesInUse()
		for n, failed := 1, true; failed; n++ {
			opened, faulty := reopen(of, spec.Options{"read.threads": "1"}), faultfs.New(storage.Local{})
			log := must(opened.AuditLog(ctx, between(1, 3, "exact")))
			opened.Store().FS = faulty.Fail(faultfs.Before, faultfs.Nth(n))
			rows := 0
			stream, err := log.Stream(ctx)
			if err == nil {
				err = column.Drain(stream, func(batch *column.Batch) error {
					rows += batch.Rows
					return nil
				})
			}
			failed = len(faulty.Ops()) >= n
			require.Equal(t, failed, err != nil, "operation %d: %v", n, err)
			require.True(t, failed || rows == len(want))
			require.Equal(t, held, column.BytesInUse())
		}
	}
}

// The screen hides the rows whose v is "hidden", and shows only the first letter of the others'.
func TestAScreenIsAppliedBeforeTheComparison(t *testing.T) {
	screen := func(rows *column.Batch) (visible []int32, _ error) {
		masked := column.New(rows.Arena, pairs[1].Type)
		for i := range rows.Rows {
			v := rows.Columns[1].Bytes(i)
			masked.AppendBytes(v[:1])
			if string(v) != "hidden" {
				visible = append(visible, int32(i))
			}
		}
		rows.Columns[1] = masked
		return visible, nil
	}
	version := func(values ...string) (rows []row) {
		for i, v := range values {
			rows = append(rows, row{int64(i), v})
		}
		return rows
	}
	for _, keys := range [][]string{{"id"}, nil} {
		of := create(t, ddl.Definition{Fields: pairs, PrimaryKeys: keys})
		send(of, write.Append, pairs, version("apple", "apple", "apple", "hidden", "hidden")...)
		send(of, write.Overwrite, pairs, version("apricot", "banana", "hidden", "cherry", "hidden")...)
		want := []row{{"-U", int64(1), "a"}, {"+U", int64(1), "b"}, {"-D", int64(2), "a"}, {"+I", int64(3), "c"}}
		if keys == nil {
			want[0][0], want[1][0] = "-D", "+I"
		}

		schema, report := must(of.Schema(ctx)), &scan.Report{}
		source := must(scan.NewSource(of.Store(), schema, schema))
		changes := must(audit.Resolve(ctx, of.Store(), nil, *between(1, 2, "").Between, "exact"))
		query := scan.Query{Fields: append([]types.Field{spec.RowKindField}, schema.Fields...), KeepRetractions: true}
		open := audit.OpenExact(source, query, screen, report)
		got := drain(t, source.Execute(ctx, must(changes.Plan(ctx, source, nil, report)), open, scan.Bounded))
		require.ElementsMatch(t, want, got)
	}
}
