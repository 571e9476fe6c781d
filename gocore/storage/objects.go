package storage

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// OnObjects returns the file system of an object store, in which a directory is a prefix of names. It is for the
// drivers of this module: another implements FS itself.
func OnObjects(vendor objectstore.Vendor, config Config) FS { return onObjects(vendor, config) }

func onObjects(vendor objectstore.Vendor, config Config) *objectFS {
	return &objectFS{Store: objectstore.New(vendor), vendor: vendor, allowUnconditional: config.AllowUnconditional}
}

// objectFS has Put, Delete, MakeDir and RemoveEmptyDir from its store.
type objectFS struct {
	*objectstore.Store
	vendor             objectstore.Vendor
	allowUnconditional bool
}

// Concurrency implements FS. Calls mostly wait, so more of them than there are processors are worth making.
func (s *objectFS) Concurrency() int { return max(s.vendor.Connections, parallel.CPUs()+1) }

func (s *objectFS) Stat(ctx context.Context, path string) (Entry, error) {
	info, err := s.Head(ctx, path)
	if err != nil {
		return Entry{}, err
	}
	_, name := Split(path)
	return Entry{Name: name, Size: info.Size, ModTime: info.ModTime}, nil
}

func (s *objectFS) ReadFile(ctx context.Context, path string) ([]byte, error) {
	return s.ReadWhole(ctx, path, MaxWholeFile)
}

// Open implements FS. Given a size it makes no request, and the first read finds out if the file is missing.
func (s *objectFS) Open(ctx context.Context, path string, size int64) (File, error) {
	if size <= 0 {
		entry, err := s.Stat(ctx, path)
		if err != nil {
			return nil, err
		}
		size = entry.Size
	}
	return s.Store.Open(ctx, path, size), nil
}

// Create implements FS. A store that could not commit the file is refused now, before any data is sent.
func (s *objectFS) Create(ctx context.Context, path string) (Writer, error) {
	if !s.allowUnconditional {
		if err := s.RequireConditions(ctx, temporaryPath(path)); err != nil {
			return nil, s.explain(path, err)
		}
	}
	return s.Store.Create(ctx, path), nil
}

func (s *objectFS) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	if err := s.RequireConditions(ctx, temporaryPath(path)); err != nil {
		return NotWritten(s.explain(path, err))
	}
	inDoubt, err := s.Store.PutIfAbsent(ctx, path, data)
	if inDoubt || errors.Is(err, fault.AlreadyExists) {
		return err
	}
	return NotWritten(s.explain(path, err))
}

// explain gives the vendor's reason with the refusal of a bucket that ignores conditions.
func (s *objectFS) explain(path string, err error) error {
	if !errors.Is(err, objectstore.ErrUnconditional) {
		return err
	}
	bucket := Scheme(path) + "://" + objectstore.KeyOf(path).Bucket
	return Unconditional(bucket, s.vendor.Unconditional)
}
