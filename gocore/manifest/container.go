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

// decode reads a whole file of one layout.
func decode[T any](l *layout, data []byte, convert func(*fields, *T) error) ([]T, error) {
	data, err := asAvro(data)
	if err != nil {
		return nil, err
	}
	rows := l.scratch.Get().(*column.Vector)
	defer l.scratch.Put(rows)
	// An entry is hundreds of bytes, so they are moved once, when their number is known.
	var batches [][]T
	var row fields
	unknown := &unknownReader{layout: l, file: data}
	err = avro.ReadAll(data, rows, func() error {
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
			row = fields{columns: rows.Children[1:], row: i, unknowns: unknown, record: rows.Type}
			if err := convert(&row, &batch[i]); err != nil {
				return err
			}
		}
		return unknown.err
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
	err := avro.ReadAll(data, versions, func() error { return l.checkVersion(versions) })
	if errors.Is(err, fault.Unsupported) {
		return err
	}
	return failure
}

// asAvro returns a file of any supported format as an Avro file.
func asAvro(data []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(data, []byte(avro.Magic)):
		return data, nil
	case bytes.HasPrefix(data, []byte(orc.Magic)):
		return orcToAvro(data)
	case bytes.HasPrefix(data, []byte("PAR1")):
		return nil, fault.Unsupported.Errorf("manifest.format = parquet is not supported")
	case len(data) < len(avro.Magic):
		return nil, storage.ErrCutShort
	default:
		return nil, errors.New("it is neither an Avro nor an ORC file")
	}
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
