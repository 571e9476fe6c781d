package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/format/orc"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// batchRows is how many rows are held in columns at once.
const batchRows = 1024

// decode reads a whole file of one layout.
func decode[T any](l *layout, data []byte, convert func(*fields, *T) error) ([]T, error) {
	rows := l.scratch.Get().(*column.Vector)
	defer l.scratch.Put(rows)
	// An entry is hundreds of bytes, so they are moved once, when their number is known.
	var batches [][]T
	var row fields
	err := readAll(data, rows, func() error {
		if err := l.checkVersion(rows); err != nil {
			return err
		}
		if slices.Contains(rows.Nulls, true) {
			return errors.New("an entry is null")
		}
		if err := checkRequired(rows); err != nil {
			return err
		}
		batch := make([]T, rows.Len)
		batches = append(batches, batch)
		for i := range batch {
			row = fields{columns: rows.Children[1:], row: i}
			if err := convert(&row, &batch[i]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, l.explain(data, err)
	}
	if len(batches) == 1 {
		return batches[0], nil
	}
	return slices.Concat(batches...), nil
}

// explain blames a failure on an unknown version if there is one, since its fields may be of other types.
func (l *layout) explain(data []byte, failure error) error {
	versions := column.New(nil, versionOnly)
	err := readAll(data, versions, func() error { return l.checkVersion(versions) })
	if errors.Is(err, fault.Unsupported) {
		return err
	}
	return failure
}

// readAll refills rows before each call of visit.
func readAll(data []byte, rows *column.Vector, visit func() error) error {
	switch {
	case bytes.HasPrefix(data, []byte(avro.Magic)):
		return avro.ReadAll(data, rows, visit)
	case bytes.HasPrefix(data, []byte(orc.Magic)):
		return readORC(data, rows, visit)
	case bytes.HasPrefix(data, []byte("PAR1")):
		return fault.Unsupported.Errorf("manifest.format = parquet is not supported")
	case len(data) < len(avro.Magic):
		return storage.ErrCutShort
	default:
		return errors.New("it is neither an Avro nor an ORC file")
	}
}

func readORC(data []byte, rows *column.Vector, visit func() error) error {
	file, err := orc.Open(storage.InMemory(data), orc.Options{})
	if err != nil {
		return err
	}
	count, err := file.Rows()
	if err != nil {
		return err
	}
	reader, err := file.Reader(rows.Type.Fields)
	if err != nil {
		return err
	}
	defer reader.Close()
	for left, expanded := column.Span(0, count), 0; len(left) > 0; {
		window := left.Cut(batchRows)
		rows.Reset()
		rows.Extend(int(window.Count()))
		for i, child := range rows.Children {
			if err := reader.Append(child, i, window); err != nil {
				return err
			}
		}
		if expanded += rows.Size(); expanded > storage.MaxWholeFile {
			return fmt.Errorf("it expands to more than %d bytes", storage.MaxWholeFile)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) checkVersion(rows *column.Vector) error {
	versions := rows.Children[0]
	for i, version := range column.Values[int32](versions) {
		if int64(version) != l.version && !versions.IsNull(i) {
			return fault.Unsupported.Errorf("%s version %d is not supported; only %d is", l.name, version, l.version)
		}
	}
	return nil
}

// checkRequired finds a field that is null, or that the file lacks, although every writer fills it.
func checkRequired(v *column.Vector) error {
	for c, child := range v.Children {
		for i, isNull := range child.Nulls {
			if isNull && child.Type.NotNull && (v.Type.Kind != types.Row || !v.IsNull(i)) {
				return fmt.Errorf("an entry has no %s", v.Type.Fields[c].Name)
			}
		}
		if err := checkRequired(child); err != nil {
			return err
		}
	}
	return nil
}

// encode writes a whole file of one layout. spell returns an item's fields, less the version.
func encode[T any](l *layout, items []T, compression string, spell func(*T) []types.Value) ([]byte, error) {
	w, err := avro.NewWriter(l.row.Fields, compression)
	if err != nil {
		return nil, err
	}
	rows := l.scratch.Get().(*column.Vector)
	defer l.scratch.Put(rows)
	for batch := range slices.Chunk(items, batchRows) {
		rows.Reset()
		for i := range batch {
			if err := rows.AppendValue(append([]types.Value{l.version}, spell(&batch[i])...)); err != nil {
				return nil, err
			}
		}
		if err := w.Write(rows); err != nil {
			return nil, err
		}
	}
	return w.Finish()
}
