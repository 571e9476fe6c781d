package ingest

import (
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func widened[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32](values []T) func(row int) int64 {
	return func(row int) int64 { return int64(values[row]) }
}

// integersOf returns a reader of src if it holds integers that all fit in an int64, or else nil.
func integersOf(src arrow.Array) func(row int) int64 {
	switch src := src.(type) {
	case *array.Int8:
		return widened(src.Int8Values())
	case *array.Int16:
		return widened(src.Int16Values())
	case *array.Int32:
		return widened(src.Int32Values())
	case *array.Int64:
		return widened(src.Int64Values())
	case *array.Uint8:
		return widened(src.Uint8Values())
	case *array.Uint16:
		return widened(src.Uint16Values())
	case *array.Uint32:
		return widened(src.Uint32Values())
	default:
		return nil
	}
}

// floatsOf returns a reader of src if it holds floats, or else nil.
func floatsOf(src arrow.Array) func(row int) float64 {
	switch src := src.(type) {
	case *array.Float16:
		return func(row int) float64 { return widenHalf(src.Value(row).Uint16()) }
	case *array.Float32:
		return func(row int) float64 { return float64(src.Value(row)) }
	case *array.Float64:
		return src.Value
	default:
		return nil
	}
}

// widenHalf decodes an IEEE half, subnormal ones included.
func widenHalf(bits uint16) float64 {
	const fractionBits, topExponent, bias = 10, 31, 25
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>fractionBits&topExponent), bits%(1<<fractionBits)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(float64(fraction), 1-bias)
	case exponent < topExponent:
		return sign * math.Ldexp(float64(fraction+1<<fractionBits), exponent-bias)
	case fraction == 0:
		return math.Inf(int(sign))
	default:
		return math.NaN()
	}
}

// exactOf returns a reader of any number as a fraction, or nil if src holds no numbers. A float counts as the
// shortest decimal that reads back as it, which is the one that was typed; an infinity is nil.
func exactOf(src arrow.Array) func(row int) *big.Rat {
	if value := integersOf(src); value != nil {
		return func(row int) *big.Rat { return new(big.Rat).SetInt64(value(row)) }
	}
	if value := floatsOf(src); value != nil {
		size := 64
		if src.DataType().ID() == arrow.FLOAT32 {
			size = 32
		}
		return func(row int) *big.Rat { return shortest(value(row), size) }
	}
	var unscaled func(row int) *big.Int
	switch src := src.(type) {
	case *array.Uint64:
		return func(row int) *big.Rat { return new(big.Rat).SetUint64(src.Value(row)) }
	case *array.Decimal32:
		unscaled = func(row int) *big.Int { return big.NewInt(int64(src.Value(row))) }
	case *array.Decimal64:
		unscaled = func(row int) *big.Int { return big.NewInt(int64(src.Value(row))) }
	case *array.Decimal128:
		unscaled = func(row int) *big.Int { return src.Value(row).BigInt() }
	case *array.Decimal256:
		unscaled = func(row int) *big.Int { return src.Value(row).BigInt() }
	default:
		return nil
	}
	decimal, _ := src.DataType().(arrow.DecimalType)
	unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(-int(decimal.GetScale())))
	return func(row int) *big.Rat { return new(big.Rat).Mul(new(big.Rat).SetInt(unscaled(row)), unit) }
}

func shortest(f float64, size int) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, size))
	return exact
}

func (c conversion) appendNumbers() error {
	exact := exactOf(c.src)
	switch t := c.dst.Type; {
	case exact == nil:
		return c.mismatch()
	case t.Kind == types.Decimal:
		return c.appendDecimals(exact)
	case t.Kind == types.Float:
		return appendFloats[float32](c, exact)
	case t.Kind == types.Double:
		return appendFloats[float64](c, exact)
	}
	if value := integersOf(c.src); value != nil {
		return c.appendIntegers(func(row int) (int64, bool) { return value(row), true })
	}
	if value := floatsOf(c.src); value != nil {
		return c.appendIntegers(func(row int) (int64, bool) { return wholeNumber(value(row)) })
	}
	return c.appendIntegers(func(row int) (int64, bool) {
		number := exact(row)
		return number.Num().Int64(), number.IsInt() && number.Num().IsInt64()
	})
}

