package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
	// tailSize is read first: it holds most footers with their page indexes, and a small file whole.
	tailSize        = 16 << 10
	maxMetadataSize = 256 << 20
)

type file struct {
	source storage.File
	tail   []byte
	footer
	// groupStarts has the first row of each row group, and then the file's row count.
	groupStarts []int64
}

// Open reads a file's footer.
func Open(source storage.File) (format.File, error) {
	if source.Size() < int64(len(magic)+trailerSize) {
		return nil, errors.New("it is too short for a Parquet file")
	}
	f := &file{source: source}
	tail := make([]byte, min(source.Size(), int64(max(tailSize, source.ReadAhead()))))
	if err := f.readAt(tail, source.Size()-int64(len(tail))); err != nil {
		return nil, err
	}
	f.tail = tail
	switch {
	case bytes.HasSuffix(tail, []byte(encryptedMagic)):
		return nil, errEncrypted
	case !bytes.HasSuffix(tail, []byte(magic)):
		return nil, errors.New("it does not end as a Parquet file does")
	}
	size := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailerSize:]))
	data, err := f.readMetadata(extent{source.Size() - trailerSize - size, size})
	if err == nil {
		f.footer, err = parseFooter(data)
	}
	if err != nil {
		return nil, fmt.Errorf("its footer: %w", err)
	}
	if f.encrypted {
		return nil, errEncrypted
	}
	return f, f.placeGroups()
}

var errEncrypted = fault.Unsupported.Errorf("encrypted Parquet files are not supported")

func (f *file) placeGroups() error {
	f.groupStarts = make([]int64, 1, len(f.groups)+1)
	var rows int64
	for _, group := range f.groups {
		if len(group.chunks) != f.schema.leaves || group.rows < 0 || group.rows > f.rows-rows {
			return errors.New("a row group does not fit the file's schema or row count")
		}
		rows += group.rows
		f.groupStarts = append(f.groupStarts, rows)
	}
	if rows != f.rows {
		return errors.New("its row groups do not add up to its row count")
	}
	return nil
}

func (f *file) Rows() (int64, error) { return f.rows, nil }

func (f *file) holds(offset, size int64) bool {
	return offset >= 0 && size >= 0 && offset <= f.source.Size() && size <= f.source.Size()-offset
}

func (f *file) readAt(buffer []byte, offset int64) error {
	n, err := f.source.ReadAt(buffer, offset)
	if n == len(buffer) {
		return nil
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// inTail returns a part of the file if the tail holds it.
func (f *file) inTail(part extent) ([]byte, bool) {
	start := part.offset - (f.source.Size() - int64(len(f.tail)))
	if start < 0 || !f.holds(part.offset, part.size) {
		return nil, false
	}
	return f.tail[start : start+part.size], true
}

func (f *file) readMetadata(part extent) ([]byte, error) {
	if data, held := f.inTail(part); held {
		return data, nil
	}
	if part.size > maxMetadataSize || !f.holds(part.offset, part.size) {
		return nil, fmt.Errorf("%d bytes of metadata at %d do not fit", part.size, part.offset)
	}
	data := make([]byte, part.size)
	return data, f.readAt(data, part.offset)
}

func (f *file) readIndex(part extent, into any) error {
	data, err := f.readMetadata(part)
	if err == nil {
		err = decodeThrift(data, into)
	}
	if err != nil {
		return fmt.Errorf("a page index: %w", err)
	}
	return nil
}

// pageLocations returns a column chunk's offset index, or nil if it has none.
func (f *file) pageLocations(group int, chunk *chunkMeta) ([]pq.PageLocation, error) {
	if chunk.offsetIndex.size == 0 {
		return nil, nil
	}
	var index pq.OffsetIndex
	if err := f.readIndex(chunk.offsetIndex, &index); err != nil {
		return nil, err
	}
	previous := int64(-1)
	for i, page := range index.PageLocations {
		if page.FirstRowIndex <= previous || page.FirstRowIndex >= f.groups[group].rows ||
			(i == 0 && page.FirstRowIndex != 0) {
			return nil, errors.New("an offset index is out of order")
		}
		previous = page.FirstRowIndex
	}
	return index.PageLocations, nil
}
