package rest_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
)

// lack has the server answer with a bare code wherever "METHOD path" matches a pattern.
func (f *fixture) lack(pattern string, code int) {
	lacking := regexp.MustCompile(pattern)
	f.meddle(func(r *http.Request, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if lacking.MatchString(r.Method + " " + r.URL.Path) {
			return status(code)
		}
		return forward()
	})
}

func TestAServerNeedsOnlyTheCallsForTablesAndCommits(t *testing.T) {
	for _, code := range []int{http.StatusNotFound, http.StatusNotImplemented} {
		t.Run(strconv.Itoa(code), func(t *testing.T) {
			f, ctx := start(t), t.Context()
			_, sparse := f.create("db.t", 1, 2, 3)
			f.lack(`/(tags|branches|consumers|views|snapshots)|^GET .*/databases/\w+$`, code)

			_, err := sparse.CreateTag(ctx, "first", maintain.TagOptions{Snapshot: new(int64(1))})
			require.NoError(t, err)
			require.NoError(t, sparse.ResetConsumer(ctx, "reader", 3))
			_, err = sparse.ExpireSnapshots(ctx, keepOne)
			require.NoError(t, err)
			require.NoFileExists(t, sparse.Store().Path(meta.Snapshots, 1))
			require.Equal(t, []int64{1}, f.ids("db.t", "scan.tag-name", "first"))
			_, err = sparse.Scan(ctx, scan.Request{Tag: new("other")})
			require.ErrorIs(t, err, fault.NotFound)
			_, err = sparse.DeleteTag(ctx, "first", false)
			require.NoError(t, err)
			require.ErrorIs(t, sparse.CreateBranch(ctx, "dev", nil), fault.Unsupported)

			_, err = f.shaky.CreateTable(ctx, "other.t", definition)
			require.NoError(t, err)
			require.NoError(t, f.shaky.RenameTable(ctx, "other.t", "db.u"))
			require.NoError(t, f.shaky.DropDatabase(ctx, "other", false))

			f.lack(`^DELETE`, code)
			require.ErrorIs(t, f.shaky.DropTable(ctx, "db.u"), fault.Unsupported)
		})
	}
}

func TestOneStray404DoesNotHideTheServersTags(t *testing.T) {
	f := start(t)
	_, shaky := f.create("db.t", 1)
	f.tagOnServer("t", "first", 1)
	f.meddleOnce(0, anyRequest, func(*http.Request, func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		return status(http.StatusNotFound)
	})
	names, err := shaky.Store().Names(t.Context(), meta.Tags)
	require.NoError(t, err)
	require.Equal(t, []string{"first"}, names)
}

func TestATagThatTheServerOnlyListsIsSpared(t *testing.T) {
	f := start(t)
	_, shaky := f.create("db.t", 1, 2, 3)
	f.tagOnServer("t", "first", 1)
	f.lack(`/(tags|snapshots)/first`, http.StatusNotFound)
	_, err := shaky.ExpireSnapshots(t.Context(), keepOne)
	require.ErrorIs(t, err, fault.Unsupported)

	f.meddle(func(r *http.Request, forward func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if strings.HasSuffix(r.URL.Path, "/tags/first") {
			return status(http.StatusNotFound)
		}
		if table, isOfTag := strings.CutSuffix(r.URL.Path, "/snapshots/first"); isOfTag {
			return f.ask(http.MethodGet, table+"/tags/first", nil)
		}
		return forward()
	})
	_, err = shaky.ExpireSnapshots(t.Context(), keepOne)
	require.NoError(t, err)
	require.NoFileExists(t, shaky.Store().Path(meta.Snapshots, 1))
	require.Equal(t, []int64{1}, f.ids("db.t", "scan.tag-name", "first"))
}

func TestTheLatestSchemaNeedsNoFile(t *testing.T) {
	f := start(t)
	_, shaky := f.create("db.t", 1)
	// Our server reads the file, so its answer is kept from before.
	const path = "/v1/paimon/databases/db/tables/t"
	described, latest := f.ask(http.MethodGet, path, nil), f.ask(http.MethodGet, path+"/snapshot", nil)
	f.meddle(func(r *http.Request, _ func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if r.URL.Path == path {
			return described
		}
		return latest
	})
	require.NoError(t, os.Remove(shaky.Store().Path(meta.Schemas, 0)))
	rows, err := shaky.Scan(t.Context(), scan.Request{})
	require.NoError(t, err)
	state, err := rows.State()
	require.NoError(t, err)
	resumed, err := shaky.Resume(t.Context(), state)
	require.NoError(t, err)
	count, err := resumed.Count(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1, count)
}
