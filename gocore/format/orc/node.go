package orc

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// batchValues is the most that is decoded at once. Memory therefore grows with what the streams really hold,
// never with a count that the file claims.
const batchValues = 4096

// values decodes the values of a column that are not null, which are all that its streams hold.
type values interface {
	// open moves to the start of a stripe.
	open(c *stripeColumn, footer *stripeFooter)
	// seek moves to the start of a row group.
	seek(p *positions)
	// read appends n values, at most batchValues.
	read(dst *column.Vector, n int)
}

// skipper is values of any size, which can be passed over without being held.
type skipper interface {
	// skip passes n values, at most batchValues.
	skip(n int)
}

// node decodes one column of the tree, and those below it.
type node struct {
	*decoding
	id int
	t  *types.Type
	// values is nil for a struct.
	values values
	// children follow t.Fields. A field that the file lacks is nil.
	children []*node

	stored  *stripeColumn
	index   []rowGroup
	present bitRuns
	flags   []bool
	// skipped takes the values between two wanted rows, unless they are a skipper's.
	skipped *column.Vector
}

func newNode(d *decoding, id int, t *types.Type) (*node, error) {
	stored := &d.file.columns[id]
	if !stored.holds(t) {
		return nil, fault.Unsupported.Errorf("it holds an ORC %s where its schema has %s", stored.kind, t)
	}
	n := &node{decoding: d, id: id, t: t, children: make([]*node, len(t.Fields))}
	n.present.bytes.decoding = d
	for i, field := range t.Fields {
		var child int
		found := true
		if t.Kind == types.Row {
			child, found = stored.child(field.Name)
		} else {
			child = int(stored.children[i])
		}
		if found {
			var err error
			n.children[i], err = newNode(d, child, field.Type)
			if err != nil {
				return nil, err
			}
		}
	}
	n.values = newValues(n, stored.kind)
	return n, nil
}

func (n *node) hasNulls() bool { return n.stored.streams[presentStream].size > 0 }

func (n *node) open(footer *stripeFooter) {
	n.stored, n.index = &footer.columns[n.id], nil
	n.present.open(n.stored.streams[presentStream])
	if n.values != nil {
		n.values.open(n.stored, footer)
	}
	for _, child := range n.children {
		if child != nil {
			child.open(footer)
		}
	}
}

// loadIndex reports whether this column and all below it can seek in the current stripe.
func (n *node) loadIndex(s *stripe) bool {
	if n.index == nil {
		var err error
		n.index, err = n.file.readRowIndex(s, n.stored)
		n.fail(err)
	}
	for _, child := range n.children {
		if child != nil && !child.loadIndex(s) {
			return false
		}
	}
	return n.index != nil && n.err == nil
}

func (n *node) seek(group int) {
	p := positions(n.index[group].positions)
	if n.hasNulls() {
		n.present.seek(&p)
	}
	if n.values != nil {
		n.values.seek(&p)
	}
	for _, child := range n.children {
		if child != nil {
			child.seek(group)
		}
	}
}

func (n *node) readMany(dst *column.Vector, count int) {
	for ; count > 0 && n.err == nil; count -= batchValues {
		n.read(dst, min(count, batchValues), nil)
	}
}

// read appends count values. absent, unless nil, marks those whose struct is null: no stream mentions them.
func (n *node) read(dst *column.Vector, count int, absent []bool) {
	nulls, nullCount := n.readNulls(count, absent)
	if n.values == nil {
		dst.Extend(count)
		if nullCount > 0 {
			copy(dst.NullFlags()[dst.Len-count:], nulls)
		}
		for i, child := range n.children {
			if child == nil {
				dst.Children[i].AppendNulls(count)
			} else {
				child.read(dst.Children[i], count, nulls)
			}
		}
		return
	}
	n.values.read(dst, count-nullCount)
	if n.err == nil {
		dst.Spread(nulls)
	}
}

func (n *node) skipMany(count int64) {
	for ; count > 0 && n.err == nil; count -= batchValues {
		n.skip(int(min(count, batchValues)))
	}
}

// skip passes count values. No stream mentions a null's content, so it is enough to know how many there are.
func (n *node) skip(count int) {
	_, nullCount := n.readNulls(count, nil)
	count -= nullCount
	switch values := n.values.(type) {
	case nil:
		for _, child := range n.children {
			if child != nil {
				child.skip(count)
			}
		}
	case skipper:
		values.skip(count)
	default:
		if n.skipped == nil {
			n.skipped = column.New(n.arena, n.t)
		}
		n.skipped.Reset()
		values.read(n.skipped, count)
	}
}

// readNulls returns a flag for each of count values, or nil if none is null.
func (n *node) readNulls(count int, absent []bool) (nulls []bool, nullCount int) {
	if !n.hasNulls() {
		return absent, column.CountTrue(absent)
	}
	n.flags = column.Resize(n.arena, n.flags, count)
	stored := count - column.CountTrue(absent)
	n.present.read(n.flags[:stored])
	for i := len(absent) - 1; i >= stored; i-- {
		n.flags[i] = false
		if !absent[i] {
			stored--
			n.flags[i] = n.flags[stored]
		}
	}
	flags := column.Cast[uint8](n.flags)
	for i, present := range flags {
		flags[i] = present ^ 1
		nullCount += int(present ^ 1)
	}
	if nullCount == 0 {
		return nil, 0
	}
	return n.flags, nullCount
}
