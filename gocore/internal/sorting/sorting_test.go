package sorting

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var testFields = []types.Field{{Type: types.Of(types.BigInt)}, {Type: types.String()}, {Type: types.Of(types.BigInt)}}

type rowStream struct{ rows [][]types.Value }

func (s *rowStream) Close() {}

func (s *rowStream) Next() (*column.Batch, error) {
	if len(s.rows) == 0 {
		return nil, nil
	}
	batch := column.NewBatch(testFields)
	for ; len(s.rows) > 0 && batch.Rows < 100; s.rows = s.rows[1:] {
		if err := batch.AppendRow(s.rows[0]...); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

func collect(into *[][]types.Value) Write {
	return func(b *column.Batch) error {
		for row := range b.Rows {
			*into = append(*into, []types.Value{b.Columns[0].Value(row), b.Columns[1].Value(row), b.Columns[2].Value(row)})
		}
		return nil
	}
}

func TestSortIsStableUnderAnyBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := map[string]func(i int) types.Value{
		"rising":  func(i int) types.Value { return int64(i / 3) },
		"falling": func(i int) types.Value { return int64(-i / 3) },
		"equal":   func(int) types.Value { return nil },
		"random":  func(int) types.Value { return []types.Value{nil, random.Int64(), random.Int64N(9)}[random.IntN(3)] },
	}
	for name, first := range shapes {
		var rows [][]types.Value
		for i := range 2000 {
			text := []types.Value{nil, fmt.Sprint("a long common prefix ", random.IntN(20))}[min(random.IntN(9), 1)]
			rows = append(rows, []types.Value{first(i), text, int64(i)})
		}
		want := slices.Clone(rows)
		slices.SortFunc(want, func(a, b []types.Value) int { return slices.CompareFunc(a, b, types.Compare) })
		for _, budget := range []int{0, 60_000, 1 << 30} {
			var got [][]types.Value
			require.NoError(t, Sort(t.Context(), &rowStream{rows}, []int{0, 1}, budget, collect(&got)))
			require.Equal(t, want, got, "%s in %d bytes", name, budget)
		}
	}
}

func TestCurveFillsOneQuadrantAfterAnother(t *testing.T) {
	var rows, got [][]types.Value
	for i := range 32 * 32 {
		// Neither the skew of the numbers nor the prefix of the texts may matter.
		rows = append(rows, []types.Value{int64(1) << (i % 32), fmt.Sprintf("https://example.org/%02d", i/32), int64(i)})
	}
	curve, err := NewCurve(testFields[:2], &rowStream{rows}, int64(len(rows)))
	require.NoError(t, err)
	require.NoError(t, curve.Sort(t.Context(), &rowStream{rows}, []int{0, 1}, 20_000, collect(&got)))
	require.Len(t, got, len(rows))
	for at, row := range got {
		i := int(row[2].(int64))
		require.Equal(t, rows[i], row)
		require.Equal(t, at/256, 2*(i%32/16)+i/32/16)
	}
}

func TestARoundStaysSmallWhereTheRowsAreLarge(t *testing.T) {
	const runs, rows, large = 4, 20_000, 40
	spilled := &Runs{Keys: []int{0}, Room: 128 << 10, Unique: true}
	defer spilled.Close()
	for run := range runs {
		batch := column.NewBatch(testFields)
		for i := range rows {
			text := "short"
			if i < large {
				text = strings.Repeat("x", 20<<10)
			}
			require.NoError(t, batch.AppendRow(int64(i), text, int64(run)))
		}
		require.NoError(t, spilled.Add(t.Context(), batch.Columns, column.FirstRows(rows)))
		batch.Free()
	}
	var keys int64
	require.NoError(t, spilled.Merge(t.Context(), func(batch *column.Batch, groups merge.Groups) error {
		require.Less(t, batch.Size(), 1<<20)
		require.Equal(t, runs*groups.Len(), batch.Rows, "all rows of a key come together")
		require.Equal(t, keys, batch.Columns[0].Value(int(groups.Rows[0])))
		keys += int64(groups.Len())
		return nil
	}))
	require.EqualValues(t, rows, keys)
}
