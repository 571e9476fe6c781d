package activity_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

func inSystem(op faultfs.Op) bool { return strings.Contains(op.Path, "/"+activity.Database+".db") }

func TestAWarehouseThatDoesNotRecordCostsOneRead(t *testing.T) {
	root := t.TempDir()
	created := create(t, catalog.OpenOn(storage.Local{}, root, nil), ddl.Definition{})
	put(t, created, write.Append, [2]int64{1, 1})
	elsewhere := filepath.Join(root, "t")
	require.NoError(t, os.CopyFS(elsewhere, os.DirFS(created.Location())))
	for location, extra := range map[string]int{created.Location(): 1, elsewhere: 0} {
		fs := faultfs.New(storage.Local{})
		opened, err := table.OpenOn(t.Context(), fs, location, spec.Options{"activity.check-interval": "1 h"})
		require.NoError(t, err)
		put(t, opened, write.Append, [2]int64{1, 2})
		require.Len(t, scanned(t, opened, scan.Request{}), 2)
		require.Equal(t, extra, fs.Count(func(op faultfs.Op) bool { return !storage.Within(location, op.Path) }))
	}
	require.Zero(t, activity.Warehouse{Root: root}.Status())
}

func TestAFlushThatFailsAnywhereRepeatsNothingAndCountsWhatItLoses(t *testing.T) {
	for _, when := range []faultfs.When{faultfs.Before, faultfs.After} {
		var countdown atomic.Int64
		fs := faultfs.New(storage.Local{}).Hook(func(now faultfs.When, op faultfs.Op) error {
			if now == when && inSystem(op) && countdown.Add(-1) == 0 {
				return faultfs.ErrInjected
			}
			return nil
		})
		c := recording(t, fs, t.TempDir(), spec.Options{"activity.check-interval": "1 h"})
		var events int64
		for countdown.Load() <= 0 {
			events++
			require.NoError(t, c.CreateDatabase(t.Context(), fmt.Sprint("db", events)))
			countdown.Store(events)
			require.NoError(t, c.ActivityTables().Flush(t.Context()))
		}
		countdown.Store(0)
		rows, status := recorded(t, c, "event_log"), c.ActivityTables().Status()
		require.Positive(t, status.Dropped)
		require.Zero(t, status.Pending)
		require.Equal(t, events, status.Written+status.Dropped)
		// A commit whose outcome is unknown counts as dropped, but may be there.
		require.GreaterOrEqual(t, int64(len(rows)), status.Written)
		seen := map[any]bool{}
		for _, r := range rows {
			require.False(t, seen[r["payload"]], "%s is repeated", r["payload"])
			seen[r["payload"]] = true
		}
	}
}

func TestEachClientCommitsItsEventsUnderItsOwnLock(t *testing.T) {
	for _, order := range [][]string{{"plain", "locked"}, {"locked", "plain"}} {
		root := t.TempDir()
		// The database of this lock cannot be opened, so nothing that takes the lock is committed.
		clients := map[string]*catalog.Catalog{
			"plain": recording(t, storage.Local{}, root, nil),
			"locked": catalog.OpenOn(storage.Local{}, root, spec.Options{
				"activity.flush-interval": "1 h", "lock.enabled": "true", "lock.type": "jdbc",
				"uri": "jdbc:sqlite:" + filepath.Join(root, "absent", "locks.db"),
			}),
		}
		for _, name := range order {
			require.NoError(t, clients[name].CreateDatabase(t.Context(), name))
		}
		require.NoError(t, clients["plain"].ActivityTables().Flush(t.Context()))
		rows := recorded(t, clients["plain"], "event_log")
		require.Len(t, rows, 1)
		require.Contains(t, rows[0]["payload"], "plain")
		require.EqualValues(t, 1, clients["locked"].ActivityTables().Status().Dropped)
	}
}

func TestWorkGoesOnWhileAFlushIsStalledAndTheBufferIsFull(t *testing.T) {
	fs := faultfs.New(storage.Local{})
	c := recording(t, fs, t.TempDir(), spec.Options{"activity.buffer-events": "4"})
	stalled, resume := make(chan struct{}), make(chan struct{})
	fs.Once(faultfs.Before, faultfs.On(faultfs.Create, "event_log"), func() {
		close(stalled)
		<-resume
	})
	for i := range 10 {
		require.NoError(t, c.CreateDatabase(t.Context(), fmt.Sprint("db", i)))
		if i == 2 {
			<-stalled // A buffer that is more than half full is flushed at once.
		}
	}
	status := c.ActivityTables().Status()
	close(resume)
	require.Contains(t, status.LastError, "activity.buffer-events")
	require.Equal(t, activity.Status{Pending: 7, Dropped: 3, LastError: status.LastError}, status)
	require.Len(t, recorded(t, c, "event_log"), 7)
}

func TestRecordingOnS3(t *testing.T) {
	server := s3mock.Start()
	defer server.Close()
	root := "s3://" + s3mock.Bucket + "/warehouse"
	fs, err := storage.For(t.Context(), root, server.Options())
	require.NoError(t, err)
	c := recording(t, fs, root, server.Options())
	put(t, create(t, c, ddl.Definition{}), write.Append, [2]int64{1, 1})
	opened, err := table.Open(t.Context(), root+"/db.db/t", server.Options())
	require.NoError(t, err)
	server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if strings.Contains(r.URL.Path, "/db.db/t/snapshot/") {
			s3mock.Refuse(w, http.StatusForbidden, "AccessDenied", "no")
		} else {
			serve(w)
		}
	})
	_, err = opened.Scan(t.Context(), scan.Request{})
	require.Error(t, err)
	server.Inject(nil)

	rows := recorded(t, c, "data_access_audit")
	require.Len(t, rows, 2)
	require.Equal(t, []any{"write", true}, []any{rows[0]["access_type"], rows[0]["allowed"]})
	require.Equal(t, []any{"read", false}, []any{rows[1]["access_type"], rows[1]["allowed"]})
	require.Equal(t, root+"/db.db/t", rows[1]["resource_path"])
	require.Len(t, checkedCommitReports(t, c, opened), 1)
}
