package meta

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/internal/javafloat"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// partitionNaming turns a partition into directory names. A manifest records the partition's values but
// not its directory, and writers disagree on the spelling, so there may be several to try.
type partitionNaming struct {
	fields      []types.Field
	defaultName string
	// legacy is partition.legacy-name: values are spelt as Java holds them, not as SQL casts them.
	legacy bool
}

// spellings returns the distinct relative paths of a partition: first Java's, as if it ran here.
func (n partitionNaming) spellings(partition binaryrow.Row) ([]string, error) {
	if len(n.fields) == 0 {
		return []string{""}, nil
	}
	values, err := partition.Decode(n.fields)
	if err != nil {
		return nil, fault.Damaged("a partition in a manifest", err)
	}
	for i, field := range n.fields {
		if kind := field.Type.Kind; n.legacy && values[i] != nil && (kind == types.Binary || kind == types.VarBinary) {
			return nil, fault.Unsupported.Errorf("the partition column %s is binary, which has no fixed directory name "+
				"unless the table is created with partition.legacy-name=false", field.Name)
		}
	}
	spellings := []string{n.java(values, instant.Local())}
	add := func(spelling string) {
		if !slices.Contains(spellings, spelling) {
			spellings = append(spellings, spelling)
		}
	}
	if spelling, ok := n.python(values); ok {
		add(spelling)
	}
	zones := []*time.Location{instant.Local()}
	if !n.legacy && slices.ContainsFunc(n.fields, func(f types.Field) bool { return f.Type.Kind == types.TimestampLTZ }) {
		zones = append(zones, everyOffset()...)
	}
	for _, zone := range zones {
		for _, spelling := range n.inAnyJDK(values, n.java(values, zone)) {
			add(spelling)
		}
	}
	return spellings, nil
}

// inAnyJDK returns a path that java gave, and the others like it in which a FLOAT or a DOUBLE is spelt differently.
func (n partitionNaming) inAnyJDK(values []types.Value, spelling string) []string {
	// Each column multiplies the paths. This allows for three whose values have every digit, and more that are usual.
	const mostPaths = 256
	paths := []string{spelling}
	for i, value := range values {
		number, isFloat := value.(float64)
		if !isFloat {
			continue
		}
		texts := javafloat.Spellings(number, 8*n.fields[i].Type.Width())
		for _, known := range paths {
			names := strings.Split(known, "/")
			for _, text := range texts {
				names[i] = EscapePathName(n.fields[i].Name) + "=" + text
				if other := strings.Join(names, "/"); other != known && len(paths) < mostPaths {
					paths = append(paths, other)
				}
			}
		}
	}
	return paths
}

// everyOffset returns the offsets that a writer's zone may have had, the commonest first.
func everyOffset() []*time.Location {
	zones := []*time.Location{time.UTC}
	for _, minutes := range []int{0, 30, 45} {
		for hours := -12; hours <= 14; hours++ {
			zones = append(zones, time.FixedZone("", (hours*60+minutes)*60))
		}
	}
	return zones
}

func (n partitionNaming) java(values []types.Value, zone *time.Location) string {
	names := make([]string, len(values))
	for i, value := range values {
		text := ""
		if value != nil {
			text = n.javaText(value, n.fields[i].Type, zone)
		}
		if cast.IsBlank(text) {
			text = n.defaultName
		}
		names[i] = EscapePathName(n.fields[i].Name) + "=" + EscapePathName(text)
	}
	return strings.Join(names, "/")
}

func (n partitionNaming) javaText(value types.Value, t *types.Type, zone *time.Location) string {
	switch {
	case n.legacy:
		return cast.InternalText(value, t)
	case t.Kind == types.TimestampLTZ:
		moment := value.(types.Moment)
		_, offset := moment.Time().In(zone).Zone()
		moment.Millis += int64(offset) * 1000
		return cast.Text(moment, t)
	default:
		return cast.Text(value, t)
	}
}

func isPythonSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1C && r <= 0x1F }

// EscapePathName percent-encodes the characters that Java keeps out of a partition's directory name.
func EscapePathName(name string) string {
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{}[]^", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// python returns pypaimon's spelling: str() of each value, with nothing escaped. It is not ok if that
// would lead out of the partition's directory.
func (n partitionNaming) python(values []types.Value) (spelling string, ok bool) {
	names := make([]string, len(values))
	for i, value := range values {
		text := ""
		if value != nil {
			text = pythonText(value, n.fields[i].Type)
		}
		if strings.TrimFunc(text, isPythonSpace) == "" {
			text = n.defaultName
		}
		names[i] = n.fields[i].Name + "=" + text
	}
	spelling = strings.Join(names, "/")
	const longestName = 255
	for name := range strings.SplitSeq(spelling, "/") {
		if name == ".." || len(name) > longestName || strings.ContainsRune(name, 0) {
			return "", false
		}
	}
	return path.Clean(spelling), true
}

func pythonText(value types.Value, t *types.Type) string {
	switch t.Kind {
	case types.Boolean:
		if value.(bool) {
			return "True"
		}
		return "False"
	case types.Float, types.Double:
		return pythonFloat(value.(float64))
	case types.Decimal:
		return pythonDecimal(value.(types.Int128), t)
	case types.Time:
		return pythonClock(time.UnixMilli(value.(int64)).UTC(), time.TimeOnly)
	case types.Timestamp:
		return pythonClock(value.(types.Moment).Time(), time.DateTime)
	case types.TimestampLTZ:
		return pythonClock(value.(types.Moment).Time(), time.DateTime) + "+00:00"
	default:
		return cast.Text(value, t)
	}
}

func pythonClock(at time.Time, layout string) string {
	if at.Nanosecond()%1e3 != 0 {
		layout += ".000000000"
	} else if at.Nanosecond() != 0 {
		layout += ".000000"
	}
	return at.Format(layout)
}

func pythonFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f), math.IsInf(f, 0):
		return strings.TrimPrefix(strings.ToLower(fmt.Sprint(f)), "+")
	case size >= 1e16, size != 0 && size < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	default:
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
}

// pythonDecimal uses an exponent for a number whose first digit lies beyond the sixth decimal place.
func pythonDecimal(unscaled types.Int128, t *types.Type) string {
	digits, negative := strings.CutPrefix(unscaled.BigInt().String(), "-")
	exponent := len(digits) - 1 - t.Scale
	if exponent >= -6 {
		return cast.Text(unscaled, t)
	}
	text := strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "E" + strconv.Itoa(exponent)
	if negative {
		return "-" + text
	}
	return text
}
