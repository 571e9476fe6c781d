package hms

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
)

// The logins that succeed are tested in services/, against the real servers.

func TestWrongAnswersToALogin(t *testing.T) {
	for answer, says := range map[string]string{
		"":                                "EOF",
		"HTTP/1.1 400 Bad Request\r\n":    "malformed",
		"\x02\xff\xff\xff\xff":            "too large",
		"\x02\x00\x00\x00\x09cut":         "EOF",
		"\x03\x00\x00\x00\x0aGSS\nfailed": "GSS failed",
		"\x02\x00\x00\x00\x02\x04\x00":    "did not accept the ticket",
		"\x05\x00\x00\x00\x00":            "before it had proved who it is",
	} {
		s := &saslStream{in: bufio.NewReader(strings.NewReader(answer)), out: io.Discard, sasl: &kerberos.SASL{}}
		require.ErrorContains(t, s.negotiate([]byte("token")), says)
	}
}

func TestWhatFollowsALoginTravelsInFrames(t *testing.T) {
	var sent strings.Builder
	answer := strings.NewReader("\x00\x00\x00\x02an\x00\x00\x00\x04swer")
	frames := (&saslStream{in: bufio.NewReader(answer), out: &sent, sasl: &kerberos.SASL{}}).frames()
	_, err := io.WriteString(frames, "call")
	require.NoError(t, err)
	require.Equal(t, "\x00\x00\x00\x04call", sent.String())
	received, err := io.ReadAll(frames)
	require.NoError(t, err)
	require.Equal(t, "answer", string(received))
}

func TestTheUserIsThePrincipalsShortName(t *testing.T) {
	for principal, user := range map[string]string{"": "local", "alice@EXAMPLE": "alice", "etl/host@EXAMPLE": "etl"} {
		c := New(Config{Link: Link{User: "local"}})
		c.principal.Store(&principal)
		require.Equal(t, user, c.User())
	}
}
