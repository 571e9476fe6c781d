package signin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEachServiceSpellsItsTokenInItsOwnWay(t *testing.T) {
	later, inAnHour := time.Unix(4102444800, 0), time.Now().Add(time.Hour)
	for answer, expires := range map[string]time.Time{
		`{"access_token": "t", "expires_in": 3600}`:                                       inAnHour,
		`{"access_token": "t", "expires_in": "3600", "expires_on": "4102444800"}`:         inAnHour,
		`{"access_token": "t", "expires_on": "4102444800"}`:                               later,
		`{"accessToken": "t", "expiresOn": "2100-01-01 00:00", "expires_on": 4102444800}`: later,
		`{"accessToken": "t", "expireTime": "2100-01-01T00:00:00Z"}`:                      later,
		`{"access_token": "t", "expires_on": "01/01/2100"}`:                               {},
	} {
		token := ParseToken([]byte(answer))
		require.Equal(t, "t", token.Value, answer)
		require.WithinDuration(t, expires, token.Expires, time.Minute, answer)
	}
	require.Zero(t, ParseToken([]byte("<html>")))
}
