package unzstd

import "golang.org/x/sys/cpu"

var hasAssembly = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// patterns has, for each offset below 16, the shuffle that repeats so many bytes over 16, and how many of the 16 are
// whole repeats.
//
//nolint:unused // The assembly reads it.
var patterns = func() (table [16]pattern) {
	for offset := 1; offset < len(table); offset++ {
		for i := range table[offset].shuffle {
			table[offset].shuffle[i] = uint8(i % offset)
		}
		table[offset].whole = 16 - 16%offset
	}
	return table
}()

//nolint:unused // The assembly reads it.
type pattern struct {
	shuffle [16]uint8
	whole   int
}

// runAssembly takes as many steps as it can. It returns false if an offset is wrong.
//
//go:noescape
func runAssembly(s *sequences) bool
