package filetype

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Convert turns v, which has the type that Resolve gave for t, into a vector of t. It works in place, in the arena
// that v grows in.
func Convert(arena *column.Arena, v *column.Vector, t *types.Type) error {
	if v.Type == t {
		return nil
	}
	for i, child := range v.Children {
		if err := Convert(arena, child, t.Fields[i].Type); err != nil {
			return err
		}
	}
	if t.IsNested() {
		v.Type = t
		return nil
	}
	converted := column.New(arena, t)
	err := appendConverted(converted, v)
	v.Release()
	*v = *converted
	return err
}

func appendConverted(dst, src *column.Vector) error {
	if cast.KeepsOrder(src.Type, dst.Type) {
		// Every value fits, and these casts work in bulk.
		return cast.Append(dst, src)
	}
	convert := converterFor(src.Type, dst.Type)
	for i := range src.Len {
		if src.IsNull(i) {
			dst.AppendNulls(1)
			continue
		}
		value := convert(src.Value(i))
		if value == nil {
			return DoesNotFit(cast.Text(src.Value(i), src.Type), dst.Type)
		}
		if err := dst.AppendValue(value); err != nil {
			return err
		}
	}
	return nil
}

// DoesNotFit reports a value of a sound file that is no value of its column's type.
func DoesNotFit(value string, t *types.Type) error {
	return fault.Unsupported.Errorf("the file holds the value %.100q, which does not fit %s; leave the column out",
		value, t.Nullable())
}

// converter takes a value that is not null, and returns nil if it does not fit.
type converter func(types.Value) types.Value

var (
	double = types.Of(types.Double)
	bigInt = types.Of(types.BigInt)
	text   = types.String()
	// The casts of SQL also take a bare year, or a date with anything behind it.
	dateText      = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?$`)
	timestampText = regexp.MustCompile(`^\d{4}-\d\d?-\d\d? \d\d?:\d\d:\d\d(\.\d+)?$`)
)

func isTemporal(t *types.Type) bool { return t.Kind == types.Date || t.IsTimestamp() }

// converterFor returns nil for types that have no values in common.
func converterFor(from, to *types.Type) converter {
	isNumeric := from.IsNumber() || from.Kind == types.Boolean
	switch {
	case to.IsText() && (isNumeric || isTemporal(from)):
		return func(value types.Value) types.Value { return casting(text, to)(hiveText(value, from)) }
	case to.IsInteger() && (isNumeric || from.IsText()):
		return func(value types.Value) types.Value { return toInteger(value, from, to) }
	case to.IsNumber() && (isNumeric || from.IsText()),
		to.Kind == types.Boolean && from.IsInteger(),
		isTemporal(to) && isTemporal(from):
		return casting(from, to)
	case to.Kind == types.Date && from.IsText():
		return parsing(dateText, to)
	case to.IsTimestamp() && from.IsText():
		return parsing(timestampText, to)
	default:
		return nil
	}
}

func casting(from, to *types.Type) converter {
	return func(value types.Value) types.Value {
		converted, err := cast.Value(value, from, to)
		if err != nil {
			return nil
		}
		return converted
	}
}

func parsing(form *regexp.Regexp, to *types.Type) converter {
	return func(value types.Value) types.Value {
		if !form.MatchString(value.(string)) {
			return nil
		}
		return casting(text, to)(value)
	}
}

// toInteger drops a fraction, but never wraps round.
func toInteger(value types.Value, from, to *types.Type) types.Value {
	var whole int64
	var err error
	switch {
	case from.IsInteger():
		whole = value.(int64)
	case from.IsText():
		whole, err = strconv.ParseInt(value.(string), 10, 64)
	case math.Abs(casting(from, double)(value).(float64)) < 1<<63:
		whole = casting(from, bigInt)(value).(int64)
	default:
		return nil
	}
	if unused := 64 - 8*to.Width(); err != nil || whole<<unused>>unused != whole {
		return nil
	}
	return whole
}

// hiveText spells a value as Java's ORC reader does, which is not as a cast does.
func hiveText(value types.Value, t *types.Type) string {
	switch {
	case t.Kind == types.Boolean:
		return strings.ToUpper(cast.Text(value, t))
	case t.IsFloating():
		return cast.JavaDouble(value.(float64))
	case t.Kind == types.Decimal && t.Scale > 0:
		digits := cast.PlainDecimal(value.(types.Int128), t.Scale)
		return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	case t.IsTimestamp():
		return value.(types.Moment).Time().Format(time.DateTime + ".999999999")
	default:
		return cast.Text(value, t)
	}
}

// TimestampFor returns the type in which to read a file's timestamps that are wanted as something else. Only text
// needs nanoseconds, which reach no further than the years 1677 and 2262.
func TimestampFor(wanted *types.Type) *types.Type {
	if wanted != nil && wanted.IsText() {
		return types.TimestampOf(9)
	}
	return types.TimestampOf(6)
}

// Decimal returns the type of a file's decimals, or nil if Paimon has none like it.
func Decimal(precision, scale int) *types.Type {
	if precision < 1 || precision > 38 || scale < 0 || scale > precision {
		return nil
	}
	return types.DecimalOf(precision, scale)
}
