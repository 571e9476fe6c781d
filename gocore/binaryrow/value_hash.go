package binaryrow

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// ValueHash returns the hash code of the object in which Java holds a value. It is 0 for null, and for the binary
// and nested values, whose hash codes say nothing.
func ValueHash(value types.Value, t *types.Type) int32 {
	switch value := value.(type) {
	case bool:
		if value {
			return 1231
		}
		return 1237
	case int64:
		if t.Kind == types.BigInt {
			return FoldHalves(uint64(value))
		}
		return int32(value)
	case float64:
		return floatHash(value, t)
	case types.Int128:
		return DecimalHash(value.BigInt(), t.Scale)
	case types.Moment:
		return 31*FoldHalves(uint64(value.Millis)) + value.Nanos
	case string:
		if t.IsText() {
			return textHash([]byte(value))
		}
	}
	return 0
}

// FoldHalves is the hash code of a Java long.
func FoldHalves(word uint64) int32 { return int32(word ^ word>>32) }

// DecimalHash is the hash code of a Java BigDecimal.
func DecimalHash(unscaled *big.Int, scale int) int32 {
	var hash, word int32
	for i, b := range unscaled.FillBytes(make([]byte, 16)) {
		word = word<<8 | int32(b)
		if i%4 == 3 {
			hash = 31*hash + word
		}
	}
	return 31*hash*int32(unscaled.Sign()) + int32(scale)
}

// floatHash counts every NaN as Java's own.
func floatHash(f float64, t *types.Type) int32 {
	switch {
	case t.Kind == types.Float && math.IsNaN(f):
		return 0x7fc00000
	case t.Kind == types.Float:
		return int32(math.Float32bits(float32(f)))
	case math.IsNaN(f):
		return 0x7ff80000
	default:
		return FoldHalves(math.Float64bits(f))
	}
}

// textHash, unlike the standard MurmurHash3, gives each of the last bytes a round of its own.
func textHash(text []byte) int32 {
	h, rest := seed, text
	for ; len(rest) >= 4; rest = rest[4:] {
		h = h.half(binary.LittleEndian.Uint32(rest))
	}
	for _, b := range rest {
		h = h.half(uint32(int8(b)))
	}
	return int32(h.finish(uint32(len(text))))
}
