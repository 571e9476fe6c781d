package change

import (
	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Digest stands for a row. Equal rows have the same one, and it is long enough that others do not.
type Digest = xxh3.Uint128

// Digester works out digests. It is used by one goroutine at a time.
type Digester struct{ encoded []byte }

// Of returns the digest of one row of some columns.
func (d *Digester) Of(columns []*column.Vector, row int) Digest {
	d.encoded = appendCanonicalRow(d.encoded[:0], columns, row)
	return xxh3.Hash128(d.encoded)
}
