package jdbc_test

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/catalog/catalogtest"
	"github.com/paimon-go/paimon_go/gocore/directory"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/jdbc/database"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

// serverURI is set by services/test_jdbc.py, to run these tests on a server that it has started.
var serverURI = os.Getenv("PAIMON_GO_JDBC_URI")

func newOptions(t *testing.T) spec.Options {
	return spec.Options{
		"metastore": "jdbc", "uri": cmp.Or(serverURI, "jdbc:sqlite:"+filepath.Join(t.TempDir(), "catalog.db")),
		"catalog-key": uuid.NewString(), "lock-check-max-sleep": "50 ms",
	}
}

func runContract(t *testing.T, more spec.Options) {
	catalogtest.Run(t, catalogtest.Subject{
		IgnoresCase: strings.HasPrefix(serverURI, "jdbc:mysql:"),
		New: func(t *testing.T) *catalog.Catalog {
			c, err := catalog.Open(t.Context(), t.TempDir(), newOptions(t).With(more))
			require.NoError(t, err)
			return c
		},
	})
}

func TestTheCatalogKeepsTheContract(t *testing.T) { runContract(t, nil) }

func TestTheCatalogKeepsTheContractUnderItsLock(t *testing.T) {
	runContract(t, spec.Options{"lock.enabled": "true", "client-pool-size": "1"})
}

// startCarelessS3 returns the options for a store that ignores If-None-Match.
func startCarelessS3(t *testing.T) spec.Options {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	server := s3mock.Start()
	t.Cleanup(server.Close)
	server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		r.Header.Del("If-None-Match")
		serve(w)
	})
	return server.Options()
}

const onS3 = "s3://" + s3mock.Bucket + "/warehouse"

func TestABorrowedLockStandsInForTheConditionsOfAStore(t *testing.T) {
	borrowing := spec.Options{"metastore": "filesystem", "lock.type": "jdbc"}
	catalogtest.Run(t, catalogtest.Subject{CannotRename: true, New: func(t *testing.T) *catalog.Catalog {
		c, err := catalog.Open(t.Context(), onS3, newOptions(t).With(borrowing).With(startCarelessS3(t)))
		require.NoError(t, err)
		return c
	}})
}

func TestAStoreWithoutConditionsIsRefusedIfTheLockIsOff(t *testing.T) {
	options := newOptions(t).With(startCarelessS3(t)).With(spec.Options{"lock.enabled": "false"})
	c, err := catalog.Open(t.Context(), onS3, options)
	require.NoError(t, err)
	fields := []types.Field{{Name: "id", Type: types.Of(types.BigInt)}}
	_, err = c.CreateTable(t.Context(), "db.t", catalog.Definition{Fields: fields})
	require.ErrorIs(t, err, fault.Unsupported)
	require.ErrorContains(t, err, "lock.enabled")
	tables, err := c.AllTables(t.Context())
	require.NoError(t, err)
	require.Empty(t, tables)
}

func TestCredentialsStayOutOfTheCopyOfATablesOptions(t *testing.T) {
	options := newOptions(t)
	c, err := catalog.Open(t.Context(), t.TempDir(), options)
	require.NoError(t, err)
	_, err = c.CreateTable(t.Context(), "db.t", catalog.Definition{
		Fields:  []types.Field{{Name: "id", Type: types.Of(types.BigInt)}},
		Options: spec.Options{"my.note": "x", "my.password": "hunter2"},
	})
	require.NoError(t, err)
	db, err := database.Open(options)
	require.NoError(t, err)
	rows, err := db.Query(t.Context(),
		"SELECT property_key FROM paimon_table_properties WHERE catalog_key = ?", options["catalog-key"])
	require.NoError(t, err)
	require.Equal(t, [][]string{{"my.note"}}, rows)
}

func TestARenameTakesNoDirectoryAlong(t *testing.T) {
	for _, options := range []spec.Options{newOptions(t), nil} {
		ctx, warehouse := t.Context(), t.TempDir()
		c, err := catalog.Open(ctx, warehouse, options)
		require.NoError(t, err)
		_, err = c.CreateDirectory(ctx, "db.photos", directory.Definition{Base: t.TempDir()})
		require.NoError(t, err)
		fields := []types.Field{{Name: "id", Type: types.Of(types.BigInt)}}
		_, err = c.CreateTable(ctx, "db.t", catalog.Definition{Fields: fields})
		require.NoError(t, err)
		require.ErrorContains(t, c.RenameTable(ctx, "db.t", "db.photos"), "db.photos is a directory")

		// Java knows nothing of directories, so it may make a table in the folder of one.
		entryIn := func(folder string) string { return filepath.Join(warehouse, "db.db", folder, directory.EntryFile) }
		require.NoError(t, os.Rename(entryIn("photos"), entryIn("t")))
		require.ErrorContains(t, c.RenameTable(ctx, "db.t", "db.u"), "db.t is a directory")
		require.FileExists(t, entryIn("t"))
		_, err = c.Table(ctx, "db.t")
		require.NoError(t, err)
	}
}

var someLock = []lock.Name{{Database: "db", Object: "t"}}

func locksOf(options spec.Options, timeout string) *lock.Locks {
	return lock.Open(options.With(spec.Options{"lock.enabled": "true", "lock-acquire-timeout": timeout}), "/", "jdbc")
}

func nothing(context.Context) error { return nil }

func TestAHeldLockOutlivesItsLease(t *testing.T) {
	t.Parallel()
	options := newOptions(t)
	err := locksOf(options, "4 s").Hold(t.Context(), someLock, func(held context.Context) error {
		require.ErrorContains(t, locksOf(options, "3500 ms").Hold(t.Context(), someLock, nothing), "has held the lock")
		return lock.Confirm(held)
	})
	require.NoError(t, err)
	require.NoError(t, locksOf(options, "0 s").Hold(t.Context(), someLock, nothing))
}

func TestAHolderLeavesTheLockOfItsSuccessorAlone(t *testing.T) {
	t.Parallel()
	options := newOptions(t)
	db, err := database.Open(options)
	require.NoError(t, err)
	if db.Kind == database.PostgreSQL {
		t.Skip("there, nobody can take the row of a holder")
	}
	id := options["catalog-key"] + ".db.t"
	err = locksOf(options, "4 s").Hold(t.Context(), someLock, func(held context.Context) error {
		_, err := db.Exec(held, "UPDATE paimon_distributed_locks SET acquired_at = '2037-01-01 00:00:00', "+
			"expire_time_seconds = 7 WHERE lock_id = ?", id)
		require.NoError(t, err)
		require.Eventually(t, func() bool { return lock.Confirm(held) != nil }, time.Minute, 20*time.Millisecond)
		return nil
	})
	require.NoError(t, err)
	rows, err := db.Query(t.Context(), "SELECT expire_time_seconds FROM paimon_distributed_locks WHERE lock_id = ?", id)
	require.NoError(t, err)
	require.Equal(t, [][]string{{"7"}}, rows)
}

func TestALockIsReleasedAfterAnInterruptAndAPanic(t *testing.T) {
	options := newOptions(t)
	locks := locksOf(options, "0 s")
	ctx, interrupt := context.WithCancel(t.Context())
	err := locks.Hold(ctx, someLock, func(ctx context.Context) error {
		interrupt()
		return ctx.Err()
	})
	require.ErrorIs(t, err, context.Canceled)
	require.Panics(t, func() { _ = locks.Hold(t.Context(), someLock, func(context.Context) error { panic("a bug") }) })
	require.NoError(t, locks.Hold(t.Context(), someLock, nothing))
}
