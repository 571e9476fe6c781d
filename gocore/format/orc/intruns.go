package orc

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
)

const maxRunLength = 512

var errRun = errors.New("an ORC run of integers is malformed")

// widths is indexed by the five bits that name a width in bits.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

// intRuns decodes integers, a run at a time, in either version of their encoding.
type intRuns struct {
	stream
	// signed values are zigzag-encoded.
	signed  bool
	v2      bool
	pending []int64
	run     []int64
}

func (r *intRuns) open(c *stripeColumn, kind streamKind) {
	r.stream.open(c.streams[kind])
	r.v2, r.pending = c.runsV2, nil
	r.run = column.Resize(r.arena, r.run, maxRunLength)
}

func (r *intRuns) seek(p *positions) {
	r.stream.seek(p)
	r.pending = nil
	r.read(make([]int64, r.nextPosition(p, maxRunOffset)))
}

func (r *intRuns) read(out []int64) {
	for len(out) > 0 {
		switch {
		case len(r.pending) > 0:
			n := copy(out, r.pending)
			out, r.pending = out[n:], r.pending[n:]
		case len(out) >= maxRunLength:
			out = out[len(r.decodeRun(out)):]
		default:
			r.pending = r.decodeRun(r.run)
		}
	}
}

// decodeRun returns the next run, which is never empty, at the start of room.
func (r *intRuns) decodeRun(room []int64) []int64 {
	header := int(r.byte())
	if !r.v2 {
		return r.decodeV1(room, header)
	}
	if header>>6 == 0 {
		run := room[:header&7+minRepeat]
		column.Fill(run, r.value(r.bigEndian(header>>3+1)))
		return run
	}
	run, widthCode := room[:header&1<<8+int(r.byte())+1], header>>1&31
	switch header >> 6 {
	case 1:
		r.unpack(run, widths[widthCode])
		if r.signed {
			for i, value := range run {
				run[i] = unzigzag(uint64(value))
			}
		}
	case 2:
		r.decodePatched(run, widths[widthCode])
	default:
		r.decodeDeltas(run, widthCode)
	}
	return run
}

func (r *intRuns) decodeV1(room []int64, header int) []int64 {
	if header < 128 {
		step := int64(int8(r.byte()))
		return progression(room[:header+minRepeat], r.value(r.varint()), step)
	}
	run := room[:256-header]
	for i := range run {
		run[i] = r.value(r.varint())
	}
	return run
}

// decodeDeltas reads a first value and a first step. Further steps have its sign, or equal it if they have no width.
func (r *intRuns) decodeDeltas(run []int64, widthCode int) {
	first, step := r.value(r.varint()), unzigzag(r.varint())
	if widthCode == 0 || len(run) <= 2 {
		progression(run, first, step)
		return
	}
	run[0], run[1] = first, first+step
	r.unpack(run[2:], widths[widthCode])
	value, sign := run[1], step>>63|1
	for i, magnitude := range run[2:] {
		value += sign * magnitude
		run[2+i] = value
	}
}

// decodePatched reads offsets from a base. The few that are too wide get their high bits from a list of patches.
func (r *intRuns) decodePatched(run []int64, width int) {
	third, fourth := int(r.byte()), int(r.byte())
	baseBytes, patchWidth, gapWidth := third>>5+1, widths[third&31], fourth>>5+1
	if patchWidth+gapWidth > 64 {
		r.fail(errRun)
		return
	}
	// The base is a sign and a magnitude.
	base, signBit := int64(r.bigEndian(baseBytes)), int64(1)<<(8*baseBytes-1)
	if base&signBit != 0 {
		base = -(base &^ signBit)
	}
	r.unpack(run, width)
	var room [31]int64
	patches := room[:fourth&31]
	closest, _ := slices.BinarySearch(widths[:], patchWidth+gapWidth)
	r.unpack(patches, widths[closest])
	at := uint64(0)
	for _, patch := range patches {
		at += uint64(patch) >> patchWidth
		if at >= uint64(len(run)) {
			r.fail(errRun)
			return
		}
		run[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range run {
		run[i] += base
	}
}

// unpack reads numbers of width bits each, highest bit first, up to a whole byte.
func (r *intRuns) unpack(out []int64, width int) {
	data := r.take((len(out)*width + 7) / 8)
	data = data[:len(data)+8]
	// A width above 32 is whole bytes, so a value never spans more than the eight that are loaded.
	bit, drop := uint(0), uint(64-width)&63
	for i := range out {
		out[i] = int64(binary.BigEndian.Uint64(data[bit>>3:]) << (bit & 7) >> drop)
		bit += uint(width)
	}
}

func (r *intRuns) bigEndian(size int) (value uint64) {
	for range size {
		value = value<<8 | uint64(r.byte())
	}
	return value
}

func (r *intRuns) value(stored uint64) int64 {
	if r.signed {
		return unzigzag(stored)
	}
	return int64(stored)
}

func unzigzag(stored uint64) int64 { return int64(stored>>1) ^ -int64(stored&1) }

func progression(run []int64, first, step int64) []int64 {
	for i := range run {
		run[i] = first
		first += step
	}
	return run
}
