package storagetest

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Memory is the plainest store that keeps the contract: a model for a new store, and a stand-in for one in tests. It is
// an object store, in which an empty directory is a path that ends in a slash. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	files map[string]memoryFile
}

type memoryFile struct {
	data     []byte
	modified time.Time
}

func (m *Memory) find(ctx context.Context, path string) (memoryFile, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	file, ok := m.files[path]
	if !ok && ctx.Err() == nil {
		return file, fault.Missing(fault.File, path, "cannot find %s: it does not exist", path)
	}
	return file, ctx.Err()
}

// below returns the files under a directory, by their paths from there.
func (m *Memory) below(dir string) map[string]memoryFile {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string]memoryFile{}
	for path, file := range m.files {
		if relative, ok := strings.CutPrefix(path, dir+"/"); ok && relative != "" {
			found[relative] = file
		}
	}
	return found
}

func (m *Memory) store(ctx context.Context, path string, data []byte, replace bool) error {
	if err := ctx.Err(); err != nil {
		return storage.NotWritten(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.files[path]; taken && !replace {
		return fault.AlreadyExists.Errorf("%s already exists", path)
	}
	if m.files == nil {
		m.files = map[string]memoryFile{}
	}
	m.files[path] = memoryFile{bytes.Clone(data), time.Now()}
	return nil
}

// Concurrency implements storage.FS.
func (*Memory) Concurrency() int { return 4 }

// ReadFile implements storage.FS.
func (m *Memory) ReadFile(ctx context.Context, path string) ([]byte, error) {
	file, err := m.find(ctx, path)
	return bytes.Clone(file.data), err
}

// Open implements storage.FS.
func (m *Memory) Open(ctx context.Context, path string, _ int64) (storage.File, error) {
	file, err := m.find(ctx, path)
	if err != nil {
		return nil, err
	}
	return memoryReader{storage.InMemory(file.data), ctx}, nil
}

type memoryReader struct {
	storage.File
	ctx context.Context
}

func (r memoryReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.File.ReadAt(buffer, offset)
}

// Stat implements storage.FS.
func (m *Memory) Stat(ctx context.Context, path string) (storage.Entry, error) {
	file, err := m.find(ctx, path)
	_, name := storage.Split(path)
	return storage.Entry{Name: name, Size: int64(len(file.data)), ModTime: file.modified}, err
}

// List implements storage.FS.
func (m *Memory) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	entries := map[string]storage.Entry{}
	for relative, file := range m.below(dir) {
		name, _, isDir := strings.Cut(relative, "/")
		entries[name] = storage.Entry{Name: name, IsDir: isDir, Size: int64(len(file.data)), ModTime: file.modified}
	}
	return slices.Collect(maps.Values(entries)), ctx.Err()
}

// ListNames implements storage.FS.
func (m *Memory) ListNames(ctx context.Context, dir string) (names []string, _ error) {
	entries, err := m.List(ctx, dir)
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, err
}

// Walk implements storage.FS.
func (m *Memory) Walk(ctx context.Context, dir string, skip func(string) bool, visit func(storage.Object) error) error {
	files := m.below(dir)
	for _, relative := range slices.Sorted(maps.Keys(files)) {
		if ctx.Err() != nil || strings.HasSuffix(relative, "/") || storage.InSkippedFolder(relative, skip) {
			continue
		}
		file, cut := files[relative], strings.LastIndexByte(relative, '/')+1
		object := storage.Object{
			Folder: relative[:cut], Name: relative[cut:], Size: int64(len(file.data)), ModTime: file.modified,
		}
		if err := visit(object); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Create implements storage.FS.
func (m *Memory) Create(ctx context.Context, path string) (storage.Writer, error) {
	return &memoryWriter{put: func(data []byte) error { return m.Put(ctx, path, data) }}, ctx.Err()
}

type memoryWriter struct {
	bytes.Buffer
	put func([]byte) error
}

func (w *memoryWriter) Close() error { return w.put(w.Bytes()) }
func (*memoryWriter) Abort()         {}

// Put implements storage.FS.
func (m *Memory) Put(ctx context.Context, path string, data []byte) error {
	return m.store(ctx, path, data, true)
}

// PutIfAbsent implements storage.FS.
func (m *Memory) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	return m.store(ctx, path, data, false)
}

// Delete implements storage.FS.
func (m *Memory) Delete(ctx context.Context, paths ...string) (absent int, _ error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, path := range paths {
		if _, ok := m.files[path]; !ok {
			absent++
		}
		delete(m.files, path)
	}
	return absent, nil
}

// RemoveEmptyDir implements storage.FS.
func (m *Memory) RemoveEmptyDir(ctx context.Context, dir string) error {
	if len(m.below(dir)) > 0 {
		return ctx.Err()
	}
	_, err := m.Delete(ctx, dir+"/")
	return err
}

// MakeDir implements storage.FS.
func (m *Memory) MakeDir(ctx context.Context, dir string) error { return m.Put(ctx, dir+"/", nil) }
