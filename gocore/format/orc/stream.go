package orc

import (
	"encoding/binary"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format/codec"
)

const (
	chunkHeaderSize = 3
	// minReadAhead spares a local file a system call for each chunk.
	minReadAhead = 256 << 10
)

var (
	errStreamEnd = errors.New("an ORC stream ends before its values do")
	errPosition  = errors.New("an ORC row index points outside its stream")
)

// decoding is what the streams of one top-level field share. It keeps their first error. From then on they
// give zeros, so loops need check only once for each batch of values.
type decoding struct {
	file  *file
	arena *column.Arena
	err   error
}

func newDecoding(f *file) *decoding { return &decoding{file: f, arena: column.NewArena()} }

func (d *decoding) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// positions are what is left of a row group's positions. Each decoder takes its own from the front.
type positions []uint64

func (d *decoding) nextPosition(p *positions, limit int64) int64 {
	if len(*p) == 0 || (*p)[0] > uint64(limit) {
		d.fail(errPosition)
		return 0
	}
	position := (*p)[0]
	*p = (*p)[1:]
	return int64(position)
}

// stream reads an extent of the file, a chunk at a time. A compressed chunk starts with three bytes: its
// size, and in the lowest bit whether it is stored as it is.
type stream struct {
	*decoding
	at extent
	// ready is the unread part of the current chunk, and next the offset of the chunk after it.
	ready []byte
	next  int64
	// raw holds the file's bytes from rawOffset on.
	raw       []byte
	rawOffset int64
	expanded  []byte
	stitched  []byte
}

// open moves to the start of another extent, and keeps the buffers.
func (s *stream) open(at extent) { s.at, s.next, s.ready, s.raw = at, at.offset, nil, s.raw[:0] }

func (s *stream) atEnd() bool { return len(s.ready) == 0 && s.next == s.at.end() }

func (s *stream) seek(p *positions) {
	s.next, s.ready = s.at.offset+s.nextPosition(p, s.at.size), nil
	if s.file.decompress != nil {
		s.skip(int(s.nextPosition(p, maxChunkSize)))
	}
}

func (s *stream) skip(n int) {
	for n > 0 && s.err == nil {
		n -= len(s.some(n))
	}
}

// takeRaw returns the next n bytes as the file has them. They are valid until the next call.
func (s *stream) takeRaw(n int64) []byte {
	if n > s.at.end()-s.next {
		s.fail(errStreamEnd)
	}
	start := s.next - s.rawOffset
	if s.err == nil && (start < 0 || start+n > int64(len(s.raw))) {
		size := min(max(n, minReadAhead, int64(s.file.stored.ReadAhead())), s.at.end()-s.next)
		s.raw, s.rawOffset, start = column.Resize(s.arena, s.raw, int(size)), s.next, 0
		s.fail(s.file.readAt(s.raw, s.next))
	}
	if s.err != nil {
		return nil
	}
	s.next += n
	return s.raw[start : start+n]
}

func (s *stream) nextChunk() {
	if s.file.decompress == nil {
		s.ready = s.takeRaw(min(max(s.at.end()-s.next, 1), minReadAhead))
		return
	}
	header := s.takeRaw(chunkHeaderSize)
	if s.err != nil {
		return
	}
	word := int64(header[0]) | int64(header[1])<<8 | int64(header[2])<<16
	s.ready = s.takeRaw(word >> 1)
	if word&1 == 1 || s.err != nil {
		return
	}
	s.expanded = column.Resize(s.arena, s.expanded, s.file.chunkSize+codec.Slack)
	n, err := s.file.decompress(s.expanded[:s.file.chunkSize], s.ready)
	s.ready = nil
	if err == nil {
		s.ready = s.expanded[:n]
	}
	s.fail(err)
}

// some returns from one to n bytes, or none after an error. They are valid until the next call.
func (s *stream) some(n int) []byte {
	for len(s.ready) == 0 && s.err == nil {
		s.nextChunk()
	}
	part := s.ready[:min(n, len(s.ready))]
	s.ready = s.ready[len(part):]
	return part
}

func (s *stream) fill(out []byte) {
	for len(out) > 0 && s.err == nil {
		out = out[copy(out, s.some(len(out))):]
	}
	clear(out)
}

// take returns the next n bytes, a run's worth at most, with at least eight more of capacity after them.
func (s *stream) take(n int) []byte {
	if n <= len(s.ready) && n+8 <= cap(s.ready) {
		part := s.ready[:n]
		s.ready = s.ready[n:]
		return part
	}
	s.stitched = column.Resize(s.arena, s.stitched, n+8)[:n]
	s.fill(s.stitched)
	return s.stitched
}

func (s *stream) byte() byte {
	if len(s.ready) == 0 {
		return s.take(1)[0]
	}
	b := s.ready[0]
	s.ready = s.ready[1:]
	return b
}

func (s *stream) varint() (value uint64) {
	for shift := 0; shift < 7*binary.MaxVarintLen64; shift += 7 {
		b := s.byte()
		value |= uint64(b&0x7F) << shift
		if b < 0x80 {
			return value
		}
	}
	s.fail(errors.New("an ORC number has more than 64 bits"))
	return 0
}
