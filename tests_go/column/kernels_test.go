package column_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func vectorOf(t *testing.T, valueType *types.Type, values ...types.Value) *column.Vector {
	t.Helper()
	v, err := column.FromValues(valueType, values...)
	require.NoError(t, err)
	return v
}

// make test runs this again with GODEBUG=cpu.avx2=off, for the portable loops.
func TestSpreadPutsEmptyNullsBetweenTheLastValues(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for _, valueType := range []*types.Type{
		types.Of(types.Boolean), types.Of(types.SmallInt), types.Of(types.Int), types.Of(types.BigInt),
		types.DecimalOf(38, 0), types.String(),
	} {
		for size := range 100 {
			earlier, nulls, tenths := random.IntN(5), make([]bool, size), random.IntN(11)
			var stored, spread []types.Value
			for i := -earlier; i < size; i++ {
				if i >= 0 && random.IntN(10) < tenths {
					nulls[i], spread = true, append(spread, nil)
					continue
				}
				var value types.Value
				for value == nil {
					value = randomValue(random, valueType)
				}
				stored, spread = append(stored, value), append(spread, value)
			}
			got, want := vectorOf(t, valueType, stored...), vectorOf(t, valueType, spread...)
			got.Spread(nulls)
			require.Equal(t, valuesOf(want), valuesOf(got), "%s with the nulls %v", valueType, nulls)
			require.Equal(t, string(want.Data), string(got.Data), "%s with the nulls %v", valueType, nulls)
		}
	}
}

func TestADictionaryGivesItsValuesAndRefusesOtherIndices(t *testing.T) {
	least, greatest := decimal128.FromI64(math.MinInt64), decimal128.FromI64(math.MaxInt64)
	for _, values := range []*column.Vector{
		vectorOf(t, types.DecimalOf(38, 0), least, greatest, decimal128.FromI64(-1)),
		vectorOf(t, types.DecimalOf(38, 0), least, greatest, decimal128.FromU64(1<<63)),
		vectorOf(t, types.String(), "", "fifteen letters", "x"),
		vectorOf(t, types.String(), "", "sixteen letters!", "x"),
	} {
		dictionary, dst := column.NewDictionary(values), column.New(nil, values.Type)
		var want []types.Value
		for _, indices := range [][]int32{{2, 1, 1, 0, 1}, {1}, {0, 2}} {
			require.True(t, dictionary.AppendTo(dst, indices))
			for _, index := range indices {
				want = append(want, values.Value(int(index)))
			}
		}
		require.Equal(t, want, valuesOf(dst))
		require.False(t, dictionary.AppendTo(column.New(nil, values.Type), []int32{0, 3}))
		require.False(t, dictionary.AppendTo(column.New(nil, values.Type), []int32{-1}))
	}
}

func TestTakenArraysOfAnyLengthKeepTheirElements(t *testing.T) {
	var arrays []types.Value
	for size := range 10 {
		elements := []types.Value{}
		for i := range size {
			elements = append(elements, int64(100*size+i))
		}
		arrays = append(arrays, elements)
	}
	taken := column.Take(nil, vectorOf(t, types.ArrayOf(types.Of(types.Int)), arrays...), []int32{9, 0, 4, 5, 1, 3, 0})
	require.Equal(t, []types.Value{arrays[9], arrays[0], arrays[4], arrays[5], arrays[1], arrays[3], arrays[0]},
		valuesOf(taken))
}

func TestAReservationFitsLikeValuesButDoesNotTrustOneHugeOne(t *testing.T) {
	arena := column.NewArena()
	defer arena.Free()
	lists := types.ArrayOf(types.String())
	sample, dst := vectorOf(t, lists, []types.Value{"one", "three"}, []types.Value{"eleven"}), column.New(arena, lists)
	dst.ReserveLike(sample.Footprint(), 2000)
	reserved := arena.Size()
	for range 1000 {
		dst.AppendAll(sample)
	}
	require.Equal(t, reserved, arena.Size())

	huge := vectorOf(t, lists, []types.Value{string(make([]byte, 1<<20))})
	column.New(arena, lists).ReserveLike(huge.Footprint(), 100_000)
	require.Less(t, arena.Size(), 64<<20)
}
