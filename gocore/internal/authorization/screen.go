package authorization

import (
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Screen is an answer's rules, bound to the columns that are read. It is safe for concurrent use.
type Screen struct {
	filters []*condition
	// filterInputs are the ids of the columns that the filters read.
	filterInputs []int
	masks        map[int]*mask
}

type mask struct {
	*transform
	target types.Field
	inputs []int
}

// Screen binds the rules to the columns of the schema that is read. It is nil if there are no rules.
func (a *Answer) Screen(read []types.Field) (*Screen, error) {
	if !a.Restricts() {
		return nil, nil
	}
	s := &Screen{masks: map[int]*mask{}}
	for _, branch := range a.branches {
		for _, text := range branch.Filters {
			b := &binder{branchAnswer: branch, read: read}
			filter, err := b.parseCondition(text)
			if err != nil {
				return nil, fault.Unsupported.Errorf("the catalog's row filter cannot be applied, so no row is shown: %w", err)
			}
			s.filters, s.filterInputs = append(s.filters, filter), append(s.filterInputs, b.inputs...)
		}
		for _, name := range slices.Sorted(maps.Keys(branch.Masks)) {
			if err := s.addMask(&binder{branchAnswer: branch, read: read}, name); err != nil {
				return nil, fault.Unsupported.Errorf(
					"the catalog's mask for the column %q cannot be applied, so no row is shown: %w", name, err)
			}
		}
	}
	return s, nil
}

func (s *Screen) addMask(b *binder, name string) error {
	target, isRead, err := b.find(name)
	if err != nil || !isRead {
		return err
	}
	parsed, err := b.parseTransform(b.Masks[name])
	if err != nil {
		return err
	}
	// Where a branch and main both mask a column, main's mask stays.
	if s.Masks(target.ID) {
		return nil
	}
	fitted, err := parsed.fitted(target.Type.Nullable())
	s.masks[target.ID] = &mask{fitted, target, b.inputs}
	return err
}

// Masks reports whether a column is masked.
func (s *Screen) Masks(id int) bool { return s.masks[id] != nil }

// Inputs returns the ids of the stored columns that it takes to show some columns. They may repeat.
func (s *Screen) Inputs(shown []int) []int {
	ids := slices.Concat(shown, s.filterInputs)
	for _, id := range shown {
		if m := s.masks[id]; m != nil {
			ids = append(ids, m.inputs...)
		}
	}
	return ids
}

// Pruning returns a filter of stored rows that passes all the visible ones that pass the caller's filter. It uses
// nothing that the caller says of a masked column.
func (s *Screen) Pruning(callers *predicate.Predicate, fields []types.Field) *predicate.Predicate {
	var parts []*predicate.Filter
	for _, filter := range s.filters {
		parts = append(parts, filter.pruning)
	}
	unmasked := callers.Weaken(func(id int) bool { return !s.Masks(id) })
	if unmasked != nil {
		parts = append(parts, predicate.SQL(unmasked.String()))
	}
	pruning, err := predicate.Bind(predicate.And(parts...), fields)
	if err != nil {
		// Together they are past the limits on a filter.
		return unmasked
	}
	return pruning
}

// Apply returns the positions of a batch's visible rows, and masks those of its columns that are shown. The first
// columns are the fields, which include the Inputs. Hidden rows stay in the batch.
func (s *Screen) Apply(batch *column.Batch, fields []types.Field, shown []int) (visible []int32, err error) {
	defer fault.Recover(&err)
	scratch := column.NewArena()
	defer scratch.Free()
	in := rows{arena: scratch, batch: batch, fields: fields, positions: make([]int32, batch.Rows)}
	for i := range in.positions {
		in.positions[i] = int32(i)
	}
	in.positions, err = passAll(s.filters, in)
	if err != nil {
		return nil, unfit("row filter")
	}
	places := make([]int32, batch.Rows)
	column.Fill(places, -1)
	for i, row := range in.positions {
		places[row] = int32(i)
	}
	masked := slices.Clone(batch.Columns)
	for i, field := range fields {
		m := s.masks[field.ID]
		if m == nil || !slices.Contains(shown, field.ID) {
			continue
		}
		values, err := m.compute(in)
		if err != nil {
			return nil, unfit("mask for the column " + m.target.Name)
		}
		masked[i] = column.New(batch.Arena, m.result)
		masked[i].AppendTakenOrNull(values, places)
	}
	batch.Columns = masked
	return in.positions, nil
}

func unfit(rule string) error {
	return ruleError{fault.InvalidArgument.Errorf("the catalog's %s fails on a stored value, such as text that is no "+
		"number or a number that is too large; have the table's administrator change the rule", rule)}
}

// rows are some rows of a batch.
type rows struct {
	// arena takes what is worked out from them.
	arena     *column.Arena
	batch     *column.Batch
	fields    []types.Field
	positions []int32
}

// column returns a column's values for just these rows. They must not be changed.
func (r rows) column(id int) *column.Vector {
	values := r.batch.Columns[types.IndexOfID(r.fields, id)]
	if len(r.positions) == r.batch.Rows {
		return values
	}
	return column.Take(r.arena, values, r.positions)
}
