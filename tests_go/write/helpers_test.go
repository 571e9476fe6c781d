package write_test

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/cases"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

type row = []types.Value

// ctx drops warnings; a test that wants them makes its own.
var ctx = fault.WithWarnings(context.Background(), func(string) {})

func TestMain(m *testing.M) { cases.RunInMemory(m) }

// pairs is the columns of most tables here.
var pairs = []types.Field{{Name: "id", Type: types.Of(types.BigInt)}, {Name: "v", Type: types.String()}}

func pair(id int, v string) row { return row{int64(id), v} }

func create(t *testing.T, definition ddl.Definition) *table.Table {
	t.Helper()
	created, err := catalog.OpenOn(storage.Local{}, t.TempDir(), nil).CreateTable(ctx, "db.t", definition)
	require.NoError(t, err)
	return created
}

func keyed(t *testing.T, options spec.Options) *table.Table {
	t.Helper()
	return create(t, ddl.Definition{Fields: pairs, PrimaryKeys: []string{"id"}, Options: options})
}

// wrapped returns the same table behind a file system that a test controls, with no operation counted yet.
func wrapped(t *testing.T, plain *table.Table, options spec.Options) (*table.Table, *faultfs.FS) {
	t.Helper()
	other, err := table.Open(ctx, plain.Location(), options.With(spec.Options{"commit.min-retry-wait": "0 ms"}))
	require.NoError(t, err)
	faulty := faultfs.New(storage.Local{})
	other.Store().FS = faulty
	return other, faulty
}

func send(
	ctx context.Context, to *table.Table, request write.Request, fields []types.Field, rows ...row,
) (*write.Result, error) {
	batch := column.NewBatch(fields)
	for _, values := range rows {
		if err := batch.AppendRow(values...); err != nil {
			return nil, err
		}
	}
	return to.WriteStream(ctx, fields, column.StreamOf(batch), request)
}

func put(to *table.Table, rows ...row) (*write.Result, error) {
	return send(ctx, to, write.Request{Operation: write.Append}, pairs, rows...)
}

func mustPut(t *testing.T, to *table.Table, rows ...row) *write.Result {
	t.Helper()
	result, err := put(to, rows...)
	require.NoError(t, err)
	return result
}

func drain(t *testing.T, s *table.Scan, err error) (rows []row) {
	t.Helper()
	require.NoError(t, err)
	stream, err := s.Stream(ctx)
	require.NoError(t, err)
	defer stream.Close()
	for {
		batch, err := stream.Next()
		require.NoError(t, err)
		if batch == nil {
			return rows
		}
		for i := range batch.Rows {
			rows = append(rows, column.RowAt(batch.Columns, i))
		}
		batch.Free()
	}
}

// rowsOf returns the latest rows, sorted.
func rowsOf(t *testing.T, from *table.Table) []row {
	t.Helper()
	s, err := from.Scan(ctx, scan.Request{})
	rows := drain(t, s, err)
	slices.SortFunc(rows, types.CompareRows)
	return rows
}

// spelled makes rows with NaN in them comparable.
func spelled(rows []row) (texts []string) {
	for _, values := range rows {
		texts = append(texts, fmt.Sprintf("%#v", values))
	}
	return texts
}

func expire(t *testing.T, of *table.Table, keep int64) {
	t.Helper()
	_, err := of.ExpireSnapshots(ctx, maintain.Retention{RetainMax: &keep, RetainMin: &keep, MaxDeletes: new(int64(1000))})
	require.NoError(t, err)
}

func liveFiles(t *testing.T, of *table.Table) []manifest.Entry {
	t.Helper()
	snapshot, err := of.Store().LatestSnapshot(ctx)
	require.NoError(t, err)
	metas, err := of.Store().DataManifests(ctx, snapshot)
	require.NoError(t, err)
	files, err := of.Store().LiveFiles(ctx, metas, nil)
	require.NoError(t, err)
	return files
}

// filesOf lists everything that is stored, other than hints.
func filesOf(t *testing.T, of *table.Table) (paths []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(of.Location(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, "EST") {
			paths = append(paths, strings.TrimPrefix(path, of.Location()))
		}
		return err
	}))
	return paths
}

// requireSound checks that every snapshot is whole and, if tidy, that no file is left over.
func requireSound(t *testing.T, of *table.Table, tidy bool) {
	t.Helper()
	verification, err := of.Verify(ctx, true)
	require.NoError(t, err)
	require.Empty(t, verification.Problems)
	if !tidy {
		return
	}
	usage, err := of.StorageUsage(ctx)
	require.NoError(t, err)
	for _, holder := range usage {
		if holder.Holder == "orphan" {
			require.Zero(t, holder.Files, "orphans among %q", filesOf(t, of))
		}
	}
}
