package signin

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEachServiceSpellsItsTokenInItsOwnWay(t *testing.T) {
	later, inAnHour := time.Unix(4102444800, 0), time.Now().Add(time.Hour)
	for answer, expires := range map[string]time.Time{
		`{"access_token": "t", "expires_in": 3600, "expires_on": 1}`:                      inAnHour,
		`{"access_token": "t", "expires_in": "3600", "expires_on": "4102444800"}`:         inAnHour,
		`{"access_token": "t", "expires_on": "4102444800"}`:                               later,
		`{"accessToken": "t", "expiresOn": "2100-01-01 00:00", "expires_on": 4102444800}`: later,
		`{"accessToken": "t", "expireTime": "2100-01-01T00:00:00Z"}`:                      later,
		`{"access_token": "t", "expires_on": "06/20/2019 02:57:58 +00:00"}`:               {},
	} {
		token := ParseToken([]byte(answer))
		require.Equal(t, "t", token.Value, answer)
		require.WithinDuration(t, expires, token.Expires, time.Minute, answer)
	}
}

func TestAServiceIsAskedAgainOnlyWhileItsFailureMayPass(t *testing.T) {
	statuses := []int{http.StatusGone, http.StatusServiceUnavailable, http.StatusOK, http.StatusTeapot}
	var asked atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(statuses[asked.Add(1)-1])
		_, _ = io.WriteString(w, "<html>")
	}))
	defer server.Close()
	_, err := Service{OnMachine: true, IsGuess: true}.Request(t.Context(), http.MethodGet, server.URL, nil, "")
	require.ErrorContains(t, err, "without a token")
	require.EqualValues(t, 3, asked.Load())
}
