// Package instant reads times as people type them: dates, dates with a time and perhaps a zone, and ages.
package instant

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

const examples = `write a time such as "2024-03-10", "2024-03-10 14:30:00" or "2024-03-10T14:30Z", ` +
	`or an age such as "7d" or "12 h"`

const (
	clockPattern = `(?:(?:,? |T)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([AP]M)\b)?)?`
	zonePattern  = `(?: ?([A-Z\[]\S*)| ?([+-]\d\S*))?`
)

var (
	stamp      = regexp.MustCompile(`(?i)^(\d{4})[-/.](\d\d?)[-/.](\d\d?)` + clockPattern + zonePattern + `$`)
	compact    = regexp.MustCompile(`(?i)^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`)
	yearLast   = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}(\D|$)`)
	number     = regexp.MustCompile(`^[+-]?[\d.,]+$`)
	agePart    = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(\pL+),? ?`)
	namedMonth = regexp.MustCompile(`^(?:(\d\d?)[ -](\pL{3,})\.?[ -]|(\pL{3,})\.? (\d\d?),? )(\d{4})`)
)

// Parse reads a time, or an age, which counts back from now. A time without a zone is one in zone.
func Parse(text string, now time.Time, zone *time.Location) (time.Time, error) {
	tidy := tidied(text)
	if strings.EqualFold(tidy, "now") {
		return now, nil
	}
	if parts := stamp.FindStringSubmatch(withISODate(tidy)); parts != nil {
		return fromParts(text, parts[1:], zone)
	}
	if yearLast.MatchString(tidy) {
		return time.Time{}, fault.InvalidArgument.Errorf("the date %q is ambiguous: the day may come before or after "+
			`the month; put the year first, as in "2024-03-10"`, text)
	}
	age, err := ParseAge(text)
	return now.Add(-age), err
}

// ParseAge reads a length of time such as "7d", "1.5 h" or "1 day 12 hours".
func ParseAge(text string) (time.Duration, error) {
	rest := strings.TrimSuffix(tidied(text), " ago")
	if number.MatchString(rest) {
		return 0, fault.InvalidArgument.Errorf("%q is ambiguous: a bare number has no unit; %s", text, examples)
	}
	var total time.Duration
	for {
		part := agePart.FindStringSubmatch(rest)
		if part == nil {
			return 0, fault.InvalidArgument.Errorf("%q is neither a time nor an age; %s", text, examples)
		}
		unit, err := unitOf(text, part[2])
		if err != nil {
			return 0, err
		}
		count, _ := strconv.ParseFloat(part[1], 64)
		if count*float64(unit)+float64(total) >= math.MaxInt64 {
			return math.MaxInt64, nil
		}
		whole, fraction := math.Modf(count)
		total += time.Duration(whole)*unit + time.Duration(math.Round(fraction*float64(unit)))
		rest = rest[len(part[0]):]
		if rest == "" {
			return total, nil
		}
	}
}

var moreUnits = map[string]string{
	"w": "7d", "week": "7d", "weeks": "7d", "hr": "1h", "hrs": "1h", "mins": "1m", "us": "1µs",
}

func unitOf(text, name string) (time.Duration, error) {
	if name == "M" {
		return 0, fault.InvalidArgument.Errorf(`%q is ambiguous: M may mean months or minutes; use "min" or "d"`, text)
	}
	unit, ok := spec.ParseDuration(cmp.Or(moreUnits[strings.ToLower(name)], "1"+name))
	if !ok {
		return 0, fault.InvalidArgument.Errorf("%q has the unknown unit %q; use ms, s, min, h, d or w", text, name)
	}
	return unit, nil
}

// tidied undoes what copying from a document does to spaces and minus signs.
func tidied(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "\u2212", "-")
}

// withISODate respells the dates that are unambiguous but not year-month-day with separators.
func withISODate(text string) string {
	if parts := namedMonth.FindStringSubmatch(text); parts != nil {
		for month := time.January; month <= time.December; month++ {
			if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(parts[2]+parts[3])) {
				return parts[5] + "-" + strconv.Itoa(int(month)) + "-" + parts[1] + parts[4] + text[len(parts[0]):]
			}
		}
	}
	return compact.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6")
}

func fromParts(text string, parts []string, zone *time.Location) (time.Time, error) {
	var fields [7]int
	parts[6] = (parts[6] + "000000000")[:9]
	for i := range fields {
		fields[i], _ = strconv.Atoi(parts[i])
	}
	year, month, day, hour, minute, second := fields[0], time.Month(fields[1]), fields[2], fields[3], fields[4], fields[5]
	valid := hour < 24 && minute < 60 && second < 60
	if half := strings.ToUpper(parts[7]); half != "" {
		valid = valid && hour >= 1 && hour <= 12
		hour %= 12
		if half == "PM" {
			hour += 12
		}
	}
	clock := time.Date(year, month, day, hour, minute, second, fields[6], time.UTC)
	// "2024-03-10-12" is more likely to mean noon than an offset.
	offsetWithoutTime := parts[3] == "" && parts[9] != "" && !strings.Contains(parts[9], ":")
	if !valid || clock.Month() != month || clock.Day() != day || offsetWithoutTime {
		return time.Time{}, fault.InvalidArgument.Errorf("there is no such time as %q; %s", text, examples)
	}
	if name := parts[8] + parts[9]; name != "" {
		var ok bool
		zone, ok = namedZone(name)
		if !ok {
			return time.Time{}, fault.InvalidArgument.Errorf("the zone %q in %q is unknown or ambiguous; "+
				"use Z, an offset such as -05:00, or a name such as America/New_York", name, text)
		}
	}
	return InZone(clock, zone), nil
}
