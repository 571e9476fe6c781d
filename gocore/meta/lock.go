package meta

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Locked runs some work while it holds the catalog's lock of the branch, if there is one. Calls may nest, as long as
// they pass on the work's context.
func (s *Store) Locked(ctx context.Context, work func(ctx context.Context) error) error {
	names := []lock.Name{s.Lock.Name}
	if s.Branch != MainBranch {
		names = append(names, s.Lock.OfBranch(s.Branch))
	}
	if s.Lock.Locks != nil {
		// Whoever has the lock before us may change what was seen.
		look.End(ctx)
	}
	return s.Lock.Locks.Hold(ctx, names, work)
}

// CreateFile is storage.FS.PutIfAbsent under the branch's lock. With a lock, it also works on a store that cannot
// create a file only if it is absent.
func (s *Store) CreateFile(ctx context.Context, path string, data []byte) error {
	tried := false
	err := s.Locked(ctx, func(ctx context.Context) error {
		if err := lock.Confirm(ctx); err != nil {
			return err
		}
		tried = true
		err := s.FS.PutIfAbsent(ctx, path, data)
		if errors.Is(err, storage.ErrUnconditional) && s.Lock.Locks != nil {
			return s.checkAndPut(ctx, path, data)
		}
		return err
	})
	if !tried {
		return storage.NotWritten(err)
	}
	return err
}

// checkAndPut is safe only because every writer holds the lock.
func (s *Store) checkAndPut(ctx context.Context, path string, data []byte) error {
	_, err := s.FS.Stat(ctx, path)
	if err == nil {
		return fault.AlreadyExists.Errorf("%s already exists", path)
	}
	if !errors.Is(err, fault.NotFound) {
		return storage.NotWritten(err)
	}
	if err := lock.Confirm(ctx); err != nil {
		return storage.NotWritten(err)
	}
	return s.FS.Put(ctx, path, data)
}
