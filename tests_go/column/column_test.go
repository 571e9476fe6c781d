package column_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/spill"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var nested = types.RowOf(
	types.Field{Name: "flag", Type: types.Of(types.Boolean)},
	types.Field{Name: "amount", Type: types.DecimalOf(20, 2)},
	types.Field{Name: "lists", Type: types.MapOf(types.Of(types.SmallInt), types.ArrayOf(types.String()))},
)

func randomValue(random *rand.Rand, t *types.Type) types.Value {
	switch {
	case random.IntN(5) == 0:
		return nil
	case t.Kind == types.Boolean:
		return random.IntN(2) == 0
	case t.Kind == types.Decimal:
		return decimal128.FromI64(random.Int64() - 1<<62)
	case t.IsBytes():
		return strings.Repeat("ab", random.IntN(30))
	case !t.IsNested():
		return random.Int64N(1000)
	}
	items, repeats := []types.Value{}, 1
	if t.IsRepeated() {
		repeats = random.IntN(3)
	}
	for range repeats {
		for _, field := range t.Fields {
			items = append(items, randomValue(random, field.Type))
		}
	}
	return items
}

func randomVector(t *testing.T, random *rand.Rand, n int) (*column.Vector, []types.Value) {
	values := make([]types.Value, n)
	for i := range values {
		values[i] = randomValue(random, nested)
	}
	v, err := column.FromValues(nested, values...)
	require.NoError(t, err)
	return v, values
}

func valuesOf(v *column.Vector) []types.Value {
	values := make([]types.Value, v.Len)
	for i := range values {
		values[i] = v.Value(i)
	}
	return values
}

func TestRangesAndTakesOfAViewKeepTheirValues(t *testing.T) {
	random, arena := rand.New(rand.NewPCG(1, 0)), column.NewArena()
	whole, values := randomVector(t, random, 300)
	src, values, dst := whole.Slice(50, 250), values[50:250], column.New(arena, nested)
	var want []types.Value
	for range 40 {
		start := random.IntN(src.Len)
		end := start + random.IntN(src.Len-start)
		dst.AppendRange(src, start, end)
		want = append(want, values[start:end]...)
		rows := []int32{int32(end), -1, int32(start), int32(start)}
		dst.AppendTakenOrNull(src, rows)
		want = append(want, values[end], nil, values[start], values[start])
	}
	require.Equal(t, want, valuesOf(dst))
	require.Positive(t, column.BytesInUse())
	arena.Free()
	require.Zero(t, column.BytesInUse())
}

func TestSpilledRowsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	disk, err := spill.Create()
	require.NoError(t, err)
	defer disk.Close()
	parked := disk.Column()
	var values []types.Value
	for _, n := range []int{70, 1, 129} {
		v, more := randomVector(t, random, n)
		require.NoError(t, parked.Write(v))
		values = append(values, more...)
	}
	dst := column.New(nil, nested)
	require.NoError(t, parked.Append(dst, column.Span(3, 9).Add(60, 150).Add(199, 200)))
	require.Equal(t, append(append(values[3:9:9], values[60:150]...), values[199]), valuesOf(dst))
}

func TestAnExportedBatchLivesAsLongAsAnyOfItsColumns(t *testing.T) {
	fields := []types.Field{
		{Name: "flag", Type: types.Of(types.Boolean)},
		{Name: "tags", Type: types.MapOf(types.String(), types.Of(types.Int))},
	}
	batch := column.NewBatch(fields)
	for i := range 9 {
		require.NoError(t, batch.AppendRow([]types.Value{true, nil, false}[i%3], []types.Value{"k", int64(i)}))
	}
	record := batch.Export(types.ArrowSchema(fields))
	require.JSONEq(t, `[{"key": "k", "value": 8}]`, record.Column(1).ValueStr(8))
	flags := record.Column(0)
	flags.Retain()
	record.Release()
	require.Equal(t, "[true (null) false true (null) false true (null) false]", flags.String())
	require.Positive(t, column.BytesInUse())
	flags.Release()
	require.Zero(t, column.BytesInUse())
}

func TestSetsOfRows(t *testing.T) {
	a, b := column.Span(0, 10).Add(20, 30), column.Span(5, 22).Add(30, 31)
	require.Equal(t, column.Span(5, 10).Add(20, 22), a.Intersect(b))
	require.Equal(t, column.Span(0, 31), a.Union(b))
	require.Equal(t, column.Span(9, 10).Add(20, 22).Add(29, 30), a.Pick([]int32{9, 10, 11, 19}))
	require.Equal(t, column.Span(0, 10).Add(20, 22), a.Cut(12))
	require.Equal(t, column.Span(22, 30), a)
	require.Empty(t, b.Cut(0))
	require.Equal(t, column.Span(5, 22), b.Cut(17))
	require.Equal(t, column.Span(30, 31), b.Cut(5))
	require.Empty(t, b)
}
