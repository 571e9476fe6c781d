package datafile

import (
	"fmt"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/shredding"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// variantColumn is a stored column that holds variants.
type variantColumn struct {
	shredding.Reading
	// metadataAt is the place among the decoded fields of its Metadata, if it has that.
	metadataAt int
}

// planVariants has the decoder asked for just those parts of a stored column's variants that are wanted.
func (r *Reader) planVariants(at int, wanted *types.Type) error {
	stored, inFile := r.stored[at], r.decoded[at]
	if !stored.Type.Holds(types.Variant) {
		return nil
	}
	plan, err := shredding.PlanReading(inFile.Type, stored.Type, wanted)
	if err != nil {
		return fmt.Errorf("column %q: %w", stored.Name, err)
	}
	r.stored[at].Type, r.decoded[at].Type = plan.Assembled, plan.Decoded
	r.variants[at] = variantColumn{plan, len(r.decoded)}
	if plan.Metadata != nil {
		r.decoded = append(r.decoded, types.Field{Name: inFile.Name, Type: plan.Metadata})
	}
	return nil
}

// assembleVariants puts together the variants within some rows of a stored column, which were just decoded.
func (r *Reader) assembleVariants(decoded *column.Vector, at int, rows column.Ranges) error {
	plan, holdsVariants := r.variants[at]
	if !holdsVariants {
		return nil
	}
	scratch := column.NewArena()
	defer scratch.Free()
	scratch.LimitLike(decoded.Arena())
	metadata := sync.OnceValues(func() (*column.Vector, error) {
		v := column.New(scratch, plan.Metadata)
		return v, r.decoder.Append(v, plan.metadataAt, rows)
	})
	if err := plan.Assemble(r.arena, decoded, metadata); err != nil {
		return fmt.Errorf("column %q: %w", r.stored[at].Name, err)
	}
	return nil
}

// checkVectors refuses a VECTOR of the wrong length, among the values of v from start up to end. Files store vectors
// as arrays of any length.
func checkVectors(v *column.Vector, start, end int) error {
	if v.Type.IsVector() {
		for row := start; row < end; row++ {
			if length := int(v.Offsets[row+1] - v.Offsets[row]); length != v.Type.Length && !v.IsNull(row) {
				return fmt.Errorf("a %s has %d elements", v.Type.Nullable(), length)
			}
		}
		return nil
	}
	if v.Type.IsRepeated() {
		start, end = int(v.Offsets[start]), int(v.Offsets[end])
	}
	for _, child := range v.Children {
		if err := checkVectors(child, start, end); err != nil {
			return err
		}
	}
	return nil
}
