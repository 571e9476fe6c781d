package predicate

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// MarshalJSON writes the list of conditions that must all hold. Each is a node, and a node is one of these:
//
//	"total > 50"                                   SQL
//	{"column": ["address", "city"]}                a column, or a field within one
//	{"type": "number", "values": ["1", "2.5"]}     literals: one node for each value
//	{"op": "<=", "of": [node, node]}               an operator
//
// The operators and their operands are:
//
//	and, or                            any number of conditions
//	not, is_true, is_null              one node
//	=, <>, <, <=, >, >=                two nodes
//	in                                 the subject, then the list
//	like                               a column, a pattern and perhaps an escape character
//	starts_with, ends_with, contains   a column and text
//
// A value is always a JSON string, which no parser rounds. By its type, it holds:
//
//	null                  nothing
//	boolean               true or false
//	text                  itself
//	binary                hexadecimal digits
//	number                a numeral, which is exact
//	double                the float that the numeral, NaN, Inf or -Inf reads as
//	time                  nanoseconds since midnight
//	timestamp, instant    nanoseconds since 1970, of any size, without a zone and with one
func (f *Filter) MarshalJSON() ([]byte, error) {
	nodes, err := encodeAll(f.conditions)
	if err != nil {
		return nil, err
	}
	return json.Marshal(nodes)
}

// UnmarshalJSON reads a node, or a list of them. See MarshalJSON.
func (f *Filter) UnmarshalJSON(data []byte) error {
	var parsed any
	if err := json.Unmarshal(data, &parsed); err != nil || parsed == nil {
		return err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		parsed = []any{parsed}
	}
	conditions, ok := decodeAll(parsed)
	if !ok {
		return fault.InvalidArgument.Errorf("filter must be a string of SQL, or a tree of operators, columns and values")
	}
	f.conditions = conditions
	return nil
}

// jsonNode is a node other than SQL, for writing.
type jsonNode struct {
	Op     string   `json:"op,omitempty"`
	Of     []any    `json:"of,omitempty"`
	Column []string `json:"column,omitempty"`
	Type   string   `json:"type,omitempty"`
	Values []string `json:"values,omitempty"`
}

// shape is an operator other than a comparison, with the fewest and the most operands that it takes.
type shape struct {
	name         string
	fewest, most int
}

const anyNumber = 1 << 30

var shapes = map[syntax]shape{
	andSyntax: {"and", 0, anyNumber}, orSyntax: {"or", 0, anyNumber}, inSyntax: {"in", 1, anyNumber},
	notSyntax: {"not", 1, 1}, isTrueSyntax: {"is_true", 1, 1}, isNullSyntax: {"is_null", 1, 1},
	likeSyntax: {"like", 2, 3},
}

var textTests = map[string]func(Term, string) *Filter{
	"starts_with": Term.StartsWith, "ends_with": Term.EndsWith, "contains": Term.Contains,
}

func encodeAll(expressions []*expression) (nodes []any, err error) {
	// list is the last node if that holds literals. The next one joins it if its type is the same.
	var list *jsonNode
	for _, e := range expressions {
		if e.syntax != literalSyntax {
			node, err := encode(e)
			if err != nil {
				return nil, err
			}
			nodes, list = append(nodes, node), nil
			continue
		}
		kind, text := encodeLiteral(e)
		if list == nil || list.Type != kind {
			list = &jsonNode{Type: kind}
			nodes = append(nodes, list)
		}
		list.Values = append(list.Values, text)
	}
	return nodes, nil
}

func encode(e *expression) (any, error) {
	name := shapes[e.syntax].name
	switch e.syntax {
	case sqlSyntax:
		return e.text, nil
	case columnSyntax:
		return jsonNode{Column: e.path}, nil
	case wrongSyntax:
		return nil, mistake{format: "%s", args: []any{e.text}}.in(nil)
	case compareSyntax:
		name = operatorTexts[e.accepts]
	default:
	}
	operands, err := encodeAll(e.operands)
	return jsonNode{Op: name, Of: operands}, err
}

