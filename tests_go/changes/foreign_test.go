package changes_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// foreign writes snapshots by hand, to make the commits that only other clients do.
type foreign struct {
	t     testing.TB
	store *meta.Store
	contents
	// past has the contents of each snapshot, from 0.
	past      []contents
	manifests []manifest.Meta
	names     int
}

type contents struct {
	files []manifest.Entry
	// hidden has the deletion vectors, by data file.
	hidden map[string][]uint32
}

func newForeign(t testing.TB, of *table.Table) *foreign {
	return &foreign{t: t, store: of.Store(), contents: contents{hidden: map[string][]uint32{}}, past: []contents{{}}}
}

func (c contents) clone() contents {
	hidden := map[string][]uint32{}
	maps.Copy(hidden, c.hidden)
	return contents{slices.Clone(c.files), hidden}
}

func (c contents) rows() (rows int64) {
	for _, entry := range c.files {
		rows += entry.File.Rows
	}
	return rows
}

func (f *foreign) schema() *spec.Schema { return must(f.store.LatestSchema(ctx)) }

func (f *foreign) in(bucket manifest.Bucket) []manifest.Entry {
	return slices.DeleteFunc(slices.Clone(f.files), func(e manifest.Entry) bool { return e.Bucket != bucket })
}

// add writes rows of the schema's StoredFields, and returns the files.
func (f *foreign) add(target filewrite.Target, rows []row) []manifest.Entry {
	if len(rows) == 0 {
		return nil
	}
	schema := f.schema()
	out := must(must(filewrite.NewFactory(f.store, schema)).Start(target))
	batch := batchOf(schema.StoredFields(), rows)
	defer batch.Free()
	require.NoError(f.t, out.Write(ctx, batch.Columns, nil))
	written := must(out.Close(ctx))
	f.files = append(f.files, written...)
	return written
}

func (f *foreign) remove(files ...manifest.Entry) {
	for _, gone := range files {
		f.files = slices.DeleteFunc(f.files, func(e manifest.Entry) bool { return e.File.Name == gone.File.Name })
		delete(f.hidden, gone.File.Name)
	}
}

// hide adds the rows of a file that pass a test to its deletion vector.
func (f *foreign) hide(file manifest.Entry, test func(row) bool) {
	stored := drain(f.t, must(scan.Stored(ctx, f.store, f.schema(), []manifest.Entry{file}, nil, true)))
	hidden := roaring.BitmapOf(f.hidden[file.File.Name]...)
	for position, values := range stored {
		if test(values) {
			hidden.Add(uint32(position))
		}
	}
	if !hidden.IsEmpty() {
		f.hidden[file.File.Name] = hidden.ToArray()
	}
}

// merged reads some files of a bucket as of the last snapshot.
func (f *foreign) merged(files []manifest.Entry, keepRetractions bool) []row {
	indexes := must(f.store.IndexManifest(ctx, must(f.store.LatestSnapshot(ctx)).IndexManifest))
	return drain(f.t, must(scan.Stored(ctx, f.store, f.schema(), files, indexes, keepRetractions)))
}

func (f *foreign) put(data []byte) string {
	f.names++
	name := fmt.Sprintf("manifest-%d", f.names)
	require.NoError(f.t, f.store.FS.Put(ctx, must(f.store.ManifestPath(name)), data))
	return name
}

// putManifest lists the entries that turn some files into others.
func (f *foreign) putManifest(before, after []manifest.Entry) []manifest.Meta {
	only := func(some, others []manifest.Entry) []manifest.Entry {
		isOther := map[manifest.Identity]bool{}
		for i := range others {
			isOther[others[i].Identity()] = true
		}
		return slices.DeleteFunc(slices.Clone(some), func(e manifest.Entry) bool { return isOther[e.Identity()] })
	}
	removed, added := only(before, after), only(after, before)
	if len(removed)+len(added) == 0 {
		return nil
	}
	for i := range removed {
		removed[i].Kind = manifest.Delete
	}
	data := must(manifest.EncodeEntries(slices.Concat(removed, added), "null"))
	return []manifest.Meta{{
		Name: f.put(data), Size: int64(len(data)), Added: int64(len(added)), Deleted: int64(len(removed)),
	}}
}

// putVectors writes every vector again, as Java does for each bucket that it touches.
func (f *foreign) putVectors() string {
	var indexes []manifest.IndexEntry
	for _, file := range f.files {
		hidden := f.hidden[file.File.Name]
		if len(hidden) == 0 {
			continue
		}
		body := append([]byte("\x5e\x43\xf2\xd0"), must(roaring.BitmapOf(hidden...).ToBytes())...)
		data := append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(body))), body...)
		data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(body))
		index := must(must(filewrite.NewFactory(f.store, f.schema())).WriteIndex(ctx, file.Bucket, data))
		index.Type, index.Rows = manifest.DeletionVectorIndex, 1
		index.Vectors = []manifest.DeletionVector{{
			DataFile: file.File.Name, Offset: 1, Length: int32(len(body)), Cardinality: new(int64(len(hidden))),
		}}
		indexes = append(indexes, index)
	}
	if len(indexes) == 0 {
		return ""
	}
	return f.put(must(manifest.EncodeIndex(indexes, "null")))
}

// commit makes a snapshot of the contents.
func (f *foreign) commit(kind spec.CommitKind) {
	f.publish(kind, f.past[len(f.past)-1], f.manifests)
}

// repair is a commit that has no delta, and puts all that it changes into its base.
func (f *foreign) repair() { f.publish(spec.Overwrite, f.contents, f.putManifest(nil, f.files)) }

func (f *foreign) publish(kind spec.CommitKind, base contents, baseManifests []manifest.Meta) {
	delta, id := f.putManifest(base.files, f.files), int64(len(f.past))
	snapshot := spec.Snapshot{
		Version: 3, ID: id, SchemaID: f.schema().ID, CommitUser: "foreign", CommitKind: kind, TimeMillis: id,
		BaseManifestList:  f.put(must(manifest.EncodeList(baseManifests, "null"))),
		DeltaManifestList: f.put(must(manifest.EncodeList(delta, "null"))),
		IndexManifest:     f.putVectors(),
		TotalRecordCount:  new(f.rows()), DeltaRecordCount: new(f.rows() - base.rows()),
	}
	require.NoError(f.t, f.store.FS.Put(ctx, f.store.Path(meta.Snapshots, id), must(json.Marshal(snapshot))))
	f.manifests, f.past = slices.Concat(baseManifests, delta), append(f.past, f.clone())
}

func kindOf(stored row) types.RowKind { return types.RowKind(stored[len(stored)-1].(int64)) }

func targetOfOnlyBucket() filewrite.Target {
	return filewrite.Target{Bucket: manifest.Bucket{Partition: must(binaryrow.Encode(nil, nil))}, TotalBuckets: 1}
}
