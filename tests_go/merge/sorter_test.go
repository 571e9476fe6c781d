package merge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

type keyMaker struct {
	keyType *types.Type
	next    func(*rand.Rand) types.Value
}

func oneOf(values ...types.Value) func(*rand.Rand) types.Value {
	return func(r *rand.Rand) types.Value { return values[r.IntN(len(values))] }
}

var keyMakers = []keyMaker{
	{types.Of(types.Boolean), oneOf(true, false)},
	{types.Of(types.TinyInt), oneOf(int64(-128), int64(0), int64(127), nil)},
	{types.Of(types.Int), func(r *rand.Rand) types.Value { return r.Int64N(200) - 100 }},
	{
		types.Of(types.BigInt),
		oneOf(int64(math.MinInt64), int64(-1), int64(0), int64(1), int64(math.MaxInt64-1), int64(math.MaxInt64)),
	},
	{types.Of(types.Double), oneOf(math.Inf(-1), -1.5, math.Copysign(0, -1), 0.0, 1e-300, math.Inf(1), math.NaN())},
	{types.DecimalOf(38, 2), func(r *rand.Rand) types.Value { return decimal128.New(r.Int64N(3)-1, r.Uint64N(3)<<62) }},
	{types.DecimalOf(9, 2), func(r *rand.Rand) types.Value { return decimal128.FromI64(r.Int64N(9) - 4) }},
	{types.String(), oneOf("", "\x00", "a", "a\x00", "a\x00\x00", "ab", "é", "\U0001F600", "\uFFFD", nil)},
	{types.String(), func(r *rand.Rand) types.Value { return fmt.Sprintf("customer-%012d", r.IntN(300)) }},
	{types.String(), func(r *rand.Rand) types.Value { return fmt.Sprintf("%d-------%03d", r.IntN(3), r.IntN(120)) }},
	{types.String(), func(r *rand.Rand) types.Value { return fmt.Sprintf("%03d", r.IntN(120)) }},
	{types.String(), func(r *rand.Rand) types.Value { return strings.Repeat("p", 200) + fmt.Sprint(r.IntN(30)) }},
	{types.Bytes(), func(r *rand.Rand) types.Value {
		return strings.Repeat(string([]byte{byte(r.IntN(4) * 85)}), r.IntN(20))
	}},
}

func TestSorterGroupsAsAStableSortDoes(t *testing.T) {
	var sorter merge.Sorter
	for seed := range 400 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		makers := make([]keyMaker, 1+random.IntN(3))
		for i := range makers {
			makers[i] = keyMakers[random.IntN(len(keyMakers))]
		}
		var rows [][]types.Value
		var ends []int
		presorted := seed%2 == 0
		for range 1 + random.IntN(7) {
			run := make([][]types.Value, random.IntN(1<<random.IntN(9)))
			for i := range run {
				for _, maker := range makers {
					run[i] = append(run[i], maker.next(random))
				}
			}
			if presorted {
				slices.SortFunc(run, types.CompareRows)
			}
			rows = append(rows, run...)
			ends = append(ends, len(rows))
		}
		keys := make([]*column.Vector, len(makers))
		for i, maker := range makers {
			keys[i] = column.New(nil, maker.keyType)
			for _, row := range rows {
				require.NoError(t, keys[i].AppendValue(row[i]))
			}
		}

		order, starts := make([]int32, len(rows)), []int32{}
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortStableFunc(order, func(a, b int32) int { return types.CompareRows(rows[a], rows[b]) })
		for i := range order {
			if i == 0 || types.CompareRows(rows[order[i-1]], rows[order[i]]) != 0 {
				starts = append(starts, int32(i))
			}
		}

		var groups merge.Groups
		if presorted {
			groups = sorter.MergeRuns(keys, ends)
		} else {
			groups = sorter.Sort(keys)
		}
		require.True(t, slices.Equal(order, groups.Rows), "seed %d", seed)
		require.Equal(t, append(starts, int32(len(rows))), groups.Starts, "seed %d", seed)
	}
}
