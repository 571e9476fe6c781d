package kerberos

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func TestAStreamTravelsInMessagesThatJavaTakes(t *testing.T) {
	// An empty message is not the end.
	messages := [][]byte{{}}
	s := &Stream{
		Send: func(plain []byte) error {
			messages = append(messages, plain)
			return nil
		},
		Receive: func() (plain []byte, _ error) {
			if len(messages) == 0 {
				return nil, io.EOF
			}
			plain, messages = messages[0], messages[1:]
			return plain, nil
		},
	}
	data := bytes.Repeat([]byte("1234567"), 10_000)
	n, err := s.Write(data)
	require.NoError(t, err)
	require.Equal(t, len(data), n)
	require.Equal(t, [][]byte{{}, data[:60_000], data[60_000:]}, messages)
	received, err := io.ReadAll(iotest.HalfReader(s))
	require.NoError(t, err)
	require.Equal(t, data, received)
}
