package rest_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
)

type (
	answer  = *httptest.ResponseRecorder
	forward = func() answer
)

func dataFiles(t *testing.T, of *table.Table) int {
	files, err := filepath.Glob(filepath.Join(of.Location(), "bucket-*", "*"))
	require.NoError(t, err)
	return len(files)
}

// answerCommits answers every commit with a status, and lets none through.
func (f *fixture) answerCommits(code int) {
	f.meddle(func(r *http.Request, forward forward) answer {
		if commits(r) {
			return status(code)
		}
		return forward()
	})
}

func TestACommitIsFoundBehindLaterOnesEvenAfterItHasExpired(t *testing.T) {
	for _, expires := range []bool{false, true} {
		f := start(t)
		direct, shaky := f.create("db.t", 1)
		f.meddleOnce(0, commits, func(_ *http.Request, forward forward) answer {
			forward()
			assert.NoError(t, f.commit(direct, write.Append, 3))
			if expires {
				_, err := direct.ExpireSnapshots(t.Context(), keepOne)
				assert.NoError(t, err)
			}
			return status(500)
		})
		require.NoError(t, f.commit(shaky, write.Append, 2))
		assert.ElementsMatch(t, []int64{1, 2, 3}, f.ids("db.t"))
	}
}

func TestAFailedRequestThatLandsLateIsCommittedOnce(t *testing.T) {
	f := start(t)
	_, shaky := f.create("db.t", 1)
	late := make(chan forward, 1)
	f.meddle(func(r *http.Request, forward forward) answer {
		if !commits(r) {
			return forward()
		}
		select {
		case first := <-late:
			first()
			return forward()
		default:
			late <- forward
			return status(504)
		}
	})
	require.NoError(t, f.commit(shaky, write.Append, 2))
	assert.ElementsMatch(t, []int64{1, 2}, f.ids("db.t"))
}

func TestAFailedRequestThatLostItsRaceIsMadeAgain(t *testing.T) {
	f := start(t)
	direct, shaky := f.create("db.t", 1)
	f.meddleOnce(0, commits, func(*http.Request, forward) answer {
		assert.NoError(t, f.commit(direct, write.Append, 3))
		return status(500)
	})
	require.NoError(t, f.commit(shaky, write.Append, 2))
	assert.ElementsMatch(t, []int64{1, 2, 3}, f.ids("db.t"))
}

func TestAnUnknownOutcomeKeepsItsFiles(t *testing.T) {
	f := start(t)
	_, shaky := f.create("db.t", 1)
	f.meddleOnce(0, commits, func(_ *http.Request, landing forward) answer {
		f.meddle(func(*http.Request, forward) answer { return status(500) })
		landing()
		return status(500)
	})
	require.ErrorIs(t, f.commit(shaky, write.Append, 2), fault.CommitStateUnknown)
	assert.ElementsMatch(t, []int64{1, 2}, f.ids("db.t"))

	f.answerCommits(500)
	require.ErrorIs(t, f.commit(shaky, write.Append, 3), fault.CommitStateUnknown)
	assert.ElementsMatch(t, []int64{1, 2}, f.ids("db.t"))
	assert.Equal(t, 3, dataFiles(t, shaky))
}

func TestARejectedCommitLeavesNoFile(t *testing.T) {
	f := start(t)
	_, shaky := f.create("db.t", 1)
	for code, kind := range map[int]fault.Kind{400: fault.InvalidArgument, 403: fault.Storage, 501: fault.Unsupported} {
		f.answerCommits(code)
		assert.Equal(t, kind, fault.KindOf(f.commit(shaky, write.Append, 2)))
	}
	assert.Equal(t, []int64{1}, f.ids("db.t"))
	assert.Equal(t, 1, dataFiles(t, shaky))
	assert.NoFileExists(t, filepath.Join(shaky.Location(), "snapshot", "snapshot-2"))
}

func TestASnapshotThatBypassedTheServerIsNamedAndSpared(t *testing.T) {
	f := start(t)
	direct, _ := f.create("db.t", 1, 2)
	byPath, err := table.Open(t.Context(), direct.Location(), nil)
	require.NoError(t, err)
	require.NoError(t, f.commit(byPath, write.Append, 3))

	assert.Equal(t, []int64{2}, f.ids("db.t"))
	err = f.commit(direct, write.Append, 4)
	require.ErrorIs(t, err, fault.CommitConflict)
	require.ErrorContains(t, err, "snapshot-3")
	_, err = direct.ExpireSnapshots(t.Context(), keepOne)
	require.NoError(t, err)
	assert.Equal(t, []int64{2}, f.ids("db.t"))
	assert.Equal(t, 2, dataFiles(t, direct))
}
