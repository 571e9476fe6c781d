// Package javafloat spells FLOATs and DOUBLEs as Java does.
package javafloat

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Spellings returns the ways in which some JDK may spell a FLOAT or a DOUBLE. Most numbers have one.
//
// Since Java 19 it is the shortest decimal that reads back as the number. Earlier releases emit digits until the rest
// is strictly within half the gap to the next number, or a quarter at a power of two, and may round the last one
// either way: 2e23 is 1.9999999999999998E23. So this takes every decimal that reads back as the number and is no longer
// than that. A number that needs nearly all of its type's digits may get one more.
func Spellings(number float64, bitSize int) (texts []string) {
	size := math.Abs(number)
	if size == 0 || math.IsNaN(size) || math.IsInf(size, 0) {
		return nil
	}
	sign := ""
	if number < 0 {
		sign = "-"
	}
	exact, margin := new(big.Rat).SetFloat64(size), marginOf(size, bitSize)
	// This has more digits than any float, so the exponent is not one that rounding has raised.
	_, power, _ := strings.Cut(strconv.FormatFloat(size, 'e', 800, 64), "e")
	exponent, _ := strconv.Atoi(power)
	manyDigits := map[int]int{32: 7, 64: 16}[bitSize]
	for length, last := 1, math.MaxInt; length <= last; length++ {
		scale := exponent - length + 1
		for _, digits := range neighbours(exact, scale) {
			decimal := digits.String() + "e" + strconv.Itoa(scale)
			if back, _ := strconv.ParseFloat(decimal, bitSize); back == size {
				texts = append(texts, sign+Notation(digits.String(), scale+len(digits.String())-1))
			}
			distance, _ := new(big.Rat).SetString(decimal)
			distance.Abs(distance.Sub(distance, exact))
			switch {
			case distance.Cmp(margin) >= 0:
			case length < manyDigits:
				// Java shows two digits in any case.
				last = min(last, max(length, 2))
			default:
				last = min(last, length+1)
			}
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// marginOf returns how near to a positive number the JDKs before 19 want its spelling to be.
func marginOf(size float64, bitSize int) *big.Rat {
	gap := size - math.Nextafter(size, 0)
	if bitSize == 32 {
		gap = size - float64(math.Nextafter32(float32(size), 0))
	}
	parts := int64(2)
	if fraction, _ := math.Frexp(size); fraction == 0.5 {
		// This is a quarter of the gap above, or less.
		parts = 4
	}
	margin := new(big.Rat).SetFloat64(gap)
	return margin.Quo(margin, big.NewRat(parts, 1))
}

// neighbours returns the multiples of 10^scale on either side of a number, in that unit.
func neighbours(exact *big.Rat, scale int) []*big.Int {
	unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(scale))
	count := new(big.Rat).Quo(exact, unit)
	below := new(big.Int).Quo(count.Num(), count.Denom())
	if count.IsInt() {
		return []*big.Int{below}
	}
	return []*big.Int{below, new(big.Int).Add(below, big.NewInt(1))}
}

// Notation spells a positive number, given its digits and the power of ten of the first: 1.0, 0.001, 1.0E7.
func Notation(digits string, exponent int) string {
	digits = strings.TrimRight(digits, "0")
	switch {
	case exponent < -3 || exponent >= 7:
		return withPoint(digits, 1) + "E" + strconv.Itoa(exponent)
	case exponent < 0:
		return "0." + strings.Repeat("0", -exponent-1) + digits
	default:
		return withPoint(digits, exponent+1)
	}
}

// withPoint puts a point after some digits, with at least one digit behind it.
func withPoint(digits string, whole int) string {
	digits += strings.Repeat("0", max(0, whole+1-len(digits)))
	return digits[:whole] + "." + digits[whole:]
}
