package avro

import (
	"encoding/binary"
	"errors"

	hamba "github.com/hamba/avro/v2"
)

var (
	errOverrun = errors.New("an Avro value runs past the end of its block")
	errBranch  = errors.New("an Avro union has no such branch")
)

// cursor reads Avro's binary encoding. It keeps the first error and from then on has no bytes left, so
// every loop ends at once and callers check only at the end of a row.
type cursor struct {
	data []byte
	at   int
	err  error
	// unknown is a stack of the unknown fields' values in the records that are being read.
	unknown []byte
}

func (c *cursor) left() int { return len(c.data) - c.at }

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

func (c *cursor) long() int64 {
	if c.at < len(c.data) {
		if b := c.data[c.at]; b < 0x80 {
			c.at++
			return int64(b>>1) ^ -int64(b&1)
		}
	}
	value, n := binary.Varint(c.data[c.at:])
	if n <= 0 {
		c.fail(errOverrun)
		return 0
	}
	c.at += n
	return value
}

// take returns the next n bytes, or none if there are fewer.
func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(c.left()) {
		c.fail(errOverrun)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// count returns how many items the next block of an array or map has, or 0 at its end.
func (c *cursor) count() int64 {
	n := c.long()
	if n < 0 {
		n = -n
		c.long() // The block's size in bytes.
	}
	if n < 0 || n > int64(c.left()) {
		c.fail(errOverrun)
		return 0
	}
	return n
}

// skipper returns the function that passes over a value of n, whose parts have theirs.
func skipper(n *node) func(*cursor) {
	switch n.kind {
	case hamba.Int, hamba.Long, hamba.Enum:
		return func(c *cursor) { c.long() }
	case hamba.String, hamba.Bytes:
		return func(c *cursor) { c.bytes() }
	case hamba.Record:
		return func(c *cursor) {
			for _, part := range n.parts {
				part.skip(c)
			}
		}
	case hamba.Union:
		return func(c *cursor) {
			if branch := c.long(); branch < 0 || branch >= int64(len(n.parts)) {
				c.fail(errBranch)
			} else {
				n.parts[branch].skip(c)
			}
		}
	case hamba.Array, hamba.Map:
		return func(c *cursor) {
			for items := c.count(); items > 0; items = c.count() {
				for ; items > 0 && c.err == nil; items-- {
					for _, part := range n.parts {
						part.skip(c)
					}
				}
			}
		}
	default:
		size := int64(n.size)
		return func(c *cursor) { c.take(size) }
	}
}
