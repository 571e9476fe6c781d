package avro

import (
	"fmt"
	"slices"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// minReadAhead spares a local file a system call for each block.
const minReadAhead = 256 << 10

type file struct {
	stored storage.File
	header header
	// head is the start of the file, and often all of it.
	head []byte
}

// Open reads a data file's header.
func Open(stored storage.File) (format.File, error) {
	s := source{file: stored, size: stored.Size(), readAhead: int64(stored.ReadAhead())}
	h, err := readHeader(&s)
	if err != nil {
		return nil, err
	}
	return &file{stored: stored, header: h, head: s.buffer}, nil
}

func (f *file) blocks(readAhead int) *blocks {
	s := source{file: f.stored, size: f.stored.Size(), readAhead: int64(max(readAhead, f.stored.ReadAhead()))}
	s.buffer = slices.Clone(f.head)
	return &blocks{source: s, header: &f.header}
}

// Rows implements format.File. Avro has no footer, so it visits every block.
func (f *file) Rows() (int64, error) {
	b := f.blocks(0)
	for rows := int64(0); ; rows += b.rows {
		if found, err := b.next(); !found {
			return rows, err
		}
	}
}

// Zones implements format.File. Avro has no statistics.
func (*file) Zones(types.Field, column.Ranges) ([]format.Zone, error) { return nil, nil }

// Reader implements format.File.
func (f *file) Reader(fields []types.Field) (format.Reader, error) {
	rowType := types.RowOf(fields...)
	decode, err := newDecoder(f.header.schema.root, rowType)
	if err != nil {
		return nil, err
	}
	arena := column.NewArena()
	return &reader{blocks: f.blocks(minReadAhead), decode: decode, arena: arena, window: column.New(arena, rowType)}, nil
}

// reader decodes all of its fields when the first is asked for, because Avro stores whole rows.
type reader struct {
	mu     sync.Mutex
	blocks *blocks
	decode decoder
	arena  *column.Arena
	// cursor is at row next of the file, in a block that ends before row blockEnd.
	cursor         cursor
	next, blockEnd int64
	// window holds the rows that were last asked for.
	window     *column.Vector
	windowRows column.Ranges
	err        error
}

func (r *reader) Close() { r.arena.Free() }

func (r *reader) Append(dst *column.Vector, field int, rows column.Ranges) error {
	if len(rows) == 0 {
		return nil
	}
	if err := r.moveWindow(rows, dst.Arena()); err != nil {
		return err
	}
	dst.AppendAll(r.window.Children[field])
	return nil
}

// moveWindow decodes some rows, within the limit of the arena that they are meant for.
func (r *reader) moveWindow(rows column.Ranges, target *column.Arena) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil || slices.Equal(rows, r.windowRows) {
		return r.err
	}
	if rows[0].Start < r.next {
		return fault.Internal.Errorf("an Avro reader at row %d was asked for row %d", r.next, rows[0].Start)
	}
	r.window.Reset()
	r.windowRows = append(r.windowRows[:0], rows...)
	r.arena.LimitLike(target)
	r.err = r.readAll(rows)
	return r.err
}

func (r *reader) readAll(rows column.Ranges) (err error) {
	// The other fields must learn too that the window outgrew its arena.
	defer fault.Recover(&err)
	for _, part := range rows {
		if err := r.read(part); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) read(part column.Range) error {
	for r.next < part.End {
		if wanted := max(r.next, part.Start); wanted >= r.blockEnd {
			if err := r.seekBlock(wanted); err != nil {
				return err
			}
		}
		for ; r.next < part.Start && r.cursor.err == nil; r.next++ {
			r.blocks.header.schema.root.skip(&r.cursor)
		}
		for end := min(part.End, r.blockEnd); r.next < end && r.cursor.err == nil; r.next++ {
			r.decode(&r.cursor, r.window)
		}
		if r.next == r.blockEnd || r.cursor.err != nil {
			if err := r.cursor.finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

// seekBlock loads the block that holds a row, without decompressing those before it.
func (r *reader) seekBlock(row int64) (err error) {
	for row >= r.blockEnd {
		found, err := r.blocks.next()
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("%w: it ends after %d rows", storage.ErrCutShort, r.blockEnd)
		}
		r.next, r.blockEnd = r.blockEnd, r.blockEnd+r.blocks.rows
	}
	r.cursor, err = r.blocks.load()
	return err
}

// expandBuffers spares each small file a buffer of its own.
var expandBuffers = sync.Pool{New: func() any { return new([]byte) }}

// ReadAll decodes a whole file a few rows at a time. It refills rows, a vector of a ROW type, before each
// call of visit. The decoder is cached by that type's address, so the type should be a global.
func ReadAll(data []byte, rows *column.Vector, visit func() error) error {
	const batchRows = 1024
	h, err := parseHeader(data)
	if err != nil {
		return err
	}
	decode, err := h.schema.decoder(rows.Type)
	if err != nil {
		return err
	}
	buffer := expandBuffers.Get().(*[]byte)
	b := blocks{source: source{size: int64(len(data)), buffer: data}, header: &h, expanded: *buffer}
	defer func() {
		*buffer = b.expanded
		expandBuffers.Put(buffer)
	}()
	for total := 0; ; {
		if found, err := b.next(); !found {
			return err
		}
		c, err := b.load()
		total += len(c.data)
		if total > storage.MaxWholeFile {
			return fmt.Errorf("it expands to more than %d bytes", storage.MaxWholeFile)
		}
		for left := b.rows; left > 0 && err == nil; left -= batchRows {
			rows.Reset()
			for i := min(left, batchRows); i > 0 && c.err == nil; i-- {
				decode(&c, rows)
			}
			err = c.err
			if err == nil {
				err = visit()
			}
		}
		if err == nil {
			err = c.finish()
		}
		if err != nil {
			return err
		}
	}
}

func (s *schema) decoder(t *types.Type) (decoder, error) {
	if known, ok := s.decoders.Load(t); ok {
		return known.(decoder), nil
	}
	decode, err := newDecoder(s.root, t)
	if err == nil {
		s.decoders.Store(t, decode)
	}
	return decode, err
}
