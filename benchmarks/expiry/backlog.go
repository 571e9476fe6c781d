package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const (
	partitions = 2
	// mergeAt is the default of manifest.merge-min-count.
	mergeAt       = 30
	dataFileBytes = 600
)

var columns = []types.Field{
	{ID: 0, Name: "part", Type: types.Of(types.BigInt)}, {ID: 1, Name: "customer", Type: types.Of(types.BigInt)},
}

// backlog is the files of a table whose every commit overwrote both of its partitions. They are made in memory, since
// real commits take a hundred times as long. The data files hold no rows: expiry reads none.
type backlog struct {
	snapshots int
	// names are paths below the table, in the order in which a writer would have made them.
	names    []string
	contents map[string][]byte
	// kept are the files that the last snapshot needs.
	kept map[string]bool

	live      []manifest.Entry
	manifests []manifest.Meta
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBacklog(snapshots int) *backlog {
	b := &backlog{snapshots: snapshots, contents: map[string][]byte{}}
	for id := range int64(snapshots) {
		b.kept = map[string]bool{}
		b.overwrite(id + 1)
	}
	for _, m := range b.manifests {
		b.kept["manifest/"+m.Name] = true
	}
	schema := &spec.Schema{Version: 3, Fields: columns, HighestFieldID: 1, PartitionKeys: []string{"part"}}
	b.add("schema/schema-0", must(schema.Marshal()))
	b.add("snapshot/EARLIEST", []byte("1"))
	b.add("snapshot/LATEST", []byte(strconv.Itoa(snapshots)))
	return b
}

func (b *backlog) add(name string, data []byte) {
	b.names = append(b.names, name)
	b.contents[name], b.kept[name] = data, true
}

func randomName(prefix string) string {
	var id [16]byte
	must(rand.Read(id[:]))
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x-0", prefix, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

var (
	noStats  = manifest.Stats{Min: binaryrow.Empty, Max: binaryrow.Empty}
	dataFile = make([]byte, dataFileBytes)
)

func (b *backlog) overwrite(id int64) {
	if len(b.manifests) >= mergeAt {
		b.manifests = b.addManifest(b.live)
	}
	gone := b.live
	for i := range gone {
		gone[i].Kind = manifest.Delete
	}
	b.live = nil
	for part := range int64(partitions) {
		b.live = append(b.live, b.addDataFile(part))
	}
	delta := b.addManifest(slices.Concat(gone, b.live))
	s := &spec.Snapshot{
		Version: 3, ID: id, UUID: randomName(""), CommitUser: randomName("user"), CommitKind: spec.Overwrite,
		TimeMillis: time.Now().UnixMilli(),
	}
	s.BaseManifestList, s.BaseManifestListSize = b.addList(b.manifests)
	s.DeltaManifestList, s.DeltaManifestListSize = b.addList(delta)
	b.manifests = append(b.manifests, delta...)
	b.add(fmt.Sprint("snapshot/snapshot-", id), must(s.Marshal()))
}

func (b *backlog) addDataFile(part int64) manifest.Entry {
	name := randomName("data") + ".parquet"
	b.add(fmt.Sprintf("part=%d/bucket-0/%s", part, name), dataFile)
	return manifest.Entry{
		Bucket: manifest.Bucket{Partition: must(binaryrow.Encode(columns[:1], []types.Value{part}))},
		File: manifest.DataFile{
			Name: name, Size: dataFileBytes, Rows: 1,
			MinKey: binaryrow.Empty, MaxKey: binaryrow.Empty, KeyStats: noStats, ValueStats: noStats,
		},
	}
}

func (b *backlog) addManifest(entries []manifest.Entry) []manifest.Meta {
	data := must(manifest.EncodeEntries(entries, "zstd"))
	m := manifest.Meta{
		Name: randomName("manifest"), Size: int64(len(data)), PartitionStats: noStats,
		Added: partitions, Deleted: int64(len(entries) - partitions),
	}
	b.add("manifest/"+m.Name, data)
	return []manifest.Meta{m}
}

func (b *backlog) addList(manifests []manifest.Meta) (name string, size int64) {
	name, data := randomName("manifest-list"), must(manifest.EncodeList(manifests, "zstd"))
	b.add("manifest/"+name, data)
	return name, int64(len(data))
}

// write makes the table in a directory.
func (b *backlog) write(dir string) error {
	made := map[string]bool{}
	for _, name := range b.names {
		path := filepath.Join(dir, name)
		if parent := filepath.Dir(path); !made[parent] {
			if err := os.MkdirAll(parent, 0o755); err != nil {
				return err
			}
			made[parent] = true
		}
		if err := os.WriteFile(path, b.contents[name], 0o644); err != nil {
			return err
		}
	}
	return nil
}

// dead returns the files that go when all but the last snapshot expire, sorted.
func (b *backlog) dead() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(b.names)), func(name string) bool { return b.kept[name] })
}
