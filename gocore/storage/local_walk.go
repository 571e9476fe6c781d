package storage

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// Walk implements FS. It holds the names of one directory at each depth, and opens each relative to its parent, so a
// directory that is swapped for a link meanwhile is not followed either.
func (Local) Walk(ctx context.Context, dir string, skip func(string) bool, visit func(Object) error) error {
	fd, err := openDirAt(ctx, unix.AT_FDCWD, dir, 0)
	if errors.Is(err, unix.ENOTDIR) {
		return fault.Missing(fault.File, dir, "cannot list %s: it is not a directory", dir)
	}
	if err != nil {
		return localError("list", dir, err)
	}
	w := localWalk{root: dir, skip: skip, visit: visit, buffer: make([]byte, 64<<10)}
	return w.walk(ctx, fd, "")
}

type localWalk struct {
	root   string
	skip   func(folder string) bool
	visit  func(Object) error
	buffer []byte
}

// status is what a walk needs to know of a name. Its kind is 0 if the name has gone.
type status struct {
	kind     int
	size     int64
	modified unix.Timespec
}

// Names are looked up a stretch to a worker, and a round of stretches at a time.
const (
	statStretch = 256
	statRound   = 32 * statStretch
)

// walk visits what lies under an open directory, and closes it.
//
// A folder's turn comes where its name and a slash would stand: a-b/x and a.txt precede a/x. So folders wait on a
// stack until the names have passed them.
func (w *localWalk) walk(ctx context.Context, fd int, folder string) error {
	defer func() { _ = unix.Close(fd) }()
	names, err := w.sortedNames(ctx, fd, folder)
	if err != nil {
		return err
	}
	var waiting []string
	enterWhile := func(due func(child string) bool) (err error) {
		for last := len(waiting) - 1; last >= 0 && err == nil && due(waiting[last]); last-- {
			err, waiting = w.enter(ctx, fd, folder, waiting[last]), waiting[:last]
		}
		return err
	}
	statuses := make([]status, min(len(names), statRound))
	for round := range slices.Chunk(names, statRound) {
		if err := w.statAll(ctx, fd, folder, round, statuses); err != nil {
			return err
		}
		for i, name := range round {
			if err := enterWhile(func(child string) bool { return child < name }); err != nil {
				return err
			}
			switch s := statuses[i]; s.kind {
			case unix.S_IFDIR:
				waiting = append(waiting, name+"/")
			case unix.S_IFREG, unix.S_IFLNK:
				modified, isLink := time.Unix(s.modified.Unix()), s.kind == unix.S_IFLNK
				if err := w.visit(Object{Folder: folder, Name: name, Size: s.size, ModTime: modified, IsLink: isLink}); err != nil {
					return err
				}
			}
		}
	}
	return enterWhile(func(string) bool { return true })
}

// enter walks a child, whose name ends in a slash, unless it is skipped or is no directory any more.
func (w *localWalk) enter(ctx context.Context, parent int, folder, child string) error {
	folder += child
	if w.skip(folder) {
		return nil
	}
	switch fd, err := openDirAt(ctx, parent, child[:len(child)-1], unix.O_NOFOLLOW); {
	case err == nil:
		return w.walk(ctx, fd, folder)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ELOOP):
		return nil
	default:
		return localError("list", Join(w.root, folder), err)
	}
}

func (w *localWalk) sortedNames(ctx context.Context, fd int, folder string) (names []string, _ error) {
	for ctx.Err() == nil {
		switch n, err := unix.ReadDirent(fd, w.buffer); {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, fs.ErrNotExist) && folder != "":
			return nil, nil
		case err != nil:
			return nil, localError("list", Join(w.root, folder), err)
		case n == 0:
			slices.Sort(names)
			// A name that is replaced during the reading may come twice.
			return slices.Compact(names), nil
		default:
			_, _, names = unix.ParseDirent(w.buffer[:n], -1, names)
		}
	}
	return nil, ctx.Err()
}

func (w *localWalk) statAll(ctx context.Context, fd int, folder string, names []string, into []status) error {
	stretches := (len(names) + statStretch - 1) / statStretch
	return parallel.ForEach(ctx, stretches, parallel.CPUs(), func(_ context.Context, stretch int) error {
		var stat unix.Stat_t
		for i := stretch * statStretch; i < min(len(names), (stretch+1)*statStretch); i++ {
			_, err := uninterrupted(func() (int, error) {
				return 0, unix.Fstatat(fd, names[i], &stat, unix.AT_SYMLINK_NOFOLLOW)
			})
			switch {
			case err == nil:
				into[i] = status{kind: int(stat.Mode & unix.S_IFMT), size: stat.Size, modified: stat.Mtim}
			case errors.Is(err, fs.ErrNotExist):
				into[i] = status{}
			default:
				return localError("find", Join(w.root, folder+names[i]), err)
			}
		}
		return nil
	})
}

func openDirAt(ctx context.Context, parent int, name string, flags int) (fd int, err error) {
	return openDescriptor(ctx, parent, name, unix.O_RDONLY|unix.O_DIRECTORY|flags)
}
