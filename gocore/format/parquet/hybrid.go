package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/bitpack"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// blockSize is how many integers are unpacked at a time: few enough to stay in the first-level cache.
const blockSize = 1024

// hybrid decodes Parquet's mix of repeated and bit-packed runs. Its data must be followed by padding.
type hybrid struct {
	arena *column.Arena
	data  []byte
	width int
	// The current run has repeats more copies of value, or packed more values at the start of data.
	repeats, packed int
	value           int32
	// ready is the unread part of block.
	block, ready []int32
}

func bitWidth(highest uint8) int { return bits.Len8(highest) }

func (h *hybrid) start(arena *column.Arena, data []byte, width int) {
	*h = hybrid{arena: arena, data: data, width: width, block: h.block}
}

func (h *hybrid) nextRun() bool {
	header, size := binary.Uvarint(h.data)
	if size <= 0 || header>>1 > maxPageEntries {
		return false
	}
	h.data = h.data[size:]
	if header&1 == 1 {
		h.packed = int(header>>1) * 8
		if h.width > 0 {
			// Some writers leave out the unused end of the last run.
			h.packed = min(h.packed, len(h.data)*8/h.width)
		}
		return true
	}
	var value [4]byte
	size = (h.width + 7) / 8
	if size > len(h.data) {
		return false
	}
	copy(value[:], h.data[:size])
	h.repeats, h.value, h.data = int(header>>1), int32(binary.LittleEndian.Uint32(value[:])), h.data[size:]
	return true
}

// startsWith reports whether the first n values are one run of the given value.
func (h *hybrid) startsWith(value int32, n int) bool {
	return h.nextRun() && h.repeats >= n && h.value == value
}

// fill decodes a block, or as much of one as there is.
func (h *hybrid) fill() {
	n := 0
	h.block = column.Resize(h.arena, h.block, blockSize)
	// A packed run can only be left at a multiple of eight values.
	for n+8 <= blockSize && (h.repeats > 0 || h.packed > 0 || h.nextRun()) {
		if h.repeats > 0 {
			count := min(h.repeats, blockSize-n)
			column.Fill(h.block[n:n+count], h.value)
			n, h.repeats = n+count, h.repeats-count
			continue
		}
		count := min(h.packed, (blockSize-n)&^7)
		if h.width == 0 {
			clear(h.block[n : n+count])
		} else {
			bitpack.Unpack(h.block[n:n+count], h.data, uint(h.width))
		}
		n, h.packed, h.data = n+count, h.packed-count, h.data[(count*h.width+7)/8:]
	}
	h.ready = h.block[:n]
}

// next returns from one to limit values, which last until the next call.
func (h *hybrid) next(limit int) ([]int32, error) {
	if len(h.ready) == 0 {
		h.fill()
		if len(h.ready) == 0 {
			return nil, errShortPage
		}
	}
	values := h.ready[:min(limit, len(h.ready))]
	h.ready = h.ready[len(values):]
	return values, nil
}

// readBytes decodes values that fit a byte.
func (h *hybrid) readBytes(dst []uint8) error {
	if h.width == 1 {
		return h.readBits(dst)
	}
	for len(dst) > 0 {
		values, err := h.next(len(dst))
		if err != nil {
			return err
		}
		for i, value := range values {
			dst[i] = uint8(value)
		}
		dst = dst[len(values):]
	}
	return nil
}

// readBits is readBytes, from the start of the data, for the levels of a plain nullable column: eight at a time.
func (h *hybrid) readBits(dst []uint8) error {
	for len(dst) > 0 {
		inRun := h.repeats > 0 || h.packed > 0 || h.nextRun()
		if !inRun {
			return errShortPage
		}
		count := min(h.repeats+h.packed, len(dst))
		if h.repeats > 0 {
			// Some releases of parquet-go wrote a run of true as 0xFF.
			column.Fill(dst[:count], uint8(h.value)&1)
		} else {
			for i, eight := range h.data[:count/8] {
				// The product copies the byte eight times, the mask keeps one bit of each, and the sum moves it up.
				spread := uint64(eight)*0x0101010101010101&0x8040201008040201 + 0x7F7F7F7F7F7F7F7F
				binary.LittleEndian.PutUint64(dst[8*i:], spread>>7&0x0101010101010101)
			}
			for i := count &^ 7; i < count; i++ {
				dst[i] = h.data[i/8] >> (i % 8) & 1
			}
			h.data = h.data[count/8:]
		}
		dst, h.repeats, h.packed = dst[count:], 0, 0
	}
	return nil
}
