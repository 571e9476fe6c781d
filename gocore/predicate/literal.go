package predicate

import (
	"encoding/hex"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/internal/isotime"
)

// literal is a value as it was written, before it meets a column.
//
//	nil            NULL
//	bool           TRUE and FALSE
//	string         '...', which takes the type of its column
//	binaryLiteral  X'...'
//	*big.Rat       a numeral
//	float64        DOUBLE '...'
//	time.Duration  TIME '...'
//	clockReading   DATE '...', and TIMESTAMP '...' without an offset
//	time.Time      TIMESTAMP '...' with an offset
type literal = any

type binaryLiteral string

// clockReading is a date and time in no zone, held as if the clock showed UTC.
type clockReading struct{ time.Time }

// literalReader parses the text of one kind of literal.
type literalReader struct {
	expected string
	parse    func(text string) (literal, bool)
}

func (r literalReader) read(at int, text string) literal {
	value, ok := r.parse(strings.TrimSpace(text))
	if !ok {
		fail(at, "%q is not %s", shorten(text), r.expected)
	}
	return value
}

var (
	numberReader    = literalReader{"a number", parseNumber}
	booleanReader   = literalReader{"true or false", parseBoolean}
	timeReader      = literalReader{"a time such as 13:45:00.250", parseTime}
	timestampReader = literalReader{"a date or timestamp such as 2024-01-31 13:45:00.250", parseTimestamp}

	typedLiterals = map[string]literalReader{
		"DATE":        {"a date such as 2024-01-31", parseDate},
		"TIME":        timeReader,
		"TIMESTAMP":   timestampReader,
		"TIMESTAMPTZ": timestampReader,
		"DECIMAL":     numberReader,
		"DOUBLE":      {"a number", parseDouble},
		"X":           {"pairs of hexadecimal digits", parseHex},
	}
)

// numeral has counts that bound the cost of exact arithmetic.
var numeral = regexp.MustCompile(`^[-+]?(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][-+]?\d{1,3})?$`)

func parseNumber(text string) (literal, bool) {
	if small, err := strconv.ParseInt(text, 10, 64); err == nil {
		return new(big.Rat).SetInt64(small), true
	}
	if numeral.MatchString(text) {
		return new(big.Rat).SetString(text)
	}
	switch strings.ToLower(strings.TrimLeft(text, "+-")) {
	case "nan", "inf", "infinity":
		return parseDouble(text)
	}
	return nil, false
}

func parseDouble(text string) (literal, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}

func parseBoolean(text string) (literal, bool) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	return value, err == nil
}

func parseHex(text string) (literal, bool) {
	data, err := hex.DecodeString(text)
	return binaryLiteral(data), err == nil
}

func parseTime(text string) (literal, bool) { return isotime.Time(text) }

func parseDate(text string) (literal, bool) {
	if strings.Contains(text, ":") {
		return nil, false
	}
	return parseTimestamp(text)
}

func parseTimestamp(text string) (literal, bool) {
	when, zoned, ok := isotime.Timestamp(text)
	if zoned {
		return when, ok
	}
	return clockReading{when}, ok
}

// local returns the instant at which the process's clock shows this reading.
func (c clockReading) local() time.Time {
	return instant.InZone(c.Time, instant.Local())
}
