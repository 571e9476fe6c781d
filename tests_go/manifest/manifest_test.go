package manifest_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/format/codec"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

const syncSize = 16

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func storeAt(root string) *meta.Store {
	return &meta.Store{FS: storage.Local{}, Root: root, Branch: meta.MainBranch}
}

// pieces splits an Avro file at its sync markers, which are random: its header, then its blocks.
func pieces(file []byte) [][]byte { return bytes.Split(file, file[len(file)-syncSize:]) }

// reencode decodes a file of the kind that its name says, and encodes it again.
func reencode(name string, data []byte, codec string) ([]byte, error) {
	switch {
	case strings.HasPrefix(name, "manifest-list-"):
		return roundTrip(data, codec, manifest.DecodeList, manifest.EncodeList)
	case strings.HasPrefix(name, "index-manifest-"):
		return roundTrip(data, codec, manifest.DecodeIndex, manifest.EncodeIndex)
	default:
		return roundTrip(data, codec, manifest.DecodeEntries, manifest.EncodeEntries)
	}
}

func roundTrip[T any](
	data []byte, codec string, decode func([]byte) ([]T, error), encode func([]T, string) ([]byte, error),
) ([]byte, error) {
	items, err := decode(data)
	if err != nil {
		return nil, err
	}
	return encode(items, codec)
}

func TestLiveFilesOfEveryWriterAddUpToTheSnapshot(t *testing.T) {
	for _, name := range []string{
		"release_0_8_orc", "release_deletion_vectors_0_8", "release_1_1", "written_by_pypaimon", "manifests_in_orc",
		"codecs", "expire_restored_files", "expire_upgraded_files",
	} {
		store := storeAt(cases.Unpack(t, name))
		for _, id := range must(store.IDs(t.Context(), meta.Snapshots)) {
			snapshot := must(store.Snapshot(t.Context(), id))
			var rows int64
			for _, entry := range must(store.LiveFiles(t.Context(), must(store.DataManifests(t.Context(), snapshot)), nil)) {
				rows += entry.File.Rows
			}
			require.Equal(t, *snapshot.TotalRecordCount, rows, "%s, snapshot %d", name, id)
			require.Equal(t, snapshot.IndexManifest == "", must(store.IndexManifest(t.Context(), snapshot.IndexManifest)) == nil)
		}
	}
}

// expanded returns an Avro file's schema and its rows' bytes, whatever its codec.
func expanded(t *testing.T, file []byte) (schema string, rows []byte) {
	parts := pieces(file)
	schema = string(parts[0][bytes.IndexByte(parts[0], '{') : bytes.LastIndexByte(parts[0], '}')+1])
	for _, block := range parts[1 : len(parts)-1] {
		_, countSize := binary.Varint(block)
		_, sizeSize := binary.Varint(block[countSize:])
		plain, err := codec.Decompressor(codec.Zstd).Expand(nil, block[countSize+sizeSize:], 1<<20)
		require.NoError(t, err)
		rows = append(rows, plain...)
	}
	return schema, rows
}

func TestReencodingGivesJavasBytes(t *testing.T) {
	for _, name := range []string{
		"deletion_vectors_64", "dynamic_bucket", "expire_external_paths", "layout_no_stats", "partition_types_modern",
		"many_pages",
	} {
		paths := must(filepath.Glob(filepath.Join(cases.Unpack(t, name), "manifest", "*")))
		require.NotEmpty(t, paths)
		for _, path := range paths {
			original := must(os.ReadFile(path))
			javaSchema, javaRows := expanded(t, original)
			schema, rows := expanded(t, must(reencode(filepath.Base(path), original, "zstd")))
			require.Equal(t, javaSchema, schema)
			require.Equal(t, javaRows, rows, path)
		}
	}
}

