package predicate

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Predicate is a filter bound to columns, which it knows by field id. It is safe for concurrent use.
// A nil *Predicate passes every row, and has every method.
type Predicate struct{ root node }

func predicateOf(root node) *Predicate {
	if isConstant(root, true) {
		return nil
	}
	return &Predicate{root}
}

func (p *Predicate) node() node {
	if p == nil {
		return constant(true)
	}
	return p.root
}

// FieldIDs returns the columns that p reads, in ascending order.
func (p *Predicate) FieldIDs() []int {
	var ids []int
	for _, column := range p.node().references(nil) {
		ids = append(ids, column.fieldID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// String returns a SQL condition that passes the same rows, in any time zone.
func (p *Predicate) String() string { return p.node().String() }

// Portable returns the filter that p was bound from or, if that may name local times, one that names their
// instants, and so means the same to a process in another zone.
func (p *Predicate) Portable(original *Filter) *Filter {
	if !original.mayNameLocalTimes() {
		return original
	}
	isZoned := func(column *reference) bool { return column.t.Kind == types.TimestampLTZ }
	if columns := p.node().references(nil); len(columns) == 0 || slices.ContainsFunc(columns, isZoned) {
		return SQL(p.String())
	}
	return original
}

func usesOnly(n node, usable func(fieldID int) bool) bool {
	return !slices.ContainsFunc(n.references(nil), func(column *reference) bool { return !usable(column.fieldID) })
}

// Split parts p by conjunct: within reads only usable columns, and p is within AND rest.
func (p *Predicate) Split(usable func(fieldID int) bool) (within, rest *Predicate) {
	var inside, outside []node
	for _, conjunct := range operands(p.node(), true) {
		if usesOnly(conjunct, usable) {
			inside = append(inside, conjunct)
		} else {
			outside = append(outside, conjunct)
		}
	}
	return predicateOf(allOf(inside...)), predicateOf(allOf(outside...))
}

// Weaken returns a predicate that reads only usable columns, and passes every row that p passes.
func (p *Predicate) Weaken(usable func(fieldID int) bool) *Predicate {
	return predicateOf(weaken(p.node(), usable))
}

func weaken(n node, usable func(fieldID int) bool) node {
	if j, ok := n.(*junction); ok {
		parts := make([]node, len(j.parts))
		for i, part := range j.parts {
			parts[i] = weaken(part, usable)
		}
		return join(j.all, parts)
	}
	if usesOnly(n, usable) {
		return n
	}
	return constant(true)
}

// Select appends to rows the positions, among the first n of the columns, that pass.
func (p *Predicate) Select(rows []int32, n int, columns func(fieldID int) *column.Vector) (_ []int32, err error) {
	defer fault.Recover(&err)
	keep := make([]bool, n)
	column.Fill(keep, true)
	p.node().narrow(keep, columns)
	return column.Selected(rows, keep), nil
}

// Matches reports whether one row passes.
func (p *Predicate) Matches(values func(fieldID int) types.Value) (_ bool, err error) {
	defer fault.Recover(&err)
	return p.node().matches(values), nil
}
