package avro

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/avrowrite"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Writer builds a file in memory, with the schema that Java gives the same fields.
type Writer struct {
	out *avrowrite.Writer
}

// NewWriter starts a file. compression is a value of file.compression or manifest.compression. Null, deflate
// and snappy are honoured, and any other gives Zstandard: a file names its own codec, so readers do not mind.
func NewWriter(fields []types.Field, compression string) (*Writer, error) {
	schema, err := avrowrite.NewSchema(fields)
	if err != nil {
		return nil, err
	}
	out, err := schema.NewWriter(compression)
	if err != nil {
		return nil, err
	}
	return &Writer{out}, nil
}

// Write adds every value of rows, a vector of the ROW of the writer's fields.
func (w *Writer) Write(rows *column.Vector) error {
	for i := range rows.Len {
		w.writeParts(rows.Children, i)
		if err := w.out.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

// Finish returns the file.
func (w *Writer) Finish() ([]byte, error) { return w.out.Finish() }

func (w *Writer) writeParts(parts []*column.Vector, i int) {
	for _, part := range parts {
		switch {
		case !part.Type.NotNull:
			w.out.WritePresence(!part.IsNull(i))
		case part.IsNull(i):
			w.out.Fail(fault.InvalidArgument.Errorf("a value of type %s is null", part.Type))
		}
		if !part.IsNull(i) {
			w.writeValue(part, i)
		}
	}
}

func (w *Writer) writeValue(v *column.Vector, i int) {
	switch t := v.Type; {
	case t.Kind == types.Boolean, t.IsFloating():
		// Avro and Arrow lay these out alike.
		_, _ = w.out.Write(v.Data[i*t.Width():][:t.Width()])
	case t.IsBytes():
		w.out.WriteBytes(v.Bytes(i))
	case t.Kind == types.Decimal:
		var digits [16]byte
		size := types.PutInt128BigEndian(&digits, column.Values[types.Int128](v)[i])
		w.out.WriteBytes(digits[:size])
	case t.IsTimestamp() && t.Unit() == arrow.Second:
		w.out.WriteLong(v.Int(i) * 1000)
	case t.Kind == types.Row:
		w.writeParts(v.Children, i)
	case t.IsRepeated():
		start, end := int(v.Offsets[i]), int(v.Offsets[i+1])
		w.out.WriteItems(end-start, func(item int) { w.writeItem(v, start+item) })
	default:
		w.out.WriteLong(v.Int(i))
	}
}

func (w *Writer) writeItem(v *column.Vector, item int) {
	parts := v.Children
	if avrowrite.HasTextKeys(v.Type) {
		// The key of an Avro map is never null.
		w.out.WriteBytes(parts[0].Bytes(item))
		parts = parts[1:]
	}
	w.writeParts(parts, item)
}
