package storage

import (
	"errors"
	"io/fs"
	"os"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// danglingLink returns an error if a path is absent only because a symbolic link on the way to it leads nowhere.
// What lies on a volume that is not mounted must not pass for deleted, nor its directory for empty.
func danglingLink(path string) error {
	for path != "" && path != "/" {
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) {
			path, _ = Split(path)
			continue
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return nil
		}
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		target, _ := os.Readlink(path)
		return fault.Corrupt.Errorf("%s is a link to %s, which does not exist; mount or restore that, "+
			"or remove the link to give up what it led to", path, target)
	}
	return nil
}
