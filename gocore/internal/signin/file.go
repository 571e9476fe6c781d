package signin

import (
	"errors"
	"io"
	"os"

	"github.com/paimon-go/paimon_go/gocore/internal/bom"
	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// ReadFile returns the text of a file of secrets, whose path may start with ~.
func ReadFile(path string) ([]byte, error) {
	path, err := storage.ExpandHome(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, objectstore.LongestAnswer))
	return bom.Strip(data), withoutPath(err)
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return errors.New(failure.Err.Error())
	}
	return err
}
