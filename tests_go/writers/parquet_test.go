package writers_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format/parquetwrite"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const batchRows = 4096

// order is a row as parquet-go's generic writer takes it. The tags tell it which column suits a dictionary, which our
// writer must find out.
type order struct {
	ID     int64    `parquet:"id"`
	Amount *float64 `parquet:"amount,optional"`
	Status *string  `parquet:"status,optional,dict"`
	Note   *string  `parquet:"note,optional"`
	Placed *int64   `parquet:"placed,optional"`
}

var orderFields = []types.Field{
	{ID: 0, Name: "id", Type: types.Of(types.BigInt).Required()},
	{ID: 1, Name: "amount", Type: types.Of(types.Double)},
	{ID: 2, Name: "status", Type: types.String()},
	{ID: 3, Name: "note", Type: types.String()},
	{ID: 4, Name: "placed", Type: types.Of(types.BigInt)},
}

func orNull[T any](value *T) types.Value {
	if value == nil {
		return nil
	}
	return *value
}

// someOrders returns the same rows as structs and as columns.
func someOrders(t testing.TB, count int) ([]order, []*column.Vector) {
	random := rand.New(rand.NewPCG(1, 0))
	orders, rows := make([]order, count), column.New(nil, types.RowOf(orderFields...))
	for i := range orders {
		o := order{
			ID: int64(i), Status: new(fmt.Sprint("status ", random.IntN(12))),
			Note: new(fmt.Sprintf("note %x", random.Uint64())), Placed: new(1.7e15 + random.Int64N(1e12)),
		}
		if random.IntN(10) > 0 {
			o.Amount = new(float64(random.IntN(1e7)) / 100)
		}
		orders[i] = o
		values := []types.Value{o.ID, orNull(o.Amount), orNull(o.Status), orNull(o.Note), orNull(o.Placed)}
		require.NoError(t, rows.AppendValue(values))
	}
	return orders, rows.Children
}

func writeOurs(t testing.TB, columns []*column.Vector) ([]byte, error) {
	codec, err := parquetwrite.NewCodec("zstd", 1)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := parquetwrite.New(&out, orderFields, parquetwrite.Options{Codec: codec})
	defer w.Free()
	if err := w.Write(t.Context(), columns, nil, 0, columns[0].Len); err != nil {
		return nil, err
	}
	err = w.Close(t.Context())
	return out.Bytes(), err
}

var theirOptions = []parquet.WriterOption{
	parquet.SchemaOf(order{}), parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}), parquet.DataPageVersion(1),
}

// writeByColumn uses the one columnar way that parquet-go has into a nullable column whose type is known only at run
// time.
func writeByColumn(columns []*column.Vector) ([]byte, error) {
	var out bytes.Buffer
	w := parquet.NewWriter(&out, theirOptions...)
	values := make([]parquet.Value, 0, batchRows)
	for i, writer := range w.ColumnWriters() {
		for start := 0; start < columns[i].Len; start += batchRows {
			values = appendValues(values[:0], columns[i].Slice(start, min(start+batchRows, columns[i].Len)), i)
			if _, err := writer.WriteRowValues(values); err != nil {
				return nil, err
			}
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

func appendValues(values []parquet.Value, v *column.Vector, position int) []parquet.Value {
	present := 1
	if v.Type.NotNull {
		present = 0
	}
	switch v.Type.Kind {
	case types.BigInt:
		for _, n := range column.Values[int64](v) {
			values = append(values, parquet.Int64Value(n).Level(0, present, position))
		}
	case types.Double:
		for _, f := range column.Values[float64](v) {
			values = append(values, parquet.DoubleValue(f).Level(0, present, position))
		}
	default:
		for i := range v.Len {
			values = append(values, parquet.ByteArrayValue(v.Bytes(i)).Level(0, present, position))
		}
	}
	for i, isNull := range v.Nulls {
		if isNull {
			values[i] = parquet.NullValue().Level(0, 0, position)
		}
	}
	return values
}

// writeStructs needs a Go type for the row, which a table does not have. It shows the library at its best.
func writeStructs(orders []order) ([]byte, error) {
	var out bytes.Buffer
	w := parquet.NewGenericWriter[order](&out, theirOptions...)
	for batch := range slices.Chunk(orders, batchRows) {
		if _, err := w.Write(batch); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

type way struct {
	name  string
	write func() ([]byte, error)
}

func parquetWays(t testing.TB, orders []order, columns []*column.Vector) []way {
	return []way{
		{"ours", func() ([]byte, error) { return writeOurs(t, columns) }},
		{"columns", func() ([]byte, error) { return writeByColumn(columns) }},
		{"structs", func() ([]byte, error) { return writeStructs(orders) }},
	}
}

func BenchmarkParquet(b *testing.B) {
	for _, count := range []int{20, 500_000} {
		orders, columns := someOrders(b, count)
		for _, w := range parquetWays(b, orders, columns) {
			b.Run(fmt.Sprintf("%d/%s", count, w.name), func(b *testing.B) { measure(b, w.write) })
		}
	}
}

func TestEveryMeasuredWayWritesTheSameRows(t *testing.T) {
	orders, columns := someOrders(t, batchRows+10)
	for _, w := range parquetWays(t, orders, columns) {
		file, err := w.write()
		require.NoError(t, err)
		read, err := parquet.Read[order](bytes.NewReader(file), int64(len(file)))
		require.NoError(t, err)
		require.Equal(t, orders, read, w.name)
	}
}

// If this fails, the library has lost one of the reasons for which we do not use its writer.
func TestParquetGoCannotWriteTheFieldIDZero(t *testing.T) {
	size := func(id int) int {
		var out bytes.Buffer
		schema := parquet.NewSchema("t", parquet.Group{"a": parquet.FieldID(parquet.Leaf(parquet.Int64Type), id)})
		require.NoError(t, parquet.NewWriter(&out, schema).Close())
		return out.Len()
	}
	require.Less(t, size(0), size(1), "the footer leaves the id out")
}