var (
	someStats = manifest.Stats{Min: "min", Max: "max", NullCounts: []int64{0, -1, 7}}
	someEntry = manifest.Entry{
		Kind: manifest.Delete, Bucket: manifest.Bucket{Partition: "partition", Number: -2}, TotalBuckets: 3,
		File: manifest.DataFile{
			Name: "data", Size: 4, Rows: 5, MinKey: "low", MaxKey: "high", KeyStats: someStats,
			ValueStats:  manifest.Stats{Min: binaryrow.Empty, Max: binaryrow.Empty},
			MinSequence: 6, MaxSequence: 7, SchemaID: 8, Level: 9, ExtraFiles: []string{"a", "b"},
			CreatedMillis: new(int64(10)), Retractions: new(int64(0)), EmbeddedIndex: []byte{}, Source: manifest.SourceCompact,
			ValueStatsColumns: []string{}, ExternalPath: "s3://x/y", FirstRowID: new(int64(11)), WriteColumns: []string{"c"},
		},
	}
	someMeta = manifest.Meta{
		Name: "manifest", Size: 1, Added: 2, Deleted: 3, PartitionStats: someStats, SchemaID: 4,
		MinBucket: new(int32(5)), MaxBucket: new(int32(6)), MinLevel: new(int32(7)), MaxLevel: new(int32(8)),
		MinRowID: new(int64(9)), MaxRowID: new(int64(10)),
	}
	someIndex = manifest.IndexEntry{
		Bucket: someEntry.Bucket, Type: "btree", Name: "index", Size: 1, Rows: 2, ExternalPath: "/x",
		Vectors: []manifest.DeletionVector{
			{DataFile: "a", Offset: 3, Length: 4, Cardinality: new(int64(5))}, {DataFile: "b"},
		},
		Global: &manifest.GlobalIndex{
			FirstRowID: 6, LastRowID: 7, FieldID: 8, ExtraFieldIDs: []int32{9}, IndexMeta: []byte{10}, SourceMeta: []byte{11},
		},
	}
)

func TestEveryFieldSurvives(t *testing.T) {
	entries := slices.Repeat([]manifest.Entry{someEntry}, 3000)
	require.Equal(t, entries, must(manifest.DecodeEntries(must(manifest.EncodeEntries(entries, "snappy")))))
	metas := []manifest.Meta{someMeta}
	require.Equal(t, metas, must(manifest.DecodeList(must(manifest.EncodeList(metas, "deflate")))))
	indexes := []manifest.IndexEntry{someIndex, {Bucket: someEntry.Bucket, Type: manifest.HashIndex}}
	require.Equal(t, indexes, must(manifest.DecodeIndex(must(manifest.EncodeIndex(indexes, "zstd")))))
}

func TestUnknownVersionsAndMissingFields(t *testing.T) {
	fields := []types.Field{{Name: "_VERSION", Type: types.Of(types.Int)}, {Name: "_FILE_NAME", Type: types.Of(types.Int)}}
	file := func(version int64, fields ...types.Field) []byte {
		w := must(avro.NewWriter(fields, "null"))
		row := []types.Value{version, int64(0)}[:len(fields)]
		require.NoError(t, w.Write(must(column.FromValues(types.RowOf(fields...), row))))
		return must(w.Finish())
	}
	for _, data := range [][]byte{file(3, fields[0]), file(3, fields...)} {
		_, err := manifest.DecodeList(data)
		require.ErrorIs(t, err, fault.Unsupported)
		require.ErrorContains(t, err, "version 3")
	}
	_, err := manifest.DecodeEntries(file(2, fields[0]))
	require.ErrorContains(t, err, "has no _KIND")
}

func entry(kind manifest.Kind, name string) manifest.Entry {
	e := someEntry
	e.Kind, e.File.Name = kind, name
	return e
}

func put(t *testing.T, store *meta.Store, name string, data []byte) {
	require.NoError(t, store.FS.Put(t.Context(), must(store.ManifestPath(name)), data))
}

func TestLiveFiles(t *testing.T) {
	store := storeAt(t.TempDir())
	var metas []manifest.Meta
	for i, changes := range []string{"+a +b +c", "-b +d", "-a -early", "+b +early +unwanted"} {
		m := manifest.Meta{Name: fmt.Sprint("manifest-", i)}
		var entries []manifest.Entry
		for change := range strings.FieldsSeq(changes) {
			entries = append(entries, entry(manifest.Kind(strings.Index("+-", change[:1])), change[1:]))
		}
		m.Added, m.Deleted = int64(strings.Count(changes, "+")), int64(strings.Count(changes, "-"))
		put(t, store, m.Name, must(manifest.EncodeEntries(entries, "zstd")))
		metas = append(metas, m)
	}
	var offered []string
	live := must(store.LiveFiles(t.Context(), metas, func(e *manifest.Entry) bool {
		offered = append(offered, e.File.Name)
		return e.File.Name != "unwanted"
	}))
	require.Equal(t, []string{"c", "d", "b", "unwanted"}, offered)
	require.Equal(t, []manifest.Entry{entry(manifest.Add, "c"), entry(manifest.Add, "d"), entry(manifest.Add, "b")}, live)

	_, err := store.Entries(t.Context(), manifest.Meta{Name: "../schema/schema-0"})
	require.ErrorContains(t, err, "not a name in manifest/")
	require.ErrorIs(t, err, fault.Corrupt)
}

