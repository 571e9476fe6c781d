package api_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

const token = "s3cr3t-t0ken"

var (
	hurried = api.Patience{Answer: time.Minute, FirstRetry: time.Millisecond}
	table   = api.Name{Database: "db", Object: "t"}
)

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// connect returns a client whose calls get the answers in turn, the last for ever, and the count of those calls.
func connect(t *testing.T, patience api.Patience, answers ...http.HandlerFunc) (*api.Client, *atomic.Int64) {
	calls := &atomic.Int64{}
	uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
		// Go repeats a GET by itself when a connection that it reused breaks.
		w.Header().Set("Connection", "close")
		if r.URL.Path == "/v1/config" {
			answer(200, `{"defaults": {"prefix": "p"}}`)(w, r)
			return
		}
		answers[min(int(calls.Add(1)), len(answers))-1](w, r)
	})
	client, err := api.Connect(t.Context(), spec.Options{"uri": uri, "token": token}, patience)
	require.NoError(t, err)
	return client, calls
}

func TestTheHandshakeLaysOptionsBetweenDefaultsAndOverrides(t *testing.T) {
	requests := make(chan *http.Request, 2)
	uri := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		answer(200, `{"defaults": {"a": "default", "b": "default", "nothing": null, "prefix": "p/q"},
			"overrides": {"c": "override", "d": null, "header.X-Theirs": "2", "token": "not used"}}`)(w, r)
	})
	client, err := api.Connect(t.Context(), spec.Options{
		"uri": strings.TrimPrefix(uri, "http://") + "/base/", "warehouse": "my wh&", "token": token,
		"b": "own", "c": "own", "d": "own", "header.X-Ours": "1",
	}, hurried)
	require.NoError(t, err)
	options := client.Options()
	assert.Equal(t, []string{"default", "own", "override"}, []string{options["a"], options["b"], options["c"]})
	assert.NotContains(t, options, "d")
	assert.NotContains(t, options, "nothing")
	require.NoError(t, client.DropTable(t.Context(), api.Name{Database: "a b", Object: "t+?$branch_é"}))

	config, drop := <-requests, <-requests
	assert.Equal(t, "/base/v1/config?warehouse=my%20wh%26", config.RequestURI)
	assert.Equal(t, "1", config.Header.Get("X-Ours"))
	assert.Equal(t, "/base/v1/p%2Fq/databases/a+b/tables/t%2B%3F%24branch_%C3%A9", drop.RequestURI)
	assert.Equal(t, []string{"1", "2", "Bearer " + token},
		[]string{drop.Header.Get("X-Ours"), drop.Header.Get("X-Theirs"), drop.Header.Get("Authorization")})
}

func TestBadOptionsAreRefusedWithoutBeingQuoted(t *testing.T) {
	uri := serve(t, answer(200, "{}"))
	for _, options := range []spec.Options{
		{},
		{"uri": strings.Replace(uri, "http", "thrift", 1)},
		{"uri": strings.Replace(uri, "//", "//me:"+token+"@", 1)},
		{"uri": uri + "?key=" + token},
		{"uri": uri, "token": token + "\nX-Other: 1"},
		{"uri": uri, "header.a b": token},
	} {
		_, err := api.Connect(t.Context(), options, hurried)
		require.ErrorIs(t, err, fault.InvalidArgument)
		assert.NotContains(t, err.Error(), token)
	}
}

func TestErrorsHaveKindsAndTheBodysCodeWins(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, says string
		kind       fault.Kind
		uncertain  bool
	}{
		{400, `{"message": "no such type"}`, "no such type", fault.InvalidArgument, false},
		{401, ``, "check token.provider", fault.Storage, false},
		{403, `{"message": "not yours", "code": 403}`, "403 Forbidden: not yours", fault.Storage, false},
		{404, `{"resourceType": null}`, "drop the table db.t", fault.NotFound, false},
		{404, `{"message": "external", "code": 501}`, "external", fault.Unsupported, false},
		{409, `{}`, "409", fault.AlreadyExists, false},
		{500, `<html>` + token, "500", fault.Storage, true},
		{504, ``, "504", fault.Storage, true},
		{200, `<html>Please sign in`, "not the JSON", fault.Storage, true},
		{500, `{"message": "Bearer ` + token + ` with {s3.secret-key=` + token[1:] + `, a=b}"}`, "a=b", fault.Storage, true},
	} {
		client, calls := connect(t, hurried, answer(c.status, c.body))
		err := client.DropTable(t.Context(), table)
		require.ErrorContains(t, err, c.says)
		assert.Equal(t, c.kind, fault.KindOf(err), err)
		assert.Equal(t, c.uncertain, api.MayHaveApplied(err), err)
		assert.NotContains(t, err.Error(), token[1:])
		assert.EqualValues(t, 1, calls.Load())
	}
}

func TestABusyServerIsAskedSixTimes(t *testing.T) {
	client, calls := connect(t, hurried, answer(429, ""), answer(503, ""))
	require.ErrorIs(t, client.CreateDatabase(t.Context(), "db"), fault.Storage)
	assert.EqualValues(t, 6, calls.Load())

	client, _ = connect(t, hurried, answer(503, ""), answer(409, ""))
	assert.True(t, api.MayHaveApplied(client.CreateDatabase(t.Context(), "db")), "the first request may have made it")
}

