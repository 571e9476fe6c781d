package snapshots_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// A remote store's expiry removes the batch of ids 32 to 63 in one request, in any order.
func TestAWriterBesideABatchThatIsHalfExpired(t *testing.T) {
	upTo := func(t *testing.T, last int64) *fixture {
		f := onS3(t)
		must(upsert(f.ours, 1))
		f.growTo(last)
		return f
	}
	othersCommit := func(f *fixture) func() {
		return func() {
			must(upsert(f.theirs, 2))
			f.growTo(70)
		}
	}
	t.Run("its id was freed before its parent's", func(t *testing.T) {
		f := upTo(t, 40)
		f.around(41, func() {
			othersCommit(f)()
			f.remove(1, 31)
			f.remove(41, 41)
		}, nil)
		_, err := upsert(f.ours, 3)
		require.ErrorIs(t, err, fault.CommitStateUnknown)
		require.EqualValues(t, 70, must(f.store().Hint(ctx, meta.Snapshots, meta.LatestHint)))
		require.Equal(t, []int64{1, 2}, idsOf(f.ours))
	})
	for name, expired := range map[string][][2]int64{
		"others only built on it":               nil,
		"the batch before has gone":             {{1, 31}},
		"its parent went before an earlier one": {{1, 31}, {40, 40}},
	} {
		t.Run(name, func(t *testing.T) {
			f := upTo(t, 40)
			f.around(41, nil, func() {
				othersCommit(f)()
				for _, run := range expired {
					f.remove(run[0], run[1])
				}
			})
			require.EqualValues(t, 41, must(upsert(f.ours, 3)).SnapshotID)
			require.Equal(t, []int64{1, 2, 3}, idsOf(f.ours))
		})
	}
	t.Run("it is the only one that expiry keeps", func(t *testing.T) {
		f := upTo(t, 63)
		f.around(64, nil, func() {
			f.hint(meta.LatestHint, "64")
			f.remove(1, 31)
			f.remove(63, 63)
		})
		require.EqualValues(t, 64, must(upsert(f.ours, 3)).SnapshotID)
	})
	t.Run("a rollback took its parent", func(t *testing.T) {
		f := upTo(t, 63)
		f.remove(1, 31)
		f.around(64, func() { f.rollBackTo(50) }, nil)
		_, err := upsert(f.ours, 3)
		require.ErrorIs(t, err, fault.CommitStateUnknown)
		require.EqualValues(t, 50, must(f.ours.LatestSnapshotID(ctx)))
	})
}

func TestAWriteOnS3BuildsOnWhatCameAfterItsFirstLook(t *testing.T) {
	for _, expires := range []bool{false, true} {
		f := onS3(t)
		must(upsert(f.ours, 1))
		f.ours.Store().Dynamic["commit.max-retries"] = "0"
		var done atomic.Bool
		f.server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			if strings.Contains(r.URL.Path, "/data-") && !done.Swap(true) {
				must(upsert(f.theirs, 2))
				must(upsert(f.theirs, 3))
				if expires {
					f.expireAllButOne()
				}
			}
			serve(w)
		})
		require.EqualValues(t, 4, must(upsert(f.ours, 4)).SnapshotID)
		require.Equal(t, []int64{1, 2, 3, 4}, idsOf(f.theirs))
	}
}
