package orc

import (
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// maxColumns bounds the nodes of a file's tree of types.
const maxColumns = 1 << 20

// kind is an ORC type without its parameters.
type kind uint64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarChar
	kindChar
	kindInstant
)

var kindNames = [...]string{
	"boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "timestamp", "array",
	"map", "struct", "uniontype", "decimal", "date", "varchar", "char", "timestamp with local time zone",
}

func (k kind) String() string {
	if k >= kind(len(kindNames)) {
		return "unknown type"
	}
	return kindNames[k]
}

// holds reports whether every value of the column can be decoded as t, leaving its children aside.
func (c *columnType) holds(t *types.Type) bool {
	switch c.kind {
	case kindBoolean:
		return t.Kind == types.Boolean
	case kindByte:
		return t.Kind == types.TinyInt
	case kindShort:
		return t.IsInteger() && t.Width() >= 2
	case kindInt, kindDate:
		return (t.IsInteger() && t.Width() >= 4) || t.Kind == types.Date || t.Kind == types.Time
	case kindLong:
		return t.Kind == types.BigInt
	case kindFloat:
		return t.Kind == types.Float
	case kindDouble:
		return t.Kind == types.Double
	case kindString, kindBinary, kindVarChar, kindChar:
		return t.IsBytes()
	case kindTimestamp, kindInstant:
		return t.IsTimestamp()
	case kindDecimal:
		return t.Kind == types.Decimal && c.scale <= t.Scale && c.precision-c.scale <= t.Precision-t.Scale
	case kindList:
		return t.Kind == types.Array
	case kindMap:
		return t.Kind == types.Map || t.Kind == types.Multiset
	case kindStruct:
		return t.Kind == types.Row
	default:
		return false
	}
}

// columnType is a node of the tree of types. A column's id is its place in that tree, in pre-order.
type columnType struct {
	kind     kind
	children []uint64
	// names are those of a struct's children.
	names []string
	// precision and scale are those of a decimal, or 0 where the writer gave none.
	precision, scale int
}

func parseColumnType(p *protoParser, message []byte) (c columnType) {
	for tag, field := range p.fields(message) {
		switch tag {
		case 1:
			c.kind = kind(field.number)
		case 2:
			c.children = p.repeated(c.children, field)
		case 3:
			c.names = append(c.names, string(field.bytes))
		case 5:
			c.precision = int(uint8(field.number))
		case 6:
			c.scale = int(uint8(field.number))
		}
	}
	return c
}

// child returns the id of a struct's field.
func (c *columnType) child(name string) (id int, found bool) {
	if i := slices.Index(c.names, name); i >= 0 {
		return int(c.children[i]), true
	}
	return 0, false
}

var errTree = errors.New("its ORC types do not form a tree")

func checkTree(columns []columnType) error {
	if len(columns) == 0 || columns[0].kind != kindStruct {
		return errTree
	}
	for id, c := range columns {
		switch count := len(c.children); {
		case c.kind == kindList && count != 1, c.kind == kindMap && count != 2,
			c.kind == kindStruct && count != len(c.names):
			return errTree
		}
		for _, child := range c.children {
			if child <= uint64(id) || child >= uint64(len(columns)) {
				return errTree
			}
		}
	}
	return nil
}
