package predicate

import (
	"fmt"
	"strings"
	"time"
)

// Placeholder stands in for a literal that is left out.
const Placeholder = "?"

// String returns the filter as SQL. What was given as SQL stays as it was written.
func (f *Filter) String() string { return f.spell(speller{}) }

// WithoutLiterals is String with a Placeholder for each literal other than NULL, and without comments. The filter
// must have been bound: only then are its names sure not to be values.
func (f *Filter) WithoutLiterals() string { return f.spell(speller{hidesLiterals: true}) }

func (f *Filter) spell(s speller) string {
	s.text = &strings.Builder{}
	s.write(f.expression())
	return s.text.String()
}

type speller struct {
	text          *strings.Builder
	hidesLiterals bool
}

func (s speller) write(e *expression) {
	switch e.syntax {
	case andSyntax:
		s.writeParts(e.operands, " AND ", bindsAsNot)
	case orSyntax:
		s.writeParts(e.operands, " OR ", bindsAsNot)
	case notSyntax:
		s.writeNegation(e.operands[0])
	case compareSyntax:
		s.writeParts(e.operands, " "+operatorTexts[e.accepts]+" ", bindsAsValue)
	case inSyntax, likeSyntax, isNullSyntax, isTrueSyntax:
		s.writeTest(e, "")
	case columnSyntax:
		names := make([]string, len(e.path))
		for i, name := range e.path {
			names[i] = quoteName(name)
		}
		s.text.WriteString(strings.Join(names, "."))
	case literalSyntax:
		if s.hidesLiterals && e.literal != nil {
			s.text.WriteString(Placeholder)
		} else {
			s.text.WriteString(e.literalSQL())
		}
	case sqlSyntax:
		if s.hidesLiterals {
			s.text.WriteString(withoutLiterals(e.text))
		} else {
			s.text.WriteString(e.text)
		}
	default:
		s.text.WriteString(Placeholder)
	}
}

func (s speller) writeNegation(e *expression) {
	switch e.syntax {
	case inSyntax, likeSyntax, isNullSyntax, isTrueSyntax:
		s.writeTest(e, "NOT ")
	default:
		s.text.WriteString("NOT ")
		s.writeParts([]*expression{e}, "", bindsAsValue)
	}
}

// writeTest writes the forms that have a subject, and a place for NOT inside them.
func (s speller) writeTest(e *expression, not string) {
	s.writeParts(e.operands[:1], "", bindsAsValue)
	switch e.syntax {
	case inSyntax:
		s.text.WriteString(" " + not + "IN (")
		s.writeParts(e.operands[1:], ", ", bindsAsValue)
		s.text.WriteString(")")
	case likeSyntax:
		s.text.WriteString(" " + not + "LIKE ")
		s.writeParts(e.operands[1:], " ESCAPE ", bindsAsValue)
	case isNullSyntax:
		s.text.WriteString(" IS " + not + "NULL")
	default:
		s.text.WriteString(" IS " + not + "TRUE")
	}
}

// writeParts puts parentheses around the parts that would not hold together without them.
func (s speller) writeParts(parts []*expression, separator string, holds func(*expression) bool) {
	for i, part := range parts {
		if i > 0 {
			s.text.WriteString(separator)
		}
		if holds(part) {
			s.write(part)
			continue
		}
		s.text.WriteString("(")
		s.write(part)
		s.text.WriteString(")")
	}
}

func bindsAsValue(e *expression) bool { return e.syntax == columnSyntax || e.syntax == literalSyntax }

func bindsAsNot(e *expression) bool {
	return e.syntax != andSyntax && e.syntax != orSyntax && e.syntax != sqlSyntax
}

func (e *expression) literalSQL() string {
	switch value := e.literal.(type) {
	case nil:
		return "NULL"
	case bool:
		return constant(value).String()
	case string:
		return quote(value, "'")
	case binaryLiteral:
		return fmt.Sprintf("X'%X'", string(value))
	case float64:
		return fmt.Sprintf("DOUBLE '%v'", value)
	case time.Duration:
		return time.Unix(0, int64(value)).UTC().Format("TIME '" + clockLayout + "'")
	case clockReading:
		if value.Equal(value.Truncate(secondsPerDay * time.Second)) {
			return value.Format("DATE '2006-01-02'")
		}
		return value.Format("TIMESTAMP '2006-01-02 " + clockLayout + "'")
	case time.Time:
		return value.UTC().Format("TIMESTAMP '2006-01-02 " + clockLayout + "Z07:00'")
	default:
		return e.text
	}
}

func withoutLiterals(condition string) string {
	var text strings.Builder
	l := lexer{text: condition}
	for end := 0; ; end = l.at {
		t := l.next()
		if t.kind == endToken {
			return text.String()
		}
		if t.at > end && end > 0 {
			text.WriteByte(' ')
		}
		isTruth := t.kind == wordToken && (strings.EqualFold(t.text, "TRUE") || strings.EqualFold(t.text, "FALSE"))
		switch {
		case t.kind == stringToken, t.kind == numberToken, isTruth:
			text.WriteString(Placeholder)
		case t.kind == symbolToken && (t.text == "-" || t.text == "+"):
			// A sign is part of its number.
		default:
			text.WriteString(condition[t.at:l.at])
		}
	}
}
