package parquet_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format/parquet"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := thrift.Marshal(new(thrift.CompactProtocol), value)
	require.NoError(t, err)
	return data
}

func appendPage(t *testing.T, pages []byte, encoding pq.Encoding, values int, body []byte) []byte {
	t.Helper()
	return append(append(pages, encode(t, &pq.PageHeader{
		Type: pq.DataPage, UncompressedPageSize: int32(len(body)), CompressedPageSize: int32(len(body)),
		DataPageHeader: thrift.New(pq.DataPageHeader{
			NumValues: int32(values), Encoding: encoding, DefinitionLevelEncoding: pq.RLE, RepetitionLevelEncoding: pq.RLE,
		}),
	})...), body...)
}

// oneColumn returns a file of some pages, which belong to the last element of the schema.
func oneColumn(t *testing.T, pages []byte, rows int, schema ...pq.SchemaElement) []byte {
	t.Helper()
	chunk := pq.ColumnMetaData{
		Type: schema[len(schema)-1].Type.V, DataPageOffset: 4, TotalCompressedSize: int64(len(pages)),
	}
	footer := encode(t, &pq.FileMetaData{
		Schema:  append([]pq.SchemaElement{{Name: "table", NumChildren: thrift.New[int32](1)}}, schema...),
		NumRows: int64(rows), RowGroups: []pq.RowGroup{{NumRows: int64(rows), Columns: []pq.ColumnChunk{{MetaData: chunk}}}},
	})
	data := append(append([]byte("PAR1"), pages...), footer...)
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(footer))), "PAR1"...)
}

// listsInPages returns a file of one column of lists, whose pages end after perPage elements even in mid-row.
// The elements count up from 0.
func listsInPages(t *testing.T, lengths []int, perPage int) []byte {
	t.Helper()
	var repetitions, pages []byte
	for _, length := range lengths {
		repetitions = append(append(repetitions, 0), bytes.Repeat([]byte{1}, length-1)...)
	}
	for start := 0; start < len(repetitions); start += perPage {
		levels := repetitions[start:min(start+perPage, len(repetitions))]
		var body []byte
		for _, levels := range [][]byte{levels, bytes.Repeat([]byte{1}, len(levels))} {
			body = binary.LittleEndian.AppendUint32(body, uint32(2*len(levels)))
			for _, level := range levels {
				body = append(body, 1<<1, level)
			}
		}
		for i := range levels {
			body = binary.LittleEndian.AppendUint32(body, uint32(start+i))
		}
		pages = appendPage(t, pages, pq.Plain, len(levels), body)
	}
	one := thrift.New[int32](1)
	return oneColumn(t, pages, len(lengths),
		pq.SchemaElement{Name: "v", NumChildren: one, RepetitionType: thrift.New(pq.Required)},
		pq.SchemaElement{Name: "list", NumChildren: one, RepetitionType: thrift.New(pq.Repeated)},
		pq.SchemaElement{Name: "element", Type: thrift.New(pq.Int32), RepetitionType: thrift.New(pq.Required)})
}

func TestTextsOfOneLengthMayEndInAnother(t *testing.T) {
	read := func(body []byte, n int) (*column.Vector, error) {
		data := oneColumn(t, appendPage(t, nil, pq.Plain, n, body), n,
			pq.SchemaElement{Name: "v", Type: thrift.New(pq.ByteArray), RepetitionType: thrift.New(pq.Required)})
		file, err := parquet.Open(memoryFile{Reader: bytes.NewReader(data)})
		require.NoError(t, err)
		got := column.New(nil, types.Bytes())
		reader, err := file.Reader([]types.Field{{Name: "v", Type: got.Type}})
		require.NoError(t, err)
		defer reader.Close()
		return got, reader.Append(got, 0, column.Span(0, int64(n)))
	}
	for _, size := range []int{0, 1, 16, 17, 32, 33} {
		for _, lastSize := range []int{size, size / 2, size + 100} {
			var want [][]byte
			var body []byte
			for i, length := range append(slices.Repeat([]int{size}, 200), lastSize) {
				want = append(want, bytes.Repeat([]byte{byte(i)}, length))
				body = append(binary.LittleEndian.AppendUint32(body, uint32(length)), want[i]...)
			}
			got, err := read(body, len(want))
			require.NoError(t, err)
			for i, value := range want {
				require.Equal(t, value, got.Bytes(i), "%d bytes, then %d", size, lastSize)
			}
			_, err = read(body[:len(body)-1], len(want))
			require.ErrorContains(t, err, "fewer values")
		}
	}
}

func TestARunOfTrueMayHaveEveryBitSet(t *testing.T) {
	page := appendPage(t, nil, pq.RLE, 16, []byte{2, 0, 0, 0, 16 << 1, 0xFF})
	data := oneColumn(t, page, 16,
		pq.SchemaElement{Name: "v", Type: thrift.New(pq.Boolean), RepetitionType: thrift.New(pq.Required)})
	file, err := parquet.Open(memoryFile{Reader: bytes.NewReader(data)})
	require.NoError(t, err)
	got := column.New(nil, types.Of(types.Boolean))
	reader, err := file.Reader([]types.Field{{Name: "v", Type: got.Type}})
	require.NoError(t, err)
	defer reader.Close()
	require.NoError(t, reader.Append(got, 0, column.Span(0, 16)))
	require.Equal(t, bytes.Repeat([]byte{1}, 16), got.Data)
}

func TestARowThatGoesOnInTheNextPageIsReadWhole(t *testing.T) {
	lengths := []int{1, 4, 1, 9, 2, 7}
	var want []types.Value
	var next int64
	for _, length := range lengths {
		var items []types.Value
		for range length {
			items, next = append(items, next), next+1
		}
		want = append(want, items)
	}
	field := types.Field{Name: "v", Type: types.ArrayOf(types.Of(types.Int))}
	for perPage := 1; perPage <= 5; perPage++ {
		file, err := parquet.Open(memoryFile{Reader: bytes.NewReader(listsInPages(t, lengths, perPage))})
		require.NoError(t, err)
		for step := int64(1); step <= 3; step++ {
			reader, err := file.Reader([]types.Field{field})
			require.NoError(t, err)
			for at := step - 1; at < int64(len(want)); at += step {
				got := column.New(nil, field.Type)
				require.NoError(t, reader.Append(got, 0, column.Span(at, at+1)))
				require.Equal(t, want[at], got.Value(0), "row %d, with %d elements a page", at, perPage)
			}
			reader.Close()
		}
	}
}
