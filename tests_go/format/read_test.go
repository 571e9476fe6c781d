package format_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func TestEveryCodecReadsAsInJava(t *testing.T) {
	for _, name := range []string{
		"orc_zstd", "orc_none", "orc_0_11", "orc_lzo", "orc_zlib", "orc_snappy", "orc_lz4",
		"avro_zstd", "avro_null", "avro_deflate", "avro_bzip2",
	} {
		t.Run(name, func(t *testing.T) {
			f := load(t, name)
			file := must(f.open(f.data, nil))
			require.EqualValues(t, len(f.rows), must(file.Rows()))
			f.requireRows(t, file, f.all(), 1<<20)
			_, err := readColumns(file, f.schema.Fields, column.Span(0, int64(len(f.rows))+1), 1<<20)
			require.ErrorIs(t, err, storage.ErrCutShort)
			require.Zero(t, column.BytesInUse())
		})
	}
}

func TestAnyRowsInAnyWindows(t *testing.T) {
	for _, name := range []string{"orc_zstd", "orc_none", "orc_0_11", "avro_zstd"} {
		t.Run(name, func(t *testing.T) {
			f := load(t, name)
			file := must(f.open(f.data, nil))
			random := rand.New(rand.NewPCG(1, 2))
			for range 30 {
				var rows column.Ranges
				gap, length := int64(1)<<random.IntN(13), int64(1)<<random.IntN(9)
				for at := random.Int64N(gap); at < int64(len(f.rows)); at += random.Int64N(gap) {
					end := at + 1 + random.Int64N(length)
					rows, at = rows.Add(at, end), end
				}
				f.requireRows(t, file, rows.Intersect(f.all()), 1+random.Int64N(700))
			}
		})
	}
}

func TestFieldsAreFoundByNameAtEveryDepth(t *testing.T) {
	for _, name := range []string{"orc_zlib", "avro_null"} {
		f := load(t, name)
		at := types.IndexOfName(f.schema.Fields, "record")
		stored := f.schema.Fields[at].Type.Fields
		added := types.Field{Name: "added", Type: types.String()}
		fields := []types.Field{{Name: "record", Type: types.RowOf(stored[2], added, stored[0])}, added, f.schema.Fields[0]}
		columns := must(readColumns(must(f.open(f.data, nil)), fields, f.all(), 7))
		for i, row := range f.rows {
			var record types.Value
			if parts, present := row[at].([]types.Value); present {
				record = []types.Value{parts[2], nil, parts[0]}
			}
			require.Equal(t, []types.Value{record, nil, row[0]}, column.RowAt(columns, i))
		}
		_, err := must(f.open(f.data, nil)).Reader([]types.Field{{Name: "word", Type: types.Of(types.Int)}})
		require.ErrorContains(t, err, "word")
	}
}

func TestORCTimestampsKeepTheirReadingWhateverZoneWroteThem(t *testing.T) {
	for name, zone := range map[string]string{
		"zone_UTC": "UTC", "zone_New_York": "America/New_York", "zone_Shanghai": "Asia/Shanghai",
		"zone_Lord_Howe": "Australia/Lord_Howe", "zone_GMT_offset": "GMT-03:30",
	} {
		t.Run(name, func(t *testing.T) {
			for _, f := range []*fixture{load(t, name), load(t, name+"_true")} {
				f.requireRows(t, must(f.open(f.data, nil)), f.all(), 100)
				// A recorded zone outranks the option.
				f.requireRows(t, must(f.open(f.data, spec.Options{"orc.writer-time-zone": "Asia/Tokyo"})), f.all(), 100)
			}
			f := load(t, name+"_unrecorded")
			f.requireRows(t, must(f.open(f.data, spec.Options{"orc.writer-time-zone": zone})), f.all(), 100)
		})
	}
	f := load(t, "zone_UTC_unrecorded")
	f.requireRows(t, must(f.open(f.data, nil)), f.all(), 100)
	_, err := f.open(f.data, spec.Options{"orc.writer-time-zone": "Mars/Olympus"})
	require.ErrorIs(t, err, fault.InvalidArgument)
}

func TestTimestampBeyondArrowIsAnError(t *testing.T) {
	f := load(t, "zone_UTC")
	fields := []types.Field{{Name: "clock", Type: types.TimestampOf(9)}}
	_, err := readColumns(must(f.open(f.data, nil)), fields, f.all(), 100)
	require.ErrorIs(t, err, fault.Unsupported)
	require.ErrorContains(t, err, "out of range")
}

func TestORCZonesBoundTheirRows(t *testing.T) {
	bounded := map[string]bool{}
	for _, name := range []string{"orc_zstd", "orc_0_11", "zone_UTC", "zone_Shanghai", "zone_Shanghai_true"} {
		f := load(t, name)
		file := must(f.open(f.data, nil))
		for c, field := range f.schema.Fields {
			var covered column.Ranges
			for _, zone := range must(file.Zones(field, f.all())) {
				covered = covered.Add(zone.Start, zone.End)
				bounded[field.Name] = bounded[field.Name] || (zone.Min != nil && zone.Max != nil)
				for _, row := range f.rows[zone.Start:zone.End] {
					require.True(t, allows(zone.Bounds, row[c]), "%s, %s: %v is outside %+v", name, field.Name, row[c], zone)
				}
			}
			require.Equal(t, f.all(), covered)
		}
	}
	for _, name := range []string{"id", "tiny", "real", "price", "huge", "name", "day", "clock", "micros", "instant"} {
		require.True(t, bounded[name], name)
	}
	f := load(t, "orc_zstd")
	zones := must(must(f.open(f.data, nil)).Zones(f.schema.Fields[0], column.Span(3100, 3101)))
	require.Len(t, zones, 2, "only the last stripe")
	require.Equal(t, types.Bounds{Min: int64(3048), Max: int64(3199), NoNulls: true}, zones[1].Bounds)
}

func allows(b types.Bounds, value types.Value) bool {
	if value == nil {
		return !b.NoNulls
	}
	if float, ok := value.(float64); ok && math.IsNaN(float) {
		return !b.AllNulls
	}
	return !b.AllNulls && (b.Min == nil || types.Compare(b.Min, value) <= 0) &&
		(b.Max == nil || types.Compare(value, b.Max) <= 0)
}

func encodeAvro(t testing.TB, f *fixture, rows int, codec string) []byte {
	vector := column.New(nil, types.RowOf(f.schema.Fields...))
	for _, row := range f.rows[:rows] {
		require.NoError(t, vector.AppendValue(row))
	}
	w := must(avro.NewWriter(f.schema.Fields, codec))
	require.NoError(t, w.Write(vector))
	return must(w.Finish())
}

func TestAvroIsWrittenAsJavaWritesIt(t *testing.T) {
	const syncSize = 16
	f := load(t, "avro_null")
	blocks := func(file []byte) []string {
		return strings.Split(string(file), string(file[len(file)-syncSize:]))[1:]
	}
	ours := encodeAvro(t, f, len(f.rows), "null")
	require.Equal(t, must(avro.SchemaOf(f.data)), must(avro.SchemaOf(ours)))
	require.Equal(t, blocks(f.data), blocks(ours))

	f = load(t, "avro_zstd")
	for _, codec := range []string{"zstd", "snappy", "deflate", "none", "lz4"} {
		f.requireRows(t, must(f.open(encodeAvro(t, f, len(f.rows), codec), nil)), f.all(), 500)
	}
}
