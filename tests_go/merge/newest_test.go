package merge_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func keysOf(t *testing.T, kind types.Kind, values ...types.Value) []*column.Vector {
	t.Helper()
	keys, err := column.FromValues(types.Of(kind), values...)
	require.NoError(t, err)
	return []*column.Vector{keys}
}

func TestNewestIsTheLastVersionThatSortingFinds(t *testing.T) {
	var sorter merge.Sorter
	for seed := range 300 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		values := make([]types.Value, 1+random.IntN(1<<random.IntN(10)))
		span := 1 + random.Int64N(int64(len(values))<<random.IntN(7))
		kind, greatest := types.BigInt, int64(math.MaxInt64)
		if seed%2 == 0 {
			kind, greatest = types.Int, math.MaxInt32
		}
		least := []int64{-greatest - 1, -span / 2, greatest - span + 1}[seed%3]
		for i := range values {
			values[i] = least + random.Int64N(span)
		}
		keys := keysOf(t, kind, values...)
		sorted := sorter.Sort(keys)
		var want [][]int32
		for key := range sorted.Len() {
			want = append(want, []int32{sorted.Rows[sorted.Starts[key+1]-1]})
		}
		newest, ok := sorter.Newest(keys)
		require.True(t, ok, "seed %d", seed)
		require.Equal(t, len(want), newest.Len(), "seed %d", seed)
		for key, versions := range want {
			require.Equal(t, versions, newest.Versions(key), "seed %d", seed)
		}
	}
}

func TestNewestDeclinesOtherKeys(t *testing.T) {
	near := keysOf(t, types.BigInt, int64(1), int64(2))
	for name, keys := range map[string][]*column.Vector{
		"far apart":   keysOf(t, types.BigInt, int64(0), int64(128)),
		"at the ends": keysOf(t, types.BigInt, int64(math.MinInt64), int64(math.MaxInt64)),
		"a null":      keysOf(t, types.Int, int64(0), nil),
		"floats":      keysOf(t, types.Double, 0.0, 5e-324),
		"two columns": {near[0], near[0]},
		"no rows":     keysOf(t, types.Int),
	} {
		_, ok := new(merge.Sorter).Newest(keys)
		require.False(t, ok, name)
	}
}
