package parquet

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sort"

	"github.com/parquet-go/bitpack"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/codec"
)

const (
	// headerGuess is read past each page, so that the next header usually needs no read of its own.
	headerGuess   = 256
	smallPage     = 4 << 10
	maxHeaderSize = 16 << 20
	// padding follows every decoded page, for the loops that read or write past its end.
	padding = max(bitpack.PaddingInt64, column.ShortValue, codec.Slack)
)

// chunk reads the pages of one column in one row group.
type chunk struct {
	file   *file
	arena  *column.Arena
	group  int
	meta   chunkMeta
	endRow int64
	// The pages lie from start up to end in the file, and the next header at next.
	start, next, end int64

	locations       []pq.PageLocation
	locationsLoaded bool

	// window holds the file's bytes from windowStart.
	window      []byte
	windowStart int64
	header      pageHeader
	decoded     []byte
}

func (c *chunk) open(f *file, arena *column.Arena, group, leaf int) error {
	meta, err := parseChunk(f.groups[group].chunks[leaf])
	switch {
	case err != nil:
		return err
	case meta.inOtherFile:
		return fault.Unsupported.Errorf("Parquet columns that lie in another file are not supported")
	case !f.holds(meta.pages.offset, meta.pages.size):
		return errors.New("a column chunk lies outside the file")
	}
	start := meta.pages.offset
	*c = chunk{
		file: f, arena: arena, group: group, meta: meta, endRow: f.groupStarts[group+1],
		start: start, next: start, end: start + meta.pages.size, window: c.window[:0], decoded: c.decoded,
	}
	return nil
}

func (c *chunk) atEnd() bool { return c.next >= c.end }

// jumpTowards moves to the page that holds a row, if the chunk has an offset index and that page starts
// after the current row. It returns the page's first row, or else the current one.
func (c *chunk) jumpTowards(row, current int64) (int64, error) {
	if !c.locationsLoaded {
		var err error
		c.locations, err = c.file.pageLocations(c.group, &c.meta)
		if err != nil {
			return 0, err
		}
		c.locationsLoaded = true
	}
	first := c.file.groupStarts[c.group]
	page := sort.Search(len(c.locations), func(i int) bool { return first+c.locations[i].FirstRowIndex > row }) - 1
	if page < 0 || first+c.locations[page].FirstRowIndex <= current {
		return current, nil
	}
	c.next = c.locations[page].Offset
	return first + c.locations[page].FirstRowIndex, nil
}

// bytesAt returns at least size bytes of the chunk. They last until the next call.
func (c *chunk) bytesAt(offset int64, size int) ([]byte, error) {
	if offset < c.start || size < 0 || int64(size) > c.end-offset {
		return nil, errors.New("a page lies outside its column chunk")
	}
	if data, held := c.file.inTail(extent{offset, c.end - offset}); held {
		return data, nil
	}
	if offset < c.windowStart || offset+int64(size) > c.windowStart+int64(len(c.window)) {
		wanted := min(c.end-offset, int64(max(size+headerGuess, c.file.source.ReadAhead())))
		c.window, c.windowStart = column.Resize(c.arena, c.window, int(wanted)), offset
		if err := c.file.readAt(c.window, offset); err != nil {
			c.window = c.window[:0]
			return nil, err
		}
	}
	return c.window[offset-c.windowStart:], nil
}

func (c *chunk) headerAt(offset int64, header *pageHeader) error {
	for guess := int64(headerGuess); ; guess *= 16 {
		data, err := c.bytesAt(offset, int(min(guess, c.end-offset)))
		if err != nil {
			return err
		}
		err = header.parse(data)
		if errors.Is(err, io.ErrUnexpectedEOF) && guess < min(c.end-offset, maxHeaderSize) {
			continue
		}
		if err != nil {
			return fmt.Errorf("a page header: %w", err)
		}
		header.bodyStart = offset + int64(header.size)
		return nil
	}
}

// nextDataHeader moves past the next data page, and returns its header.
func (c *chunk) nextDataHeader() (*pageHeader, error) {
	for !c.atEnd() {
		if err := c.headerAt(c.next, &c.header); err != nil {
			return nil, err
		}
		c.next = c.header.bodyStart + int64(c.header.storedSize)
		if c.header.kind == pq.DataPage || c.header.kind == pq.DataPageV2 {
			return &c.header, nil
		}
	}
	return nil, errors.New("a column chunk has fewer rows than its row group")
}

// body returns a data page's bytes, decompressed and followed by padding. They last until the next call.
func (c *chunk) body(header *pageHeader) (data []byte, err error) {
	c.decoded, err = c.decompress(header, c.decoded)
	if c.file.source.ReadAhead() == 0 && len(c.window) > smallPage {
		// Nothing of use is left in it, and the next column can have the buffer while that is still in the cache.
		column.Release(c.arena, c.window)
		c.window = nil
	}
	return c.decoded, err
}

// dictionary returns the chunk's dictionary page, for the caller to release, and its number of values.
func (c *chunk) dictionary() (data []byte, size int, err error) {
	var header pageHeader
	if err := c.headerAt(c.start, &header); err != nil {
		return nil, 0, err
	}
	if header.kind != pq.DictionaryPage {
		return nil, 0, errors.New("a page refers to a dictionary that its column chunk lacks")
	}
	data, err = c.decompress(&header, nil)
	return data, header.entries, err
}

func (c *chunk) decompress(header *pageHeader, buffer []byte) ([]byte, error) {
	stored, err := c.bytesAt(header.bodyStart, header.storedSize)
	if err != nil {
		return buffer, err
	}
	stored = stored[:header.storedSize]
	if header.checksum != 0 && header.checksum != crc32.ChecksumIEEE(stored) {
		return buffer, errors.New("a page fails its checksum")
	}
	size := header.decodedSize
	buffer = column.Resize(c.arena, buffer, size+padding)[:size]
	// A version 2 page keeps its levels out of the compressed part.
	kind, levels := c.meta.codec, max(header.repetitions.length+header.definitions.length, 0)
	if levels > min(size, len(stored)) {
		return buffer, errors.New("a page's levels are longer than the page")
	}
	if header.uncompressed {
		kind = pq.Uncompressed
	}
	copy(buffer, stored[:levels])
	if size == levels {
		return buffer, nil
	}
	return buffer, decompress(kind, buffer[levels:], stored[levels:])
}
