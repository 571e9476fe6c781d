package orc

import (
	"math"
	"regexp"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // The machine may have no zone database.

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
)

const (
	// epoch1900 is where the history in java.util.TimeZone starts. Before it, today's standard offset holds.
	epoch1900 = -2208988800
)

// zone is a time zone as java.util.TimeZone has it.
type zone struct {
	// location is nil if the offset never changes.
	location *time.Location
	// standard is today's offset outside daylight saving, in seconds.
	standard int64
}

var (
	utc        = &zone{}
	knownZones sync.Map
	fixedZone  = regexp.MustCompile(`^(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?$`)
	// javaAliases are Java's short names for zones, other than those that the zone database has.
	javaAliases = map[string]string{
		"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
		"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
		"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
		"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis",
		"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
		"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
		"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	}
)

func unknownZoneOption(name string) error {
	return fault.InvalidArgument.Errorf(
		"the option %s is %q; it must be a zone such as Asia/Shanghai", option.ORCWriterZone.Key, name)
}

// loadZone returns UTC along with an error.
func loadZone(name string) (*zone, error) {
	z, known := findZone(name)
	if !known {
		return utc, fault.Unsupported.Errorf("its timestamps were written in the unknown time zone %.80q", name)
	}
	return z, nil
}

func findZone(name string) (_ *zone, known bool) {
	switch name {
	case "", "UTC", "GMT", "Etc/UTC", "Etc/GMT":
		return utc, true
	case "Local":
		return nil, false
	}
	if z, ok := knownZones.Load(name); ok {
		return z.(*zone), true
	}
	if parts := fixedZone.FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.ParseInt(parts[1]+parts[2], 10, 64)
		minutes, _ := strconv.ParseInt(parts[1]+"0"+parts[3], 10, 64)
		return &zone{standard: hours*3600 + minutes*60}, true
	}
	if full, isAlias := javaAliases[name]; isAlias {
		return findZone(full)
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil, false
	}
	_, january := time.Date(2037, time.January, 1, 0, 0, 0, 0, location).Zone()
	_, july := time.Date(2037, time.July, 1, 0, 0, 0, 0, location).Zone()
	z := &zone{location: location, standard: int64(min(january, july))}
	knownZones.Store(name, z)
	return z, true
}

// clock looks up offsets in a zone. Neighbouring values mostly share one, so it remembers the last.
type clock struct {
	zone *zone
	// offset holds from one instant up to another, in seconds.
	offset, from, until int64
}

func (c *clock) offsetAt(instant int64) int64 {
	if instant < c.from || instant >= c.until {
		c.lookUp(instant)
	}
	return c.offset
}

func (c *clock) lookUp(instant int64) {
	c.offset, c.from, c.until = c.zone.standard, math.MinInt64, math.MaxInt64
	switch {
	case c.zone.location == nil:
	case instant < epoch1900:
		c.until = epoch1900
	default:
		local := time.Unix(instant, 0).In(c.zone.location)
		_, offset := local.Zone()
		start, end := local.ZoneBounds()
		c.offset, c.from = int64(offset), max(start.Unix(), epoch1900)
		if !end.IsZero() {
			c.until = end.Unix()
		}
	}
}
