package predicate

import (
	"bytes"
	"unicode/utf8"
)

// pattern is the right side of LIKE.
type pattern struct {
	text, escape string
	// segments lie between the % signs. Each is runs of plain text, with one _ between neighbours.
	segments []segment
}

type segment [][]byte

func compilePattern(text, escape string, at int) pattern {
	if utf8.RuneCountInString(escape) > 1 {
		fail(at, "ESCAPE takes one character")
	}
	p := pattern{text: text, escape: escape, segments: []segment{{nil}}}
	escaped := false
	for rest := text; rest != ""; {
		_, size := utf8.DecodeRuneInString(rest)
		character, current := rest[:size], &p.segments[len(p.segments)-1]
		rest = rest[size:]
		switch {
		case !escaped && character == escape:
			escaped = true
		case !escaped && character == "%":
			p.segments = append(p.segments, segment{nil})
		case !escaped && character == "_":
			*current = append(*current, nil)
		default:
			run := &(*current)[len(*current)-1]
			*run, escaped = append(*run, character...), false
		}
		if len(p.segments)+len(*current) > MaxTerms {
			failTooManyTerms(at)
		}
	}
	if escaped {
		fail(at, "the pattern ends with its escape character")
	}
	return p
}

// matches anchors the first and last segments, and gives each other one its leftmost place.
func (p pattern) matches(text []byte) bool {
	last := len(p.segments) - 1
	text, ok := p.segments[0].cutPrefix(text)
	if !ok || last == 0 {
		return ok && len(text) == 0
	}
	text, ok = p.segments[last].cutSuffix(text)
	for i := 1; ok && i < last; i++ {
		text, ok = p.segments[i].cutThrough(text)
	}
	return ok
}

func (s segment) cutPrefix(text []byte) (rest []byte, found bool) {
	for i, run := range s {
		if i > 0 {
			if len(text) == 0 {
				return nil, false
			}
			_, size := utf8.DecodeRune(text)
			text = text[size:]
		}
		text, found = bytes.CutPrefix(text, run)
		if !found {
			return nil, false
		}
	}
	return text, true
}

func (s segment) cutSuffix(text []byte) (rest []byte, found bool) {
	for i := len(s) - 1; ; i-- {
		text, found = bytes.CutSuffix(text, s[i])
		if !found || i == 0 {
			return text, found
		}
		if len(text) == 0 {
			return nil, false
		}
		_, size := utf8.DecodeLastRune(text)
		text = text[:len(text)-size]
	}
}

// cutThrough returns what follows the first place at which the segment matches.
func (s segment) cutThrough(text []byte) (rest []byte, found bool) {
	for {
		start := bytes.Index(text, s[0])
		if start < 0 {
			return nil, false
		}
		rest, found = s.cutPrefix(text[start:])
		if found || start == len(text) {
			return rest, found
		}
		_, size := utf8.DecodeRune(text[start:])
		text = text[start+size:]
	}
}

// like passes the rows that match a pattern, or those that do not.
type like struct {
	column  *reference
	pattern pattern
	goal    goal
}

// newLike turns as much of a pattern as it can into a value set, which statistics can answer.
func newLike(column *reference, p pattern, g goal) node {
	prefix, plainStart := string(p.segments[0][0]), len(p.segments[0]) == 1
	switch test := (&like{column, p, g}); {
	case plainStart && len(p.segments) == 1:
		return membershipFor(column, valueSet{only(prefix)}, g)
	case plainStart && len(p.segments) == 2 && len(p.segments[1]) == 1 && len(p.segments[1][0]) == 0:
		return membershipFor(column, startingWith(prefix), g)
	case g.truth:
		return allOf(membershipFor(column, startingWith(prefix), g), test)
	default:
		return test
	}
}

func startingWith(prefix string) valueSet {
	if prefix == "" {
		return everyValue
	}
	for end := []byte(prefix); len(end) > 0; end = end[:len(end)-1] {
		end[len(end)-1]++
		if end[len(end)-1] != 0 {
			return valueSet{{before(prefix), before(string(end))}}
		}
	}
	return valueSet{{before(prefix), top}}
}

func (l *like) references(found []*reference) []*reference { return append(found, l.column) }

func (l *like) matches(values valueSource) bool {
	text, notNull := l.column.value(values).(string)
	if !notNull {
		return l.goal.orUnknown
	}
	return l.pattern.matches([]byte(text)) == l.goal.truth
}

func (l *like) narrow(keep []bool, columns columnSource) {
	v := l.column.vector(columns)
	narrowValues(keep, l.goal.orUnknown, func() {
		for i := range keep {
			keep[i] = keep[i] && l.pattern.matches(v.Bytes(i)) == l.goal.truth
		}
	}, v)
}
