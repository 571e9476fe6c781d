package audit

import (
	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// diffByRow compares two ends of an append table as multisets: first the rows that went, as -D, then
// those that came, as +I. It holds a 128-bit digest for each distinct row of the later end, not the rows.
func diffByRow(values int, before, after opener, split *scan.Split) (column.Stream, error) {
	// unmatched counts the rows of the later end that no row of the earlier one has cancelled.
	unmatched := map[xxh3.Uint128]int{}
	compares := len(split.Before) > 0 && len(split.Runs) > 0
	var encoded []byte
	digest := func(batch *column.Batch, row int) xxh3.Uint128 {
		encoded = column.AppendIdentity(encoded[:0], batch.Columns[:values], row)
		return xxh3.Hash128(encoded)
	}
	// pass keeps the rows that are counted in unmatched, or those that are not, and counts the former off.
	pass := func(open opener, keepCounted bool, kind types.RowKind) (column.Stream, error) {
		stream, err := open()
		return column.Transform(stream, func(batch *column.Batch) error {
			if compares {
				var kept []int32
				for row := range batch.Rows {
					id := digest(batch, row)
					counted := unmatched[id] > 0
					if counted {
						unmatched[id]--
					}
					if counted == keepCounted {
						kept = append(kept, int32(row))
					}
				}
				batch.Keep(kept)
			}
			column.Fill(kindsOf(batch.Columns), kind)
			return nil
		}), err
	}
	if compares {
		stream, err := after()
		if err == nil {
			err = column.Drain(stream, func(batch *column.Batch) error {
				for row := range batch.Rows {
					unmatched[digest(batch, row)]++
				}
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return column.Chain(2, func(i int) (column.Stream, error) {
		if i == 0 {
			return pass(before, false, types.Delete)
		}
		return pass(after, true, types.Insert)
	}), nil
}
