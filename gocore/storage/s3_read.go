package storage

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

const (
	// maxRange is the most that one request reads. One connection is much slower than the store.
	maxRange = 8 << 20
	// maxBlocks is how many blocks an open file keeps.
	maxBlocks = 8
)

func (s *s3FS) ReadFile(ctx context.Context, path string) (data []byte, err error) {
	err = s.do(ctx, "read", path, func(r *request) error {
		object, err := r.client.GetObject(ctx, &s3.GetObjectInput{Bucket: r.bucket, Key: r.key}, r.inRegion)
		if err != nil {
			return err
		}
		defer func() { _ = object.Body.Close() }()
		size := aws.ToInt64(object.ContentLength)
		switch {
		case size > MaxWholeFile:
		case size > 0:
			data = make([]byte, size)
			_, err = io.ReadFull(object.Body, data)
		default:
			data, err = io.ReadAll(io.LimitReader(object.Body, MaxWholeFile+1))
			size = int64(len(data))
		}
		if size > MaxWholeFile {
			return fault.Corrupt.Errorf("%s has %d bytes, too many for a metadata file", path, size)
		}
		return brokenOff(err)
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func brokenOff(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errBrokenOff, err)
}

// Open implements FS. Given a size it makes no request, and the first read finds out if the file is missing.
func (s *s3FS) Open(ctx context.Context, path string, size int64) (File, error) {
	if size <= 0 {
		entry, err := s.Stat(ctx, path)
		if err != nil {
			return nil, err
		}
		size = entry.Size
	}
	return &s3File{fs: s, ctx: ctx, path: path, size: size}, nil
}

// s3File coalesces small reads. A request costs as much as a megabyte does, and the columns, indexes and
// streams that a scan asks for lie side by side. So a small read fetches the whole blocks around it, and
// its neighbours wait for that one request. The first read is exempt: it is often the only one.
type s3File struct {
	fs   *s3FS
	ctx  context.Context
	path string
	size int64

	mu      sync.Mutex
	started bool
	// blocks has the most recently used last.
	blocks []*block
}

type block struct {
	start, end int64
	load       func() ([]byte, error)
}

func (f *s3File) Size() int64    { return f.size }
func (f *s3File) ReadAhead() int { return f.fs.readAhead }

func (f *s3File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.blocks = nil
	return nil
}

func (f *s3File) ReadAt(buffer []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fault.Storage.Errorf("cannot read %s at the offset %d", f.path, offset)
	}
	n = int(min(int64(len(buffer)), max(f.size-offset, 0)))
	if n > 0 {
		if err := f.read(buffer[:n], offset); err != nil {
			return 0, err
		}
	}
	if n < len(buffer) {
		return n, io.EOF
	}
	return n, nil
}

func (f *s3File) read(buffer []byte, offset int64) error {
	b := f.blockFor(offset, offset+int64(len(buffer)))
	if b == nil {
		return f.fetch(buffer, offset)
	}
	data, err := b.load()
	if err == nil {
		copy(buffer, data[offset-b.start:])
	}
	return err
}

// blockFor returns the block that holds a stretch, or nil if that is better read by itself.
func (f *s3File) blockFor(start, end int64) *block {
	f.mu.Lock()
	defer f.mu.Unlock()
	var b *block
	blockSize := int64(f.fs.readAhead / 2)
	switch at := slices.IndexFunc(f.blocks, func(b *block) bool { return b.start <= start && end <= b.end }); {
	case at >= 0:
		b = f.blocks[at]
		f.blocks = slices.Delete(f.blocks, at, at+1)
	case !f.started || end-start > blockSize/2:
		f.started = true
		return nil
	default:
		b = &block{start: start - start%blockSize, end: min((end+blockSize-1)/blockSize*blockSize, f.size)}
		b.load = sync.OnceValues(func() ([]byte, error) {
			data := make([]byte, b.end-b.start)
			return data, f.fetch(data, b.start)
		})
		f.blocks = slices.Delete(f.blocks, 0, max(0, len(f.blocks)+1-maxBlocks))
	}
	f.blocks = append(f.blocks, b)
	return b
}

func (f *s3File) fetch(buffer []byte, offset int64) error {
	parts := slices.Collect(slices.Chunk(buffer, maxRange))
	return parallel.ForEach(f.ctx, len(parts), f.fs.connections, func(ctx context.Context, i int) error {
		return f.fs.do(ctx, "read", f.path, func(r *request) error {
			return f.getRange(ctx, r, parts[i], offset+int64(i)*maxRange)
		})
	})
}

func (f *s3File) getRange(ctx context.Context, r *request, buffer []byte, offset int64) error {
	span := fmt.Sprintf("%d-%d", offset, offset+int64(len(buffer))-1)
	input := &s3.GetObjectInput{Bucket: r.bucket, Key: r.key, Range: new("bytes=" + span)}
	object, err := r.client.GetObject(ctx, input, r.inRegion)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return fault.Corrupt.Errorf("%s has fewer than the %d bytes recorded for it", f.path, f.size)
	}
	if err != nil {
		return err
	}
	defer func() { _ = object.Body.Close() }()
	sent, total, isPart := strings.Cut(strings.TrimPrefix(aws.ToString(object.ContentRange), "bytes "), "/")
	if !isPart {
		// A store may answer a range that covers the file with the plain file.
		size := aws.ToInt64(object.ContentLength)
		sent, total = fmt.Sprintf("0-%d", size-1), strconv.FormatInt(size, 10)
	}
	switch size, err := strconv.ParseInt(total, 10, 64); {
	case err == nil && size != f.size:
		return fault.Corrupt.Errorf("%s has %d bytes, not the %d recorded for it", f.path, size, f.size)
	case sent != span:
		return fault.Storage.Errorf("cannot read %s: the store did not send the range that was asked for", f.path)
	}
	_, err = io.ReadFull(object.Body, buffer)
	return brokenOff(err)
}
