package column

import (
	"bytes"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// CountTrue returns how many flags are set.
func CountTrue(flags []bool) int { return len(flags) - bytes.Count(Cast[byte](flags), []byte{0}) }

// Spread moves the last values of a vector apart, one for each flag that is false, so that nulls come between
// them where the flags say. The vector must not be of rows.
func (v *Vector) Spread(nulls []bool) {
	added := CountTrue(nulls)
	if added == 0 {
		return
	}
	present := len(nulls) - added
	first, flags := v.Len-present, Cast[uint8](nulls)
	v.Extend(added)
	copy(v.NullFlags()[first:], nulls)
	switch v.Type.Width() {
	case 0:
		offsets := v.Offsets[first:]
		for i := len(flags) - 1; i >= 0; i-- {
			offsets[i+1] = offsets[present]
			present -= int(1 - flags[i])
		}
	case 1:
		spread(v.Data[first:], present, flags)
	case 2:
		spread(Values[uint16](v)[first:], present, flags)
	case 4:
		spread(Values[uint32](v)[first:], present, flags)
	case 8:
		spread(Values[uint64](v)[first:], present, flags)
	default:
		spreadDecimals(Values[types.Int128](v)[first:], present, flags)
	}
}

// spread works from the end and without a branch on the flags, which are often unpredictable.
func spread[T uint8 | uint16 | uint32 | uint64](values []T, present int, nulls []uint8) {
	left, present := spreadVectors(Cast[byte](values), sizeOf[T](), present, nulls)
	for ; present > 0; left-- {
		values[left-1] = values[present-1] & (T(nulls[left-1]) - 1)
		present -= int(1 - nulls[left-1])
	}
	clear(values[:left])
}

func spreadDecimals(values []types.Int128, present int, nulls []uint8) {
	halves, left := Cast[[2]uint64](values), len(nulls)
	for ; present > 0; left-- {
		value, mask := &halves[present-1], uint64(nulls[left-1])-1
		halves[left-1][0], halves[left-1][1] = value[0]&mask, value[1]&mask
		present -= int(1 - nulls[left-1])
	}
	clear(values[:left])
}
