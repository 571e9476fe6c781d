package aggregate

import (
	"slices"
	"unicode/utf16"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func newCollect(s settings) (kernel, error) {
	r, element := rule[items]{retract: needBoth(removeOneOfEach)}, s.field.Type.Fields[0].Type
	switch {
	case !option.Distinct.For(s.field.Name).Get(s):
		r.add = skipNulls(func(a, b items) (cell[items], error) { return some(append(a, b...)), nil })
	case element.IsNested():
		// Java takes it that nested elements so far are distinct already, and leaves any repeats in them.
		r.add = func(sofar, next cell[items]) (cell[items], error) {
			return cell[items]{appendUnseen(sofar.value, next.value), sofar.present || next.present}, nil
		}
	default:
		r.add = func(sofar, next cell[items]) (cell[items], error) {
			set := newHashTable(element)
			for _, value := range append(sofar.value, next.value...) {
				set.put(value, value)
			}
			return cell[items]{set.asArray(), sofar.present || next.present}, nil
		}
	}
	return boxing(r), nil
}

func appendUnseen(elements, more items) items {
	seen := make(map[any]bool, len(elements)+len(more))
	for _, element := range elements {
		seen[identity(element)] = true
	}
	for _, element := range more {
		if id := identity(element); !seen[id] {
			seen[id] = true
			elements = append(elements, element)
		}
	}
	return elements
}

func countElements(elements items) map[any]int {
	counts := make(map[any]int, len(elements))
	for _, element := range elements {
		counts[identity(element)]++
	}
	return counts
}

func removeOneOfEach(elements, retracted items) (cell[items], error) {
	owed := countElements(retracted)
	var kept items
	for _, element := range elements {
		if id := identity(element); owed[id] > 0 {
			owed[id]--
		} else {
			kept = append(kept, element)
		}
	}
	return some(kept), nil
}

// changeMap applies each entry of one boxed map of type t to another.
func changeMap(t *types.Type, apply func(merged *hashTable, key, value types.Value)) combine[items] {
	return skipNulls(func(a, b items) (cell[items], error) {
		merged := newHashTable(t.Fields[0].Type)
		for pair := range slices.Chunk(a, 2) {
			merged.put(pair[0], pair[1])
		}
		for pair := range slices.Chunk(b, 2) {
			apply(merged, pair[0], pair[1])
		}
		return some(merged.asMap()), nil
	})
}

func newMergeMap(s settings) (kernel, error) {
	removeKeys := func(pairs, retracted items) (cell[items], error) {
		if len(retracted) == 0 {
			return some(pairs), nil
		}
		gone, kept := map[any]bool{}, newHashTable(s.field.Type.Fields[0].Type)
		for pair := range slices.Chunk(retracted, 2) {
			gone[identity(pair[0])] = true
		}
		for pair := range slices.Chunk(pairs, 2) {
			if !gone[identity(pair[0])] {
				kept.put(pair[0], pair[1])
			}
		}
		return some(kept.asMap()), nil
	}
	return boxing(rule[items]{add: changeMap(s.field.Type, (*hashTable).put), retract: needBoth(removeKeys)}), nil
}

// newMergeMapByTime keeps, for each map key, the row with the latest time. A null row removes the key.
func newMergeMapByTime(s settings) (kernel, error) {
	row := s.field.Type.Fields[1].Type
	listed, err := s.positions(option.MapTimeField, row)
	if err != nil {
		return nil, err
	}
	at := len(row.Fields) - 1
	if len(listed) > 0 {
		at = listed[0]
	}
	if !row.Fields[at].Type.IsText() {
		return nil, fault.InvalidArgument.Errorf("the time in the column %q must be text, and %q is %s; set the option %s",
			s.field.Name, row.Fields[at].Name, row.Fields[at].Type, option.MapTimeField.For(s.field.Name).Key)
	}
	timeOf := func(value types.Value) types.Value {
		if fields, ok := value.(items); ok {
			return fields[at]
		}
		return nil
	}
	return boxing(rule[items]{add: changeMap(s.field.Type, func(merged *hashTable, key, value types.Value) {
		if value == nil {
			merged.remove(key)
		} else if old, _ := merged.get(key); isLater(timeOf(value), timeOf(old)) {
			merged.put(key, value)
		}
	})}), nil
}

// isLater compares two times that are text or null. Java orders text by its UTF-16 units.
func isLater(a, b types.Value) bool {
	if a == nil || b == nil {
		return a != nil
	}
	return slices.Compare(utf16.Encode([]rune(a.(string))), utf16.Encode([]rune(b.(string)))) > 0
}
