// Package codec holds the decompressors that Parquet, ORC and Avro files need. The caller owns the output
// and so bounds it, whatever the input claims. Everything here is safe for concurrent use.
package codec

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/paimon-go/paimon_go/gocore/internal/unzstd"
)

// Decompressor expands src into dst and returns the number of bytes written. It fails if they do not fit.
type Decompressor func(dst, src []byte) (int, error)

// Slack is how much of dst's spare capacity a Decompressor may overwrite. Zstd is quicker if it has that much.
const Slack = 32

// ErrTooLarge says that the output did not fit.
var ErrTooLarge = errors.New("a compressed block expands to more than it may")

// Expand decompresses a block of unknown size, up to limit bytes. It reuses buffer if that is large enough.
func (d Decompressor) Expand(buffer, src []byte, limit int) ([]byte, error) {
	const smallest = 2 * zstdBlockSize
	for size := min(max(cap(buffer), smallest, 2*len(src)), limit); ; size = min(4*size, limit) {
		if cap(buffer) < size {
			buffer = make([]byte, size)
		}
		n, err := d(buffer[:size], src)
		if !errors.Is(err, ErrTooLarge) || size == limit {
			return buffer[:n], err
		}
	}
}

// None copies.
func None(dst, src []byte) (int, error) {
	if len(src) > len(dst) {
		return 0, ErrTooLarge
	}
	return copy(dst, src), nil
}

const zstdBlockSize = 128 << 10

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// Zstd reads Zstandard frames.
func Zstd(dst, src []byte) (int, error) {
	size, ok := unzstd.Decode(dst, src)
	if ok {
		return size, nil
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0:min(cap(dst), len(dst)+Slack)])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded), len(out) > len(dst):
		return 0, ErrTooLarge
	case err != nil && len(out)+zstdBlockSize > len(dst):
		// In a frame that does not state its size, the decoder takes a lack of room for damage.
		return 0, fmt.Errorf("%w, or is malformed: %w", ErrTooLarge, err)
	case err != nil:
		return 0, err
	case len(out) > 0 && &out[0] != &dst[0]:
		// The decoder moves its output when it wants room for a whole block.
		copy(dst, out)
	}
	return len(out), nil
}

// Snappy reads one raw Snappy block.
func Snappy(dst, src []byte) (int, error) {
	size, err := s2.DecodedLen(src)
	if err != nil {
		return 0, err
	}
	if size > len(dst) {
		return 0, ErrTooLarge
	}
	out, err := s2.Decode(dst[:size:size], src)
	return len(out), err
}

// LZ4 reads one raw LZ4 block.
func LZ4(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst[:len(dst):len(dst)]) }

// HadoopLZ4 reads what Parquet calls LZ4: Hadoop's framing or, as some writers took it, one raw block.
func HadoopLZ4(dst, src []byte) (int, error) {
	n, err := hadoopFrames(LZ4, dst, src)
	if err == nil {
		return n, nil
	}
	return LZ4(dst, src)
}

// HadoopLZO reads LZO1X in Hadoop's framing.
func HadoopLZO(dst, src []byte) (int, error) { return hadoopFrames(LZO, dst, src) }

// hadoopFrames reads frames that each hold their expanded size, and then sized blocks that add up to it.
func hadoopFrames(decompress Decompressor, dst, src []byte) (int, error) {
	written, frameEnd := 0, 0
	for len(src) >= 4 {
		size := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		switch {
		case written == frameEnd && size > len(dst)-written:
			return 0, ErrTooLarge
		case written == frameEnd:
			frameEnd += size
		case size > len(src):
			return 0, io.ErrUnexpectedEOF
		default:
			n, err := decompress(dst[written:frameEnd], src[:size])
			if err != nil {
				return 0, err
			}
			written, src = written+n, src[size:]
		}
	}
	if len(src) > 0 || written != frameEnd {
		return 0, io.ErrUnexpectedEOF
	}
	return written, nil
}

var (
	inflaters   = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Deflate reads a DEFLATE stream without a header, which ORC calls ZLIB.
func Deflate(dst, src []byte) (int, error) {
	reader := inflaters.Get().(io.Reader)
	defer inflaters.Put(reader)
	if err := reader.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
		return 0, err
	}
	return drain(dst, reader)
}

// Gzip reads gzip members.
func Gzip(dst, src []byte) (int, error) {
	reader := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	if err := reader.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	return drain(dst, reader)
}

// Brotli reads a Brotli stream.
func Brotli(dst, src []byte) (int, error) { return drain(dst, brotli.NewReader(bytes.NewReader(src))) }

// Bzip2 reads a bzip2 stream.
func Bzip2(dst, src []byte) (int, error) { return drain(dst, bzip2.NewReader(bytes.NewReader(src))) }

// XZ reads an xz stream.
func XZ(dst, src []byte) (int, error) {
	reader, err := xz.NewReader(bytes.NewReader(src))
	if err != nil {
		return 0, err
	}
	return drain(dst, reader)
}

// drain reads a stream to its end, where its checksum is verified.
func drain(dst []byte, reader io.Reader) (int, error) {
	for written := 0; ; {
		room := dst[written:]
		if len(room) == 0 {
			room = make([]byte, 1)
		}
		n, err := reader.Read(room)
		written += n
		switch {
		case written > len(dst):
			return 0, ErrTooLarge
		case errors.Is(err, io.EOF):
			return written, nil
		case err != nil:
			return 0, err
		}
	}
}
