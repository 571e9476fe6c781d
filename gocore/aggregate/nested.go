package aggregate

import (
	"math"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// nestedTable treats an ARRAY<ROW> as a small table, perhaps with a key of its own. Null rows are dropped.
type nestedTable struct {
	key, sequence []int
	keyType       *types.Type
	// onNullKey is merge, ignore or error; nullKeyOption is the option that says so.
	onNullKey, nullKeyOption string
	limit                    int
}

func newNestedTable(s settings) (*nestedTable, error) {
	nullKeys := option.NestedKeyNullStrategy.For(s.field.Name)
	t := &nestedTable{
		onNullKey:     nullKeys.Get(s),
		nullKeyOption: nullKeys.Key,
		limit:         int(option.CountLimit.For(s.field.Name).Get(s)),
	}
	row := s.field.Type.Fields[0].Type
	var err error
	t.key, err = s.positions(option.NestedKey, row)
	if err != nil {
		return nil, err
	}
	t.keyType = types.RowOf()
	for _, at := range t.key {
		t.keyType.Fields = append(t.keyType.Fields, row.Fields[at])
	}
	t.sequence, err = s.positions(option.NestedSequenceField, row)
	return t, err
}

func needsNestedKey(s settings, what string) error {
	return fault.InvalidArgument.Errorf("%s needs the option %s", what, option.NestedKey.For(s.field.Name).Key)
}

func newNestedUpdate(s settings) (kernel, error) {
	t, err := newNestedTable(s)
	switch {
	case err != nil:
		return nil, err
	case len(t.key) > 0:
		return boxing(rule[items]{add: unlessNull(t.upsert), retract: needBoth(t.deleteByKey)}), nil
	case len(t.sequence) > 0:
		return nil, needsNestedKey(s, option.NestedSequenceField.For(s.field.Name).Key)
	case s.Has(t.nullKeyOption):
		return nil, needsNestedKey(s, t.nullKeyOption)
	default:
		return boxing(rule[items]{add: unlessNull(t.insert), retract: needBoth(deleteEqualRows)}), nil
	}
}

func newNestedPartialUpdate(s settings) (kernel, error) {
	t, err := newNestedTable(s)
	if err != nil {
		return nil, err
	}
	if len(t.key) == 0 {
		return nil, needsNestedKey(s, "nested_partial_update")
	}
	return boxing(rule[items]{add: unlessNull(t.patch)}), nil
}

// unlessNull makes a combine that passes over a null version, and starts from an empty table.
func unlessNull(apply func(rows, more items) (items, error)) combine[items] {
	return func(sofar, next cell[items]) (cell[items], error) {
		if !next.present {
			return sofar, nil
		}
		rows, err := apply(sofar.value, next.value)
		return some(rows), err
	}
}

func project(row items, positions []int) items {
	values := make(items, len(positions))
	for i, at := range positions {
		values[i] = row[at]
	}
	return values
}

func isNull(value types.Value) bool { return value == nil }

// each visits the rows that count, with their keys.
func (t *nestedTable) each(rows items, visit func(key, row items)) error {
	for _, value := range rows {
		row, present := value.(items)
		if !present {
			continue
		}
		key := project(row, t.key)
		if t.onNullKey == "merge" || !slices.ContainsFunc(key, isNull) {
			visit(key, row)
		} else if t.onNullKey == "error" {
			return fault.InvalidArgument.Errorf("a nested key is null; set %s to merge or ignore", t.nullKeyOption)
		}
	}
	return nil
}

func (t *nestedTable) insert(rows, more items) (items, error) {
	room := t.limit - len(rows)
	if room <= 0 {
		return rows, nil
	}
	more = slices.DeleteFunc(more, isNull)
	return append(slices.DeleteFunc(rows, isNull), more[:min(room, len(more))]...), nil
}

func deleteEqualRows(rows, retracted items) (cell[items], error) {
	gone := countElements(retracted)
	return some(slices.DeleteFunc(rows, func(row types.Value) bool { return row == nil || gone[identity(row)] > 0 })), nil
}

// upsert limits only the keys that are new.
func (t *nestedTable) upsert(rows, more items) (items, error) {
	merged, limit := newHashTable(t.keyType), math.MaxInt
	put := func(key, row items) {
		old, found := merged.get(key)
		if (!found && merged.len() < limit) ||
			(found && types.CompareRows(project(row, t.sequence), project(old.(items), t.sequence)) >= 0) {
			merged.put(key, row)
		}
	}
	if err := t.each(rows, put); err != nil {
		return nil, err
	}
	limit = t.limit
	err := t.each(more, put)
	return merged.asArray(), err
}

func (t *nestedTable) deleteByKey(rows, retracted items) (cell[items], error) {
	kept := newHashTable(t.keyType)
	if err := t.each(rows, func(key, row items) { kept.put(key, row) }); err != nil {
		return cell[items]{}, err
	}
	err := t.each(retracted, func(key, _ items) { kept.remove(key) })
	return some(kept.asArray()), err
}

// patch overwrites, in the row with the same key, the fields that are not null.
func (t *nestedTable) patch(rows, more items) (items, error) {
	merged := newHashTable(t.keyType)
	merged.byComputing = true
	err := t.each(append(rows, more...), func(key, row items) {
		old, found := merged.get(key)
		if !found {
			merged.put(key, row)
			return
		}
		for i, value := range row {
			if value != nil {
				old.(items)[i] = value
			}
		}
	})
	return merged.asArray(), err
}
