package ingest

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/shredding"
	"github.com/paimon-go/paimon_go/gocore/internal/variant"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// taggedName is that of the only field of a struct in which a host hands over its own values, as the text that
// variant.Builder.TaggedJSON reads.
const taggedName = "$tagged_json"

// appendVariants takes JSON text, Parquet's binary form, or values of any other type, which keep it.
func (c conversion) appendVariants(field arrow.Field) error {
	var b variant.Builder
	parts, _ := c.src.(*array.Struct)
	if _, isText := c.src.(array.StringLike); isText {
		text := bytesOf(c.src)
		return c.build(&b, "JSON text, in which a string has double quotes", func(at int) error {
			return b.JSON(text(c.rows[at]))
		})
	}
	if parts != nil && isBinaryVariant(parts.DataType()) {
		return c.appendBinaryVariants(parts)
	}
	own, err := typeOf(c.path, withoutNullTypes(c.src.DataType()), 0)
	if err != nil || extensionOf(field) == string(types.VariantsAsBinary) {
		return c.mismatch()
	}
	arena := column.NewArena()
	defer arena.Free()
	arena.LimitLike(c.dst.Arena())
	values := column.New(arena, own)
	if err := appendRows(values, c.path, field, c.src, slices.Clone(c.rows)); err != nil {
		return err
	}
	return c.build(&b, "a value that a variant can hold", func(at int) error {
		if extensionOf(field) == uuidExtension {
			b.Bytes(variant.UUID, values.Bytes(at))
			return nil
		}
		return addValue(&b, values, at)
	})
}

// withoutNullTypes gives a type to the parts that are always null, as Arrow infers them from some values.
func withoutNullTypes(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.NullType:
		return arrow.FixedWidthTypes.Boolean
	case *arrow.StructType:
		fields := t.Fields()
		for i := range fields {
			fields[i].Type = withoutNullTypes(fields[i].Type)
		}
		return arrow.StructOf(fields...)
	case *arrow.ListType, *arrow.LargeListType:
		element := t.(arrow.ListLikeType).ElemField()
		element.Type = withoutNullTypes(element.Type)
		return arrow.ListOfField(element)
	default:
		return t
	}
}

// build adds a variant for each row. add builds the one at a position that is not null.
func (c conversion) build(b *variant.Builder, expected string, add func(at int) error) error {
	for at, row := range c.rows {
		if row == null {
			c.dst.AppendNulls(1)
			continue
		}
		b.Reset(variant.NoKeys)
		err := add(at)
		if err == nil {
			err = c.finish(b)
		}
		if err != nil {
			return refuse(at, "the column %q is VARIANT, and needs %s: %v", c.path, expected, err)
		}
	}
	return nil
}

func (c conversion) finish(b *variant.Builder) error {
	keys, value, err := b.Finish()
	if err == nil {
		// A reader must be able to take it, whatever its size and depth.
		err = variant.CheckValue(keys, value)
	}
	if err == nil {
		shredding.Append(c.dst, keys, value)
	}
	return err
}

// isBinaryVariant reports whether a type is a struct of just a binary metadata and a binary value.
func isBinaryVariant(t arrow.DataType) bool {
	parts, isStruct := t.(*arrow.StructType)
	if !isStruct || parts.NumFields() != 2 {
		return false
	}
	return !slices.ContainsFunc(types.VariantType().Fields, func(wanted types.Field) bool {
		part, found := parts.FieldByName(wanted.Name)
		return !found || !slices.Contains([]arrow.Type{arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW}, part.Type.ID())
	})
}

func (c conversion) appendBinaryVariants(src *array.Struct) error {
	var parts [2]func(row int) []byte
	for i, part := range c.dst.Type.Fields {
		at, _ := src.DataType().(*arrow.StructType).FieldIdx(part.Name)
		parts[i] = bytesOf(src.Field(at))
	}
	for at, row := range c.rows {
		if row == null {
			c.dst.AppendNulls(1)
			continue
		}
		keys, value := parts[types.VariantMetadata](row), parts[types.VariantValue](row)
		if err := variant.Check(keys, value); err != nil {
			return refuse(at, "the column %q is VARIANT, and its metadata and value must be in Parquet's encoding: %v",
				c.path, err)
		}
		shredding.Append(c.dst, keys, value)
	}
	return nil
}

// appendVariantTexts adds variants in their binary form to a column of text, as JSON.
func (c conversion) appendVariantTexts(field arrow.Field) error {
	arena := column.NewArena()
	defer arena.Free()
	arena.LimitLike(c.dst.Arena())
	variants := column.New(arena, types.VariantType())
	if err := appendRows(variants, c.path, field, c.src, c.rows); err != nil {
		return err
	}
	var text []byte
	for row := range variants.Len {
		if variants.IsNull(row) {
			c.dst.AppendNulls(1)
			continue
		}
		keys, value := shredding.At(variants, row)
		text = variant.AppendJSON(text[:0], keys, value)
		c.dst.AppendBytes(text)
	}
	return nil
}
