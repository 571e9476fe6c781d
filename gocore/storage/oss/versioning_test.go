package oss

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/osstest"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/tests_go/httpfault"
)

func assertRefused(t *testing.T, err error) {
	t.Helper()
	assert.ErrorIs(t, err, fault.Unsupported)
	assert.ErrorIs(t, err, storage.ErrUnconditional)
	assert.ErrorContains(t, err, "versioning is enabled or suspended")
}

func TestAVersionedBucketIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for _, status := range []string{"Enabled", "Suspended"} {
		for _, mayAsk := range []bool{true, false} {
			f, ctx := start(t), t.Context()
			f.put("f")
			f.SetVersioning(osstest.Bucket, status)
			if !mayAsk {
				f.Deny("GetBucketVersioning")
			}
			fs := f.connect()
			err := fs.PutIfAbsent(ctx, root+"/f", []byte("other"))
			assertRefused(t, err)
			assert.ErrorIs(t, err, storage.ErrNotWritten)
			assertRefused(t, storage.WriteNew(ctx, fs, root+"/data", nil))
			assert.Equal(t, []string{"f"}, f.Keys(osstest.Bucket))
			assert.Equal(t, mayAsk, f.Count("PutObject") == 1, "only a bucket that does not tell is tried")

			// Reading and expiry need no condition.
			require.NoError(t, f.read(fs))
			require.NoError(t, fs.Put(ctx, root+"/EARLIEST", nil))
			_, err = fs.Delete(ctx, root+"/f", root+"/EARLIEST")
			require.NoError(t, err)
		}
	}
}

func TestKeysThatMayNotAskForTheVersioningWriteToAPlainBucket(t *testing.T) {
	f := start(t)
	f.Deny("GetBucketVersioning")
	require.NoError(t, f.connect().PutIfAbsent(t.Context(), root+"/f", nil))
	assert.Equal(t, []string{"f"}, f.Keys(osstest.Bucket))
}

func TestAnEmptyAnswerDoesNotPassForABucketWithoutVersioning(t *testing.T) {
	f := start(t)
	f.SetVersioning(osstest.Bucket, "Suspended")
	f.spoil("?versioning", -1, httpfault.Page(http.StatusOK, ""))
	assertRefused(t, f.connect().PutIfAbsent(t.Context(), root+"/f", nil))
}

func TestVersioningThatIsSwitchedOnLaterStopsTheNextCommit(t *testing.T) {
	f, ctx := start(t), t.Context()
	fs := f.connect()
	require.NoError(t, fs.PutIfAbsent(ctx, root+"/f", []byte("f")))
	f.SetVersioning(osstest.Bucket, "Enabled")
	require.NoError(t, storage.WriteNew(ctx, fs, root+"/manifest", nil))
	err := fs.PutIfAbsent(ctx, root+"/f", []byte("other"))
	assertRefused(t, err)
	assert.ErrorIs(t, err, storage.ErrNotWritten)
	require.NoError(t, f.read(fs))

	f.AddBucket("plain")
	assert.NoError(t, fs.PutIfAbsent(ctx, "oss://plain/f", nil))
}

func TestAVersionedBucketTakesFilesThatAServerCommits(t *testing.T) {
	f := start(t)
	f.SetVersioning(osstest.Bucket, "Enabled")
	fs := f.connectWith(storage.Config{Options: f.options(), AllowUnconditional: true})
	require.NoError(t, storage.WriteNew(t.Context(), fs, root+"/data", nil))
	assertRefused(t, fs.PutIfAbsent(t.Context(), root+"/data", nil))
}