// cuts returns lengths at which a file may be cut short: nothing, and around the end of its header and blocks.
func cuts(file []byte) []int {
	sizes, end := []int{0, 2, 100}, 0
	parts := pieces(file)
	for _, part := range parts[:len(parts)-2] {
		end += len(part) + syncSize
		sizes = append(sizes, end-1, end, end+1)
	}
	return append(sizes, len(file)-1)
}

func TestATruncatedFileNeverReadsAsAShorterOne(t *testing.T) {
	store := storeAt(t.TempDir())
	whole := must(manifest.EncodeEntries(slices.Repeat([]manifest.Entry{entry(manifest.Add, "a")}, 2000), "zstd"))
	require.Greater(t, len(pieces(whole)), 4)
	for _, size := range cuts(whole) {
		put(t, store, "manifest-0", whole[:size])
		_, err := store.LiveFiles(t.Context(), []manifest.Meta{{Name: "manifest-0", Added: 2000}}, nil)
		require.ErrorIs(t, err, fault.Corrupt)
		require.ErrorContains(t, err, "manifest-0")
	}

	whole = must(manifest.EncodeList(slices.Repeat([]manifest.Meta{someMeta}, 4000), "zstd"))
	snapshot := &spec.Snapshot{BaseManifestList: "manifest-list-0", BaseManifestListSize: int64(len(whole))}
	for _, size := range cuts(whole) {
		put(t, store, "manifest-list-0", whole[:size])
		_, err := store.DataManifests(t.Context(), snapshot)
		require.ErrorIs(t, err, fault.Corrupt)
		require.ErrorContains(t, err, "manifest-list-0")
	}

	// An old snapshot records no size, but its counts of rows show that its list was not empty.
	put(t, store, "manifest-list-0", must(manifest.EncodeList(nil, "zstd")))
	snapshot.BaseManifestListSize, snapshot.TotalRecordCount, snapshot.DeltaRecordCount = 0, new(int64(5)), new(int64(2))
	_, err := store.BaseManifests(t.Context(), snapshot)
	require.ErrorIs(t, err, fault.Corrupt)
}

var kindsOfFile = []string{"manifest-0", "manifest-list-0", "index-manifest-0"}

// seeds returns files of each kind, in the order of kindsOfFile.
func seeds(t testing.TB) (files [][]byte) {
	for _, codec := range []string{"null", "zstd"} {
		files = append(files,
			must(manifest.EncodeEntries([]manifest.Entry{someEntry, entry(manifest.Add, "b")}, codec)),
			must(manifest.EncodeList([]manifest.Meta{someMeta}, codec)),
			must(manifest.EncodeIndex([]manifest.IndexEntry{someIndex}, codec)))
	}
	dir := filepath.Join(cases.Unpack(t, "manifests_in_orc"), "manifest")
	for _, pattern := range []string{"manifest-[^l]*", "manifest-list-*-1"} {
		files = append(files, must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, pattern)))[0])))
	}
	return files
}

// survive checks that data either fails to decode, or decodes to something that can be stored and read again.
func survive(t *testing.T, kind int, data []byte) (failed bool) {
	name := kindsOfFile[kind%len(kindsOfFile)]
	first, err := reencode(name, data, "null")
	require.NotContains(t, fmt.Sprint(err), "hit a bug")
	require.Zero(t, column.BytesInUse())
	if err == nil {
		second := must(reencode(name, first, "null"))
		require.Equal(t, must(avro.SchemaOf(first)), must(avro.SchemaOf(second)))
		require.Equal(t, pieces(first)[1:], pieces(second)[1:])
	}
	return err != nil
}

func TestDamagedManifestsFailCleanly(t *testing.T) {
	const trials = 300
	for kind, file := range seeds(t) {
		require.False(t, survive(t, kind, file))
		failures := 0
		for damaged := range cases.Damaged(file, trials) {
			if survive(t, kind, damaged) {
				failures++
			}
		}
		require.Greater(t, failures, trials/4)
	}
}

func FuzzManifest(f *testing.F) {
	for kind, file := range seeds(f) {
		f.Add(uint8(kind), file)
	}
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) { survive(t, int(kind), data) })
}

func BenchmarkDecodeEntries(b *testing.B) {
	for _, count := range []int{1, 10_000} {
		data := must(manifest.EncodeEntries(slices.Repeat([]manifest.Entry{someEntry}, count), "zstd"))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				must(manifest.DecodeEntries(data))
			}
		})
	}
}
