package directory

import (
	"bytes"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// diff is the stream of changes, in key order, that turn the stored rows into the listed ones:
//
//	listed   a  b'     d
//	stored      b   c  d
//	diff    +I +U  -D
//
// A -D row has the values that were stored.
type diff struct {
	*refresher
	ctx            context.Context
	listed, stored cursor
	result         *Result
	meter          *progress.Meter

	// out is the batch being filled, and kinds has the kind of each of its rows.
	out   *column.Batch
	kinds []types.RowKind
	// pending are its rows that wait for a checksum.
	pending []pendingChecksum
}

// pendingChecksum is a row of the batch whose checksum is yet to be computed.
type pendingChecksum struct {
	row int
	// otherwiseSame says that nothing else differs, so the row is no change unless it gets a checksum.
	otherwiseSame bool
}

func (d *diff) Close() {
	d.listed.close()
	d.stored.close()
}

func (d *diff) Next() (*column.Batch, error) {
	for !d.listed.ended || !d.stored.ended {
		d.out, d.kinds, d.pending = column.NewBatch(changeFields), d.kinds[:0], d.pending[:0]
		err := d.fillBatch()
		if err == nil {
			err = d.finishBatch()
		}
		if err == nil && d.out.Rows > 0 {
			return d.out, nil
		}
		d.out.Free()
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (d *diff) fillBatch() error {
	for steps := 1; d.out.Rows < batchRows; steps++ {
		if err := d.listed.fill(); err != nil {
			return err
		}
		if err := d.stored.fill(); err != nil {
			return err
		}
		if steps%batchRows == 0 && d.ctx.Err() != nil {
			break
		}
		switch {
		case d.listed.ended && d.stored.ended:
			return nil
		case d.stored.ended:
			d.insert(d.listed.batch.Rows - d.listed.row)
		case d.listed.ended:
			d.remove(d.stored.batch.Rows - d.stored.row)
		default:
			switch bytes.Compare(d.listed.key(), d.stored.key()) {
			case -1:
				d.insert(1)
			case 1:
				d.remove(1)
			default:
				d.update()
			}
		}
	}
	return d.ctx.Err()
}

func (d *diff) mark(kind types.RowKind) {
	for len(d.kinds) < d.out.Rows {
		d.kinds = append(d.kinds, kind)
	}
}

func (d *diff) insert(n int) {
	first := d.out.Rows
	d.listed.copyTo(d.out, n)
	d.mark(types.Insert)
	for row := first; d.computesChecksums && row < d.out.Rows; row++ {
		if d.out.Columns[checksumColumn].IsNull(row) {
			d.pending = append(d.pending, pendingChecksum{row: row})
		}
	}
}

func (d *diff) remove(n int) {
	d.stored.copyTo(d.out, n)
	d.mark(types.Delete)
}

// update compares the two rows of one object. The stored checksum stands for as long as the content seems the same.
func (d *diff) update() {
	listed, stored := &d.listed, &d.stored
	sameContent := listed.agrees(stored, sizeColumn, modifiedColumn)
	same := sameContent && listed.agrees(stored, contentTypeColumn, metadataColumn)
	checksumFrom := listed
	if d.Checksum != "" && listed.isNull(checksumColumn) && !stored.isNull(checksumColumn) && sameContent &&
		bytes.Equal(listed.etag(), stored.etag()) &&
		string(stored.batch.Columns[algorithmColumn].Bytes(stored.row)) == d.Checksum {
		checksumFrom = stored
	}
	same = same && checksumFrom.agrees(stored, algorithmColumn, checksumColumn)
	needsChecksum := d.computesChecksums && checksumFrom.isNull(checksumColumn)
	if needsChecksum {
		d.pending = append(d.pending, pendingChecksum{row: d.out.Rows, otherwiseSame: same})
	}
	if needsChecksum || !same {
		for at := range fields {
			from := listed
			if at == algorithmColumn || at == checksumColumn {
				from = checksumFrom
			}
			d.out.Columns[at].AppendRange(from.batch.Columns[at], from.row, from.row+1)
		}
		d.out.Rows++
		d.mark(types.UpdateAfter)
	}
	listed.row++
	stored.row++
}

// finishBatch adds the kinds and the checksums, and counts the changes.
func (d *diff) finishBatch() error {
	for _, kind := range d.kinds {
		appendText(d.out.Columns[kindColumn], kind.String())
		switch kind {
		case types.Insert:
			d.result.Added++
		case types.Delete:
			d.result.Removed++
		default:
			d.result.Changed++
		}
	}
	if len(d.pending) == 0 {
		return nil
	}
	uris, fs := d.out.Columns[uriColumn], d.Home.FS
	compute := func(ctx context.Context, pending pendingChecksum) (string, error) {
		return d.scope.checksumOf(ctx, fs, string(uris.Bytes(pending.row)), d.Checksum)
	}
	sums, err := parallel.Map(d.ctx, d.pending, fs.Concurrency(), compute)
	if err == nil {
		d.fillChecksums(sums)
	}
	return err
}

// fillChecksums gives the pending rows their checksums, and drops those that turn out to be no change.
func (d *diff) fillChecksums(sums []string) {
	out := d.out
	// A row's checksum is taken from its own position, or from one that is appended here.
	sources, keep := column.FirstRows(out.Rows), slices.Repeat([]bool{true}, out.Rows)
	for i, pending := range d.pending {
		if sums[i] != "" {
			sources[pending.row] = int32(out.Columns[checksumColumn].Len)
			appendText(out.Columns[algorithmColumn], d.Checksum)
			appendText(out.Columns[checksumColumn], sums[i])
			d.result.Checksums++
		} else if pending.otherwiseSame {
			keep[pending.row] = false
			d.result.Changed--
		}
	}
	for _, at := range []int{algorithmColumn, checksumColumn} {
		out.Columns[at] = column.Take(out.Arena, out.Columns[at], sources)
	}
	out.Keep(column.Selected(nil, keep))
}

// count takes note of a batch of the listing, and refuses one too many.
func (d *diff) count(listed *column.Batch) error {
	d.meter.Add(int64(listed.Rows))
	d.result.Objects += int64(listed.Rows)
	if d.maxObjects != nil && d.result.Objects > *d.maxObjects {
		return fault.InvalidArgument.Errorf("the directory %s has more than max_objects=%d objects, so nothing was "+
			"changed; raise max_objects, or narrow the patterns", d.Name, *d.maxObjects)
	}
	return nil
}
