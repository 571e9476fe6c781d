package deletionvector_test

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/deletionvector"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/tests_go/cases"
)

func frame(body []byte) []byte {
	framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	return binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(body))
}

func serialize(t testing.TB, rows *roaring.Bitmap) []byte {
	t.Helper()
	rows.RunOptimize()
	data, err := rows.ToBytes()
	require.NoError(t, err)
	return data
}

func body32(t testing.TB, rows *roaring.Bitmap) []byte {
	t.Helper()
	return append(binary.BigEndian.AppendUint32(nil, 1581511376), serialize(t, rows)...)
}

// body64 repeats the rows under each of the high words.
func body64(t testing.TB, rows *roaring.Bitmap, highs ...uint32) []byte {
	t.Helper()
	body := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, 1681511377), uint64(len(highs)))
	for _, high := range highs {
		body = append(binary.LittleEndian.AppendUint32(body, high), serialize(t, rows)...)
	}
	return body
}

// mixedRows has a sparse stretch, a dense one and a run, which a bitmap stores in three ways.
func mixedRows() *roaring.Bitmap {
	random, rows := rand.New(rand.NewPCG(3, 4)), roaring.BitmapOf(0, 7, 8, 65535)
	for range 20000 {
		rows.Add(65536 + random.Uint32N(65536))
	}
	rows.AddRange(140000, 200000)
	return rows
}

func TestSurvivorsAreTheRowsThatWereNotDeleted(t *testing.T) {
	deleted := mixedRows()
	asked := column.Span(0, 8).Add(9, 70000).Add(150000, 150001).Add(199999, 210000)
	var want column.Ranges
	for _, part := range asked {
		for row := part.Start; row < part.End; row++ {
			if !deleted.Contains(uint32(row)) {
				want = want.Add(row, row+1)
			}
		}
	}
	for _, body := range [][]byte{body32(t, deleted), body64(t, deleted, 0)} {
		v, err := deletionvector.Decode(append(frame(body), "the next vector"...))
		require.NoError(t, err)
		require.EqualValues(t, deleted.GetCardinality(), v.Count())
		require.Equal(t, want, v.Survivors(asked))
	}
}

func TestVisitingSurvivorsTakesLittleMoreThanTheBitmap(t *testing.T) {
	const rows = 1_000_000
	deleted := roaring.New()
	for row := uint32(0); row < rows; row += 10 {
		deleted.Add(row)
	}
	stored := frame(body32(t, deleted))
	var before, after runtime.MemStats
	var left int64
	runtime.ReadMemStats(&before)
	v, err := deletionvector.Decode(stored)
	v.EachSurvivor(column.Span(0, rows), func(start, end int64) { left += end - start })
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	require.EqualValues(t, rows-rows/10, left)
	require.Less(t, int(after.TotalAlloc-before.TotalAlloc), 2*len(stored))
}

func TestRowsBeyond32Bits(t *testing.T) {
	v, err := deletionvector.Decode(frame(body64(t, roaring.BitmapOf(1), 0, 2)))
	require.NoError(t, err)
	require.Equal(t, column.Span(0, 1).Add(2, 2<<32+1).Add(2<<32+2, 3<<32), v.Survivors(column.Span(0, 3<<32)))

	_, err = deletionvector.Decode(frame(body64(t, roaring.BitmapOf(1), 2, 0)))
	require.ErrorContains(t, err, "out of order")
}

func TestEveryTruncationAndFlippedBitIsNoticed(t *testing.T) {
	rows := roaring.BitmapOf(1, 5, 70000)
	for _, sound := range [][]byte{frame(body32(t, rows)), frame(body64(t, rows, 0))} {
		for i := range 8 * len(sound) {
			_, err := deletionvector.Decode(sound[:i/8])
			require.Error(t, err)
			flipped := slices.Clone(sound)
			flipped[i/8] ^= 1 << (i % 8)
			_, err = deletionvector.Decode(flipped)
			require.Error(t, err)
		}
	}
}

func TestVectorsThatJavaWrote(t *testing.T) {
	for _, name := range []string{
		"deletion_vectors_32", "deletion_vectors_64", "release_deletion_vectors_0_8", "release_deletion_vectors_1_1",
	} {
		t.Run(name, func(t *testing.T) {
			root, ctx := cases.Unpack(t, name), t.Context()
			opened, err := table.Open(ctx, root, nil)
			require.NoError(t, err)
			lists, err := filepath.Glob(filepath.Join(root, "manifest", "index-manifest-*"))
			require.NoError(t, err)
			var deleted int64
			for _, list := range lists {
				entries, err := opened.Store().IndexManifest(ctx, filepath.Base(list))
				require.NoError(t, err)
				for _, entry := range entries {
					deleted += readAll(t, opened, filepath.Join(root, "index", entry.Name), entry.Vectors)
				}
			}
			require.Positive(t, deleted)
		})
	}
}

func readAll(t *testing.T, opened *table.Table, path string, vectors []manifest.DeletionVector) (deleted int64) {
	t.Helper()
	file, err := opened.Store().FS.Open(t.Context(), path, 0)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	for _, stored := range vectors {
		v, err := deletionvector.Read(t.Context(), file, stored)
		require.NoError(t, err)
		deleted += v.Count()

		stored.Cardinality = new(v.Count() + 1)
		_, err = deletionvector.Read(t.Context(), file, stored)
		require.ErrorContains(t, err, "the manifest says")
		stored.Length = 1 << 30
		_, err = deletionvector.Read(t.Context(), file, stored)
		require.ErrorContains(t, err, "outside the file")
	}
	return deleted
}

// decodeDamaged gives the bytes a true checksum, so that the damage reaches the bitmap's reader.
func decodeDamaged(t testing.TB, body []byte) {
	t.Helper()
	if v, err := deletionvector.Decode(frame(body)); err == nil {
		const rows = 1<<63 - 1
		require.Equal(t, rows-v.Count(), v.Survivors(column.Span(0, rows)).Count())
	}
}

func smallBodies(t testing.TB) [][]byte {
	t.Helper()
	rows := roaring.BitmapOf(1, 5, 70000)
	rows.AddRange(140000, 200000)
	return [][]byte{body32(t, rows), body64(t, rows, 0, 3), body32(t, roaring.BitmapOf(2, 4))}
}

func TestDamagedVectors(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, sound := range smallBodies(t) {
		for range 2000 {
			body := slices.Clone(sound)
			for range 1 + random.IntN(3) {
				body[random.IntN(len(body))] = byte(random.Uint32())
			}
			decodeDamaged(t, body)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, body := range append(smallBodies(f), body32(f, mixedRows())) {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) { decodeDamaged(t, body) })
}
