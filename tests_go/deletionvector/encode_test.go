package deletionvector_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/deletionvector"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

func TestIndexFilesHaveTheFormatsBytes(t *testing.T) {
	var rows column.Ranges
	for start, end := range mixedRows().Ranges() {
		rows = rows.Add(int64(start), int64(end))
	}
	for wide, want := range map[bool][]byte{false: frame(body32(t, mixedRows())), true: frame(body64(t, mixedRows(), 0))} {
		file := deletionvector.IndexFile{Wide: wide}
		require.NoError(t, file.Add("a", rows))
		require.NoError(t, file.Add("b", rows))
		require.Equal(t, slices.Concat([]byte{1}, want, want), file.Data)
		second := file.Vectors[1]
		require.EqualValues(t, 1+len(want), second.Offset)
		require.EqualValues(t, map[bool]int{false: len(want) - 8, true: len(want)}[wide], second.Length)
		require.EqualValues(t, mixedRows().GetCardinality(), *second.Cardinality)
	}
}

func TestOnlyWideVectorsHoldLargeRowNumbers(t *testing.T) {
	rows := column.Span(5, 6).Add(1<<32-2, 1<<32+3).Add(3<<32, 3<<32+1)
	require.ErrorIs(t, new(deletionvector.IndexFile).Add("a", rows), fault.Unsupported)
	file := deletionvector.IndexFile{Wide: true}
	require.NoError(t, file.Add("a", rows))
	vector, err := deletionvector.Decode(file.Data[1:])
	require.NoError(t, err)
	require.Equal(t, rows, vector.Deleted())
}
