package storage_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/tests_go/s3mock"
)

// refuseIf has a server refuse the requests that a real store would.
func refuseIf(server *s3mock.Server, status int, code string, refused func(operation string, r *http.Request) bool) {
	server.Inject(func(operation string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
		if refused(operation, r) {
			s3mock.Refuse(w, status, code, "")
			return
		}
		serve(w)
	})
}

func TestRequestsAreSignedWithTheStoresTime(t *testing.T) {
	for _, skew := range []time.Duration{time.Hour, -time.Hour} {
		server := startS3(t)
		server.Store("f", nil)
		server.Inject(func(_ string, w http.ResponseWriter, r *http.Request, serve func(http.ResponseWriter)) {
			now := time.Now().Add(skew)
			w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
			if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed).Abs() > time.Minute {
				s3mock.Refuse(w, http.StatusForbidden, "RequestTimeTooSkewed", "")
				return
			}
			serve(w)
		})
		fs := connect(t, server, map[string]string{"s3.retry.limit": "0"})
		succeeds(fs.Stat(t.Context(), bucket+"/f"))
		succeeds(fs.Stat(t.Context(), bucket+"/f"))
		require.Equal(t, counts{"HeadObject": 3}, server.Counts())
	}
}

func TestHeadersThatStoresInsistOn(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	refuseIf(server, http.StatusForbidden, "AccessDenied", func(_ string, r *http.Request) bool {
		signed := r.Header.Get("Authorization")
		return strings.Contains(signed, "accept-encoding") || r.Header.Get("Accept-Encoding") != "identity" ||
			!strings.Contains(signed, "x-amz-request-payer") || r.Header.Get("X-Amz-Request-Payer") != "requester"
	})
	require.Error(t, connect(t, server, nil).Put(ctx, bucket+"/f", nil))
	fs := connect(t, server, map[string]string{"fs.s3a.requester.pays.enabled": "true"})
	require.NoError(t, fs.Put(ctx, bucket+"/f", nil))
	require.Equal(t, []string{"f"}, succeeds(fs.ListNames(ctx, bucket)))
	succeeds(fs.Delete(ctx, bucket+"/f", bucket+"/g"))
}

func TestAStoreWithoutMD5GetsACRC32(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	refuseIf(server, http.StatusNotImplemented, "NotImplemented", func(operation string, r *http.Request) bool {
		hasBody := operation == "PutObject" || operation == "UploadPart" || operation == "DeleteObjects"
		return r.Header.Get("Content-MD5") != "" || (hasBody && r.Header.Get("X-Amz-Checksum-Crc32") == "")
	})
	fs := connect(t, server, map[string]string{"s3.multipart.size": "5M"})
	require.NoError(t, storage.WriteNew(ctx, fs, bucket+"/large", randomBytes(6<<20)))
	require.NoError(t, fs.PutIfAbsent(ctx, bucket+"/small", []byte("small")))
	require.Equal(t, 1+2+1, server.Counts()["PutObject"], "only the first request is refused")
	succeeds(connect(t, server, nil).Delete(ctx, bucket+"/large", bucket+"/small"))
	require.Equal(t, counts{"DeleteObjects": 2}, server.Counts())
	require.Empty(t, server.Keys())
}

func TestAStoreWithoutConditionsKeepsItsMD5(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	refuseIf(server, http.StatusBadRequest, "NotImplemented", func(_ string, r *http.Request) bool {
		return r.Header.Get("If-None-Match") != "" || r.Header.Get("X-Amz-Checksum-Crc32") != ""
	})
	fs := connect(t, server, nil)
	err := fs.PutIfAbsent(ctx, bucket+"/f", nil)
	require.ErrorIs(t, err, fault.Unsupported)
	require.ErrorIs(t, err, storage.ErrNotWritten)
	require.ErrorContains(t, err, "If-None-Match")
	require.NoError(t, fs.Put(ctx, bucket+"/hint", nil))
}

func TestThrottlingUnderAnyNameIsWaitedOut(t *testing.T) {
	server := startS3(t)
	server.Store("f", nil)
	failNext(server, "GetObject", refusal(400, "ThrottlingException"), refusal(400, "KMS.ThrottlingException"),
		refusal(403, "RequestLimitExceeded"))
	succeeds(connect(t, server, nil).ReadFile(t.Context(), bucket+"/f"))
}

func TestBatchDeletesCanBeSwitchedOff(t *testing.T) {
	server := startS3(t)
	fs := connect(t, server, map[string]string{"fs.s3a.multiobjectdelete.enable": "false"})
	succeeds(fs.Delete(t.Context(), bucket+"/a", bucket+"/b"))
	require.Equal(t, counts{"DeleteObject": 2}, server.Counts())
}

func TestOnlyACleanRefusalIsCertain(t *testing.T) {
	ctx, server := t.Context(), startS3(t)
	fs, denied := connect(t, server, map[string]string{"s3.retry.limit": "1"}), refusal(403, "AccessDenied")
	require.NoError(t, fs.PutIfAbsent(ctx, bucket+"/probed", nil))
	for name, test := range map[string]struct {
		answers []answer
		certain bool
	}{
		"denied":                {[]answer{denied}, true},
		"throttled throughout":  {[]answer{refusal(429, ""), refusal(429, "")}, true},
		"lost, then denied":     {[]answer{lost, denied}, false},
		"failed, then denied":   {[]answer{refusal(500, "InternalError"), denied}, false},
		"a gateway's time-outs": {[]answer{refusal(408, ""), refusal(504, "")}, false},
	} {
		failNext(server, "PutObject", test.answers...)
		err := fs.PutIfAbsent(ctx, bucket+"/"+name, nil)
		require.Equal(t, fault.Storage, fault.KindOf(err), name)
		require.Equal(t, test.certain, errors.Is(err, storage.ErrNotWritten), name)
	}
}
