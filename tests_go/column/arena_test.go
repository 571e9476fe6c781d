package column_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func TestAVectorThatReachesItsArenasLimitKeepsItsValues(t *testing.T) {
	arena := column.NewArena()
	defer arena.Free()
	arena.Limit(4096)
	v := column.New(arena, types.Bytes())
	v.AppendBytes([]byte("kept"))
	require.PanicsWithValue(t, column.ErrTooLarge, func() { v.AppendBytes(make([]byte, 4096)) })
	require.Equal(t, "kept", string(v.Bytes(0)))
	arena.Limit(0)
	require.Len(t, column.Make[byte](arena, 8192), 8192)
}

func TestAHugeBufferKeepsItsContentAsItGrows(t *testing.T) {
	arena := column.NewArena()
	defer column.FreeIdle()
	defer arena.Free()
	const size = 65<<20 + 5
	pattern := []byte("seven b")
	values := column.Make[byte](arena, size)
	for filled := copy(values, pattern); filled < size; filled *= 2 {
		copy(values[filled:], values[:filled])
	}
	grown := column.Grow(arena, values, size)
	require.Len(t, grown, size)
	require.Equal(t, size/len(pattern), bytes.Count(grown, pattern))
}
