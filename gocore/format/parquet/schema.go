package parquet

import (
	"errors"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// maxSchemaDepth keeps levels within a byte. An array or map takes two steps.
const maxSchemaDepth = 2*types.MaxDepth + 2

// node is a group or a leaf column of a file's schema.
type node struct {
	*pq.SchemaElement
	children []*node
	// names are those of the children.
	names []string
	// leaf is a leaf's position among the column chunks of a row group, and -1 for a group.
	leaf int
	// definition and repetition count the optional-or-repeated and the repeated nodes down to this one.
	definition, repetition uint8
}

func parseSchema(elements []pq.SchemaElement) (root *node, leaves int, err error) {
	var parse func(parent *node, depth int) *node
	parse = func(parent *node, depth int) *node {
		if len(elements) == 0 || depth > maxSchemaDepth {
			err = errors.New("its schema is cut short or nested too deeply")
			return nil
		}
		n := &node{SchemaElement: &elements[0], leaf: -1, definition: parent.definition, repetition: parent.repetition}
		elements = elements[1:]
		if depth > 0 && n.RepetitionType.V != pq.Required {
			n.definition++
		}
		if depth > 0 && n.isRepeated() {
			n.repetition++
		}
		if depth > 0 && n.NumChildren.V == 0 && n.Type.Valid {
			n.leaf = leaves
			leaves++
		}
		for i := int32(0); i < n.NumChildren.V && err == nil; i++ {
			child := parse(n, depth+1)
			if child != nil {
				n.children, n.names = append(n.children, child), append(n.names, child.Name)
			}
		}
		return n
	}
	root = parse(&node{}, 0)
	return root, leaves, err
}

func (n *node) isRepeated() bool { return n.RepetitionType.V == pq.Repeated }

func (n *node) child(name string) *node {
	for _, child := range n.children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// parts returns the nodes that hold the fields of a nested type, nil for a row's field that the file
// lacks. For an array or map it also returns the node that repeats.
func (n *node) parts(t *types.Type) (parts []*node, repeated *node, err error) {
	if t.Kind == types.Row && n.leaf < 0 {
		for _, field := range t.Fields {
			parts = append(parts, n.child(field.Name))
		}
		return parts, nil, nil
	}
	if len(n.children) != 1 || !n.children[0].isRepeated() {
		return nil, nil, n.mismatch(t)
	}
	repeated = n.children[0]
	isElement := len(repeated.children) != 1 || repeated.Name == "array" || repeated.Name == n.Name+"_tuple"
	switch {
	case t.Kind == types.Array && isElement:
		// In the older layout the repeated node is itself the element.
		return []*node{repeated}, repeated, nil
	case len(repeated.children) == len(t.Fields):
		return repeated.children, repeated, nil
	default:
		return nil, nil, n.mismatch(t)
	}
}

func (n *node) mismatch(t *types.Type) error {
	return fault.Unsupported.Errorf("its column %q does not hold the %s that the table's schema says", n.Name, t)
}
