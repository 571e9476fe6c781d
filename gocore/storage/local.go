package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// Local is the machine's own file system.
type Local struct{}

func localError(action, path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fault.Missing(fault.File, path, "cannot %s %s: it does not exist", action, path)
	default:
		return fault.Storage.Errorf("cannot %s %s: %w", action, path, err)
	}
}

// Concurrency implements FS.
func (Local) Concurrency() int { return parallel.CPUs() }

// ReadFile implements FS.
func (Local) ReadFile(ctx context.Context, path string) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Metadata files are small and many, and an os.File costs more to set up than one of them to read.
	fd, err := uninterrupted(func() (int, error) {
		return unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	})
	if err != nil {
		return nil, localError("read", path, err)
	}
	defer func() { _ = unix.Close(fd) }()
	var info unix.Stat_t
	if _, err := uninterrupted(func() (int, error) { return 0, unix.Fstat(fd, &info) }); err != nil {
		return nil, localError("read", path, err)
	}
	if info.Size > MaxWholeFile {
		return nil, fault.Corrupt.Errorf("%s has %d bytes, too many for a metadata file", path, info.Size)
	}
	data := make([]byte, 0, info.Size)
	for len(data) < cap(data) {
		n, err := uninterrupted(func() (int, error) { return unix.Read(fd, data[len(data):cap(data)]) })
		if err != nil || n == 0 {
			return data, localError("read", path, err)
		}
		data = data[:len(data)+n]
	}
	return data, nil
}

// uninterrupted repeats a system call that a signal cut short, as happens on network file systems.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// Open implements FS.
func (Local) Open(ctx context.Context, path string, _ int64) (File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// O_NONBLOCK keeps a named pipe from hanging the call, and means nothing to a file.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, localError("read", path, err)
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, localError("read", path, err)
	}
	return &localFile{ctx: ctx, file: file, size: info.Size()}, nil
}

type localFile struct {
	ctx  context.Context
	file *os.File
	size int64
}

func (f *localFile) Size() int64    { return f.size }
func (f *localFile) ReadAhead() int { return 0 }
func (f *localFile) Close() error   { return localError("close", f.file.Name(), f.file.Close()) }

func (f *localFile) ReadAt(buffer []byte, offset int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, localError("read", f.file.Name(), err)
}

// Stat implements FS.
func (Local) Stat(ctx context.Context, path string) (Entry, error) {
	if err := ctx.Err(); err != nil {
		return Entry{}, err
	}
	entry, err := describe(path)
	return entry, localError("find", path, err)
}

func describe(path string) (Entry, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Entry{}, err
	}
	isLink := info.Mode()&fs.ModeSymlink != 0
	if isLink {
		if target, err := os.Stat(path); err == nil {
			info = target
		}
	}
	return Entry{Name: info.Name(), IsDir: info.IsDir(), Size: info.Size(), ModTime: info.ModTime(), IsLink: isLink}, nil
}

// ListNames implements FS.
func (Local) ListNames(ctx context.Context, dir string) ([]string, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	handle, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	if err == nil {
		names, err = handle.Readdirnames(0)
		_ = handle.Close()
	}
	if err != nil {
		return nil, fault.Storage.Errorf("cannot list %s: %w", dir, errors.Unwrap(err))
	}
	return names, nil
}

// List implements FS.
func (l Local) List(ctx context.Context, dir string) ([]Entry, error) {
	names, err := l.ListNames(ctx, dir)
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		entry, err := l.Stat(ctx, Join(dir, name))
		if err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	return entries, err
}

// RemoveEmptyDir implements FS.
func (Local) RemoveEmptyDir(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := syscall.Rmdir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return localError("remove", dir, err)
}
