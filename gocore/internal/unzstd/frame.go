package unzstd

import (
	"encoding/binary"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

const (
	maxBlockSize    = 128 << 10
	blockHeaderSize = 3
	checksumSize    = 4
)

// How a block is stored. Literals are stored in the same three ways, or with the Huffman table of the block before.
const (
	raw = iota
	repeated
	compressed
	treeless
)

// decoder holds what the blocks of a frame hand on to each other.
type decoder struct {
	sequences
	huffman    *huff0.Scratch
	hasHuffman bool
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode expands src into dst and returns the size, unless it declines. It may overwrite all of dst either way.
func Decode(dst, src []byte) (size int, ok bool) {
	if !hasAssembly {
		return 0, false
	}
	d, _ := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.begin(dst, src)
	defer d.begin(nil, nil)
	ok = d.frame()
	return d.written, ok
}

func (d *decoder) begin(dst, src []byte) {
	d.dst, d.src, d.written = dst, src, 0
	d.recent, d.hasHuffman = [3]int{1, 4, 8}, false
	for i := range d.tables {
		d.tables[i].isSet = false
	}
}

func (d *decoder) frame() bool {
	var header zstd.Header
	rest, err := header.DecodeAndStrip(d.src)
	if err != nil || header.Skippable || header.DictionaryID != 0 || header.WindowSize > zstd.MaxWindowSize {
		return false
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	rest, ok := d.blocks(rest, int(min(window, maxBlockSize)))
	if !ok || (header.HasFCS && header.FrameContentSize != uint64(d.written)) {
		return false
	}
	if !header.HasCheckSum {
		return len(rest) == 0
	}
	return len(rest) == checksumSize && binary.LittleEndian.Uint32(rest) == uint32(xxhash.Sum64(d.dst[:d.written]))
}

// blocks decodes the blocks that data, an end of src, starts with, and returns what follows them.
func (d *decoder) blocks(data []byte, largest int) (rest []byte, ok bool) {
	for isLast := false; !isLast; {
		if len(data) < blockHeaderSize {
			return nil, false
		}
		header := littleEndian(data[:blockHeaderSize])
		isLast, data = header&1 == 1, data[blockHeaderSize:]
		kind, size, stored := header>>1&3, header>>3, header>>3
		if kind == repeated {
			stored = 1
		}
		if size > largest || stored > len(data) {
			return nil, false
		}
		d.blockEnd = min(d.written+largest, len(d.dst))
		block := data[:stored]
		data = data[stored:]
		switch {
		case kind == compressed:
			section, ok := d.readLiterals(block)
			ok = ok && d.decode(section, len(d.src)-len(data))
			if !ok {
				return nil, false
			}
		case kind > compressed || d.written+size > d.blockEnd:
			return nil, false
		default:
			repeat(d.dst[d.written:][:size], block)
			d.written += size
		}
	}
	return data, true
}

// readLiterals decodes the literals that a block starts with, and returns the rest of the block.
func (d *decoder) readLiterals(block []byte) (rest []byte, ok bool) {
	header := littleEndian(block)
	kind, form := header&3, header>>2&3
	var headerSize, size, stored int
	switch {
	case kind >= compressed:
		width := [4]int{10, 10, 14, 18}[form]
		headerSize, size, stored = (4+2*width)/8, header>>4&mask(width), header>>(4+width)&mask(width)
	case form&1 == 0:
		headerSize, size = 1, header>>3&mask(5)
	default:
		headerSize = 2 + form>>1
		size = header & mask(8*headerSize) >> 4
	}
	switch kind {
	case raw:
		stored = size
	case repeated:
		stored = 1
	}
	if size > d.blockEnd-d.written || headerSize+stored > len(block) {
		return nil, false
	}
	d.literalsTaken, d.literalCount = 0, size
	data, rest := block[headerSize:][:stored], block[headerSize+stored:]
	if kind < compressed {
		repeat(d.literals[:size], data)
		return rest, true
	}
	return rest, d.decodeHuffman(data, kind == compressed, form > 0)
}

func (d *decoder) decodeHuffman(data []byte, hasTable, hasFourStreams bool) bool {
	const leastForFourStreams = 6
	var err error
	if hasTable {
		d.huffman, data, err = huff0.ReadTable(data, d.huffman)
		d.hasHuffman = err == nil
	}
	if !d.hasHuffman || (hasFourStreams && d.literalCount < leastForFourStreams) {
		return false
	}
	// The capacity tells huff0 how many there are.
	literals := d.literals[:0:d.literalCount]
	if hasFourStreams {
		literals, err = d.huffman.Decoder().Decompress4X(literals, data)
	} else {
		literals, err = d.huffman.Decoder().Decompress1X(literals, data)
	}
	return err == nil && len(literals) == d.literalCount
}

// repeat fills dst with copies of a pattern, which may lie just before it.
func repeat(dst, pattern []byte) {
	for filled := copy(dst, pattern); filled < len(dst); filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
}

// littleEndian reads up to the first seven bytes as a number.
func littleEndian(data []byte) int {
	if len(data) >= 8 {
		return int(binary.LittleEndian.Uint64(data)) & mask(56)
	}
	number := 0
	for i, b := range data {
		number |= int(b) << (8 * i)
	}
	return number
}

func mask(bits int) int { return 1<<bits - 1 }
