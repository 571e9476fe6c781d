package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

// requireToken has a server take only the token that the returned counter names.
func requireToken(server *s3mock.Server) *atomic.Int64 {
	var valid atomic.Int64
	server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		token := fmt.Sprint("token-", valid.Load())
		if r.Header.Get("X-Amz-Security-Token") != token || !strings.Contains(r.Header.Get("Authorization"), "=vended/") {
			s3mock.Refuse(w, http.StatusBadRequest, "ExpiredToken", "")
			return
		}
		serve(w)
	})
	return &valid
}

func TestRenewedCredentialsReachOpenFiles(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	valid, data := requireToken(server), randomBytes(11<<20)
	var fetches atomic.Int64
	provider := storage.NewCredentialProvider(func(context.Context) (storage.Credentials, error) {
		fetches.Add(1)
		// These are spelled otherwise than the options that they must override.
		return storage.Credentials{Expires: time.Now().Add(time.Hour), Options: map[string]string{
			"fs.s3a.endpoint": server.URL, "fs.s3.accessKeyId": "vended", "fs.s3.accessKeySecret": "s",
			"fs.s3.securityToken": fmt.Sprint("token-", valid.Load()),
		}}, nil
	})
	options := map[string]string{
		"s3.endpoint": server.URL + "/wrong", "s3.access-key": "own", "s3.secret-key": "own", "s3.session-token": "own",
		"s3.multipart.size": "5M", "s3.retry.limit": "0",
	}
	fs := succeeds(storage.Connect(ctx, bucket, storage.Config{Options: options, Credentials: provider}))
	require.Zero(t, fetches.Load())

	w := succeeds(fs.Create(ctx, bucket+"/f"))
	succeeds(w.Write(data[:6<<20]))
	valid.Add(1)
	succeeds(w.Write(data[6<<20:]))
	require.NoError(t, w.Close())

	file, read := succeeds(fs.Open(ctx, bucket+"/f", 0)), make([]byte, len(data))
	valid.Add(1)
	require.NoError(t, parallel.ForEach(ctx, 11, 11, func(_ context.Context, i int) error {
		return storage.ReadFull(file, read[i<<20:][:1<<20], int64(i<<20))
	}))
	require.True(t, bytes.Equal(data, read))
	valid.Add(1)
	succeeds(fs.Stat(ctx, bucket+"/f")) // The answer to a HEAD has no code.
	valid.Add(1)
	require.NoError(t, fs.PutIfAbsent(ctx, bucket+"/snapshot", nil))
	require.EqualValues(t, 5, fetches.Load(), "requests that are refused together share one renewal")

	server.Inject(func(_ string, w http.ResponseWriter, _ *http.Request, _ func(http.ResponseWriter)) {
		valid.Add(1)
		s3mock.Refuse(w, http.StatusForbidden, "AccessDenied", "")
	})
	server.Counts()
	require.ErrorIs(t, fs.PutIfAbsent(ctx, bucket+"/denied", nil), storage.ErrNotWritten)
	require.Equal(t, counts{"PutObject": 3}, server.Counts(), "renewing does not go on for ever")
}

func TestAProviderRenewsAheadOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failure error
		provider := storage.NewCredentialProvider(func(context.Context) (storage.Credentials, error) {
			return storage.Credentials{Expires: time.Now().Add(10 * time.Minute), Options: map[string]string{"k": "hunter2"}},
				failure
		})
		after := func(wait time.Duration) (*storage.Credentials, error) {
			time.Sleep(wait)
			return provider.Current(t.Context())
		}
		first := succeeds(after(0))
		require.NotContains(t, fmt.Sprintf("%v %+v", first, *first), "hunter2")
		require.Same(t, first, succeeds(after(4*time.Minute)))
		second := succeeds(after(2 * time.Minute))
		require.NotSame(t, first, second)

		failure = fault.Missing(fault.Table, "db.t", "the table was dropped")
		require.Same(t, second, succeeds(after(6*time.Minute)), "they serve while they last")
		_, err := after(5 * time.Minute)
		require.ErrorIs(t, err, fault.Storage)
		require.NotErrorIs(t, err, fault.NotFound, "it would be taken for a missing file")
		require.ErrorContains(t, err, "the table was dropped")
	})
}

func TestAProviderThatFailsStoresNothing(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	away := errors.New("the catalog is away")
	provider := storage.NewCredentialProvider(func(context.Context) (storage.Credentials, error) {
		return storage.Credentials{}, away
	})
	fs := succeeds(storage.Connect(ctx, bucket, storage.Config{Options: server.Options(), Credentials: provider}))
	err := fs.PutIfAbsent(ctx, bucket+"/f", nil)
	require.ErrorIs(t, err, away)
	require.ErrorIs(t, err, storage.ErrNotWritten)
	require.Empty(t, server.Counts())
}

func TestAnOpenTablePicksUpANewLogin(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	valid := requireToken(server)
	logIn := func() {
		profile := fmt.Sprint("[default]\naws_access_key_id=vended\naws_secret_access_key=s\naws_session_token=token-",
			valid.Load())
		require.NoError(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte(profile), 0o600))
	}
	fs := succeeds(storage.For(ctx, bucket, map[string]string{"s3.endpoint": server.URL}))
	require.ErrorContains(t, fs.Put(ctx, bucket+"/f", nil), "no AWS credentials were found")
	logIn()
	require.NoError(t, fs.Put(ctx, bucket+"/f", nil))
	valid.Add(1)
	require.EqualError(t, fs.Put(ctx, bucket+"/f", nil),
		"cannot write s3://bucket/f: the store answered 400 ExpiredToken; renew the credentials")
	logIn()
	succeeds(fs.Stat(ctx, bucket+"/f"))
}
