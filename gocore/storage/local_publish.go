package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Put implements FS.
func (Local) Put(ctx context.Context, path string, data []byte) error {
	temporary, err := writeTemporary(ctx, path, data)
	if err != nil {
		return err
	}
	defer temporary.Abort()
	if err := os.Rename(temporary.path, path); err != nil {
		return writeError(path, err)
	}
	dir, _ := Split(path)
	return writeError(path, syncDir(dir))
}

// PutIfAbsent implements FS. It writes the file under a temporary name, and then gives it its own in one step that
// fails if the name is taken. Looking first and renaming then would let two writers both succeed.
func (Local) PutIfAbsent(ctx context.Context, path string, data []byte) error {
	temporary, err := writeTemporary(ctx, path, data)
	if err != nil {
		return NotWritten(err)
	}
	defer temporary.Abort()
	switch err := nameIfFree(temporary.path, path); {
	case errors.Is(err, fs.ErrExist):
		return fault.AlreadyExists.Errorf("%s already exists", path)
	case errors.Is(err, errNoAtomicName):
		return NotWritten(fault.Unsupported.Errorf("cannot write %s: %w", path, err))
	case isOneOf(err, refusals), errors.Is(err, errNothingToLink):
		return NotWritten(writeError(path, err))
	case err != nil:
		return writeError(path, err)
	}
	dir, _ := Split(path)
	return writeError(path, syncDir(dir))
}

// writeTemporary returns a closed, durable file beside path. Its Abort removes the temporary name.
func writeTemporary(ctx context.Context, path string, data []byte) (*localWriter, error) {
	temporary, err := createLocal(ctx, temporaryPath(path))
	if err != nil {
		return nil, err
	}
	_, err = temporary.Write(data)
	if err == nil {
		err = writeError(path, temporary.flush())
	}
	if err != nil {
		temporary.Abort()
		return nil, err
	}
	return temporary, nil
}

var errNoAtomicName = errors.New("its file system has neither hard links nor a rename that never replaces, " +
	"so one commit could overwrite another; write to another file system, or to the store behind the mount")

// errNothingToLink is certain, unlike a rename that finds no file: that may be a repeat of one that went through.
var errNothingToLink = errors.New("its temporary file or its directory was deleted meanwhile")

var (
	// notOffered is how file systems, FUSE drivers and sandboxes say that they lack a call.
	notOffered = []syscall.Errno{syscall.EPERM, syscall.ENOTSUP, syscall.EOPNOTSUPP, syscall.ENOSYS, syscall.EINVAL}
	// refusals leave a name unmade. After others, such as EIO or ETIMEDOUT, a server may have made it.
	refusals = []syscall.Errno{
		syscall.EACCES, syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.ENAMETOOLONG, syscall.ENOTDIR,
	}
)

func isOneOf(err error, codes []syscall.Errno) bool {
	code, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(codes, code)
}

// nameIfFree tries a hard link first, since NFS has no rename that never replaces. FAT and many SMB and FUSE mounts
// have only the rename.
func nameIfFree(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		return errNothingToLink
	}
	// Android refuses every link with EACCES, and union mounts some with EXDEV or EMLINK.
	if !isOneOf(err, notOffered) && !isOneOf(err, []syscall.Errno{syscall.EACCES, syscall.EXDEV, syscall.EMLINK}) {
		return err
	}
	_, renameErr := uninterrupted(func() (int, error) { return 0, renameIfFree(from, to) })
	switch {
	case !isOneOf(renameErr, notOffered):
		return renameErr
	case errors.Is(err, syscall.EACCES):
		return err
	default:
		return errNoAtomicName
	}
}
