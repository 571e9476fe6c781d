package authorization

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// test is one of Java's leaf functions, with its literals.
type test struct {
	// pass returns the positions of the values that pass.
	pass func(scratch *column.Arena, values *column.Vector) ([]int32, error)
	// pruning, unless nil, is the same test of a stored column.
	pruning *predicate.Filter
}

func newTest(function string, operand *transform, spelled []json.RawMessage) (*test, error) {
	t := operand.result
	ofElements := slices.Contains([]string{"ARRAY_CONTAINS", "ARRAY_CONTAINS_ALL", "ARRAYS_OVERLAP"}, function)
	if ofElements && t.Kind != types.Array {
		return nil, fmt.Errorf("%s cannot take a %s", function, t)
	}
	if ofElements {
		t = t.Fields[0].Type.Nullable()
	}
	literals := make([]types.Value, len(spelled))
	for i := range spelled {
		var err error
		literals[i], err = parseLiteral(spelled[i], t)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case ofElements:
		return newArrayTest(function, t, literals)
	case function == "IS_NAN" && t.IsFloating():
		return newComparison("EQUAL", t, []types.Value{math.NaN()}, "")
	case function == "IS_NAN":
		return newComparison("FALSE", t, nil, "")
	default:
		return newComparison(function, t, literals, operand.name)
	}
}

// newComparison tests values of a type. name is that of the stored column that they are, if any.
func newComparison(function string, t *types.Type, literals []types.Value, name string) (*test, error) {
	if t.IsFloating() {
		return newFloatComparison(function, literals)
	}
	const value = "value"
	filter, err := filterOf(function, predicate.Column(value), t, literals)
	if err != nil {
		return nil, err
	}
	bound, err := predicate.Bind(filter, []types.Field{{Name: value, Type: t}})
	if err != nil {
		return nil, fmt.Errorf("%s cannot compare a %s with its literals", function, t)
	}
	check := &test{pass: func(_ *column.Arena, values *column.Vector) ([]int32, error) {
		return bound.Select(nil, values.Len, func(int) *column.Vector { return values })
	}}
	if name != "" {
		check.pruning, err = filterOf(function, predicate.Column(name), t, literals)
	}
	return check, err
}

// newFloatComparison compares ranks, since Java puts -0.0 below 0.0, and SQL does not.
func newFloatComparison(function string, literals []types.Value) (*test, error) {
	rankType, ranks := types.Of(types.BigInt), make([]types.Value, len(literals))
	for i, literal := range literals {
		if number, isNumber := literal.(float64); isNumber {
			ranks[i] = types.FloatRank(number)
		}
	}
	byRank, err := newComparison(function, rankType, ranks, "")
	return &test{pass: func(scratch *column.Arena, values *column.Vector) ([]int32, error) {
		ranked := column.New(scratch, rankType)
		out := column.ExtendValues[int64](ranked, values.Len)
		if values.Type.Kind == types.Float {
			rankAll(out, column.Values[float32](values))
		} else {
			rankAll(out, column.Values[float64](values))
		}
		copy(ranked.NullFlags(), values.Nulls)
		return byRank.pass(scratch, ranked)
	}}, err
}

func rankAll[F float32 | float64](ranks []int64, values []F) {
	for i := range ranks {
		ranks[i] = types.FloatRank(float64(values[i]))
	}
}

// The functions that take one literal.
var (
	orderings = map[string]func(predicate.Term, any) *predicate.Filter{
		"EQUAL": predicate.Term.Equal, "NOT_EQUAL": predicate.Term.NotEqual,
		"LESS_THAN": predicate.Term.Less, "LESS_OR_EQUAL": predicate.Term.LessOrEqual,
		"GREATER_THAN": predicate.Term.Greater, "GREATER_OR_EQUAL": predicate.Term.GreaterOrEqual,
	}
	// Each of these has a negation, whose name starts with NOT_.
	searches = map[string]func(predicate.Term, string) *predicate.Filter{
		"STARTS_WITH": predicate.Term.StartsWith, "ENDS_WITH": predicate.Term.EndsWith, "CONTAINS": predicate.Term.Contains,
		"LIKE": func(t predicate.Term, pattern string) *predicate.Filter { return t.Like(pattern, `\`) },
	}
)

// likePattern has the escapes that Java allows.
var likePattern = regexp.MustCompile(`^([^\\]|\\[\\%_])*$`)

// filterOf says in SQL's terms what a function passes.
func filterOf(
	function string, operand predicate.Term, t *types.Type, literals []types.Value,
) (*predicate.Filter, error) {
	terms := make([]any, len(literals))
	for i, literal := range literals {
		terms[i] = predicate.Stored(literal, t)
	}
	switch function {
	case "TRUE", "FALSE":
		return predicate.Constant(function == "TRUE"), nil
	case "IS_NULL":
		return operand.IsNull(), nil
	case "IS_NOT_NULL":
		return operand.IsNotNull(), nil
	case "IN":
		return operand.In(terms...), nil
	case "NOT_IN":
		return predicate.And(operand.IsNotNull(), predicate.Not(operand.In(terms...))), nil
	}
	positive, negated := strings.CutPrefix(function, "NOT_")
	ordering, search, wanted := orderings[function], searches[positive], 1
	if positive == "BETWEEN" {
		wanted = 2
	} else if ordering == nil && search == nil {
		return nil, unknownFunction(function)
	}
	var filter *predicate.Filter
	switch {
	case len(literals) != wanted:
		return nil, fmt.Errorf("%s cannot take %d literals", function, len(literals))
	case slices.ContainsFunc(literals, func(literal types.Value) bool { return literal == nil }):
		return predicate.Constant(false), nil
	case ordering != nil:
		return ordering(operand, terms[0]), nil
	case search == nil:
		filter = operand.Between(terms[0], terms[1])
	case !t.IsText():
		return nil, fmt.Errorf("%s takes only text", function)
	case positive == "LIKE" && !likePattern.MatchString(literals[0].(string)):
		return nil, fmt.Errorf("a pattern of %s has a backslash that escapes no wildcard", function)
	default:
		filter = search(operand, literals[0].(string))
	}
	if negated {
		return predicate.Not(filter), nil
	}
	return filter, nil
}

// newArrayTest looks in each array for one of the literals or, under ARRAY_CONTAINS_ALL, for each of them.
func newArrayTest(function string, element *types.Type, literals []types.Value) (*test, error) {
	if function == "ARRAY_CONTAINS" && len(literals) != 1 {
		return nil, fmt.Errorf("%s cannot take %d literals", function, len(literals))
	}
	groups := [][]types.Value{literals}
	if function == "ARRAY_CONTAINS_ALL" {
		groups = slices.Collect(slices.Chunk(literals, 1))
	}
	searches := make([]*test, len(groups))
	for i, group := range groups {
		var err error
		searches[i], err = newComparison("IN", element, group, "")
		if err != nil {
			return nil, err
		}
	}
	return &test{pass: func(scratch *column.Arena, arrays *column.Vector) ([]int32, error) {
		keep := make([]bool, arrays.Len)
		for row := range keep {
			keep[row] = !arrays.IsNull(row)
		}
		for _, search := range searches {
			found, err := search.pass(scratch, arrays.Children[0])
			if err != nil {
				return nil, err
			}
			for row := range keep {
				next, _ := slices.BinarySearch(found, arrays.Offsets[row])
				keep[row] = keep[row] && next < len(found) && found[next] < arrays.Offsets[row+1]
			}
		}
		return column.Selected(nil, keep), nil
	}}, nil
}
