package orc

import (
	"math"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Writers before these versions got some statistics wrong. Those other than Java's start at 6.
const (
	soundStatistics        = 6
	soundDecimalStatistics = 7
)

// Zones implements format.File. It gives a zone for each row group, from the row indexes of the stripes
// that hold any of the rows.
func (f *file) Zones(field types.Field, rows column.Ranges) ([]format.Zone, error) {
	id, found := f.columns[0].child(field.Name)
	if !found || f.writerVersion < soundStatistics || !f.columns[id].holds(field.Type) ||
		len(rows) == 0 || rows[len(rows)-1].End > f.rows {
		return nil, nil
	}
	var zones []format.Zone
	for _, s := range f.stripes {
		whole := column.Range{Start: s.firstRow, End: s.firstRow + s.rows}
		for len(rows) > 0 && rows[0].End <= whole.Start {
			rows = rows[1:]
		}
		if len(rows) == 0 || rows[0].Start >= whole.End || s.rows == 0 {
			continue
		}
		footer, err := s.footer()
		if err != nil {
			return nil, err
		}
		groups, err := f.readRowIndex(s, &footer.columns[id])
		if err != nil {
			return nil, err
		}
		if len(groups) == 0 {
			zones = append(zones, format.Zone{Range: whole})
		}
		parser := boundsParser{file: f, footer: footer, stored: f.columns[id].kind, t: field.Type}
		for i, group := range groups {
			start := whole.Start + int64(i)*f.groupRows
			part := column.Range{Start: start, End: min(start+f.groupRows, whole.End)}
			zones = append(zones, format.Zone{Range: part, Bounds: parser.parse(group.statistics, part.End-part.Start)})
		}
		if parser.err != nil {
			return nil, parser.err
		}
	}
	return zones, nil
}

// boundsParser reads the statistics of one column in one stripe.
type boundsParser struct {
	protoParser
	file   *file
	footer *stripeFooter
	stored kind
	t      *types.Type
}

// The tags of a column's statistics.
const (
	countTag     = 1
	integerTag   = 2
	floatTag     = 3
	stringTag    = 4
	decimalTag   = 6
	dateTag      = 7
	timestampTag = 9
	hasNullTag   = 10
)

func (p *boundsParser) parse(message []byte, rows int64) (b types.Bounds) {
	var hasNull bool
	for tag, field := range p.fields(message) {
		switch t := p.t; {
		case tag == countTag:
			b.NoNulls, b.AllNulls = field.number == uint64(rows), field.number == 0
		case tag == hasNullTag:
			hasNull = field.number != 0
		case (tag == integerTag && t.IsInteger()) || (tag == integerTag && t.Kind == types.Time),
			tag == dateTag && t.Kind == types.Date:
			b.Min, b.Max = p.pair(field.bytes, 1, func(f protoField, _ int64) types.Value { return unzigzag(f.number) })
		case tag == floatTag && t.IsFloating():
			b.Min, b.Max = p.pair(field.bytes, 1, floatBound)
		case tag == stringTag && (p.stored == kindString || p.stored == kindVarChar):
			b.Min, b.Max = p.pair(field.bytes, 1, textBound)
		case tag == decimalTag && t.Kind == types.Decimal && p.file.writerVersion >= soundDecimalStatistics:
			b.Min, b.Max = p.pair(field.bytes, 1, p.decimalBound)
		case tag == timestampTag && t.IsTimestamp() && p.isUTC():
			b.Min, b.Max = p.pair(field.bytes, 3, timestampBound)
		}
	}
	b.NoNulls, b.AllNulls = b.NoNulls && !hasNull, b.AllNulls && hasNull
	return b
}

// pair reads a minimum and, from the next tag, a maximum. outwards is -1 for the first and 1 for the second.
func (p *boundsParser) pair(
	message []byte, minTag int, bound func(f protoField, outwards int64) types.Value,
) (low, high types.Value) {
	for tag, field := range p.fields(message) {
		switch int(tag) {
		case minTag:
			low = bound(field, -1)
		case minTag + 1:
			high = bound(field, 1)
		}
	}
	return low, high
}

// floatBound allows for writers that compare with <, to which the two zeros are equal.
func floatBound(f protoField, outwards int64) types.Value {
	switch value := math.Float64frombits(f.number); {
	case math.IsNaN(value):
		return nil
	case value == 0:
		return math.Copysign(0, float64(outwards))
	default:
		return value
	}
}

// textBound drops a bound in which the writer may have replaced bytes that were not UTF-8.
func textBound(f protoField, _ int64) types.Value {
	if text := string(f.bytes); !strings.ContainsRune(text, utf8.RuneError) {
		return text
	}
	return nil
}

var plainDecimal = regexp.MustCompile(`^(-?\d{1,38})(?:\.(\d{1,38}))?$`)

func (p *boundsParser) decimalBound(f protoField, _ int64) types.Value {
	parts := plainDecimal.FindStringSubmatch(string(f.bytes))
	if parts == nil || len(parts[2]) > p.t.Scale {
		return nil
	}
	unscaled, _ := new(big.Int).SetString(parts[1]+parts[2]+strings.Repeat("0", p.t.Scale-len(parts[2])), 10)
	if unscaled.BitLen() > 127 {
		return nil
	}
	return decimal128.FromBigInt(unscaled)
}

// isUTC reports whether stored timestamps are read as they stand, so that their statistics bound them.
func (p *boundsParser) isUTC() bool {
	z, err := p.file.zoneOf(p.footer, p.stored == kindInstant)
	return err == nil && z == utc
}

// timestampBound leaves a margin, because writers round: to milliseconds, and before 1970 to the wrong second.
func timestampBound(f protoField, outwards int64) types.Value {
	const marginMillis = 2000
	return types.Moment{Millis: unzigzag(f.number) + outwards*marginMillis}
}
