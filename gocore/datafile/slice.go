package datafile

import (
	"context"
	"fmt"
	"io"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// sliceFile is a stretch of a file that reads as a whole one.
type sliceFile struct {
	*io.SectionReader
	whole storage.File
}

func (f sliceFile) Close() error   { return f.whole.Close() }
func (f sliceFile) ReadAhead() int { return f.whole.ReadAhead() }

func openSlice(ctx context.Context, fs storage.FS, slice meta.Slice) (storage.File, error) {
	// No manifest records the size of the whole file.
	whole, err := fs.Open(ctx, slice.Path, 0)
	if err != nil {
		return nil, err
	}
	if end := slice.Offset + slice.Size; whole.Size() < end {
		_ = whole.Close()
		cause := fmt.Errorf("it has %d bytes, but a manifest names a part that ends at %d", whole.Size(), end)
		return nil, fault.Damaged(slice.Path, cause)
	}
	return sliceFile{io.NewSectionReader(whole, slice.Offset, slice.Size), whole}, nil
}
