package snapshots_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// before runs others just before the first request whose path, or prefix to list, holds some text.
func (f *fixture) before(text string, others func()) {
	var done atomic.Bool
	f.server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if strings.Contains(r.URL.Path+r.URL.Query().Get("prefix"), text) && !done.Swap(true) {
			others()
		}
		serve(w)
	})
	f.t.Cleanup(func() { require.True(f.t, done.Load(), "no request had %s", text) })
}

func TestARepeatIsNoticedAfterTheFirstLookHasExpired(t *testing.T) {
	once := func(to *table.Table) *write.Result {
		batch := column.NewBatch(fields)
		must(0, batch.AppendRow(int64(2)))
		request := write.Request{Operation: write.Upsert, Commit: &write.CommitOptions{ID: &commit.ID{User: "job"}}}
		return must(to.WriteStream(ctx, fields, column.StreamOf(batch), request))
	}
	f := onS3(t)
	must(upsert(f.theirs, 1))
	f.before("/manifest-list-", func() {
		once(f.theirs)
		f.expireAllButOne()
	})
	require.EqualValues(t, 2, once(f.ours).SnapshotID)
	require.EqualValues(t, 2, must(f.store().LatestID(ctx)))
}

func TestAFollowerGetsTheColumnsOfACommitThatCameAfterItsGlance(t *testing.T) {
	f := onS3(t)
	follower := f.follow(0)
	f.before("/t/snapshot/", func() {
		must(0, f.theirs.Alter(ctx, ddl.AddColumn(types.Field{Name: "note", Type: types.String()})))
		must(upsert(f.theirs, 1))
	})
	require.Positive(t, types.IndexOfName(must(follower.Next(ctx)).Fields(), "note"))
}
