package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/codec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Magic is how a file starts.
const Magic = "Obj\x01"

const (
	syncSize = 16
	// maxHeaderSize and maxBlockSize bound memory. Writers close a block at about 64 KiB, or after one larger row.
	maxHeaderSize = 16 << 20
	maxBlockSize  = 256 << 20
	// maxBlockPrefix is the most that a block's count and size take.
	maxBlockPrefix = 2 * binary.MaxVarintLen64

	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
)

// decompressors has nil for blocks that are not compressed.
var decompressors = map[string]codec.Decompressor{
	"": nil, "null": nil, "deflate": codec.Deflate, "snappy": checkedSnappy, "zstandard": codec.Zstd,
	"bzip2": codec.Bzip2, "xz": codec.XZ,
}

// checkedSnappy reads a Snappy block that is followed by the CRC-32 of its content.
func checkedSnappy(dst, src []byte) (int, error) {
	if len(src) < crc32.Size {
		return 0, storage.ErrCutShort
	}
	src, sum := src[:len(src)-crc32.Size], src[len(src)-crc32.Size:]
	n, err := codec.Snappy(dst, src)
	if err == nil && crc32.ChecksumIEEE(dst[:n]) != binary.BigEndian.Uint32(sum) {
		return 0, errors.New("a Snappy block fails its checksum")
	}
	return n, err
}

// source reads a file front to back through a buffer.
type source struct {
	file      storage.File
	size      int64
	readAhead int64
	// buffer holds the bytes from start on.
	buffer []byte
	start  int64
}

// peek returns the n bytes at offset, or as many as the file has. They are valid until the next call.
func (s *source) peek(offset, n int64) ([]byte, error) {
	n = min(n, s.size-offset)
	if offset < s.start || offset+n > s.start+int64(len(s.buffer)) {
		size := min(max(n, s.readAhead), s.size-offset)
		if int64(cap(s.buffer)) < size {
			s.buffer = make([]byte, size)
		}
		s.buffer, s.start = s.buffer[:size], offset
		if err := storage.ReadFull(s.file, s.buffer, offset); err != nil {
			s.buffer = nil
			return nil, err
		}
	}
	return s.buffer[offset-s.start:][:n], nil
}

type header struct {
	schema *schema
	// schemaText lies in the bytes that were parsed.
	schemaText []byte
	decompress codec.Decompressor
	sync       [syncSize]byte
	size       int64
}

func readHeader(s *source) (header, error) {
	for size := int64(16 << 10); ; size *= 4 {
		data, err := s.peek(0, size)
		if err != nil {
			return header{}, err
		}
		h, err := parseHeader(data)
		switch {
		case !errors.Is(err, storage.ErrCutShort) || size >= s.size:
			return h, err
		case size >= maxHeaderSize:
			return h, fmt.Errorf("its Avro header has more than %d bytes", maxHeaderSize)
		}
	}
}

func parseHeader(data []byte) (h header, err error) {
	c := cursor{data: data}
	magic := c.take(int64(len(Magic)))
	if c.err == nil && string(magic) != Magic {
		return h, errors.New("it is not an Avro file")
	}
	var codecName []byte
	for items := c.count(); items > 0; items = c.count() {
		for ; items > 0 && c.err == nil; items-- {
			switch key, value := c.bytes(), c.bytes(); string(key) {
			case schemaKey:
				h.schemaText = value
			case codecKey:
				codecName = value
			}
		}
	}
	copy(h.sync[:], c.take(syncSize))
	if c.err != nil {
		return h, storage.ErrCutShort
	}
	var known bool
	h.decompress, known = decompressors[string(codecName)]
	if !known {
		return h, fault.Unsupported.Errorf("the Avro codec %.40q is not supported", codecName)
	}
	h.size = int64(c.at)
	h.schema, err = parseSchema(h.schemaText)
	return h, err
}

// SchemaOf returns the JSON schema in the header of a whole file. It shares the file's memory.
func SchemaOf(data []byte) ([]byte, error) {
	h, err := parseHeader(data)
	return h.schemaText, err
}

// blocks walks through a file's blocks.
type blocks struct {
	source
	header *header
	// The current block has rows rows, stored from body up to its sync marker, which ends at end.
	rows, body, end int64
	expanded        []byte
}

// next moves to the next block without reading its rows. It returns false at the end of the file.
func (b *blocks) next() (bool, error) {
	b.end = max(b.end, b.header.size)
	if b.end == b.size {
		return false, nil
	}
	prefix, err := b.peek(b.end, maxBlockPrefix)
	if err != nil {
		return false, err
	}
	c := cursor{data: prefix}
	rows, size := c.long(), c.long()
	body := b.end + int64(c.at)
	switch {
	case c.err != nil || size > b.size-body-syncSize:
		return false, storage.ErrCutShort
	case rows < 0 || rows > maxBlockSize || size < 0 || size > maxBlockSize:
		return false, fmt.Errorf("an Avro block claims %d rows in %d bytes", rows, size)
	}
	b.rows, b.body, b.end = rows, body, body+size+syncSize
	return true, nil
}

// load returns a cursor at the current block's first row.
func (b *blocks) load() (cursor, error) {
	data, err := b.peek(b.body, b.end-b.body)
	if err != nil {
		return cursor{}, err
	}
	data, inSync := bytes.CutSuffix(data, b.header.sync[:])
	if !inSync {
		return cursor{}, errors.New("an Avro block does not end in the file's sync marker")
	}
	if b.header.decompress != nil {
		b.expanded, err = b.header.decompress.Expand(b.expanded, data, maxBlockSize)
		if err != nil {
			return cursor{}, err
		}
		data = b.expanded
	}
	if b.rows > int64(len(data)) {
		return cursor{}, fmt.Errorf("an Avro block claims %d rows in %d bytes", b.rows, len(data))
	}
	return cursor{data: data}, nil
}

// finish checks a cursor that has passed the last row of its block.
func (c *cursor) finish() error {
	if c.err == nil && c.left() > 0 {
		return errors.New("an Avro block holds more than its rows")
	}
	return c.err
}
