package directory

import (
	"bytes"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

var errOutOfOrder = errors.New("the rows are out of order")

// cursor steps through a stream of the inventory's columns. It checks that the keys rise, since a merge of streams
// that are out of order would take objects for vanished.
type cursor struct {
	stream column.Stream
	// batch is nil before the first fill, and at the end.
	batch   *column.Batch
	row     int
	lastKey []byte
	ended   bool
}

// fill moves to a batch that has a row left, unless the stream has ended.
func (c *cursor) fill() (err error) {
	for !c.ended && (c.batch == nil || c.row == c.batch.Rows) {
		c.batch.Free()
		c.batch, err = c.stream.Next()
		c.row, c.ended = 0, c.batch == nil
		if c.ended {
			return err
		}
		if err := c.checkOrder(); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) checkOrder() error {
	previous := c.lastKey
	for row := range c.batch.Rows {
		key := c.batch.Columns[uriColumn].Bytes(row)
		if previous != nil && bytes.Compare(previous, key) >= 0 {
			return fault.Corrupt.Errorf("%w: %q follows %q; drop the directory and create it again",
				errOutOfOrder, key, previous)
		}
		previous = key
	}
	c.lastKey = slices.Clone(previous)
	return nil
}

func (c *cursor) close() {
	c.batch.Free()
	c.batch, c.ended = nil, true
	c.stream.Close()
}

func (c *cursor) key() []byte { return c.batch.Columns[uriColumn].Bytes(c.row) }

func (c *cursor) isNull(at int) bool { return c.batch.Columns[at].IsNull(c.row) }

// copyTo adds the next n rows to a batch, and moves past them.
func (c *cursor) copyTo(out *column.Batch, n int) {
	for at, v := range c.batch.Columns {
		out.Columns[at].AppendRange(v, c.row, c.row+n)
	}
	out.Rows, c.row = out.Rows+n, c.row+n
}

// agrees reports whether the rows at two cursors are equal in some columns.
func (c *cursor) agrees(other *cursor, columns ...int) bool {
	for _, at := range columns {
		if !equal(c.batch.Columns[at], c.row, other.batch.Columns[at], other.row) {
			return false
		}
	}
	return true
}

// etag returns the row's entity tag, or nil.
func (c *cursor) etag() []byte {
	metadata := c.batch.Columns[metadataColumn]
	if pair := find(metadata, c.row, []byte(etagKey)); pair >= 0 {
		return metadata.Children[1].Bytes(pair)
	}
	return nil
}

// equal compares values of the inventory's types. The order of a map's keys does not count.
func equal(a *column.Vector, i int, b *column.Vector, j int) bool {
	switch {
	case a.IsNull(i) || b.IsNull(j):
		return a.IsNull(i) == b.IsNull(j)
	case a.Type.IsBytes():
		return bytes.Equal(a.Bytes(i), b.Bytes(j))
	case !a.Type.IsRepeated():
		return column.Values[int64](a)[i] == column.Values[int64](b)[j]
	}
	for pair := int(a.Offsets[i]); pair < int(a.Offsets[i+1]); pair++ {
		match := find(b, j, a.Children[0].Bytes(pair))
		if match < 0 || !equal(a.Children[1], pair, b.Children[1], match) {
			return false
		}
	}
	return a.Offsets[i+1]-a.Offsets[i] == b.Offsets[j+1]-b.Offsets[j]
}

// find returns the position of a key among the pairs of one map, or -1.
func find(maps *column.Vector, row int, key []byte) int {
	for pair := int(maps.Offsets[row]); pair < int(maps.Offsets[row+1]); pair++ {
		if bytes.Equal(maps.Children[0].Bytes(pair), key) {
			return pair
		}
	}
	return -1
}
