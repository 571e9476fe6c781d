package orc

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMetadata = errors.New("its ORC metadata is malformed")

// protoField is one field of a Protocol Buffers message: a number, or bytes.
type protoField struct {
	number uint64
	bytes  []byte
}

// protoParser walks through messages, and keeps the first error.
type protoParser struct{ err error }

// fields yields a message's fields with their tags.
func (p *protoParser) fields(message []byte) iter.Seq2[protowire.Number, protoField] {
	return func(yield func(protowire.Number, protoField) bool) {
		for len(message) > 0 && p.err == nil {
			tag, wire, n := protowire.ConsumeTag(message)
			var field protoField
			if n > 0 {
				message = message[n:]
				switch wire {
				case protowire.VarintType:
					field.number, n = protowire.ConsumeVarint(message)
				case protowire.Fixed64Type:
					field.number, n = protowire.ConsumeFixed64(message)
				case protowire.Fixed32Type:
					_, n = protowire.ConsumeFixed32(message)
				case protowire.BytesType:
					field.bytes, n = protowire.ConsumeBytes(message)
				default:
					n = -1
				}
			}
			if n < 0 {
				p.err = errMetadata
				return
			}
			message = message[n:]
			if !yield(tag, field) {
				return
			}
		}
	}
}

// size returns a length, offset or count. It is so small that sums of many cannot overflow.
func (p *protoParser) size(field protoField) int64 {
	const limit = 1 << 42
	if field.number > limit {
		p.err = errMetadata
		return 0
	}
	return int64(field.number)
}

// repeated appends the numbers of a repeated field, packed or not.
func (p *protoParser) repeated(numbers []uint64, field protoField) []uint64 {
	if field.bytes == nil {
		return append(numbers, field.number)
	}
	for packed := field.bytes; len(packed) > 0; {
		number, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			p.err = errMetadata
			break
		}
		numbers, packed = append(numbers, number), packed[n:]
	}
	return numbers
}
