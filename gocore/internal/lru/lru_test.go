package lru

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheLeastRecentlyUsedMakeRoom(t *testing.T) {
	c := New(10)
	held := func() []any { return []any{c.Get("a"), c.Get("b"), c.Get("c")} }
	c.Put("a", 1, 4)
	c.Put("b", 2, 4)
	c.Get("a")
	c.Put("c", 3, 4)
	require.Equal(t, []any{1, nil, 3}, held())
	c.Put("a", 4, 6)
	require.Equal(t, []any{4, nil, 3}, held(), "a replaced value gives its room back")
	c.Put("a", 5, 11)
	require.Equal(t, []any{nil, nil, 3}, held(), "a value that can never fit pushes out only the one that it replaces")
}
