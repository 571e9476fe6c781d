package predicate

import (
	"fmt"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Term is a column or a value, from which its methods make a filter. Their arguments are what [Value] takes, and so may
// be other terms: Column("paid").Less(Column("total")).
type Term struct{ e *expression }

// Column returns a column or, given more names, a field within it.
func Column(name string, fields ...string) Term {
	return Term{&expression{syntax: columnSyntax, path: append([]string{name}, fields...)}}
}

// Value returns a literal.
//
//	nil                    NULL
//	bool                   TRUE or FALSE
//	string                 text; as in SQL it takes its column's type, so "2024-01-31" is a date to a DATE
//	[]byte                 bytes
//	an integer, *big.Int   that number
//	float32, float64       exactly that float: a FLOAT column has float32(0.1), and never float64(0.1)
//	time.Time              an instant; see Date, Timestamp and TimeOfDay for the times that have no zone
//	Term                   itself
func Value(value any) Term {
	switch value := value.(type) {
	case Term:
		return value
	case nil:
		return Term{literalOf(nil)}
	case []byte:
		return Term{literalOf(binaryLiteral(value))}
	case *big.Int:
		return Number(value.String())
	case time.Time:
		return Term{timeOf(value, value.UTC())}
	case time.Duration:
		return Term{wrong("a duration is no value of a column; a time of day is made with TimeOfDay")}
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return Number(strconv.FormatInt(v.Int(), 10))
	case v.CanUint():
		return Number(strconv.FormatUint(v.Uint(), 10))
	case v.CanFloat():
		return Term{literalOf(v.Float())}
	case v.Kind() == reflect.Bool:
		return Term{literalOf(v.Bool())}
	case v.Kind() == reflect.String && utf8.ValidString(v.String()):
		return Term{literalOf(v.String())}
	case v.Kind() == reflect.String:
		return Value([]byte(v.String()))
	default:
		return Term{wrong("a %T cannot be a value", value)}
	}
}

// Number returns a numeral such as "19.99" or "1e-3". It is exact against integers and decimals, and against a float it
// is the nearest float of the column's width.
func Number(numeral string) Term {
	value, ok := parseNumber(numeral)
	if !ok {
		return Term{wrong("%q is not a number", shorten(numeral))}
	}
	return Term{&expression{syntax: literalSyntax, literal: value, text: numeral}}
}

// Date returns a day. As in time.Date, a day past the end of its month is one of the next.
func Date(year int, month time.Month, day int) Term {
	return Timestamp(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
}

// Timestamp returns what a time's own clock shows, without its zone. Against a column of instants, that is a time in
// the zone of the process that binds the filter.
func Timestamp(clock time.Time) Term {
	_, offset := clock.Zone()
	shown := clock.UTC().Add(time.Duration(offset) * time.Second)
	return Term{timeOf(shown, clockReading{shown})}
}

// TimeOfDay returns a value for a TIME column.
func TimeOfDay(sinceMidnight time.Duration) Term {
	if sinceMidnight < 0 || sinceMidnight >= secondsPerDay*time.Second {
		return Term{wrong("%s is not a time of day", sinceMidnight)}
	}
	return Term{literalOf(sinceMidnight)}
}

// Stored returns a value as a column of a type holds it, such as a partition's.
func Stored(value types.Value, t *types.Type) Term {
	switch value := value.(type) {
	case types.Int128:
		return Number(cast.PlainDecimal(value, t.Scale))
	case types.Moment:
		if t.Kind == types.TimestampLTZ {
			return Value(value.Time())
		}
		return Timestamp(value.Time())
	case string:
		if !t.IsText() {
			return Value([]byte(value))
		}
	case int64:
		if t.Kind == types.Date {
			return Timestamp(time.Unix(value*secondsPerDay, 0).UTC())
		}
		if t.Kind == types.Time {
			return TimeOfDay(time.Duration(value) * time.Millisecond)
		}
	}
	return Value(value)
}

func literalOf(value literal) *expression { return &expression{syntax: literalSyntax, literal: value} }

// timeOf refuses a time whose milliseconds since 1970 would not fit in 64 bits, since no column is that wide.
func timeOf(when time.Time, value literal) *expression {
	if time.UnixMilli(when.UnixMilli()).Unix() != when.Unix() {
		return wrong("a time is too far from 1970")
	}
	return literalOf(value)
}

func wrong(format string, args ...any) *expression {
	return &expression{syntax: wrongSyntax, text: fmt.Sprintf(format, args...)}
}

// expression takes the zero Term for NULL.
func (t Term) expression() *expression {
	if t.e == nil {
		return literalOf(nil)
	}
	return t.e
}

func (t Term) compare(accepts orders, other any) *Filter {
	return filterOf(compare(t.expression(), accepts, Value(other).expression()))
}

// Equal is SQL's =. Like the other comparisons, it is unknown if either side is null.
func (t Term) Equal(other any) *Filter { return t.compare(equal, other) }

// NotEqual is SQL's <>.
func (t Term) NotEqual(other any) *Filter { return t.compare(less|greater, other) }

// Less is SQL's <.
func (t Term) Less(other any) *Filter { return t.compare(less, other) }

// LessOrEqual is SQL's <=.
func (t Term) LessOrEqual(other any) *Filter { return t.compare(less|equal, other) }

// Greater is SQL's >.
func (t Term) Greater(other any) *Filter { return t.compare(greater, other) }

// GreaterOrEqual is SQL's >=.
func (t Term) GreaterOrEqual(other any) *Filter { return t.compare(greater|equal, other) }

// Is is SQL's IS NOT DISTINCT FROM: equality in which null equals null, and which is never unknown.
func (t Term) Is(other any) *Filter { return filterOf(same(t.expression(), Value(other).expression())) }

// Between includes both ends.
func (t Term) Between(low, high any) *Filter {
	return filterOf(between(t.expression(), Value(low).expression(), Value(high).expression()))
}

// In is SQL's IN. With no values it is false.
func (t Term) In(values ...any) *Filter {
	operands := append(make([]*expression, 0, 1+len(values)), t.expression())
	for _, value := range values {
		operands = append(operands, Value(value).expression())
	}
	return filterOf(combine(inSyntax, operands...))
}

// IsNull is SQL's IS NULL.
func (t Term) IsNull() *Filter { return filterOf(combine(isNullSyntax, t.expression())) }

// IsNotNull is SQL's IS NOT NULL.
func (t Term) IsNotNull() *Filter { return Not(t.IsNull()) }

// Like matches text with a pattern, in which % is any text and _ is any one character. The escape character, or "" for
// none, makes the character after it stand for itself.
func (t Term) Like(pattern, escape string) *Filter {
	operands := []*expression{t.expression(), Value(pattern).expression()}
	if escape != "" {
		operands = append(operands, Value(escape).expression())
	}
	return filterOf(combine(likeSyntax, operands...))
}

// StartsWith passes the text that has a prefix.
func (t Term) StartsWith(prefix string) *Filter { return t.around("", prefix, "%") }

// EndsWith passes the text that has a suffix.
func (t Term) EndsWith(suffix string) *Filter { return t.around("%", suffix, "") }

// Contains passes the text that has a part.
func (t Term) Contains(part string) *Filter { return t.around("%", part, "%") }

var wildcards = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// around matches plain text between two patterns.
func (t Term) around(before, plain, after string) *Filter {
	if !strings.ContainsAny(plain, "%_") {
		return t.Like(before+plain+after, "")
	}
	return t.Like(before+wildcards.Replace(plain)+after, "!")
}
