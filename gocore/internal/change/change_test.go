package change_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/types"
)

type items = []types.Value

func TestWhichValuesAreEqual(t *testing.T) {
	otherNaN, negativeZero := math.Float64frombits(0xfff8000000000000), math.Copysign(0, -1)
	double, text := types.Of(types.Double), types.String()
	wide := &types.Type{Kind: types.Decimal, Precision: 38}
	for _, c := range []struct {
		of       *types.Type
		old, new types.Value
		equal    bool
	}{
		{double, math.NaN(), otherNaN, true},
		{types.Of(types.Float), math.NaN(), otherNaN, true},
		{double, 0.0, negativeZero, false},
		{double, nil, nil, true},
		{double, nil, 0.0, false},
		{text, nil, "", false},
		{text, "a", "a", true},
		{types.Of(types.Boolean), true, false, false},
		{types.Of(types.SmallInt), int64(256), int64(512), false},
		{types.Of(types.Int), int64(7), int64(7), true},
		{wide, decimal128.New(1, 0), decimal128.New(2, 0), false},
		{types.ArrayOf(double), items{math.NaN()}, items{otherNaN}, true},
		{types.ArrayOf(text), items{"a", "b"}, items{"b", "a"}, false},
		{types.ArrayOf(text), items{"ab", ""}, items{"a", "b"}, false},
		{types.ArrayOf(text), items{}, nil, false},
		{types.MapOf(text, double), items{"a", 1.0, "bb", nil}, items{"bb", nil, "a", 1.0}, true},
		{types.MapOf(text, double), items{"a", 1.0, "b", 2.0}, items{"a", 2.0, "b", 1.0}, false},
		{types.RowOf(types.Field{Name: "x", Type: double}), items{nil}, nil, false},
		{types.RowOf(types.Field{Name: "x", Type: double}), items{math.NaN()}, items{otherNaN}, true},
	} {
		values, err := column.FromValues(c.of, c.old, c.new)
		require.NoError(t, err)
		require.Equal(t, c.equal, len(change.Unchanged(values, []int32{0})) == 1, "%v and %v", c.old, c.new)
	}
}

func sideOf(values []int64) change.Side {
	const batchRows = 500
	fields := []types.Field{{Name: "v", Type: types.Of(types.BigInt)}}
	return change.Side{Rows: int64(len(values)), Open: func() (column.Stream, error) {
		return column.Chain(len(values)/batchRows, func(i int) (column.Stream, error) {
			batch := column.NewBatch(fields)
			batch.Rows = copy(column.ExtendValues[int64](batch.Columns[0], batchRows), values[i*batchRows:])
			return column.StreamOf(batch), nil
		}), nil
	}}
}

func TestCancelCountsRowsWithinAnyBudget(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), map[int64]int{}
	var values [2][]int64
	for range 40_000 {
		for side, sign := range []int{-1, 1} {
			// Half of all rows are the same one.
			value := random.Int64N(10_000) * random.Int64N(2)
			values[side], want[value] = append(values[side], value), want[value]+sign
		}
	}
	for _, budget := range []int{0, 64 << 20} {
		held, got := column.BytesInUse(), map[int64]int{}
		left, release, err := change.Cancel(t.Context(), sideOf(values[0]), sideOf(values[1]), 1, budget)
		require.NoError(t, err)
		for side, sign := range []int{-1, 1} {
			rows, err := left[side].Open()
			require.NoError(t, err)
			require.NoError(t, column.Drain(rows, func(batch *column.Batch) error {
				for _, value := range column.Values[int64](batch.Columns[0]) {
					require.GreaterOrEqual(t, got[value]*sign, 0, "%d is left on both sides", value)
					got[value] += sign
				}
				return nil
			}))
		}
		release()
		for value, count := range want {
			require.Equal(t, count, got[value], "the row %d", value)
		}
		require.Equal(t, held, column.BytesInUse())
	}
}
