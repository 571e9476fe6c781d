package binaryrow

import (
	"encoding/binary"
	"math"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// wideDecimalSize is the room that a decimal takes outside its slot, however few bytes it needs.
const wideDecimalSize = 16

// Encode returns the row of some values, byte for byte as Java makes keys and partitions. There a wide decimal or
// a precise timestamp keeps its room outside the slot even when it is null, which changes the hash.
func Encode(fields []types.Field, values []types.Value) (Row, error) {
	if len(values) != len(fields) {
		return "", fault.Internal.Errorf("%d values were given for %d fields", len(values), len(fields))
	}
	header := headerSize(len(fields))
	row := make([]byte, countSize+header+len(fields)*slotSize, countSize+header+len(fields)*3*slotSize)
	binary.BigEndian.PutUint32(row, uint32(len(fields)))
	for i, field := range fields {
		if values[i] == nil {
			row[countSize+1+i/8] |= 1 << (i % 8)
		}
		word, outside, err := encodeField(field.Type, values[i])
		if err != nil {
			return "", err
		}
		if outside != nil {
			word |= uint64(len(row)-countSize) << 32
			row = append(append(row, outside...), make([]byte, padded(len(outside))-len(outside))...)
		}
		binary.LittleEndian.PutUint64(row[countSize+header+i*slotSize:], word)
	}
	return Row(row), nil
}

func padded(size int) int { return (size + slotSize - 1) &^ (slotSize - 1) }

func isWideDecimal(t *types.Type) bool {
	return t.Kind == types.Decimal && t.Precision > maxSlotDecimal
}

func isPreciseTimestamp(t *types.Type) bool { return t.IsTimestamp() && t.Precision > maxSlotTimestamp }

// encodeField returns a value's slot, less any offset, and what goes outside the slot.
func encodeField(t *types.Type, value types.Value) (word uint64, outside []byte, err error) {
	switch {
	case isWideDecimal(t):
		outside = make([]byte, wideDecimalSize)
	case isPreciseTimestamp(t):
		outside = make([]byte, slotSize)
	}
	switch value := value.(type) {
	case nil:
	case bool:
		if value {
			word = 1
		}
	case int64:
		word = uint64(value) & (math.MaxUint64 >> (64 - 8*t.Width()))
	case float64:
		word = math.Float64bits(value)
		if t.Kind == types.Float {
			word = uint64(math.Float32bits(float32(value)))
		}
	case string:
		if len(value) <= maxSlotBytes {
			return shortBytes([]byte(value)), nil, nil
		}
		return uint64(len(value)), []byte(value), nil
	case types.Int128:
		word = value.LowBits()
		if outside != nil {
			var wide [wideDecimalSize]byte
			word = uint64(types.PutInt128BigEndian(&wide, value))
			outside = wide[:]
		}
	case types.Moment:
		word = uint64(value.Millis)
		if outside != nil {
			binary.LittleEndian.PutUint64(outside, word)
			word = uint64(value.Nanos)
		}
	default:
		err = fault.Unsupported.Errorf("a key, partition or statistic of type %s is not supported", t)
	}
	return word, outside, err
}

// shortBytes returns the slot that holds up to seven bytes: the top byte is a mark and the length.
func shortBytes(value []byte) uint64 {
	word := uint64(0x80|len(value)) << 56
	for i, b := range value {
		word |= uint64(b) << (8 * i)
	}
	return word
}
