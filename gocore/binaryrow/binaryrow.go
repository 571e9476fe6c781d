package binaryrow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Row is a binary row as a manifest stores it. It is a string so that it can be a map key.
type Row string

// Empty is the row of no fields: the partition of an unpartitioned table.
const Empty Row = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

const (
	countSize = 4
	slotSize  = 8
	// Values up to these precisions and this length lie in their slot.
	maxSlotDecimal   = 18
	maxSlotTimestamp = 3
	maxSlotBytes     = 7
)

var errShort = errors.New("a binary row is cut short")

func headerSize(fields int) int { return (fields + 8 + 63) / 64 * 8 }

// Len returns the number of fields.
func (r Row) Len() int {
	if len(r) < countSize {
		return 0
	}
	return int(binary.BigEndian.Uint32([]byte(r[:countSize])))
}

// Decode returns the values of a row of the given fields.
func (r Row) Decode(fields []types.Field) ([]types.Value, error) {
	if r.Len() != len(fields) {
		return nil, fmt.Errorf("a binary row has %d fields, not %d", r.Len(), len(fields))
	}
	values := make([]types.Value, len(fields))
	for i, field := range fields {
		var err error
		values[i], err = r.Field(i, field.Type)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Field returns value i, whose type is t.
func (r Row) Field(i int, t *types.Type) (types.Value, error) {
	count := r.Len()
	if i >= count || len(r) < countSize+headerSize(count)+count*slotSize {
		return nil, errShort
	}
	body := string(r[countSize:])
	if body[1+i/8]>>(i%8)&1 == 1 {
		return nil, nil
	}
	slot := body[headerSize(count)+i*slotSize:][:slotSize]
	word := binary.LittleEndian.Uint64([]byte(slot))
	outside := func(size uint32) (string, error) {
		if start := word >> 32; start+uint64(size) <= uint64(len(body)) {
			return body[start:][:size], nil
		}
		return "", errShort
	}
	switch {
	case t.Kind == types.Boolean:
		return byte(word) != 0, nil
	case t.Kind == types.Float:
		return float64(math.Float32frombits(uint32(word))), nil
	case t.Kind == types.Double:
		return math.Float64frombits(word), nil
	case t.IsBytes() && word>>63 == 1:
		if size := slot[maxSlotBytes] & 0x7F; size <= maxSlotBytes {
			return slot[:size], nil
		}
		return nil, errShort
	case t.IsBytes():
		return outside(uint32(word))
	case t.Kind == types.Decimal && t.Precision <= maxSlotDecimal:
		return decimal128.FromI64(int64(word)), nil
	case t.Kind == types.Decimal:
		data, err := outside(uint32(word))
		if len(data) > 16 {
			err = errors.New("a binary row holds a decimal of more than 16 bytes")
		}
		return types.Int128FromBigEndian([]byte(data)), err
	case t.IsTimestamp() && t.Precision <= maxSlotTimestamp:
		return types.Moment{Millis: int64(word)}, nil
	case t.IsTimestamp():
		data, err := outside(8)
		if uint32(word) >= 1e6 {
			err = errors.New("a binary row holds a timestamp with too many nanoseconds")
		}
		if err != nil {
			return nil, err
		}
		return types.Moment{Millis: int64(binary.LittleEndian.Uint64([]byte(data))), Nanos: int32(word)}, nil
	case t.Width() > 0:
		unused := 64 - 8*t.Width()
		return int64(word) << unused >> unused, nil
	default:
		return nil, fault.Unsupported.Errorf("a key, partition or statistic of type %s is not supported", t)
	}
}
