package directory

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/ingest"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// ownListing is a caller's rows that are in scope, in the caller's order.
type ownListing struct {
	*scope
	ctx    context.Context
	reader *ingest.Reader
}

func newOwnListing(ctx context.Context, source array.RecordReader, s *scope) (column.Stream, error) {
	reader, err := ingest.NewReader(source, fields, nil, sortBytes/8)
	if err != nil {
		return nil, fmt.Errorf("the listing does not fit the inventory: %w", err)
	}
	if !reader.Has(uriColumn) && source.Schema().NumFields() > 0 {
		return nil, fault.InvalidArgument.Errorf("the listing lacks the column %s; add it", fields[uriColumn].Name)
	}
	return &ownListing{scope: s, ctx: ctx, reader: reader}, nil
}

func (*ownListing) Close() {}

func (l *ownListing) Next() (*column.Batch, error) {
	given, err := l.reader.Next(l.ctx)
	if given == nil {
		return nil, err
	}
	defer given.Free()
	out := column.NewBatch(fields)
	if err := l.admitRows(out, given); err != nil {
		out.Free()
		return nil, err
	}
	return out, nil
}

// admitRows adds a caller's rows that are in scope to a batch, as the built-in listing would have spelled them.
func (s *scope) admitRows(out, given *column.Batch) error {
	for at, v := range given.Columns {
		if err := ingest.Check(fields[at].Name, v); err != nil {
			return err
		}
	}
	var admitted []int32
	for row := range given.Rows {
		path, err := s.relative(string(given.Columns[uriColumn].Bytes(row)))
		if err != nil {
			return err
		}
		if size := given.Columns[sizeColumn]; !size.IsNull(row) && size.Int(row) < 0 {
			return fault.InvalidArgument.Errorf("the listing gives %q the size %d; give null if it is unknown",
				path, size.Int(row))
		}
		if storage.InSkippedFolder(path, s.belongsToWarehouse) || !s.admits("", path) {
			continue
		}
		admitted = append(admitted, int32(row))
		appendText(out.Columns[uriColumn], s.prefix+path)
		guess := contentTypeOf(path[strings.LastIndexByte(path, '/')+1:])
		appendText(out.Columns[contentTypeColumn], cmp.Or(string(given.Columns[contentTypeColumn].Bytes(row)), guess))
		if metadata := given.Columns[metadataColumn]; metadata.IsNull(row) {
			out.Columns[metadataColumn].CloseNested()
		} else {
			out.Columns[metadataColumn].AppendRange(metadata, row, row+1)
		}
	}
	for _, at := range []int{sizeColumn, algorithmColumn, checksumColumn, modifiedColumn} {
		out.Columns[at].AppendTaken(given.Columns[at], admitted)
	}
	out.Rows += len(admitted)
	return nil
}
