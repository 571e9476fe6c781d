package cast

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Append adds src's values to dst, as dst's type. The fields of rows are matched by id at every depth, and
// one that src lacks is null. After an error, dst is fit only to be freed.
func Append(dst, src *column.Vector) error {
	switch from, to := src.Type, dst.Type; {
	case from.SameValues(to), isRelabelling(from, to):
		dst.AppendAll(src)
	case from.Kind == types.Row && to.Kind == types.Row:
		return appendRows(dst, src)
	case from.IsRepeated() && from.Kind == to.Kind:
		return appendRepeated(dst, src)
	case from.IsInteger() && (to.IsInteger() || to.IsFloating()), from.IsFloating() && to.IsFloating():
		appendNumbers(dst, src)
	case to.Kind == types.Decimal && alwaysFits(from, to) && from.Scale <= to.Scale:
		appendWiderDecimals(dst, src)
	case from.IsTimestamp() && to.IsTimestamp() && from.Precision <= to.Precision:
		return appendFinerTimestamps(dst, src)
	default:
		return appendBoxed(dst, src)
	}
	return nil
}

// extendLike adds as many values as src has, null where its are, and returns the position of the first.
func extendLike(dst, src *column.Vector) int {
	first := dst.Len
	dst.Extend(src.Len)
	if slices.Contains(src.Nulls, true) {
		copy(dst.NullFlags()[first:], src.Nulls)
	}
	return first
}

func appendRows(dst, src *column.Vector) error {
	extendLike(dst, src)
	for i, field := range dst.Type.Fields {
		if at := types.IndexOfID(src.Type.Fields, field.ID); at < 0 {
			dst.Children[i].AppendNulls(src.Len)
		} else if err := Append(dst.Children[i], src.Children[at]); err != nil {
			return err
		}
	}
	return nil
}

func appendRepeated(dst, src *column.Vector) error {
	first := extendLike(dst, src)
	start, end := int(src.Offsets[0]), int(src.Offsets[src.Len])
	shift := column.Offset(int(dst.Offsets[first])+end-start) - int32(end)
	for i, offset := range src.Offsets[:src.Len+1] {
		dst.Offsets[first+i] = offset + shift
	}
	for i, child := range dst.Children {
		if err := Append(child, src.Children[i].Slice(start, end)); err != nil {
			return err
		}
	}
	return nil
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

// appendNumbers does the casts in which Go and Java agree: all but those from floats to integers.
func appendNumbers(dst, src *column.Vector) {
	switch first := extendLike(dst, src); dst.Type.Kind {
	case types.TinyInt:
		convertFrom(column.Values[int8](dst)[first:], src)
	case types.SmallInt:
		convertFrom(column.Values[int16](dst)[first:], src)
	case types.Int:
		convertFrom(column.Values[int32](dst)[first:], src)
	case types.BigInt:
		convertFrom(column.Values[int64](dst)[first:], src)
	case types.Float:
		convertFrom(column.Values[float32](dst)[first:], src)
	default:
		convertFrom(column.Values[float64](dst)[first:], src)
	}
}

func convertFrom[To number](out []To, src *column.Vector) {
	switch src.Type.Kind {
	case types.TinyInt:
		convertAll(out, column.Values[int8](src))
	case types.SmallInt:
		convertAll(out, column.Values[int16](src))
	case types.Int:
		convertAll(out, column.Values[int32](src))
	case types.BigInt:
		convertAll(out, column.Values[int64](src))
	case types.Float:
		convertAll(out, column.Values[float32](src))
	default:
		convertAll(out, column.Values[float64](src))
	}
}

func convertAll[To, From number](out []To, values []From) {
	for i, value := range values[:len(out)] {
		out[i] = To(value)
	}
}

func appendWiderDecimals(dst, src *column.Vector) {
	first := extendLike(dst, src)
	out := column.Values[types.Int128](dst)[first:]
	if src.Type.Kind == types.Decimal {
		copy(out, column.Values[types.Int128](src))
	} else {
		for i := range out {
			out[i] = decimal128.FromI64(src.Int(i))
		}
	}
	factor := decimal128.GetScaleMultiplier(dst.Type.Scale - src.Type.Scale)
	for i, value := range out {
		out[i] = value.Mul(factor)
	}
}

func appendFinerTimestamps(dst, src *column.Vector) error {
	first := extendLike(dst, src)
	out := column.Values[int64](dst)[first:]
	factor := int64(src.Type.Unit().Multiplier() / dst.Type.Unit().Multiplier())
	limit := (1<<63 - 1) / factor
	for i, count := range column.Values[int64](src)[:len(out)] {
		if count > limit || count < -limit {
			return column.TimestampOutOfRange(types.MomentOf(count, src.Type.Unit()), dst.Type)
		}
		out[i] = count * factor
	}
	return nil
}

func appendBoxed(dst, src *column.Vector) error {
	convert := converterFor(src.Type, dst.Type)
	if convert == nil {
		return noCast(src.Type, dst.Type)
	}
	for i := range src.Len {
		value := src.Value(i)
		var err error
		if value != nil {
			value, err = convert(value)
			if err != nil {
				return err
			}
		}
		err = dst.AppendValue(value)
		if err != nil {
			return err
		}
	}
	return nil
}
