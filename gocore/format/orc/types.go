package orc

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// treeNode is a filetype.Column.
type treeNode struct {
	*columnType
	file *file
}

// Root implements filetype.File.
func (f *file) Root() filetype.Column { return treeNode{&f.columns[0], f} }

func (n treeNode) String() string             { return "an ORC " + n.kind.String() }
func (n treeNode) Decodes(t *types.Type) bool { return n.holds(t) }
func (n treeNode) Names() []string            { return n.names }

func (n treeNode) Part(_ *types.Type, i int) filetype.Column { return n.part(i) }

func (n treeNode) part(i int) treeNode { return treeNode{&n.file.columns[n.children[i]], n.file} }

var plainTypes = map[kind]*types.Type{
	kindBoolean: types.Of(types.Boolean), kindByte: types.Of(types.TinyInt), kindShort: types.Of(types.SmallInt),
	kindInt: types.Of(types.Int), kindLong: types.Of(types.BigInt), kindFloat: types.Of(types.Float),
	kindDouble: types.Of(types.Double), kindString: types.String(), kindVarChar: types.String(),
	kindChar: types.String(), kindBinary: types.Bytes(), kindDate: types.Of(types.Date),
}

func (n treeNode) Type(wanted *types.Type) *types.Type {
	switch {
	case n.kind == kindTimestamp, n.kind == kindInstant:
		return filetype.TimestampFor(wanted)
	case n.kind == kindDecimal && n.precision == 0:
		// Hive 0.11's decimals have no parameters, and Java reads them with these.
		return types.DecimalOf(38, 10)
	case n.kind == kindDecimal:
		return filetype.Decimal(n.precision, n.scale)
	default:
		return plainTypes[n.kind]
	}
}

// Fields implements filetype.SelfDescribing.
func (f *file) Fields() ([]types.Field, error) {
	// A damaged tree may share nodes, and so be far larger than their number.
	budget := len(f.columns)
	row, err := treeNode{&f.columns[0], f}.wholeType(0, &budget)
	if err != nil {
		return nil, err
	}
	return row.Fields, nil
}

func (n treeNode) wholeType(depth int, budget *int) (*types.Type, error) {
	*budget--
	if *budget < 0 || depth > types.MaxDepth || len(slices.Compact(slices.Sorted(slices.Values(n.names)))) < len(n.names) {
		return nil, errTree
	}
	parts := make([]types.Field, len(n.children))
	for i := range parts {
		var err error
		parts[i].Type, err = n.part(i).wholeType(depth+1, budget)
		if err != nil {
			return nil, err
		}
	}
	switch n.kind {
	case kindStruct:
		for i, name := range n.names {
			parts[i].Name = name
		}
		return types.RowOf(parts...), nil
	case kindList:
		return types.ArrayOf(parts[0].Type), nil
	case kindMap:
		return types.MapOf(parts[0].Type, parts[1].Type), nil
	}
	if t := n.Type(nil); t != nil {
		return t, nil
	}
	return nil, fault.Unsupported.Errorf("it holds %s, which is not supported", n)
}
