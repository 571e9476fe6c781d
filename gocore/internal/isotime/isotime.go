// Package isotime reads the dates and times that filters and rows give as text: ISO 8601, with SQL's space for the T.
//
// Unlike package instant it takes nothing that depends on the reader, such as an age or a named zone, and it
// allocates nothing, since it runs once a row.
package isotime

import (
	"strings"
	"time"
)

// Time reads a time of day such as 13:45, 13:45:00 or 13:45:00.250.
func Time(text string) (sinceMidnight time.Duration, ok bool) {
	s := scanner{rest: strings.TrimSpace(text)}
	sinceMidnight = s.clock()
	return sinceMidnight, s.finished()
}

// Timestamp reads a date such as 2024-01-31, which a time of day and then an offset may follow. With an offset the
// result is the instant, and without one it is as if the clock showed UTC.
func Timestamp(text string) (when time.Time, zoned, ok bool) {
	s := scanner{rest: strings.TrimSpace(text)}
	when = s.date()
	if s.takeOneOf(" Tt") {
		when = when.Add(s.clock())
		zoned = s.rest != ""
	}
	if zoned {
		when = when.Add(-s.offset())
	}
	return when, zoned, s.finished()
}

// scanner goes on after a mistake, and remembers it.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) finished() bool { return !s.failed && s.rest == "" }

func (s *scanner) require(holds bool) { s.failed = s.failed || !holds }

func (s *scanner) takeOneOf(characters string) bool {
	found := s.rest != "" && strings.IndexByte(characters, s.rest[0]) >= 0
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *scanner) seesDigit() bool { return s.rest != "" && s.rest[0] >= '0' && s.rest[0] <= '9' }

// number reads as many digits as there are, up to most.
func (s *scanner) number(fewest, most int) (value int) {
	count := 0
	for ; count < most && s.seesDigit(); count++ {
		value = value*10 + int(s.rest[0]-'0')
		s.rest = s.rest[1:]
	}
	s.require(count >= fewest)
	return value
}

func (s *scanner) date() time.Time {
	sign := 1
	if s.takeOneOf("-") {
		sign = -1
	}
	year := sign * s.number(4, 6)
	s.require(s.takeOneOf("-"))
	month := time.Month(s.number(1, 2))
	s.require(s.takeOneOf("-"))
	day := s.number(1, 2)
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	_, realMonth, realDay := midnight.Date()
	s.require(realMonth == month && realDay == day)
	return midnight
}

func (s *scanner) clock() time.Duration {
	hour := s.number(1, 2)
	s.require(s.takeOneOf(":"))
	minute, second := s.number(2, 2), 0
	var fraction time.Duration
	if s.takeOneOf(":") {
		second = s.number(2, 2)
		fraction = s.fraction()
	}
	s.require(hour < 24 && minute < 60 && second < 60)
	return time.Duration((hour*60+minute)*60+second)*time.Second + fraction
}

// fraction takes only zeros beyond the nanoseconds.
func (s *scanner) fraction() (total time.Duration) {
	if !s.takeOneOf(".,") {
		return 0
	}
	s.require(s.seesDigit())
	for unit := time.Second / 10; s.seesDigit(); unit /= 10 {
		digit := time.Duration(s.number(1, 1))
		s.require(unit > 0 || digit == 0)
		total += digit * unit
	}
	return total
}

// offset reads Z, UTC, +01, +0130, +01:30 or +01:30:15.
func (s *scanner) offset() time.Duration {
	s.takeOneOf(" ")
	if s.rest == "Z" || s.rest == "z" || s.rest == "UTC" {
		s.rest = ""
		return 0
	}
	sign := -1
	if !s.takeOneOf("-") {
		sign = 1
		s.require(s.takeOneOf("+"))
	}
	hours, minutes, seconds := s.number(2, 2), 0, 0
	if s.takeOneOf(":") || s.seesDigit() {
		minutes = s.number(2, 2)
	}
	if s.takeOneOf(":") {
		seconds = s.number(2, 2)
	}
	s.require(hours < 20 && minutes < 60 && seconds < 60)
	return time.Duration(sign*((hours*60+minutes)*60+seconds)) * time.Second
}