func TestRetryAfterSetsTheWait(t *testing.T) {
	busyFor := func(value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", value)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	for _, value := range []string{"30", time.Now().Add(30 * time.Second).UTC().Format(http.TimeFormat)} {
		client, _ := connect(t, hurried, busyFor(value), answer(200, ""))
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		assert.Equal(t, fault.Cancelled, fault.KindOf(client.CreateDatabase(ctx, "db")))
		cancel()
	}
	client, calls := connect(t, hurried, busyFor("86400"))
	require.ErrorContains(t, client.CreateDatabase(t.Context(), "db"), "try again later")
	assert.EqualValues(t, 1, calls.Load())
}

func TestOnlyReadsAreRepeatedAfterABrokenConnection(t *testing.T) {
	client, _ := connect(t, hurried, hangUp, answer(200, `{"databases": ["db"]}`))
	databases, err := client.Databases(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"db"}, databases)

	client, calls := connect(t, hurried, hangUp, answer(200, ""))
	assert.True(t, api.MayHaveApplied(client.CreateDatabase(t.Context(), "db")))
	assert.EqualValues(t, 1, calls.Load())
}

func TestASilentServerTimesOutAndCanBeCancelled(t *testing.T) {
	client, calls := connect(t, api.Patience{Answer: time.Second}, hang)
	_, err := client.Databases(t.Context())
	require.ErrorIs(t, err, fault.Storage)
	require.ErrorContains(t, err, "in time")
	assert.EqualValues(t, 1, calls.Load())

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, _ = connect(t, hurried, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		hang(w, r)
	})
	_, err = client.Commit(ctx, table, api.Commit{})
	assert.Equal(t, fault.Cancelled, fault.KindOf(err))
	assert.True(t, api.MayHaveApplied(err))
}

func TestARefusedRepeatOfACommitIsNoLostRace(t *testing.T) {
	client, _ := connect(t, hurried, answer(503, ""), answer(200, `{"success": false}`))
	_, err := client.Commit(t.Context(), table, api.Commit{})
	assert.True(t, api.MayHaveApplied(err))

	won, err := client.Commit(t.Context(), table, api.Commit{})
	require.NoError(t, err)
	assert.False(t, won)
}

func TestRedirectsStayOnTheServerAndKeepTheMethod(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request went to another server") })
	redirect := func(status int, to string) http.HandlerFunc { return http.RedirectHandler(to, status).ServeHTTP }

	client, _ := connect(t, hurried, redirect(307, elsewhere+"/x?sig=hush"))
	_, err := client.Databases(t.Context())
	require.ErrorContains(t, err, "redirects to "+elsewhere)
	assert.NotContains(t, err.Error(), "hush")

	client, _ = connect(t, hurried, redirect(302, "/moved"), answer(200, "{}"))
	require.ErrorContains(t, client.CreateDatabase(t.Context(), "db"), "302")
	client, _ = connect(t, hurried, redirect(307, "/moved"), answer(200, "{}"))
	require.NoError(t, client.CreateDatabase(t.Context(), "db"))
}

func TestAnEndlessAnswerIsCutOff(t *testing.T) {
	client, calls := connect(t, hurried, func(w http.ResponseWriter, _ *http.Request) {
		block := make([]byte, 1<<20)
		for {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	})
	_, err := client.Databases(t.Context())
	require.ErrorContains(t, err, "longer than 64 MiB")
	assert.EqualValues(t, 1, calls.Load())
}

func TestPaging(t *testing.T) {
	pages := map[string]string{
		"":     `{"tables": ["a"], "nextPageToken": "a +&"}`,
		"a +&": `{"tables": null, "nextPageToken": "2"}`,
		"2":    `{"tables": ["b", "c"], "nextPageToken": null}`,
	}
	client, _ := connect(t, hurried, func(w http.ResponseWriter, r *http.Request) {
		answer(200, pages[r.URL.Query().Get("pageToken")])(w, r)
	})
	tables, err := client.Tables(t.Context(), "db")
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, tables)

	for _, endless := range []http.HandlerFunc{
		answer(200, `{"tables": ["a"], "nextPageToken": "same"}`),
		func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"nextPageToken": "%sx"}`, r.URL.Query().Get("pageToken"))
		},
	} {
		client, _ = connect(t, hurried, endless)
		_, err = client.Tables(t.Context(), "db")
		require.ErrorContains(t, err, "do not end")
	}
}

func TestAHeaderOfAnyNameIsKeptOutOfErrors(t *testing.T) {
	server := httptest.NewServer(answer(401, `{"message": "who is `+token+`?"}`))
	defer server.Close()
	options := spec.Options{"uri": server.URL, "header.X-Gate": "Basic " + token}
	_, err := api.Connect(t.Context(), options, hurried)
	require.ErrorContains(t, err, "who is "+spec.Mask)
	assert.NotContains(t, options.WithoutSecrets(), "header.X-Gate")
}

func TestOnlyAMissingSnapshotMeansAnEmptyTable(t *testing.T) {
	client, _ := connect(t, hurried, answer(404, `{"resourceType": "SNAPSHOT"}`), answer(404, ""), answer(200, "{}"))
	latest, err := client.LatestSnapshot(t.Context(), table)
	require.NoError(t, err)
	assert.Nil(t, latest)
	_, err = client.LatestSnapshot(t.Context(), table)
	require.ErrorIs(t, err, fault.NotFound)
	_, err = client.LatestSnapshot(t.Context(), table)
	require.ErrorIs(t, err, fault.Storage)
}
