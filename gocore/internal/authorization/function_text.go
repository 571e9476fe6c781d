package authorization

import (
	"bytes"
	"math"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// The functions of text. Positions and lengths count code points.

func concat(out *column.Vector, row *arguments) error {
	for i := range row.inputs {
		row.write(row.text(i))
	}
	out.AppendBytes(row.buffer)
	return nil
}

// concatWithSeparator leaves out null parts.
func concatWithSeparator(out *column.Vector, row *arguments) error {
	if row.isNull(0) {
		out.AppendNulls(1)
		return nil
	}
	var separator []byte
	for i := 1; i < len(row.inputs); i++ {
		if !row.isNull(i) {
			row.write(separator, row.text(i))
			separator = row.text(0)
		}
	}
	out.AppendBytes(row.buffer)
	return nil
}

var (
	upper = changeCase('a', 'A', cases.Upper)
	lower = changeCase('A', 'a', cases.Lower)
)

// changeCase uses Unicode's full mappings, as Java does: ß becomes SS, and a Σ that ends a word becomes ς.
func changeCase(
	from, to byte, caser func(language.Tag, ...cases.Option) cases.Caser,
) func(*column.Vector, *arguments) error {
	const letters = 26
	return func(out *column.Vector, row *arguments) error {
		for _, c := range row.text(0) {
			if c >= utf8.RuneSelf {
				out.AppendBytes(caser(language.Und).Bytes(row.text(0)))
				return nil
			}
			if c-from < letters {
				c += to - from
			}
			row.buffer = append(row.buffer, c)
		}
		out.AppendBytes(row.buffer)
		return nil
	}
}

// firstCharacters returns the start of some text, and nothing for a count below 1.
func firstCharacters(text []byte, count int64) []byte {
	end := 0
	for ; count > 0 && end < len(text); count-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}

// part is SQL's SUBSTRING. Positions start at 1, for which 0 stands too, and negative ones count from the end.
func part(text []byte, position, count int32) []byte {
	start := max(int64(position)-1, 0)
	if position < 0 {
		start = int64(utf8.RuneCount(text)) + int64(position)
	}
	head := firstCharacters(text, start+int64(count))
	return head[len(firstCharacters(head, start)):]
}

func substring(out *column.Vector, row *arguments) error {
	count := int32(math.MaxInt32)
	if len(row.inputs) == 3 {
		count = row.integer(2)
	}
	out.AppendBytes(part(row.text(0), row.integer(1), count))
	return nil
}

var trims = map[string]func([]byte, string) []byte{
	"BOTH": bytes.Trim, "LEADING": bytes.TrimLeft, "TRAILING": bytes.TrimRight,
}

func trim(cut func([]byte, string) []byte) func(*column.Vector, *arguments) error {
	return func(out *column.Vector, row *arguments) error {
		characters := " "
		if len(row.inputs) == 2 {
			characters = string(row.text(1))
		}
		out.AppendBytes(cut(row.text(0), characters))
		return nil
	}
}

// mostPadding keeps a length that comes from a column from filling the memory.
const mostPadding = 1 << 20

// pad also cuts text that is too long.
func pad(left bool) func(*column.Vector, *arguments) error {
	return func(out *column.Vector, row *arguments) error {
		text, wanted, filler := row.text(0), row.integer(1), row.text(2)
		missing := int64(wanted - int32(utf8.RuneCount(text)))
		if missing <= 0 || len(filler) == 0 {
			out.AppendBytes(firstCharacters(text, int64(wanted)))
			return nil
		}
		if missing > mostPadding {
			return errOutOfRange
		}
		if !left {
			row.write(text)
		}
		for each := int64(utf8.RuneCount(filler)); missing > 0; missing -= each {
			row.write(firstCharacters(filler, missing))
		}
		if left {
			row.write(text)
		}
		out.AppendBytes(row.buffer)
		return nil
	}
}

// overlay replaces as many characters as it puts in, unless it is given a count that is not negative.
func overlay(out *column.Vector, row *arguments) error {
	text, replacement, position := row.text(0), row.text(1), row.integer(2)
	count := int32(utf8.RuneCount(replacement))
	if len(row.inputs) == 4 && row.integer(3) >= 0 {
		count = row.integer(3)
	}
	row.write(part(text, 1, position-1), replacement, part(text, position+count, math.MaxInt32))
	out.AppendBytes(row.buffer)
	return nil
}

// translate replaces each character of a set by the one at its first place in another. If that has none there, or has
// NUL, the character is dropped.
func translate(out *column.Vector, row *arguments) error {
	from, to := row.text(1), row.text(2)
	for text := row.text(0); len(text) > 0; {
		character := firstCharacters(text, 1)
		text = text[len(character):]
		if at := bytes.Index(from, character); at >= 0 {
			character = bytes.Trim(part(to, int32(utf8.RuneCount(from[:at]))+1, 1), "\x00")
		}
		row.write(character)
	}
	out.AppendBytes(row.buffer)
	return nil
}

func length(out *column.Vector, row *arguments) error {
	out.AppendInt(int64(utf8.RuneCount(row.text(0))))
	return nil
}

func bitLength(out *column.Vector, row *arguments) error {
	out.AppendInt(8 * int64(len(row.text(0))))
	return nil
}
