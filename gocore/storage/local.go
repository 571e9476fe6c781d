package storage

import (
	"cmp"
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

// withoutPath returns the bare cause of an error of package os, for a message that names the path itself.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

func localError(action, path string, err error) error {
	switch {
	case err == nil, fault.KindOf(err) == fault.Cancelled:
		return err
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return fault.Missing(fault.File, path, "cannot %s %s: it does not exist", action, path)
	default:
		return fault.Storage.Errorf("cannot %s %s: %w", action, path, withoutPath(err))
	}
}

// readFlags keep a named pipe from hanging a call. O_NONBLOCK means nothing to a file.
const readFlags = unix.O_RDONLY | unix.O_NONBLOCK

// Concurrency implements FS.
func (Local) Concurrency() int { return parallel.CPUs() }

// ReadFile implements FS.
func (Local) ReadFile(ctx context.Context, path string) ([]byte, error) {
	// Metadata files are small and many, and an os.File costs more to set up than one of them to read.
	fd, err := openDescriptor(ctx, unix.AT_FDCWD, path, readFlags)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cmp.Or(danglingLink(path), localError("read", path, err))
	}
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
	handle, err := openHandle(ctx, path, readFlags, 0)
	if err != nil {
		return nil, localError("read", path, err)
	}
	return localFile{handle}, nil
}

type localFile struct{ *localHandle }

func (f localFile) Size() int64    { return f.info.Size() }
func (f localFile) ReadAhead() int { return 0 }
func (f localFile) Close() error   { return localError("close", f.path, f.close()) }

func (f localFile) ReadAt(buffer []byte, offset int64) (n int, err error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	err = f.use(func(file *os.File) error {
		n, err = file.ReadAt(buffer, offset)
		return err
	})
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, localError("read", f.path, err)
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
	names, err := readNames(ctx, dir)
	switch {
	case err == nil, fault.KindOf(err) == fault.Cancelled:
		return names, err
	case errors.Is(err, fs.ErrNotExist):
		return nil, danglingLink(dir)
	default:
		return nil, fault.Storage.Errorf("cannot list %s: %w", dir, withoutPath(err))
	}
}

func readNames(ctx context.Context, dir string) ([]string, error) {
	handle, _, err := openFile(ctx, dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer func() { _ = handle.Close() }()
	return handle.Readdirnames(0)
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
