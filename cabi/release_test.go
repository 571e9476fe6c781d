//go:build !paimon_debug

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAReleaseHasNoDebugOperations(t *testing.T) {
	require.Contains(t, operations, "table.open")
	for name := range operations {
		require.NotRegexp(t, `^debug\.`, name)
	}
}
