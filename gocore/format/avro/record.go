package avro

import (
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/avrowrite"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// fieldStep says what becomes of one field of a record. Without a decoder, the type that is read lacks the field.
type fieldStep struct {
	child  int
	decode decoder
}

// recordDecoder matches fields by name. It gives null for those that n lacks. Those that t lacks are skipped, unless
// t ends with an avrowrite.UnknownColumn.
func recordDecoder(n *node, t *types.Type) (decoder, error) {
	wanted := make(map[string]int, len(t.Fields))
	for i, field := range t.Fields {
		wanted[field.Name] = i
	}
	steps, hasUnknown := make([]fieldStep, len(n.parts)), false
	for i, part := range n.parts {
		child, isWanted := wanted[n.names[i]]
		if !isWanted {
			hasUnknown = true
			continue
		}
		delete(wanted, n.names[i])
		decode, err := newDecoder(part, t.Fields[child].Type)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", n.names[i], err)
		}
		steps[i] = fieldStep{child, decode}
	}
	var missing []int
	keepsUnknown := false
	for _, child := range wanted {
		if _, isForUnknown := avrowrite.PlaceOf(t.Fields[child]); isForUnknown && hasUnknown {
			keepsUnknown = true
		} else {
			missing = append(missing, child)
		}
	}
	return func(c *cursor, dst *column.Vector) {
		unknownStart := len(c.unknown)
		for i, s := range steps {
			if s.decode != nil {
				s.decode(c, dst.Children[s.child])
				continue
			}
			start := c.at
			n.parts[i].skip(c)
			if keepsUnknown {
				c.unknown = avrowrite.AppendValue(c.unknown, c.data[start:c.at])
			}
		}
		if keepsUnknown {
			dst.Children[len(dst.Children)-1].AppendBytes(c.unknown[unknownStart:])
			c.unknown = c.unknown[:unknownStart]
		}
		for _, child := range missing {
			dst.Children[child].AppendNulls(1)
		}
		dst.CloseNested()
	}, nil
}
