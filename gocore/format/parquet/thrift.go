package parquet

import (
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decodeThrift reads the struct at the start of data with parquet-go, which suits whatever is read rarely.
// The struct's byte strings are views of data.
func decodeThrift(data []byte, into any) error {
	// The decoder allocates what a list claims to hold and recurses without limit, so walk the bytes first.
	r := thriftReader{data: data}
	data = r.raw(thriftStruct)
	if r.err != nil {
		return r.err
	}
	var protocol thrift.CompactProtocol
	if err := thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(into); err != nil {
		return errors.New(err.Error())
	}
	return nil
}

// The types of Thrift's compact protocol that Parquet uses.
const (
	thriftTrue = iota + 1
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftStruct = 12

	maxThriftDepth = 32
)

var errThrift = errors.New("its metadata is not valid Thrift")

// thriftReader picks fields out of Thrift's compact protocol without allocating. After an error it reads zeros.
// If the data ends too soon, the error is io.ErrUnexpectedEOF.
type thriftReader struct {
	data []byte
	err  error
	// kind is the type of the field or element that comes next, until that is read.
	kind  byte
	depth int
}

func (r *thriftReader) fail(err error) {
	r.data = nil
	if r.err == nil {
		r.err = err
	}
}

func (r *thriftReader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.data)) {
		r.fail(io.ErrUnexpectedEOF)
		return nil
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

func (r *thriftReader) byte() (b byte) {
	if len(r.data) == 0 {
		r.fail(io.ErrUnexpectedEOF)
		return 0
	}
	b, r.data = r.data[0], r.data[1:]
	return b
}

func (r *thriftReader) varint() uint64 {
	value, size := binary.Uvarint(r.data)
	switch {
	case size == 0:
		r.fail(io.ErrUnexpectedEOF)
	case size < 0:
		r.fail(errThrift)
	default:
		r.data = r.data[size:]
	}
	return value
}

func (r *thriftReader) zigzag() int64 {
	value := r.varint()
	return int64(value>>1) ^ -int64(value&1)
}

// expect marks what comes next as read, and checks its type.
func (r *thriftReader) expect(lowest, highest byte) {
	if r.kind < lowest || r.kind > highest {
		r.fail(errThrift)
	}
	r.kind = 0
}

func (r *thriftReader) int() int64 {
	r.expect(thriftInt16, thriftInt64)
	return r.zigzag()
}

func (r *thriftReader) int32() int { return int(int32(r.int())) }

func (r *thriftReader) bytes() []byte {
	r.expect(thriftBinary, thriftBinary)
	return r.take(r.varint())
}

// fields yields the ids of a struct's fields. A field that the loop does not read is skipped. A boolean is in kind.
func (r *thriftReader) fields() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		r.expect(thriftStruct, thriftStruct)
		r.depth++
		if r.depth > maxThriftDepth {
			r.fail(errThrift)
		}
		var id int64
		for header := r.byte(); header != 0; header = r.byte() {
			id += int64(header >> 4)
			if header>>4 == 0 {
				id = r.zigzag()
			}
			r.kind = header & 15
			if !yield(id) {
				return
			}
			if r.kind > thriftFalse {
				r.skip()
			}
		}
		r.depth, r.kind = r.depth-1, 0
	}
}

// elements yields once for each element of a list. One that the loop does not read is skipped.
func (r *thriftReader) elements() func(func() bool) {
	return func(yield func() bool) {
		r.expect(thriftList, thriftList)
		header := r.byte()
		count := uint64(header >> 4)
		if count == 15 {
			count = r.varint()
		}
		r.depth++
		if r.depth > maxThriftDepth || (count > 0 && header&15 == 0) {
			r.fail(errThrift)
		}
		for ; count > 0 && r.err == nil; count-- {
			r.kind = header & 15
			if !yield() {
				return
			}
			if r.kind != 0 {
				r.skip()
			}
		}
		r.depth, r.kind = r.depth-1, 0
	}
}

func (r *thriftReader) skip() {
	switch r.kind {
	case thriftTrue, thriftFalse, thriftByte:
		r.byte()
	case thriftInt16, thriftInt32, thriftInt64:
		r.varint()
	case thriftDouble:
		r.take(8)
	case thriftBinary:
		r.bytes()
	case thriftList:
		r.elements()(func() bool { return true })
	case thriftStruct:
		r.fields()(func(int64) bool { return true })
	default:
		r.fail(errThrift)
	}
	r.kind = 0
}

// raw skips a value of the given type, and returns its bytes.
func (r *thriftReader) raw(kind byte) []byte {
	start := r.data
	r.kind = kind
	r.skip()
	return start[:len(start)-len(r.data)]
}
