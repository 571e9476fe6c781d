//go:build !amd64

package column

func spreadVectors(_ []byte, _, present int, nulls []uint8) (flagsLeft, presentLeft int) {
	return len(nulls), present
}
