package change

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/manifest"
)

// Compaction is a merge of some files of one bucket that also needs to know what its new rows replace.
//
// Its functions get batches of the schema's StoredFields, in key order, which they may change but not keep. Each may
// be nil, and then what it needs is not read.
type Compaction struct {
	// Inputs are merged. Those below the level OldFrom have the new rows.
	Inputs  []manifest.Entry
	OldFrom int32
	// Older are the files on higher levels, which stay. They are read only where a new row's key may lie.
	Older   []manifest.Entry
	Indexes []manifest.IndexEntry

	KeepRetractions bool
	// Rows gets the row of each key of the inputs, merged with what the older files have of a new key.
	Rows func(*column.Batch) error
	// Changes gets what the new rows do to their keys, and the position of each -U. A pair may be of equal rows.
	Changes func(batch *column.Batch, updates []int32) error
	// Replaced gets the rows of an older file that a new row replaces, a few at a time and ascending.
	Replaced func(file *manifest.Entry, rows column.Ranges)
}
