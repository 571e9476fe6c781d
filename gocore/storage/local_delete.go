package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/descriptors"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// Unlinking waits for the disk whenever it frees blocks, so it pays to use more workers than processors.
const (
	deleteWorkers  = 8
	leastPerWorker = 32
)

// Delete implements FS.
func (Local) Delete(ctx context.Context, paths ...string) (int, error) {
	// The kernel locks a directory to remove a name, so the workers take stretches that lie far apart.
	workers := min(deleteWorkers, 1+len(paths)/leastPerWorker)
	failures := make([]error, workers)
	var absent atomic.Int64
	err := parallel.ForEach(ctx, workers, workers, func(ctx context.Context, i int) error {
		var dir openDir
		defer dir.close()
		for _, path := range paths[len(paths)*i/workers : len(paths)*(i+1)/workers] {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := dir.unlink(path); errors.Is(err, fs.ErrNotExist) {
				absent.Add(1)
			} else if err != nil && failures[i] == nil {
				failures[i] = fault.Storage.Errorf("cannot delete %s: %w", path, err)
			}
		}
		return nil
	})
	return int(absent.Load()), cmp.Or(err, cmp.Or(failures...))
}

// openDir keeps a directory open from its second file on, which spares the kernel the walk to it.
type openDir struct {
	path   string
	fd     int
	isOpen bool
}

func (d *openDir) unlink(path string) error {
	dir, name := Split(path)
	if dir != d.path {
		d.close()
		d.path = dir
	} else if !d.isOpen {
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		d.fd, d.isOpen = fd, err == nil
		if d.isOpen && !descriptors.MayKeep(fd) {
			d.close()
		}
	}
	_, err := uninterrupted(func() (int, error) {
		if d.isOpen {
			return 0, unix.Unlinkat(d.fd, name, 0)
		}
		return 0, unix.Unlink(path)
	})
	return err
}

func (d *openDir) close() {
	if d.isOpen {
		_ = unix.Close(d.fd)
		d.isOpen = false
	}
}
