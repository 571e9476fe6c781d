package scan

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// storedKinds returns the kind of every row of the window.
func (w *window) storedKinds() ([]types.RowKind, error) {
	stored, err := w.input(spec.ValueKindField)
	if err != nil {
		return nil, err
	}
	known := 0
	for kind := types.Insert; kind <= types.Delete; kind++ {
		known += bytes.Count(stored.Data, []byte{byte(kind)})
	}
	if known < stored.Len || len(stored.Nulls) > 0 {
		return nil, fault.Damaged(
			w.parts[0].file.Paths[0],
			errors.New("it, or a file that it is merged with, lacks valid row kinds"),
		)
	}
	return column.Values[types.RowKind](stored), nil
}

// AppendKinds adds n row kinds to a vector of rowkind's or _VALUE_KIND's type. Nil kinds are all +I.
func AppendKinds(dst *column.Vector, kinds []types.RowKind, n int) {
	first := dst.Len
	dst.Extend(n)
	if !dst.Type.IsText() {
		clear(dst.Data[first+copy(dst.Data[first:], column.Cast[byte](kinds)):])
		return
	}
	var spellings [4]uint16
	for kind := range spellings {
		spellings[kind] = binary.NativeEndian.Uint16([]byte(types.RowKind(kind).String()))
	}
	offsets, end := dst.Offsets[first+1:], int32(len(dst.Data))
	for i := range offsets {
		end += 2
		offsets[i] = end
	}
	texts := column.Cast[uint16](dst.ExtendData(2 * n))
	if kinds == nil {
		column.Fill(texts, spellings[types.Insert])
	}
	for i, kind := range kinds {
		texts[i] = spellings[kind&3]
	}
}
