package bom

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStrip(t *testing.T) {
	for data, text := range map[string]string{
		"": "", "é": "é", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"\xe9": "\xe9", "\xff\xfea\x00b": "a\ufffd",
	} {
		require.Equal(t, text, string(Strip([]byte(data))), "%q", data)
	}
}
