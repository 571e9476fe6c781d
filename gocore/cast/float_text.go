package cast

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/javafloat"
)

// JavaDouble spells a DOUBLE as Java does: 1.0, 0.001, 1.0E7, NaN, -Infinity.
func JavaDouble(f float64) string { return floatText(f, 64) }

// JavaFloat spells a FLOAT as Java does.
func JavaFloat(f float32) string { return floatText(float64(f), 32) }

func floatText(f float64, bitSize int) string {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.Signbit(f):
		return "-" + floatText(-f, bitSize)
	case math.IsInf(f, 1):
		return "Infinity"
	case f == 0:
		return "0.0"
	}
	return javafloat.Notation(floatDigits(f, bitSize))
}

// floatDigits returns the digits of a positive number, and the power of ten of the first.
func floatDigits(f float64, bitSize int) (digits string, exponent int) {
	if f == math.Trunc(f) && f < 1<<63 {
		return wholeDigits(uint64(f), bitSize)
	}
	digits, exponent = splitExponent(strconv.FormatFloat(f, 'e', -1, bitSize))
	if len(digits) == 1 {
		// Java shows two digits in any case, and among the smallest numbers the second is not 0.
		digits, exponent = splitExponent(strconv.FormatFloat(f, 'e', 1, bitSize))
	}
	return strings.TrimRight(digits, "0"), exponent
}

func splitExponent(text string) (digits string, exponent int) {
	mantissa, power, _ := strings.Cut(text, "e")
	exponent, _ = strconv.Atoi(power)
	return strings.Replace(mantissa, ".", "", 1), exponent
}

// wholeDigits follows Java 8 to 18, which do not look for the shortest spelling of a whole number: they round
// away only the digits below a quarter of the gap to the next float. So 2^31 as a FLOAT is 2.14748365E9.
func wholeDigits(n uint64, bitSize int) (digits string, exponent int) {
	mantissaBits := 53
	if bitSize == 32 {
		mantissaBits = 24
	}
	quarterGap, step := uint64(1)<<max(0, bits.Len64(n)-mantissaBits-2), uint64(1)
	for step*10 <= quarterGap {
		step *= 10
	}
	digits = strconv.FormatUint((n+step/2)/step*step, 10)
	return strings.TrimRight(digits, "0"), len(digits) - 1
}