func encodeLiteral(e *expression) (kind, text string) {
	switch value := e.literal.(type) {
	case nil:
		return "null", ""
	case bool:
		return "boolean", strconv.FormatBool(value)
	case string:
		return "text", value
	case binaryLiteral:
		return "binary", hex.EncodeToString([]byte(value))
	case float64:
		return "double", strconv.FormatFloat(value, 'g', -1, 64)
	case time.Duration:
		return "time", strconv.FormatInt(int64(value), 10)
	case clockReading:
		return "timestamp", nanosOf(value.Time)
	case time.Time:
		return "instant", nanosOf(value)
	default:
		return "number", e.text
	}
}

var nanosPerSecond = big.NewInt(int64(time.Second))

func nanosOf(when time.Time) string {
	nanos := new(big.Int).Mul(big.NewInt(when.Unix()), nanosPerSecond)
	return nanos.Add(nanos, big.NewInt(int64(when.Nanosecond()))).String()
}

func timeAt(nanos string) (when time.Time, ok bool) {
	const mostDigits = 30
	if len(nanos) > mostDigits {
		return when, false
	}
	count, ok := new(big.Int).SetString(nanos, 10)
	if !ok {
		return when, false
	}
	seconds, rest := count.DivMod(count, nanosPerSecond, new(big.Int))
	return time.Unix(seconds.Int64(), rest.Int64()).UTC(), seconds.IsInt64()
}

// decodeAll reads a list of nodes, or nil for none, as encoding/json parsed it.
func decodeAll(list any) (expressions []*expression, ok bool) {
	nodes, isList := list.([]any)
	for _, node := range nodes {
		decoded, ok := decode(node)
		if !ok {
			return nil, false
		}
		expressions = append(expressions, decoded...)
	}
	return expressions, isList || list == nil
}

func decode(node any) (_ []*expression, ok bool) {
	if sql, isSQL := node.(string); isSQL {
		return SQL(sql).conditions, true
	}
	members, _ := node.(map[string]any)
	if path, isColumn := textsOf(members["column"]); isColumn && len(path) > 0 && len(members) == 1 {
		return []*expression{{syntax: columnSyntax, path: path}}, true
	}
	if kind, isLiteral := members["type"].(string); isLiteral && len(members) == 2 {
		texts, ok := textsOf(members["values"])
		literals := make([]*expression, len(texts))
		for i := 0; ok && i < len(texts); i++ {
			literals[i], ok = decodeLiteral(kind, texts[i])
		}
		return literals, ok
	}
	name, _ := members["op"].(string)
	operands, ok := decodeAll(members["of"])
	// A member that is not known might have narrowed the filter.
	if _, hasOperands := members["of"]; !ok || !hasOperands || len(members) != 2 {
		return nil, false
	}
	e := applied(name, operands)
	return []*expression{e}, e != nil
}

func textsOf(list any) (texts []string, ok bool) {
	items, ok := list.([]any)
	texts = make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		texts[i], ok = items[i].(string)
	}
	return texts, ok
}

// applied returns nil unless there is such an operator, for so many operands.
func applied(name string, operands []*expression) *expression {
	if accepts, found := operators[name]; found && len(operands) == 2 {
		return compare(operands[0], accepts, operands[1])
	}
	if test, found := textTests[name]; found && len(operands) == 2 {
		if text, isText := operands[1].literal.(string); isText {
			return test(Term{operands[0]}, text).expression()
		}
	}
	for kind, s := range shapes {
		if s.name != name || len(operands) < s.fewest || len(operands) > s.most {
			continue
		}
		if kind == andSyntax || kind == orSyntax {
			return chainOf(kind, operands)
		}
		return combine(kind, operands...)
	}
	return nil
}

func decodeLiteral(kind, text string) (_ *expression, ok bool) {
	var value literal
	switch kind {
	case "null":
		ok = true
	case "boolean":
		value, ok = parseBoolean(text)
	case "text":
		value, ok = text, true
	case "binary":
		value, ok = parseHex(text)
	case "double":
		value, ok = parseDouble(text)
	case "number":
		return Number(text).e, true
	case "time":
		nanos, err := strconv.ParseInt(text, 10, 64)
		return TimeOfDay(time.Duration(nanos)).e, err == nil
	case "timestamp":
		when, ok := timeAt(text)
		return Timestamp(when).e, ok
	case "instant":
		when, ok := timeAt(text)
		return Value(when).e, ok
	}
	return literalOf(value), ok
}
