package predicate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func quoteName(name string) string {
	upper := strings.ToUpper(name)
	isKeyword := slices.Contains(reservedWords, upper) || upper == "NULL" || upper == "TRUE" || upper == "FALSE"
	if plainName.MatchString(name) && !isKeyword {
		return name
	}
	return quote(name, "`")
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

func (j *junction) String() string {
	if len(j.parts) == 0 {
		return strings.ToUpper(strconv.FormatBool(j.all))
	}
	texts := make([]string, len(j.parts))
	for i, part := range j.parts {
		texts[i] = part.String()
		if len(operands(part, false)) > 1 {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	if j.all {
		return strings.Join(texts, " AND ")
	}
	return strings.Join(texts, " OR ")
}

func (m *membership) String() string {
	name := m.column.name
	alternatives := m.alternatives()
	if m.nullPasses {
		alternatives = append(alternatives, name+" IS NULL")
	}
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// alternatives spells the value set as conditions of which one must hold.
func (m *membership) alternatives() []string {
	name, t := m.column.name, m.column.t
	if m.values.isEverything() {
		return []string{name + " IS NOT NULL"}
	}
	if excluded, ranges := m.values.complement().spell(name, t); len(ranges) == 0 {
		return []string{listText(name, "<>", "NOT IN", excluded)}
	}
	points, ranges := m.values.spell(name, t)
	if len(points) > 0 {
		return append(ranges, listText(name, "=", "IN", points))
	}
	return ranges
}

// spell returns a literal for each lone value of the set, and a condition for each of its other spans.
func (s valueSet) spell(name string, t *types.Type) (points, ranges []string) {
	for _, part := range s {
		if part.isPoint() {
			points = append(points, literalText(part.from.value, t))
			continue
		}
		var limits []string
		limit := func(c cut, ifBefore, ifAfter string) {
			operator := ifBefore
			if c.side > 0 {
				operator = ifAfter
			}
			if c.value != nil {
				limits = append(limits, name+" "+operator+" "+literalText(c.value, t))
			}
		}
		limit(part.from, ">=", ">")
		limit(part.to, "<", "<=")
		ranges = append(ranges, strings.Join(limits, " AND "))
	}
	return points, ranges
}

func listText(name, ifOne, ifMany string, literals []string) string {
	if len(literals) == 1 {
		return name + " " + ifOne + " " + literals[0]
	}
	return name + " " + ifMany + " (" + strings.Join(literals, ", ") + ")"
}

const clockLayout = "15:04:05.999999999"

func literalText(value types.Value, t *types.Type) string {
	switch value := value.(type) {
	case bool:
		return constant(value).String()
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Sprintf("DOUBLE '%v'", value)
		}
		return strconv.FormatFloat(value, 'g', -1, 8*t.Width())
	case string:
		if t.IsText() && utf8.ValidString(value) {
			return quote(value, "'")
		}
		return fmt.Sprintf("X'%X'", value)
	case types.Int128:
		return cast.PlainDecimal(value, t.Scale)
	case types.Moment:
		if t.Kind == types.TimestampLTZ {
			return value.Time().Format("TIMESTAMP '2006-01-02 " + clockLayout + "Z07:00'")
		}
		return value.Time().Format("TIMESTAMP '2006-01-02 " + clockLayout + "'")
	}
	switch count := value.(int64); t.Kind {
	case types.Date:
		return time.Unix(count*secondsPerDay, 0).UTC().Format("DATE '2006-01-02'")
	case types.Time:
		return time.UnixMilli(count).UTC().Format("TIME '" + clockLayout + "'")
	default:
		return strconv.FormatInt(count, 10)
	}
}

var operatorTexts = [...]string{
	less: "<", equal: "=", greater: ">", less | equal: "<=", greater | equal: ">=", less | greater: "<>",
}

func (c *comparison) String() string {
	return orUnknownText(c.left.name+" "+operatorTexts[c.accepts]+" "+c.right.name, c.nullPasses)
}

func (l *like) String() string {
	operator := " LIKE "
	if !l.goal.truth {
		operator = " NOT LIKE "
	}
	text := l.column.name + operator + quote(l.pattern.text, "'")
	if l.pattern.escape != "" {
		text += " ESCAPE " + quote(l.pattern.escape, "'")
	}
	return orUnknownText(text, l.goal.orUnknown)
}

func orUnknownText(condition string, orUnknown bool) string {
	if orUnknown {
		return "(" + condition + ") IS NOT FALSE"
	}
	return condition
}
