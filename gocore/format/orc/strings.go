package orc

import (
	"bytes"
	"errors"
	"math"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var errDictionary = errors.New("an ORC value lies outside its dictionary")

// byteStrings are text or binary values: bytes and lengths, or positions in a dictionary that is made of those.
type byteStrings struct {
	data    stream
	lengths batchedInts
	// padded values are CHARs, which lose their trailing spaces.
	padded bool

	hasDictionary bool
	dictionary    *column.Vector
	codes         batchedInts
	rows          []int32
}

func newByteStrings(d *decoding, padded bool) *byteStrings {
	plain := stream{decoding: d}
	unsigned := batchedInts{intRuns: intRuns{stream: plain}}
	return &byteStrings{data: plain, lengths: unsigned, codes: unsigned, padded: padded}
}

func (v *byteStrings) open(c *stripeColumn, _ *stripeFooter) {
	v.lengths.open(c, lengthStream)
	v.hasDictionary = c.hasDictionary
	if !v.hasDictionary {
		v.data.open(c.streams[dataStream])
		return
	}
	v.codes.open(c, dataStream)
	v.data.open(c.streams[dictionaryStream])
	if v.dictionary == nil {
		v.dictionary = column.New(v.data.arena, types.Bytes())
	}
	v.dictionary.Reset()
	if c.dictionarySize > math.MaxInt32 {
		v.data.fail(errMetadata)
	}
	for left := int(c.dictionarySize); left > 0 && v.data.err == nil; left -= batchValues {
		v.readDirect(v.dictionary, min(left, batchValues))
		// Entries differ, so all but one take a byte, unless they are blank CHARs.
		if v.dictionary.Len > len(v.dictionary.Data)+batchValues {
			v.data.fail(errMetadata)
		}
	}
	v.dictionary.Reserve(0, column.ShortValue)
}

func (v *byteStrings) seek(p *positions) {
	if v.hasDictionary {
		v.codes.seek(p)
		return
	}
	v.data.seek(p)
	v.lengths.seek(p)
}

func (v *byteStrings) read(dst *column.Vector, n int) {
	if !v.hasDictionary {
		v.readDirect(dst, n)
		return
	}
	v.rows = column.Resize(v.data.arena, v.rows, n)
	for i, code := range v.codes.next(n) {
		if uint64(code) >= uint64(v.dictionary.Len) {
			v.data.fail(errDictionary)
			return
		}
		v.rows[i] = int32(code)
	}
	if v.data.err == nil {
		dst.AppendTaken(v.dictionary, v.rows)
	}
}

func (v *byteStrings) skip(n int) {
	if v.hasDictionary {
		v.codes.next(n)
		return
	}
	v.data.skip(int(v.lengths.total(n)))
}

func (v *byteStrings) readDirect(dst *column.Vector, n int) {
	first := dst.Len
	size := v.lengths.extendOffsets(dst, n)
	dst.Reserve(0, min(size, maxChunkSize))
	for size > 0 && v.data.err == nil {
		part := v.data.some(size)
		size -= copy(dst.ExtendData(len(part)), part)
	}
	if v.padded && v.data.err == nil {
		trimSpaces(dst, first)
	}
}

// trimSpaces shortens the values from first on, in place.
func trimSpaces(v *column.Vector, first int) {
	start := v.Offsets[first]
	for i := first; i < v.Len; i++ {
		value := bytes.TrimRight(v.Data[start:v.Offsets[i+1]], " ")
		start = v.Offsets[i+1]
		v.Offsets[i+1] = v.Offsets[i] + int32(copy(v.Data[v.Offsets[i]:], value))
	}
	v.Data = v.Data[:v.Offsets[v.Len]]
}
