package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// DirMover is a store that can move a directory in one step.
type DirMover interface {
	// MoveDir moves a directory with all that it holds, or nothing. It fails with fault.AlreadyExists if anything is at
	// the new path, whose parent must exist.
	MoveDir(ctx context.Context, from, to string) error
}

// MoveDir moves a directory in one step, or fails with fault.Unsupported if the store would have to copy it.
func MoveDir(ctx context.Context, store FS, from, to string) error {
	mover, ok := store.(DirMover)
	if !ok {
		return fault.Unsupported.Errorf("the store of %s cannot rename a directory in one step, and a copy would lose "+
			"what is written meanwhile", from)
	}
	return mover.MoveDir(ctx, from, to)
}

// MoveDir implements DirMover.
func (r *router) MoveDir(ctx context.Context, from, to string) error {
	return r.on(from, func(store FS) error { return MoveDir(ctx, store, from, to) })
}

// MoveDir implements DirMover. The system never replaces a file, or a directory that holds any, by a directory.
func (Local) MoveDir(ctx context.Context, from, to string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) {
		return fault.AlreadyExists.Errorf("%s already exists", to)
	}
	if err != nil {
		return localError("move", from, errors.Unwrap(err))
	}
	oldParent, _ := Split(from)
	newParent, _ := Split(to)
	return writeError(to, errors.Join(syncDir(oldParent), syncDir(newParent)))
}
