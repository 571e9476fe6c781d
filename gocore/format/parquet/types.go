package parquet

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// treeNode is a filetype.Column.
type treeNode struct{ node *node }

// Root implements filetype.File.
func (f *file) Root() filetype.Column { return treeNode{f.schema.root} }

func (c treeNode) Names() []string { return c.node.names }

func (c treeNode) String() string {
	if c.node.leaf < 0 {
		return "a Parquet group"
	}
	return "a Parquet " + c.node.Type.V.String()
}

func (c treeNode) Decodes(t *types.Type) bool {
	var err error
	switch {
	case t.Kind == types.Row:
		return c.node.leaf < 0
	case t.IsRepeated():
		_, _, err = c.node.parts(t)
	default:
		_, err = plainCodingOf(c.node, t)
	}
	return err == nil
}

func (c treeNode) Part(t *types.Type, i int) filetype.Column {
	if t.Kind == types.Row {
		return treeNode{c.node.children[i]}
	}
	parts, _, _ := c.node.parts(t)
	return treeNode{parts[i]}
}

var ownTypes = map[pq.Type]*types.Type{
	pq.Boolean: types.Of(types.Boolean), pq.Int32: types.Of(types.Int), pq.Int64: types.Of(types.BigInt),
	pq.Float: types.Of(types.Float), pq.Double: types.Of(types.Double), pq.ByteArray: types.String(),
}

func (c treeNode) Type(wanted *types.Type) *types.Type {
	n := c.node
	precision, scale, isDecimal := n.decimal()
	switch {
	case n.leaf < 0, n.isTime():
		return nil
	case isDecimal:
		return filetype.Decimal(precision, scale)
	case n.isTimestamp():
		return filetype.TimestampFor(wanted)
	case n.isDate():
		return types.Of(types.Date)
	case n.isUnsigned() && n.Type.V == pq.Int32:
		return types.Of(types.BigInt)
	case n.isUnsigned():
		return unsignedLong
	default:
		return ownTypes[n.Type.V]
	}
}

// unsignedLong is the narrowest type that holds every unsigned 64-bit integer.
var unsignedLong = types.DecimalOf(20, 0)

// A column has a logical type, or the converted type that older writers give, or both.

func (n *node) isConverted(first, last deprecated.ConvertedType) bool {
	return n.ConvertedType.Valid && n.ConvertedType.V >= first && n.ConvertedType.V <= last
}

func (n *node) isDate() bool {
	_, is := n.LogicalType.Value.(*pq.DateType)
	return is || n.isConverted(deprecated.Date, deprecated.Date)
}

func (n *node) isTime() bool {
	_, is := n.LogicalType.Value.(*pq.TimeType)
	return is || n.isConverted(deprecated.TimeMillis, deprecated.TimeMicros)
}

func (n *node) isTimestamp() bool {
	_, is := n.LogicalType.Value.(*pq.TimestampType)
	return is || n.Type.V == pq.Int96 || n.isConverted(deprecated.TimestampMillis, deprecated.TimestampMicros)
}

func (n *node) isUnsigned() bool {
	if integer, is := n.LogicalType.Value.(*pq.IntType); is {
		return !integer.IsSigned
	}
	return n.isConverted(deprecated.Uint8, deprecated.Uint64)
}

func (n *node) decimal() (precision, scale int, is bool) {
	if decimal, is := n.LogicalType.Value.(*pq.DecimalType); is {
		return int(decimal.Precision), int(decimal.Scale), true
	}
	return int(n.Precision.V), int(n.Scale.V), n.isConverted(deprecated.Decimal, deprecated.Decimal)
}

// integerCoding reads a column of 32-bit or 64-bit integers as an integer type.
func integerCoding(n *node, t *types.Type) (width int, convert converter) {
	isLong := n.Type.V == pq.Int64
	switch {
	case isLong && n.isUnsigned():
		return 8, integersFrom[uint64](t)
	case isLong && t.Width() == 8:
		return 8, copyValues
	case isLong:
		return 8, integersFrom[int64](t)
	case n.isUnsigned():
		return 4, integersFrom[uint32](t)
	case t.Width() == 4:
		return 4, copyValues
	default:
		return 4, integersFrom[int32](t)
	}
}

type storedInteger interface {
	int32 | int64 | uint32 | uint64
}

func integersFrom[From storedInteger](t *types.Type) converter {
	switch t.Width() {
	case 1:
		return resize[From, int8]
	case 2:
		return resize[From, int16]
	case 4:
		return resize[From, int32]
	default:
		return resize[From, int64]
	}
}

// resize checks the range of all values at once, so that its loop has no branch. Counted from the least that To holds
// of them, each value that fits has no bit outside of span.
func resize[From storedInteger, To int8 | int16 | int32 | int64](dst *column.Vector, src []byte, n int) error {
	span, least := uint64(1)<<(8*dst.Type.Width()-1)-1, uint64(0)
	if isSigned := ^From(0) < 0; isSigned {
		span, least = 2*span+1, ^span
	}
	stored := column.Cast[From](src)
	values := column.ExtendValues[To](dst, n)[:len(stored)]
	var bits uint64
	for i, value := range stored {
		values[i] = To(value)
		bits |= uint64(value) - least
	}
	if bits > span {
		at := slices.IndexFunc(stored, func(value From) bool { return uint64(value)-least > span })
		return filetype.DoesNotFit(fmt.Sprint(stored[at]), dst.Type)
	}
	return nil
}
