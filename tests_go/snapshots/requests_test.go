package snapshots_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/follow"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

func (f *fixture) follow(after int64) *table.Follower {
	return must(f.ours.Follow(ctx, follow.Request{Consumer: "c", Start: scan.Bound{Snapshot: &after}}))
}

// These are the figures of docs/performance.md.
func TestRequestsOfSmallOperations(t *testing.T) {
	for last, want := range map[int64]map[string]int{
		3:    {"upsert": 10, "scan": 3, "step": 6, "poll": 1, "open and scan": 11, "open and upsert": 21},
		long: {"upsert": 22, "scan": 10, "step": 15, "poll": 1, "open and scan": 18, "open and upsert": 33},
	} {
		f, got := onS3(t), map[string]int{}
		must(upsert(f.ours, 1))
		f.growTo(last)
		require.Equal(t, []int64{1}, idsOf(f.ours))
		got["upsert"] = f.requests(func() { must(upsert(f.ours, 2)) })
		got["scan"] = f.requests(func() { require.Equal(t, []int64{1, 2}, idsOf(f.ours)) })
		got["open and scan"] = f.requests(func() { require.Equal(t, []int64{1, 2}, idsOf(f.open())) })
		got["open and upsert"] = f.requests(func() { must(upsert(f.open(), 3)) })

		follower := f.follow(last + 1)
		require.Equal(t, []int64{3}, idsIn(must(follower.Next(ctx))))
		must(upsert(f.theirs, 4))
		got["step"] = f.requests(func() { require.Equal(t, []int64{4}, idsIn(must(follower.Next(ctx)))) })
		require.Nil(t, must(follower.Next(ctx)))
		got["poll"] = f.requests(func() { require.Nil(t, must(follower.Next(ctx))) })
		must(upsert(f.theirs, 5))
		require.Equal(t, []int64{5}, idsIn(must(follower.Next(ctx))), "a commit shows at the next poll")
		assert.Equal(t, want, got, "among %d snapshots", last)
	}
}

func TestAnIdleFollowerNoticesWhatHasPassedIt(t *testing.T) {
	for want, pass := range map[string]func(*fixture){
		"does not have it": func(f *fixture) {
			must(upsert(f.theirs, 3))
			must(upsert(f.theirs, 4))
			f.remove(1, 3)
		},
		"may have been rolled back": func(f *fixture) { f.rollBackTo(1) },
		"is now another commit": func(f *fixture) {
			f.rollBackTo(1)
			must(upsert(f.theirs, 9))
		},
	} {
		f := onS3(t)
		must(upsert(f.theirs, 1))
		must(upsert(f.theirs, 2))
		follower := f.follow(1)
		require.NotNil(t, must(follower.Next(ctx)))
		require.Nil(t, must(follower.Next(ctx)))
		pass(f)
		_, err := follower.Next(ctx)
		require.ErrorIs(t, err, fault.NotFound)
		require.ErrorContains(t, err, want)
	}
}

func TestAStoreThatListsOnlyWholeDirectories(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter){
		"refuses": func(w http.ResponseWriter) { s3mock.Refuse(w, http.StatusBadRequest, "InvalidRequest", "") },
		"denies":  func(w http.ResponseWriter) { s3mock.Refuse(w, http.StatusForbidden, "AccessDenied", "") },
		"shows nothing": func(w http.ResponseWriter) {
			_, _ = w.Write([]byte("<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>"))
		},
	} {
		f, asked := onS3(t), make(chan struct{}, 100)
		f.server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			if r.URL.Query().Get("prefix") != "w/db.db/t/s" {
				serve(w)
				return
			}
			asked <- struct{}{}
			answer(w)
		})
		must(upsert(f.ours, 1))
		must(upsert(f.ours, 2))
		require.Equal(t, []int64{1, 2}, idsOf(f.open()), name)
		require.NotEmpty(t, asked)
	}
}