func wholeNumber(f float64) (int64, bool) {
	return int64(f), f == math.Trunc(f) && f >= math.MinInt64 && f < -math.MinInt64
}

func (c conversion) appendIntegers(value func(row int) (int64, bool)) error {
	switch c.dst.Type.Width() {
	case 1:
		return narrow[int8](c, value)
	case 2:
		return narrow[int16](c, value)
	case 4:
		return narrow[int32](c, value)
	default:
		return fill(c, value)
	}
}

func narrow[T int8 | int16 | int32](c conversion, value func(row int) (int64, bool)) error {
	return fill(c, func(row int) (T, bool) {
		wide, exact := value(row)
		return T(wide), exact && int64(T(wide)) == wide
	})
}

func appendFloats[T float32 | float64](c conversion, exact func(row int) *big.Rat) error {
	if value := floatsOf(c.src); value != nil {
		return fill(c, func(row int) (T, bool) {
			f := value(row)
			return T(f), float64(T(f)) == f || math.IsNaN(f)
		})
	}
	if value := integersOf(c.src); value != nil {
		return fill(c, func(row int) (T, bool) {
			back, fits := wholeNumber(float64(T(value(row))))
			return T(value(row)), fits && back == value(row)
		})
	}
	return fill(c, func(row int) (T, bool) {
		number := exact(row)
		f, isExact := number.Float64()
		back := shortest(float64(T(f)), 8*c.dst.Type.Width())
		return T(f), (isExact && float64(T(f)) == f) || (back != nil && back.Cmp(number) == 0)
	})
}

func (c conversion) appendDecimals(exact func(row int) *big.Rat) error {
	t := c.dst.Type
	// Most columns only gain zeros, which takes no fraction.
	var unscaled func(row int) types.Int128
	zeros := t.Scale
	if value := integersOf(c.src); value != nil {
		unscaled = func(row int) types.Int128 { return decimal128.FromI64(value(row)) }
	} else if src, ok := c.src.(*array.Decimal128); ok {
		decimal, _ := src.DataType().(arrow.DecimalType)
		unscaled, zeros = src.Value, t.Scale-int(decimal.GetScale())
	}
	if unscaled != nil && zeros >= 0 && zeros <= t.Precision {
		limit, factor := decimal128.GetScaleMultiplier(t.Precision-zeros), decimal128.GetScaleMultiplier(zeros)
		return fill(c, func(row int) (types.Int128, bool) {
			value := unscaled(row)
			return value.Mul(factor), value.Less(limit) && limit.Negate().Less(value)
		})
	}
	doubles, _ := c.src.(*array.Float64)
	return fill(c, func(row int) (types.Int128, bool) {
		if doubles != nil {
			if value, found := shortDecimal(doubles.Value(row), t); found {
				return value, true
			}
		}
		number := exact(row)
		if number == nil {
			return types.Int128{}, false
		}
		value, fits := cast.RoundDecimal(number, t)
		return value, fits && cast.ExactDecimal(value, t.Scale).Cmp(number) == 0
	})
}

// shortDecimal finds, without fractions, the value of a column that a double was typed as. No two decimals of up to 15
// digits give the same double, so one that gives it is the one.
func shortDecimal(f float64, t *types.Type) (unscaled types.Int128, found bool) {
	const safeDigits = 15
	unit := math.Pow10(t.Scale)
	whole := math.Round(f * unit)
	found = t.Scale <= safeDigits && math.Abs(whole) < math.Pow10(min(t.Precision, safeDigits)) && whole/unit == f
	return decimal128.FromI64(int64(whole)), found
}

func allFit(values []types.Int128, precision int) bool {
	high := decimal128.GetScaleMultiplier(precision)
	low := high.Negate()
	for _, value := range values {
		if !value.Less(high) || !low.Less(value) {
			return false
		}
	}
	return true
}
