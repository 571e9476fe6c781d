package avro

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	hamba "github.com/hamba/avro/v2"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// decoder appends one value to dst. It holds no state. After an error in the cursor, dst is of no use.
type decoder func(c *cursor, dst *column.Vector)

var errDecimal = errors.New("an Avro decimal has more than 16 bytes")

// newDecoder reads values that were written as n into a column of type t.
func newDecoder(n *node, t *types.Type) (decoder, error) {
	isInteger := n.kind == hamba.Int || n.kind == hamba.Long
	unit, isTimestamp := timestampUnits[n.logical]
	switch {
	case n.kind == hamba.Null:
		return func(_ *cursor, dst *column.Vector) { dst.AppendNulls(1) }, nil
	case n.kind == hamba.Union:
		return unionDecoder(n, t)
	case n.kind == hamba.Record && t.Kind == types.Row:
		return recordDecoder(n, t)
	case (n.kind == hamba.Array || n.kind == hamba.Map) && t.IsRepeated():
		return repeatedDecoder(n, t)
	case isInteger && t.IsTimestamp() && n.logical != hamba.Date:
		if !isTimestamp {
			unit = storedUnit(t)
		}
		return timestampDecoder(unit, t), nil
	case isInteger && t.Kind == types.BigInt:
		return decodeInteger[int64], nil
	case isInteger && t.Kind == types.Int, isInteger && t.Kind == types.Date && !isTimestamp,
		n.kind == hamba.Int && t.Kind == types.Time:
		return decodeInteger[int32], nil
	case isInteger && t.Kind == types.SmallInt:
		return decodeInteger[int16], nil
	case isInteger && t.Kind == types.TinyInt:
		return decodeInteger[int8], nil
	case n.kind == hamba.Boolean && t.Kind == types.Boolean:
		return func(c *cursor, dst *column.Vector) { column.Append(dst, slices.Equal(c.take(1), []byte{1})) }, nil
	case n.kind == hamba.Float && t.Kind == types.Float, n.kind == hamba.Double && t.Kind == types.Double:
		return func(c *cursor, dst *column.Vector) {
			dst.Extend(1)
			copy(dst.Data[len(dst.Data)-n.size:], c.take(int64(n.size)))
		}, nil
	case (n.kind == hamba.String || n.kind == hamba.Bytes || n.kind == hamba.Fixed) && t.IsBytes() &&
		n.logical != hamba.Decimal:
		return func(c *cursor, dst *column.Vector) { dst.AppendBytes(c.binary(n)) }, nil
	case n.logical == hamba.Decimal && t.Kind == types.Decimal && n.scale == t.Scale && n.precision <= t.Precision:
		return func(c *cursor, dst *column.Vector) {
			digits := c.binary(n)
			if len(digits) > 16 {
				c.fail(errDecimal)
			}
			column.Append(dst, types.Int128FromBigEndian(digits))
		}, nil
	default:
		return nil, fmt.Errorf("it holds an Avro %s where its schema has %s", n.kind, t)
	}
}

// binary reads a string, bytes or fixed.
func (c *cursor) binary(n *node) []byte {
	if n.size > 0 {
		return c.take(int64(n.size))
	}
	return c.bytes()
}

func decodeInteger[T int8 | int16 | int32 | int64](c *cursor, dst *column.Vector) {
	value := c.long()
	if int64(T(value)) != value {
		c.fail(filetype.DoesNotFit(strconv.FormatInt(value, 10), dst.Type))
	}
	column.Append(dst, T(value))
}

// storedUnit is the unit in which Paimon writes a timestamp type.
func storedUnit(t *types.Type) arrow.TimeUnit {
	return min(max(t.Unit(), arrow.Millisecond), arrow.Microsecond)
}

func timestampDecoder(stored arrow.TimeUnit, t *types.Type) decoder {
	wanted := t.Unit()
	if stored == wanted {
		return decodeInteger[int64]
	}
	return func(c *cursor, dst *column.Vector) {
		moment := types.MomentOf(c.long(), stored)
		count, fits := moment.In(wanted)
		if !fits {
			c.fail(column.TimestampOutOfRange(moment, t))
		}
		column.Append(dst, count)
	}
}

func unionDecoder(n *node, t *types.Type) (decoder, error) {
	branches := make([]decoder, len(n.parts))
	for i, part := range n.parts {
		var err error
		branches[i], err = newDecoder(part, t)
		if err != nil {
			return nil, err
		}
	}
	return func(c *cursor, dst *column.Vector) {
		if branch := c.long(); branch < 0 || branch >= int64(len(branches)) {
			c.fail(errBranch)
		} else {
			branches[branch](c, dst)
		}
	}, nil
}

// repeatedDecoder reads an array or a map.
func repeatedDecoder(n *node, t *types.Type) (decoder, error) {
	parts := n.items(t)
	if len(parts) != len(t.Fields) {
		return nil, fmt.Errorf("it holds an Avro %s where its schema has %s", n.kind, t)
	}
	decoders := make([]decoder, len(parts))
	for i, part := range parts {
		var err error
		decoders[i], err = newDecoder(part, t.Fields[i].Type)
		if err != nil {
			return nil, err
		}
	}
	return func(c *cursor, dst *column.Vector) {
		for items := c.count(); items > 0; items = c.count() {
			for ; items > 0 && c.err == nil; items-- {
				for i, decode := range decoders {
					decode(c, dst.Children[i])
				}
			}
		}
		dst.CloseNested()
	}, nil
}
