package codec

import "errors"

var errLZO = errors.New("an LZO block is malformed")

// LZO reads one raw LZO1X block.
//
// A block is a series of instructions. Most copy earlier output and then up to three literal bytes. What an
// opcode below 16 means depends on how many literals came just before it.
func LZO(dst, src []byte) (int, error) {
	const endDistance = 16 << 10
	in := lzoInput{data: src}
	written, lastLiterals := 0, 0
	for first := true; !in.overrun; first = false {
		var length, distance, literals int
		op := in.next()
		switch {
		case first && op > 17:
			literals = op - 17
		case op < 16 && lastLiterals == 0:
			literals = 3 + in.length(op, 15)
		case op < 16 && lastLiterals < 4:
			length, distance, literals = 2, 1+op>>2+in.next()<<2, op&3
		case op < 16:
			length, distance, literals = 3, 2049+op>>2+in.next()<<2, op&3
		case op < 32:
			length = 2 + in.length(op, 7)
			word := in.next() | in.next()<<8
			distance, literals = endDistance+(op&8)<<11+word>>2, word&3
			if distance == endDistance && !in.overrun && len(in.data) == 0 {
				return written, nil
			}
		case op < 64:
			length = 2 + in.length(op, 31)
			word := in.next() | in.next()<<8
			distance, literals = 1+word>>2, word&3
		default:
			length, distance, literals = 1+op>>5, 1+op>>2&7+in.next()<<3, op&3
		}
		if distance > written || literals > len(in.data) {
			break
		}
		if length+literals > len(dst)-written {
			return 0, ErrTooLarge
		}
		// A copy may overlap its own output, which repeats it.
		for from, end := written-distance, written+length; written < end; {
			written += copy(dst[written:end], dst[from:written])
		}
		written += copy(dst[written:], in.data[:literals])
		in.data, lastLiterals = in.data[literals:], literals
	}
	return 0, errLZO
}

type lzoInput struct {
	data    []byte
	overrun bool
}

func (in *lzoInput) next() int {
	if len(in.data) == 0 {
		in.overrun = true
		return 1
	}
	b := in.data[0]
	in.data = in.data[1:]
	return int(b)
}

// length reads a count from an opcode's low bits or, if those are zero, from the bytes after it.
func (in *lzoInput) length(op, mask int) int {
	if op&mask != 0 {
		return op & mask
	}
	for total := mask; ; total += 255 {
		b := in.next()
		if b != 0 {
			return total + b
		}
	}
}
