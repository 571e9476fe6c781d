package column

import "golang.org/x/sys/cpu"

// lanes has, for each pattern of nulls among the eight 32-bit lanes of a vector, where each lane's value lies before
// it is spread. A 64-bit value is two lanes.
//
//nolint:unused // The assembly reads it.
var lanes = func() (table [256][8]int32) {
	for nulls := range table {
		var next int32
		for lane := range table[nulls] {
			table[nulls][lane] = next
			next += int32(^nulls >> lane & 1)
		}
	}
	return table
}()

// spreadVectors spreads the end of the values 32 bytes at a time, and returns how many flags and values are left.
func spreadVectors(values []byte, width, present int, nulls []uint8) (flagsLeft, presentLeft int) {
	values = values[:width*len(nulls)]
	switch {
	case cpu.X86.HasAVX2 && width == 4:
		return spread32(values, present, nulls)
	case cpu.X86.HasAVX2 && width == 8:
		return spread64(values, present, nulls)
	default:
		return len(nulls), present
	}
}

// These check no bounds: exactly present of the flags must be zero.

//go:noescape
func spread32(values []byte, present int, nulls []uint8) (flagsLeft, presentLeft int)

//go:noescape
func spread64(values []byte, present int, nulls []uint8) (flagsLeft, presentLeft int)
