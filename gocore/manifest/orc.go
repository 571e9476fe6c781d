package manifest

import (
	"fmt"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/format/orc"
	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// batchRows is how many rows are held in columns at once.
const batchRows = 1024

// orcToAvro returns an ORC file's rows as an Avro file, in which form its unknown fields can be kept.
func orcToAvro(data []byte) ([]byte, error) {
	file, err := orc.Open(storage.InMemory(data), orc.Options{})
	if err != nil {
		return nil, err
	}
	fields, err := file.(filetype.SelfDescribing).Fields()
	if err != nil {
		return nil, err
	}
	out, err := avro.NewWriter(fields, "null")
	if err != nil {
		return nil, err
	}
	if err := copyRows(out, file, fields); err != nil {
		return nil, err
	}
	return out.Finish()
}

func copyRows(out *avro.Writer, file format.File, fields []types.Field) error {
	count, err := file.Rows()
	if err != nil {
		return err
	}
	reader, err := file.Reader(fields)
	if err != nil {
		return err
	}
	defer reader.Close()
	rows := column.New(nil, types.RowOf(fields...))
	for left, expanded := column.Span(0, count), 0; len(left) > 0; {
		window := left.Cut(batchRows)
		rows.Reset()
		rows.Extend(int(window.Count()))
		for i, child := range rows.Children {
			if err := reader.Append(child, i, window); err != nil {
				return err
			}
		}
		expanded += rows.Size()
		if expanded > storage.MaxWholeFile {
			return fmt.Errorf("it expands to more than %d bytes", storage.MaxWholeFile)
		}
		if err := out.Write(rows); err != nil {
			return err
		}
	}
	return nil
}
