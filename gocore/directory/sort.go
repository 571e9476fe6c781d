package directory

import (
	"bytes"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/sorting"
	"github.com/paimon-go/paimon_go/gocore/spill"
)

// sortBytes is the memory in which a listing is sorted.
const sortBytes = 32 << 20

// sorted is a listing that may have come in any order, kept in order in a temporary file. So it can be of any size,
// and be read again if the refresh has to start over. Of rows with one URI, only the one that came last is read.
type sorted struct {
	file    *spill.File
	columns []*spill.Column
	// kept has the rows that are read, other than the last, whose URI the next batch may repeat.
	kept    column.Ranges
	rows    int64
	lastURI []byte
}

// sortListing takes in a stream of the inventory's columns, and closes it. The caller closes the result.
func sortListing(ctx context.Context, stream column.Stream) (*sorted, error) {
	defer stream.Close()
	file, err := spill.Create()
	if err != nil {
		return nil, err
	}
	l := &sorted{file: file}
	for range fields {
		l.columns = append(l.columns, file.Column())
	}
	if err := sorting.Sort(ctx, stream, []int{uriColumn}, sortBytes, l.add); err != nil {
		l.close()
		return nil, err
	}
	if l.rows > 0 {
		l.kept = l.kept.Add(l.rows-1, l.rows)
	}
	return l, nil
}

// close does nothing to a nil listing.
func (l *sorted) close() {
	if l != nil {
		l.file.Close()
	}
}

// add stores the next rows in order, less those whose URI the row after them has too.
func (l *sorted) add(batch *column.Batch) error {
	uris := batch.Columns[uriColumn]
	if l.rows > 0 && !bytes.Equal(l.lastURI, uris.Bytes(0)) {
		l.kept = l.kept.Add(l.rows-1, l.rows)
	}
	l.lastURI = slices.Clone(uris.Bytes(batch.Rows - 1))
	latest := slices.DeleteFunc(column.FirstRows(batch.Rows), func(row int32) bool {
		return int(row)+1 < batch.Rows && bytes.Equal(uris.Bytes(int(row)), uris.Bytes(int(row)+1))
	})
	if len(latest) < batch.Rows {
		batch.Keep(latest)
	}
	for at, v := range batch.Columns {
		if err := l.columns[at].Write(v); err != nil {
			return err
		}
	}
	l.kept = l.kept.Add(l.rows, l.rows+int64(batch.Rows)-1)
	l.rows += int64(batch.Rows)
	return nil
}

// stream reads the listing from its beginning.
func (l *sorted) stream() column.Stream { return &sortedStream{l.columns, slices.Clone(l.kept)} }

type sortedStream struct {
	columns []*spill.Column
	unread  column.Ranges
}

func (s *sortedStream) Next() (*column.Batch, error) {
	if len(s.unread) == 0 {
		return nil, nil
	}
	batch, rows := column.NewBatch(fields), s.unread.Cut(batchRows)
	for at, v := range batch.Columns {
		if err := s.columns[at].Append(v, rows); err != nil {
			batch.Free()
			return nil, err
		}
	}
	batch.Rows = int(rows.Count())
	return batch, nil
}

func (*sortedStream) Close() {}
