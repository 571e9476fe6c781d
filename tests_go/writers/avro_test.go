package writers_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/manifest"
)

// taggedEntry is a manifest entry as hamba/avro's reflection takes it.
type taggedEntry struct {
	Version      int32      `avro:"_VERSION"`
	Kind         int32      `avro:"_KIND"`
	Partition    []byte     `avro:"_PARTITION"`
	Bucket       int32      `avro:"_BUCKET"`
	TotalBuckets int32      `avro:"_TOTAL_BUCKETS"`
	File         taggedFile `avro:"_FILE"`
}

// taggedFile leaves out the fields that are null here, for which the library writes the default.
type taggedFile struct {
	Name        string      `avro:"_FILE_NAME"`
	Size        int64       `avro:"_FILE_SIZE"`
	Rows        int64       `avro:"_ROW_COUNT"`
	MinKey      []byte      `avro:"_MIN_KEY"`
	MaxKey      []byte      `avro:"_MAX_KEY"`
	KeyStats    taggedStats `avro:"_KEY_STATS"`
	ValueStats  taggedStats `avro:"_VALUE_STATS"`
	MinSequence int64       `avro:"_MIN_SEQUENCE_NUMBER"`
	MaxSequence int64       `avro:"_MAX_SEQUENCE_NUMBER"`
	SchemaID    int64       `avro:"_SCHEMA_ID"`
	Level       int32       `avro:"_LEVEL"`
	ExtraFiles  []string    `avro:"_EXTRA_FILES"`
	Retractions *int64      `avro:"_DELETE_ROW_COUNT"`
	Source      *int32      `avro:"_FILE_SOURCE"`
}

type taggedStats struct {
	Min        []byte    `avro:"_MIN_VALUES"`
	Max        []byte    `avro:"_MAX_VALUES"`
	NullCounts *[]*int64 `avro:"_NULL_COUNTS"`
}

func someEntries(count int) []manifest.Entry {
	random := rand.New(rand.NewPCG(1, 0))
	row := func(fields int) binaryrow.Row {
		data := make([]byte, 12+8*fields)
		for i := range fields {
			data[12+8*i], data[13+8*i] = byte(random.Uint32()), byte(random.Uint32())
		}
		return binaryrow.Row(data)
	}
	stats := func(fields int) manifest.Stats {
		return manifest.Stats{Min: row(fields), Max: row(fields), NullCounts: make([]int64, fields)}
	}
	entries := make([]manifest.Entry, count)
	for i := range entries {
		file := manifest.DataFile{
			Name: fmt.Sprintf("data-%016x%016x-0.parquet", random.Uint64(), random.Uint64()),
			Size: random.Int64N(1 << 27), Rows: random.Int64N(1 << 20), MinKey: row(1), MaxKey: row(1),
			KeyStats: stats(1), ValueStats: stats(8), MaxSequence: int64(i), Retractions: new(int64(0)),
		}
		entries[i] = manifest.Entry{Bucket: manifest.Bucket{Partition: row(1)}, TotalBuckets: 1, File: file}
	}
	return entries
}

func BenchmarkManifest(b *testing.B) {
	for _, count := range []int{1, 10_000} {
		entries := someEntries(count)
		ours := func() ([]byte, error) { return manifest.EncodeEntries(entries, "zstd") }
		b.Run(fmt.Sprintf("%d/ours", count), func(b *testing.B) { measure(b, ours) })
		b.Run(fmt.Sprintf("%d/reflection", count), func(b *testing.B) {
			file, err := ours()
			require.NoError(b, err)
			measure(b, byReflection(b, file))
		})
	}
}

// byReflection returns what writes the same rows again from tagged structs, which it prepares beforehand.
func byReflection(b *testing.B, file []byte) func() ([]byte, error) {
	decoder, err := ocf.NewDecoder(bytes.NewReader(file), ocf.WithDecoderSchemaCache(&hamba.SchemaCache{}))
	require.NoError(b, err)
	var rows []taggedEntry
	for decoder.HasNext() {
		var row taggedEntry
		require.NoError(b, decoder.Decode(&row))
		rows = append(rows, row)
	}
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10))
	require.NoError(b, err)
	schemaText := func(hamba.Schema) ([]byte, error) { return decoder.Metadata()["avro.schema"], nil }
	return func() ([]byte, error) {
		var out bytes.Buffer
		encoder, err := ocf.NewEncoderWithSchema(decoder.Schema(), &out, ocf.WithSchemaMarshaler(schemaText),
			ocf.WithCodec(ocf.ZStandard), ocf.WithZStandardEncoder(compressor), ocf.WithBlockLength(0),
			ocf.WithBlockSize(64000))
		if err != nil {
			return nil, err
		}
		for i := range rows {
			if err := encoder.Encode(&rows[i]); err != nil {
				return nil, err
			}
		}
		err = encoder.Close()
		return out.Bytes(), err
	}
}
