package commit

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

const cacheBytes = 16 << 20

// withCache returns a store that fetches each whole file once, and so is only for manifests, which never change.
// A writer that has lost a race then reads what the winner added, not the whole table again.
func withCache(store *meta.Store) *meta.Store {
	other := *store
	other.FS = &cachingFS{FS: store.FS}
	return &other
}

type cachingFS struct {
	storage.FS
	files sync.Map
	size  atomic.Int64
}

func (m *cachingFS) ReadFile(ctx context.Context, path string) ([]byte, error) {
	if data, known := m.files.Load(path); known {
		return data.([]byte), nil
	}
	data, err := m.FS.ReadFile(ctx, path)
	if err != nil {
		return nil, err
	}
	total := m.size.Add(int64(len(data)))
	if total <= cacheBytes {
		m.files.Store(path, data)
	}
	return data, nil
}
