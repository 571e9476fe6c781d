package avro

import (
	"slices"

	hamba "github.com/hamba/avro/v2"

	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Root implements filetype.File.
func (f *file) Root() filetype.Column { return f.header.schema.root }

// value returns the one type of a nullable union other than null, or else n itself.
func (n *node) value() *node {
	if n.kind != hamba.Union || len(n.parts) > 2 {
		return n
	}
	null := slices.IndexFunc(n.parts, func(part *node) bool { return part.kind == hamba.Null })
	switch {
	case len(n.parts) == 1:
		return n.parts[0]
	case null >= 0:
		return n.parts[1-null]
	default:
		return n
	}
}

// items returns the types within an array or a map. A map whose keys are not text is an array of two-field records.
func (n *node) items(t *types.Type) []*node {
	if n.kind == hamba.Array && t.Kind != types.Array && n.parts[0].kind == hamba.Record {
		return n.parts[0].parts
	}
	return n.parts
}

func (n *node) String() string  { return "an Avro " + string(n.value().kind) }
func (n *node) Names() []string { return n.value().names }

func (n *node) Decodes(t *types.Type) bool {
	n = n.value()
	switch {
	case n.kind == hamba.Null:
		return true
	case t.Kind == types.Row:
		return n.kind == hamba.Record
	case t.IsRepeated():
		return (n.kind == hamba.Array || n.kind == hamba.Map) && len(n.items(t)) == len(t.Fields)
	default:
		_, err := newDecoder(n, t)
		return err == nil
	}
}

func (n *node) Part(t *types.Type, i int) filetype.Column {
	n = n.value()
	switch {
	case n.kind == hamba.Null:
		return n
	case t.Kind == types.Row:
		return n.parts[i]
	default:
		return n.items(t)[i]
	}
}

var ownTypes = map[hamba.Type]*types.Type{
	hamba.Boolean: types.Of(types.Boolean), hamba.Int: types.Of(types.Int), hamba.Long: types.Of(types.BigInt),
	hamba.Float: types.Of(types.Float), hamba.Double: types.Of(types.Double), hamba.String: types.String(),
}

func (n *node) Type(wanted *types.Type) *types.Type {
	n = n.value()
	_, isTimestamp := timestampUnits[n.logical]
	switch {
	case isTimestamp:
		return filetype.TimestampFor(wanted)
	case n.logical == hamba.Date:
		return types.Of(types.Date)
	case n.logical == hamba.Decimal:
		return filetype.Decimal(n.precision, n.scale)
	case n.logical == "":
		return ownTypes[n.kind]
	default:
		return nil
	}
}
