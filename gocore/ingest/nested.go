package ingest

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func (c conversion) appendStructs() error {
	src, isStruct := c.src.(*array.Struct)
	if !isStruct {
		return c.mismatch()
	}
	given := fieldsOf(src)
	positions, err := match(c.path+".", given, c.dst.Type.Fields, nil)
	if err != nil {
		return refuse(c.firstWithUnknownField(src), "%w", err)
	}
	c.extend()
	for i, field := range c.dst.Type.Fields {
		at := positions[i]
		if at < 0 {
			c.dst.Children[i].AppendNulls(len(c.rows))
			continue
		}
		err := appendRows(c.dst.Children[i], c.path+"."+field.Name, given[at], src.Field(at), slices.Clone(c.rows))
		if err != nil {
			return err
		}
	}
	return nil
}

// firstWithUnknownField returns the first row that has a value in a field which the column lacks, or else any value.
func (c conversion) firstWithUnknownField(src *array.Struct) int {
	for i, field := range fieldsOf(src) {
		part := conversion{rows: slices.Clone(c.rows)}
		unwrap(src.Field(i), part.rows)
		if types.IndexOfName(c.dst.Type.Fields, field.Name) < 0 && part.firstValue() >= 0 {
			return part.firstValue()
		}
	}
	return c.firstValue()
}

func fieldsOf(nested arrow.Array) []arrow.Field { return nested.DataType().(arrow.NestedType).Fields() }

// appendLists adds arrays, or maps, which any list of pairs can give.
func (c conversion) appendLists() error {
	src, ok := c.src.(array.ListLike)
	if !ok {
		return c.mismatch()
	}
	first := c.extend()
	offsets := c.dst.Offsets[first:]
	items := c.listItems(src, offsets)
	defer column.Release(c.dst.Arena(), items)
	if err := c.checkVectorLengths(offsets); err != nil {
		return err
	}
	outer := func(item int) int { return listHolding(offsets, int(offsets[0])+item) }
	if c.dst.Type.Kind == types.Array || len(items) == 0 {
		return moved(appendRows(c.dst.Children[0], c.path+".element", fieldsOf(src)[0], src.ListValues(), items), outer)
	}
	pairs, ok := unwrap(src.ListValues(), items).(*array.Struct)
	if !ok || pairs.NumField() != 2 {
		return c.mismatch()
	}
	// The key comes first, unless the names say otherwise.
	given, positions := fieldsOf(pairs), [2]int{0, 1}
	if given[0].Name == "value" && given[1].Name == "key" {
		positions = [2]int{1, 0}
	}
	for i, part := range c.dst.Type.Fields {
		at := positions[i]
		err := appendRows(c.dst.Children[i], c.path+"."+part.Name, given[at], pairs.Field(at), slices.Clone(items))
		if err != nil {
			return moved(err, outer)
		}
	}
	return nil
}

// listItems returns where the rows' elements lie among the lists' values, and sets the offsets after the first.
func (c conversion) listItems(src array.ListLike, offsets []int32) []int {
	for i, row := range c.rows {
		var start, end int64
		if row != null {
			start, end = src.ValueOffsets(row)
		}
		offsets[i+1] = column.Offset(int(offsets[i]) + int(max(end-start, 0)))
	}
	items := column.Make[int](c.dst.Arena(), int(offsets[len(c.rows)]-offsets[0]))[:0]
	for _, row := range c.rows {
		if row != null {
			for item, end := src.ValueOffsets(row); item < end; item++ {
				items = append(items, int(item))
			}
		}
	}
	return items
}

// checkVectorLengths takes the offsets of the rows, which are lists.
func (c conversion) checkVectorLengths(offsets []int32) error {
	t := c.dst.Type
	if !t.IsVector() {
		return nil
	}
	for at, row := range c.rows {
		if length := int(offsets[at+1] - offsets[at]); row != null && length != t.Length {
			return refuse(at, "the column %q is %s, but a value has %d elements; give it %d",
				c.path, t.Nullable(), length, t.Length)
		}
	}
	return nil
}

// appendUnion converts the values of each type together, and then puts them back in order.
func (c conversion) appendUnion(src array.Union) error {
	// Each member has some of c.rows: where they stand there, and where their values lie in the member.
	places, rows := make([][]int, src.NumFields()), make([][]int, src.NumFields())
	dense, isDense := src.(*array.DenseUnion)
	for at, row := range c.rows {
		if row == null {
			continue
		}
		member := src.ChildID(row)
		if isDense {
			row = int(dense.ValueOffset(row))
		}
		places[member], rows[member] = append(places[member], at), append(rows[member], row)
	}
	arena := column.NewArena()
	defer arena.Free()
	arena.LimitLike(c.dst.Arena())
	converted, order := column.New(arena, c.dst.Type), slices.Repeat([]int32{null}, len(c.rows))
	for member, field := range fieldsOf(src) {
		for i, at := range places[member] {
			order[at] = int32(converted.Len + i)
		}
		if err := appendRows(converted, c.path, field, src.Field(member), rows[member]); err != nil {
			return moved(err, func(i int) int { return places[member][i] })
		}
	}
	c.dst.AppendTakenOrNull(converted, order)
	return nil
}
