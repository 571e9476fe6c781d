package meta

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lru"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

const (
	memoryBytes = 64 << 20
	// leastCharge keeps a steady writer from filling the memory with small files that nobody will read again.
	leastCharge = 16 << 10
)

// memory is what the stores of one table keep between calls. See doc.go.
type memory struct {
	// files has, by path, a *manifestFile or the bytes of a schema, snapshot or hint.
	files *lru.Cache
	// glanceFailed is when a glance last gave nothing.
	glanceFailed atomic.Pointer[time.Time]
}

func (m *memory) keep(path string, value any, bytes int) {
	m.files.Put(path, value, int64(max(bytes, leastCharge)))
}

// Remembering returns the same store with a memory, which the stores that are made from it share. It keeps manifests
// between calls, and finds the latest snapshot of a long history without listing it.
func (s *Store) Remembering() *Store {
	if s.memory != nil {
		return s
	}
	other := *s
	other.memory = &memory{files: lru.New(memoryBytes)}
	return &other
}

// Direct returns the same store without a memory: it reads every file anew, and takes every id from a listing.
// Whoever deletes, verifies or brings back an old snapshot's files must use it.
func (s *Store) Direct() *Store {
	other := *s
	other.memory = nil
	return &other
}

func (s *Store) isRemote() bool { return storage.CapabilitiesOf(s.Root).Remote }

// manifestFile is a manifest, a list or an index manifest as it is remembered. It never changes.
type manifestFile struct {
	stamp stamp
	size  int64
	// content is what the file decodes to, or the bytes of one that we wrote and have not read yet.
	content any
}

// stamp shows that a file on a disk was removed or damaged. On a remote store it is always zero, since asking for it
// would cost as much as reading the file.
type stamp struct{ size, modified int64 }

func (s *Store) stampOf(ctx context.Context, path string) (stamp, error) {
	if s.isRemote() {
		return stamp{}, nil
	}
	entry, err := s.FS.Stat(ctx, path)
	return stamp{entry.Size, entry.ModTime.UnixNano()}, err
}

// WriteManifest writes a new manifest, manifest list or index manifest, and keeps data, which must not change.
func (s *Store) WriteManifest(ctx context.Context, name string, data []byte) error {
	path, err := s.ManifestPath(name)
	if err != nil {
		return err
	}
	if err := storage.WriteNew(ctx, s.FS, path, data); err != nil {
		return err
	}
	// A disk has the bytes in its own cache.
	if s.memory != nil && s.isRemote() {
		s.memory.keep(path, &manifestFile{size: int64(len(data)), content: data}, cap(data))
	}
	return nil
}

// decoded returns the rows of a file in manifest/ and its size. The rows may be shared, and must not be changed.
// weigh gives the bytes that one takes, or is nil if they are not to be remembered.
func decoded[T any](
	ctx context.Context, s *Store, path string, decode func([]byte) ([]T, error), weigh func(*T) int,
) (rows []T, size int64, err error) {
	var data []byte
	var now stamp
	remembers := s.memory != nil && weigh != nil
	if remembers {
		// The stamp is taken before the read, so a change in between shows the next time. A missing file is left to
		// the read, which tells it from a dangling link.
		now, err = s.stampOf(ctx, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, 0, err
		}
		remembers = err == nil
	}
	if remembers {
		if known, _ := s.memory.files.Get(path).(*manifestFile); known != nil && known.stamp == now {
			if rows, isDecoded := known.content.([]T); isDecoded {
				return rows, known.size, ctx.Err()
			}
			data, _ = known.content.([]byte)
		}
	}
	if data == nil {
		data, err = s.FS.ReadFile(ctx, path)
		if err != nil {
			return nil, 0, err
		}
	}
	rows, err = decode(data)
	if err != nil {
		return nil, 0, fault.Damaged(path, err)
	}
	size = int64(len(data))
	if remembers {
		bytes := 0
		for i := range rows {
			bytes += weigh(&rows[i])
		}
		s.memory.keep(path, &manifestFile{now, size, rows}, bytes)
	}
	return rows, size, nil
}

// smallParts stands for a row's numbers behind pointers, and for what the allocator rounds up.
const smallParts = 96

func weighMeta(m *manifest.Meta) int {
	return int(unsafe.Sizeof(*m)) + smallParts + len(m.Name) + weighStats(m.PartitionStats) +
		weighTexts(m.ExtraFiles) + weighUnknown(m.Unknown)
}

func weighEntry(e *manifest.Entry) int {
	f := &e.File
	return int(unsafe.Sizeof(*e)) + smallParts + len(e.Bucket.Partition) + len(f.Name) + len(f.MinKey) + len(f.MaxKey) +
		weighStats(f.KeyStats) + weighStats(f.ValueStats) + len(f.EmbeddedIndex) + len(f.ExternalPath) +
		weighTexts(f.ExtraFiles) + weighTexts(f.ValueStatsColumns) + weighTexts(f.WriteColumns) +
		weighUnknown(e.Unknown) + weighUnknown(f.Unknown)
}

func weighIndex(e *manifest.IndexEntry) int {
	bytes := int(unsafe.Sizeof(*e)) + smallParts + len(e.Bucket.Partition) + len(e.Name) + len(e.ExternalPath) +
		weighUnknown(e.Unknown)
	for _, vector := range e.Vectors {
		bytes += int(unsafe.Sizeof(vector)) + 8 + len(vector.DataFile) + weighUnknown(vector.Unknown)
	}
	if e.Global != nil {
		bytes += int(unsafe.Sizeof(*e.Global)) + len(e.Global.IndexMeta) + len(e.Global.SourceMeta)
	}
	return bytes
}

func weighStats(s manifest.Stats) int {
	return len(s.Min) + len(s.Max) + 8*len(s.NullCounts) + weighUnknown(s.Unknown)
}

func weighTexts(texts []string) (bytes int) {
	for _, text := range texts {
		bytes += int(unsafe.Sizeof(text)) + len(text)
	}
	return bytes
}

func weighUnknown(u *manifest.Unknown) int {
	if u == nil {
		return 0
	}
	return int(unsafe.Sizeof(*u)) + len(u.Values)
}
