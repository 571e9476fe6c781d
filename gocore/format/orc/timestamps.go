package orc

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Options are the settings on which the values read from a file depend. The zero value is Java's default.
type Options struct {
	// TrueInstants says that TIMESTAMP WITH LOCAL TIME ZONE values are stored as the instants that they are.
	// By default Java stores the instant at which its own zone's clock shows the value's reading in UTC.
	TrueInstants bool
	// WriterZone stands in for the zone of a writer that did not record its own. Empty means UTC.
	WriterZone string
}

// OptionsOf picks the reader's settings from a table's options.
func OptionsOf(options spec.Options) (Options, error) {
	r := options.Reader()
	o := Options{TrueInstants: !option.LegacyZonedORC.Get(r), WriterZone: option.ORCWriterZone.Get(r)}
	if _, known := findZone(o.WriterZone); !known {
		return o, unknownZoneOption(o.WriterZone)
	}
	return o, r.Err()
}

// epoch2015 is what stored seconds count from: in UTC for instants, and otherwise on the writer's clock.
const epoch2015 = 1420070400

// nanoScales is indexed by the low three bits of stored nanoseconds, which count the zeros dropped from them.
var nanoScales = [8]int32{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// timestamps turns stored instants back into what the writer's clock showed at them.
type timestamps struct {
	seconds   intRuns
	nanos     batchedInts
	isInstant bool

	base  int64
	clock clock
}

// zoneOf returns the zone in which a stripe's timestamps are to be read.
func (f *file) zoneOf(footer *stripeFooter, isInstant bool) (*zone, error) {
	switch {
	case isInstant && f.options.TrueInstants:
		return utc, nil
	case footer.writerZone == "":
		return loadZone(f.options.WriterZone)
	default:
		return loadZone(footer.writerZone)
	}
}

func (v *timestamps) open(c *stripeColumn, footer *stripeFooter) {
	v.seconds.open(c, dataStream)
	v.nanos.open(c, secondaryStream)
	z, err := v.seconds.file.zoneOf(footer, v.isInstant)
	v.seconds.fail(err)
	v.clock, v.base = (clock{zone: z}), epoch2015
	if !v.isInstant {
		v.base -= v.clock.offsetAt(epoch2015 - v.clock.offsetAt(epoch2015))
	}
}

func (v *timestamps) seek(p *positions) {
	v.seconds.seek(p)
	v.nanos.seek(p)
}

func (v *timestamps) read(dst *column.Vector, n int) {
	out := column.ExtendValues[int64](dst, n)
	v.seconds.read(out)
	nanosPerUnit := int32(dst.Type.Unit().Multiplier())
	perSecond := int64(1e9 / nanosPerUnit)
	safeSeconds := (1<<63-1)/perSecond - 3
	for i, stored := range v.nanos.next(n) {
		seconds, nanos := out[i]+v.base, int32(stored>>3)*nanoScales[stored&7]
		// Writers round milliseconds towards zero to get seconds, which before 1970 is upwards.
		if seconds < 0 && nanos >= 1e6 {
			seconds--
		}
		seconds += v.clock.offsetAt(seconds)
		out[i] = seconds*perSecond + int64(nanos/nanosPerUnit)
		if seconds > safeSeconds || seconds < -safeSeconds {
			v.checkRange(seconds, int64(nanos), dst.Type)
		}
	}
}

func (v *timestamps) checkRange(seconds, nanos int64, t *types.Type) {
	const maxSeconds = (1<<63-1)/1000 - 3
	moment := types.Moment{Millis: min(max(seconds, -maxSeconds), maxSeconds)*1000 + nanos/1e6, Nanos: int32(nanos % 1e6)}
	if _, fits := moment.In(t.Unit()); !fits || seconds > maxSeconds || seconds < -maxSeconds {
		v.seconds.fail(column.TimestampOutOfRange(moment, t))
	}
}
