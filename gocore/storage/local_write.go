package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fault.Storage.Errorf("cannot write %s: %w", path, err)
}

// MakeDir implements FS.
func (Local) MakeDir(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return writeError(dir, makeDirDurably(dir))
}

func makeDirDurably(dir string) error {
	parent, _ := Split(dir)
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) && parent != dir && parent != "" {
		if err := makeDirDurably(parent); err != nil {
			return err
		}
		err = os.Mkdir(dir, 0o777)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return syncDir(parent)
}

func syncDir(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	// Some network and FUSE file systems cannot sync a directory.
	if err := handle.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// Create implements FS.
func (Local) Create(ctx context.Context, path string) (Writer, error) {
	w, err := createLocal(ctx, path)
	if err != nil {
		return nil, err
	}
	return w, nil
}

func createLocal(ctx context.Context, path string) (*localWriter, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Maintenance may remove an empty directory between our making it and using it.
	const attempts = 5
	dir, _ := Split(path)
	for attempt := 1; ; attempt++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return &localWriter{ctx: ctx, file: file}, nil
		}
		if errors.Is(err, fs.ErrNotExist) && attempt < attempts {
			err = makeDirDurably(dir)
			if err == nil || errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		return nil, writeError(path, err)
	}
}

type localWriter struct {
	ctx  context.Context
	file *os.File
	kept bool
}

func (w *localWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.file.Write(data)
	return n, writeError(w.file.Name(), err)
}

func (w *localWriter) Close() error {
	err := w.flush()
	if dir, _ := Split(w.file.Name()); err == nil {
		err = syncDir(dir)
	}
	w.kept = w.kept || err == nil
	return writeError(w.file.Name(), err)
}

func (w *localWriter) flush() error {
	if err := w.file.Sync(); err != nil {
		return err
	}
	return w.file.Close()
}

func (w *localWriter) Abort() {
	if !w.kept {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
}
