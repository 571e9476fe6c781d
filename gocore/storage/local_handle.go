package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/paimon-go/paimon_go/gocore/internal/descriptors"
)

// openDescriptor opens a path, relative to a directory unless it is absolute.
func openDescriptor(ctx context.Context, dir int, path string, flags int) (int, error) {
	return descriptors.Open(ctx, func() (int, error) {
		return uninterrupted(func() (int, error) { return unix.Openat(dir, path, flags|unix.O_CLOEXEC, 0o666) })
	})
}

func openFile(ctx context.Context, path string, flags int) (file *os.File, fd int, err error) {
	fd, err = openDescriptor(ctx, unix.AT_FDCWD, path, flags)
	if err != nil {
		return nil, 0, err
	}
	return os.NewFile(uintptr(fd), path), fd, nil
}

// localHandle is an open file that does without its descriptor if the process is short of them. It then opens the
// file again for each use.
type localHandle struct {
	ctx  context.Context
	path string
	info fs.FileInfo
	// kept is nil if each use opens the file, with flags.
	kept   *os.File
	flags  int
	closed atomic.Bool
}

// openHandle opens a file. creation has the flags that apply only the first time.
func openHandle(ctx context.Context, path string, flags, creation int) (*localHandle, error) {
	file, fd, err := openFile(ctx, path, flags|creation)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	h := &localHandle{ctx: ctx, path: path, info: info, flags: flags}
	if descriptors.MayKeep(fd) {
		h.kept = file
		return h, nil
	}
	return h, file.Close()
}

var errReplaced = errors.New("another file took its place while it was open")

func (h *localHandle) use(work func(*os.File) error) error {
	if h.kept != nil {
		return work(h.kept)
	}
	if h.closed.Load() {
		return fs.ErrClosed
	}
	file, _, err := openFile(h.ctx, h.path, h.flags)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && !os.SameFile(info, h.info) {
		err = errReplaced
	}
	if err == nil {
		err = work(file)
	}
	// A network file system may report a failed write only now.
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}

func (h *localHandle) close() error {
	h.closed.Store(true)
	if h.kept != nil {
		return h.kept.Close()
	}
	return nil
}
