package predicate

import "slices"

// The limits on a filter.
const (
	// MaxLength bounds the bytes of one condition in SQL.
	MaxLength = 16 << 20
	// MaxDepth bounds how deeply parentheses, NOT and IS nest, and the levels of a tree that is built.
	MaxDepth = 200
	// MaxTerms bounds the comparisons and listed values of a filter.
	MaxTerms = 1_000_000
)

// Filter is a condition that is not yet checked against any columns. Nil passes every row. A filter never changes,
// and so is safe for concurrent use.
type Filter struct {
	// conditions must all hold.
	conditions []*expression
}

func filterOf(e *expression) *Filter { return &Filter{conditions: []*expression{e}} }

// expression returns the filter as one tree.
func (f *Filter) expression() *expression {
	if f == nil {
		return literalOf(true)
	}
	return chainOf(andSyntax, f.conditions)
}

// chainOf joins conditions by AND or by OR. A chain that grows a part at a time gains no depth.
func chainOf(kind syntax, parts []*expression) *expression {
	var flat []*expression
	for _, part := range parts {
		if part.syntax == kind {
			flat = append(flat, part.operands...)
		} else {
			flat = append(flat, part)
		}
	}
	switch len(flat) {
	case 0:
		return literalOf(kind == andSyntax)
	case 1:
		return flat[0]
	default:
		return combine(kind, flat...)
	}
}

// SQL returns the filter of one condition. Bind reports its mistakes.
func SQL(condition string) *Filter { return filterOf(&expression{syntax: sqlSyntax, text: condition}) }

// And returns the filter that passes the rows that all of the given ones pass.
func And(filters ...*Filter) *Filter {
	var conditions []*expression
	for _, filter := range filters {
		if filter != nil {
			conditions = append(conditions, filter.conditions...)
		}
	}
	if conditions == nil {
		return nil
	}
	return &Filter{conditions: conditions}
}

// Or returns the filter that passes the rows that any of the given ones passes. Given none, it passes no row.
func Or(filters ...*Filter) *Filter {
	parts := make([]*expression, len(filters))
	for i, filter := range filters {
		parts[i] = filter.expression()
	}
	return filterOf(chainOf(orSyntax, parts))
}

// Not is SQL's NOT: a row for which the filter is unknown, because of a null, passes neither it nor its negation.
func Not(filter *Filter) *Filter { return filterOf(combine(notSyntax, filter.expression())) }

// IsTrue is false where a filter is unknown. So Not(IsTrue(f)) passes exactly the rows that f does not.
func IsTrue(filter *Filter) *Filter { return filterOf(combine(isTrueSyntax, filter.expression())) }

// Constant returns the filter that passes every row, or none. Unlike nil, it is a filter that was given.
func Constant(truth bool) *Filter { return filterOf(literalOf(truth)) }

// mayNameLocalTimes reports whether the filter could mean something else in another time zone.
func (f *Filter) mayNameLocalTimes() bool {
	return f == nil || slices.ContainsFunc(f.conditions, func(condition *expression) bool {
		return condition.any(func(e *expression) bool {
			switch value := e.literal.(type) {
			case clockReading:
				return true
			case string:
				_, isTime := parseTimestamp(value)
				return isTime
			default:
				return e.syntax == sqlSyntax
			}
		})
	})
}
