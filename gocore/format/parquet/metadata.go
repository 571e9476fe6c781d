package parquet

import (
	"bytes"
	"errors"
	"sync/atomic"

	pq "github.com/parquet-go/parquet-go/format"
)

// The field ids in this file are those of parquet.thrift. Footers and page headers are picked apart by hand,
// because decoding them whole, by reflection, was most of the cost of a small file.

type footer struct {
	schema    *schema
	rows      int64
	groups    []rowGroup
	createdBy []byte
	encrypted bool
}

type rowGroup struct {
	rows, decodedSize int64
	// chunks are the column chunks, not yet decoded.
	chunks [][]byte
}

func parseFooter(data []byte) (f footer, err error) {
	r := &thriftReader{data: data, kind: thriftStruct}
	var elements []byte
	for id := range r.fields() {
		switch id {
		case 2:
			elements = r.raw(r.kind)
		case 3:
			f.rows = r.int()
		case 4:
			for range r.elements() {
				f.groups = append(f.groups, parseRowGroup(r))
			}
		case 6:
			f.createdBy = r.bytes()
		case 8:
			f.encrypted = true
		}
	}
	if r.err != nil {
		return f, r.err
	}
	f.schema, err = schemaOf(elements)
	return f, err
}

func parseRowGroup(r *thriftReader) (group rowGroup) {
	for id := range r.fields() {
		switch id {
		case 1:
			for range r.elements() {
				group.chunks = append(group.chunks, r.raw(r.kind))
			}
		case 2:
			group.decodedSize = r.int()
		case 3:
			group.rows = r.int()
		}
	}
	if len(group.chunks) == 0 {
		r.fail(errThrift)
	}
	return group
}

type schema struct {
	encoded []byte
	root    *node
	leaves  int
}

// lastSchema spares the files of one table from decoding their common schema again.
var lastSchema atomic.Pointer[schema]

func schemaOf(elements []byte) (*schema, error) {
	if last := lastSchema.Load(); last != nil && bytes.Equal(last.encoded, elements) {
		return last, nil
	}
	// The list becomes the first and only field of a struct.
	wrapped := append(append([]byte{1<<4 | thriftList}, elements...), 0)
	var decoded struct {
		Elements []pq.SchemaElement `thrift:"1,required"`
	}
	err := decodeThrift(wrapped, &decoded)
	s := &schema{encoded: wrapped[1 : len(wrapped)-1]}
	if err == nil {
		s.root, s.leaves, err = parseSchema(decoded.Elements)
	}
	if err == nil {
		lastSchema.Store(s)
	}
	return s, err
}

// extent is a part of the file.
type extent struct{ offset, size int64 }

type chunkMeta struct {
	codec                           pq.CompressionCodec
	pages, offsetIndex, columnIndex extent
	inOtherFile                     bool
	// pageCount is 0 if it was not recorded.
	decodedSize, pageCount int64
	// least and greatest are empty, and nulls is -1, where they were not recorded.
	least, greatest []byte
	nulls           int64
}

func parseChunk(data []byte) (chunkMeta, error) {
	r, c := &thriftReader{data: data, kind: thriftStruct}, chunkMeta{nulls: -1}
	for id := range r.fields() {
		switch id {
		case 1:
			c.inOtherFile = len(r.bytes()) > 0
		case 3:
			c.parseColumn(r)
		case 4:
			c.offsetIndex.offset = r.int()
		case 5:
			c.offsetIndex.size = r.int()
		case 6:
			c.columnIndex.offset = r.int()
		case 7:
			c.columnIndex.size = r.int()
		}
	}
	return c, r.err
}

func (c *chunkMeta) parseColumn(r *thriftReader) {
	var dictionary int64
	for id := range r.fields() {
		switch id {
		case 4:
			c.codec = pq.CompressionCodec(r.int())
		case 6:
			c.decodedSize = r.int()
		case 7:
			c.pages.size = r.int()
		case 9:
			c.pages.offset = r.int()
		case 11:
			dictionary = r.int()
		case 12:
			for id := range r.fields() {
				switch id {
				case 3:
					c.nulls = r.int()
				case 5:
					c.greatest = r.bytes()
				case 6:
					c.least = r.bytes()
				}
			}
		case 13:
			c.countPages(r)
		}
	}
	if dictionary > 0 {
		c.pages.offset = min(c.pages.offset, dictionary)
	}
}

func (c *chunkMeta) countPages(r *thriftReader) {
	for range r.elements() {
		for id := range r.fields() {
			if id == 3 {
				c.pageCount += r.int()
			}
		}
	}
}

// pageHeader is what the headers of dictionary pages and of both versions of data pages say.
type pageHeader struct {
	kind                    pq.PageType
	storedSize, decodedSize int
	// checksum is 0 if there is none.
	checksum     uint32
	uncompressed bool
	// entries counts a data page's levels, or a dictionary's values.
	entries                  int
	encoding                 pq.Encoding
	repetitions, definitions levelLayout
	// size is the header's own, and bodyStart where in the file it ends.
	size      int
	bodyStart int64
}

type levelLayout struct {
	encoding pq.Encoding
	// length is -1 if the levels start with their own length.
	length int
}

func (h *pageHeader) parse(data []byte) error {
	*h = pageHeader{entries: -1}
	r := &thriftReader{data: data, kind: thriftStruct}
	for id := range r.fields() {
		switch id {
		case 1:
			h.kind = pq.PageType(r.int())
		case 2:
			h.decodedSize = r.int32()
		case 3:
			h.storedSize = r.int32()
		case 4:
			h.checksum = uint32(r.int())
		case 5, 7:
			h.parseVersion1(r)
		case 8:
			h.parseVersion2(r)
		}
	}
	h.size = len(data) - len(r.data)
	if r.err == nil && (min(h.storedSize, h.decodedSize) < 0 || h.decodedSize > MaxPageSize) {
		return errors.New("a page has a negative size, or one of more than 1 GiB")
	}
	return r.err
}

// parseVersion1 also reads a dictionary page's header, which starts alike.
func (h *pageHeader) parseVersion1(r *thriftReader) {
	h.repetitions.length, h.definitions.length = -1, -1
	for id := range r.fields() {
		switch {
		case id == 1:
			h.entries = r.int32()
		case id == 2:
			h.encoding = pq.Encoding(r.int())
		case id == 3 && r.kind == thriftInt32:
			h.definitions.encoding = pq.Encoding(r.int())
		case id == 4:
			h.repetitions.encoding = pq.Encoding(r.int())
		}
	}
}

func (h *pageHeader) parseVersion2(r *thriftReader) {
	h.repetitions, h.definitions = levelLayout{encoding: pq.RLE}, levelLayout{encoding: pq.RLE}
	for id := range r.fields() {
		switch id {
		case 1:
			h.entries = r.int32()
		case 4:
			h.encoding = pq.Encoding(r.int())
		case 5:
			h.definitions.length = r.int32()
		case 6:
			h.repetitions.length = r.int32()
		case 7:
			h.uncompressed = r.kind == thriftFalse
		}
	}
	if min(h.repetitions.length, h.definitions.length) < 0 {
		r.fail(errThrift)
	}
}
