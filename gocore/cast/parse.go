package cast

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// The text that Java's casts from STRING accept.
var (
	integerSyntax = regexp.MustCompile(`^([+-]?)(\d*)(\.\d*)?$`)
	decimalSyntax = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+))(?:[eE]([+-]?\d+))?$`)
	floatSyntax   = regexp.MustCompile(`^[+-]?(?:NaN|Infinity|((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?` +
		`|0[xX][[:xdigit:].]+[pP][+-]?\d+)[fFdD]?)$`)
	countSyntax = regexp.MustCompile(`^-?\d+$`)
	dateSyntax  = regexp.MustCompile(`^\s*(\d+)\s*(?:-\s*(\d+)\s*(?:-\s*(\d+)\s*)?)?$`)
	timeSyntax  = regexp.MustCompile(
		`^\s*(\d+)\s*(?::\s*(\d+)\s*(?::\s*(\d+)\s*(?:\.\s*([^+-]*))?)?)?(?:([+-])\s*(\d+)\s*(?::\s*(\d+)\s*)?)?$`)
	timestampSyntax = regexp.MustCompile(
		`^(\d{4})-(\d\d?)-(\d\d?)(?: (\d\d?):(\d\d?):(\d\d?)(?:\.(\d{0,9}))?)?$`)
)

// parserFor returns the cast from text to a type, or nil if there is none.
func parserFor(to *types.Type) func(string) (types.Value, bool) {
	var parse func(string, *types.Type) (types.Value, bool)
	switch {
	case to.Kind == types.Boolean:
		return parseBoolean
	case to.Kind == types.Date:
		return parseDate
	case to.Kind == types.Time:
		return parseTime
	case to.IsInteger():
		parse = parseInteger
	case to.IsFloating():
		parse = parseFloat
	case to.Kind == types.Decimal:
		parse = parseDecimal
	case to.IsTimestamp():
		parse = parseTimestamp
	default:
		return nil
	}
	return func(text string) (types.Value, bool) { return parse(text, to) }
}

func parseBoolean(text string) (types.Value, bool) {
	switch strings.ToLower(text) {
	case "t", "true", "y", "yes", "1":
		return true, true
	case "f", "false", "n", "no", "0":
		return false, true
	default:
		return nil, false
	}
}

// parseInteger drops a fraction.
func parseInteger(text string, t *types.Type) (types.Value, bool) {
	if n, err := strconv.ParseInt(text, 10, 8*t.Width()); err == nil {
		return n, true
	}
	parts := integerSyntax.FindStringSubmatch(text)
	if parts == nil || parts[3] == "" {
		return nil, false
	}
	n, err := strconv.ParseInt(parts[1]+"0"+parts[2], 10, 8*t.Width())
	return n, err == nil
}

func parseFloat(text string, t *types.Type) (types.Value, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	parts := floatSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	if strings.HasSuffix(text, "NaN") {
		return math.NaN(), true
	}
	f, err := strconv.ParseFloat(cmp.Or(parts[1], "Inf"), 8*t.Width())
	if text[0] == '-' {
		f = -f
	}
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func parseDecimal(text string, t *types.Type) (types.Value, bool) {
	parts := decimalSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	exponent, err := strconv.ParseInt(cmp.Or(parts[2], "0"), 10, 32)
	if err != nil {
		return nil, false
	}
	// Beyond this reach every number is too large or rounds to zero, and a larger power would only take time.
	reach := int64(len(parts[1]) + t.Precision + 1)
	exact, ok := new(big.Rat).SetString(parts[1] + "e" + strconv.FormatInt(max(-reach, min(exponent, reach)), 10))
	if !ok {
		return nil, false
	}
	return decimalOrNull(exact, t), true
}

// numbers reads runs of digits. One that is missing takes the fallback, and one beyond INT fails.
func numbers(texts []string, fallback int) ([]int, bool) {
	values := make([]int, len(texts))
	for i, text := range texts {
		n, err := strconv.ParseInt(cmp.Or(text, strconv.Itoa(fallback)), 10, 32)
		if err != nil {
			return nil, false
		}
		values[i] = int(n)
	}
	return values, true
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// parseDate takes a bare number as days since 1970, and ignores what follows a space.
func parseDate(text string) (types.Value, bool) {
	if countSyntax.MatchString(text) {
		return parseInteger(text, types.Of(types.Int))
	}
	if space := strings.IndexByte(text, ' '); space > 0 {
		text = text[:space]
	}
	parts := dateSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	n, ok := numbers(parts[1:], 1)
	if !ok || n[0] > 9999 || n[1] < 1 || n[1] > 12 || n[2] < 1 || n[2] > daysIn(n[0], n[1]) {
		return nil, false
	}
	return time.Date(n[0], time.Month(n[1]), n[2], 0, 0, 0, 0, time.UTC).UnixMilli() / millisPerDay, true
}

// parseTime takes a bare number as milliseconds, and adds an offset such as +01:00 to the clock reading.
// Java lets a result lie outside the day; Arrow does not.
func parseTime(text string) (types.Value, bool) {
	millis, ok := int64(0), false
	if countSyntax.MatchString(text) {
		var err error
		millis, err = strconv.ParseInt(text, 10, 32)
		ok = err == nil
	} else if parts := timeSyntax.FindStringSubmatch(text); parts != nil {
		var n []int
		n, ok = numbers([]string{parts[1], parts[2], parts[3], parts[6], parts[7]}, 0)
		if ok {
			offset := n[3]*60 + n[4]
			if parts[5] == "-" {
				offset = -offset
			}
			millis = int64(((n[0]*60+n[1]+offset)*60+n[2])*1000 + roundedMillis(strings.TrimSpace(parts[4])))
		}
	}
	return millis, ok && millis >= 0 && millis < millisPerDay
}

// roundedMillis reads the digits after the point. As in Java, any other character counts as 0.
func roundedMillis(digits string) int {
	digits += "0000"
	millis := 0
	for _, digit := range []byte(digits[:3]) {
		millis *= 10
		if digit >= '0' && digit <= '9' {
			millis += int(digit - '0')
		}
	}
	if digits[3] >= '5' {
		millis++
	}
	return millis
}

// parseTimestamp takes a bare number as a count of the type's unit. As in Java, a day past the end of its month
// is the last day, and 24:00:00 is the next midnight.
func parseTimestamp(text string, t *types.Type) (types.Value, bool) {
	if countSyntax.MatchString(text) {
		count, err := strconv.ParseInt(text, 10, 64)
		switch {
		case err != nil || t.Kind != types.Timestamp || t.Precision%3 != 0:
			return nil, false
		case t.Precision == 0:
			return fromSeconds(count)
		default:
			return types.MomentOf(count, t.Unit()), true
		}
	}
	parts := timestampSyntax.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	parts[7] = (parts[7] + "000000000")[:9]
	n, _ := numbers(parts[1:], 0)
	year, month, day, hour, minute, second, nanos := n[0], n[1], n[2], n[3], n[4], n[5], n[6]
	isMidnight := hour == 24 && minute+second+nanos == 0
	if min(year, month, day) < 1 || month > 12 || day > 31 || (hour > 23 && !isMidnight) || max(minute, second) > 59 {
		return nil, false
	}
	nanos -= nanos % int(math.Pow10(9-t.Precision))
	at := time.Date(year, time.Month(month), min(day, daysIn(year, month)), hour, minute, second, 0, time.UTC)
	within := types.MomentOf(int64(nanos), arrow.Nanosecond)
	return types.Moment{Millis: at.UnixMilli() + within.Millis, Nanos: within.Nanos}, true
}
