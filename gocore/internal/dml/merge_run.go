package dml

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// mergeRun is one run of a merge.
type mergeRun struct {
	Merge
	source *source
	stored []string
	target Target
	schema *spec.Schema
	// pair is the columns source and target.
	pair                       []types.Field
	updateFilter, deleteFilter *predicate.Predicate
	// part is the source's rows that are being merged, and matched marks those that have met one of the table.
	part    *part
	matched []bool
}

// The places of the two sides in a pair, which are also their field ids.
const (
	sourceSide = iota
	targetSide
)

// Run implements Statement.
func (m *Merging) Run(ctx context.Context, target Target) error {
	// A rival, or a later statement of the same transaction, may have widened a column.
	rows, err := m.source.under(ctx, target.Schema())
	if err != nil {
		return err
	}
	if rows != m.source {
		defer rows.close()
	}
	r := &mergeRun{Merge: m.Merge, source: rows, stored: m.stored, target: target, schema: target.Schema()}
	if err := r.bind(ctx); err != nil {
		return err
	}
	return rows.each(func(p *part) error { return r.mergePart(ctx, p) })
}

func (r *mergeRun) mergePart(ctx context.Context, p *part) error {
	r.part, r.matched = p, make([]bool, p.rows)
	var wanted *predicate.Filter
	if !r.deletesMissingNow() {
		wanted = r.source.filter(p)
	}
	filter, err := predicate.Bind(wanted, r.schema.Fields)
	if err != nil {
		return err
	}
	err = r.target.Read(ctx, filter, r.needed(), func(batch *column.Batch) error { return r.visit(ctx, batch) })
	if err != nil || !r.Insert {
		return err
	}
	return r.insert(ctx)
}

// deletesMissingNow holds for one part alone, since the index tells what is missing from all of them.
func (r *mergeRun) deletesMissingNow() bool { return r.DeleteMissing && r.part.first == 0 }

func (r *mergeRun) bind(ctx context.Context) (err error) {
	for _, name := range slices.Concat(r.On, r.stored) {
		if types.IndexOfName(r.schema.Fields, name) < 0 {
			return fault.CommitConflict.Errorf("the column %q was dropped or renamed after the source of the merge was "+
				"read, so nothing was committed; try again", name)
		}
	}
	r.pair = []types.Field{
		{ID: sourceSide, Name: "source", Type: asBytes(types.RowOf(r.source.fields...))},
		{ID: targetSide, Name: "target", Type: types.RowOf(r.schema.Fields...)},
	}
	r.updateFilter, err = r.UpdateIf.bind(ctx, r.pair)
	if err == nil && r.DeleteIf != nil {
		r.deleteFilter, err = r.DeleteIf.bind(ctx, r.pair)
	}
	if err == nil && r.Update && r.Set != nil {
		_, err = r.Set.assign(ctx, nil, r.schema, noRows(r.pair))
	}
	return err
}

func (r *mergeRun) looksAtPairs() bool {
	return r.Set != nil || r.DeleteIf != nil || r.UpdateIf != (Condition{})
}

// needed is as for Target.Read.
func (r *mergeRun) needed() []string {
	set := neededToSet(r.target, r.Columns)
	if set == nil || r.looksAtPairs() {
		return nil
	}
	return append(set, r.On...)
}

// pairUp lays some source rows beside some rows of a table's batch, if anything is to look at them.
func (r *mergeRun) pairUp(batch *column.Batch, partners, matched []int32) frame {
	pairs := frame{r.pair, column.NewAll(batch.Arena, r.pair), column.FirstRows(len(partners))}
	if !r.looksAtPairs() {
		return pairs
	}
	fill := func(side *column.Vector, columns []*column.Vector, rows []int32) {
		side.Extend(len(rows))
		for i, child := range side.Children {
			child.AppendTaken(columns[i], rows)
		}
	}
	fill(pairs.columns[sourceSide], r.part.columns, partners)
	if matched != nil {
		fill(pairs.columns[targetSide], batch.Columns, matched)
	}
	return pairs
}

// passing returns those of some pairs that pass a condition's filter and its formula.
func passing(ctx context.Context, filter *predicate.Predicate, formula *Formula, pairs frame) ([]int32, error) {
	if filter != nil {
		side := func(id int) *column.Vector { return pairs.columns[id] }
		passed, err := filter.Select(nil, pairs.columns[sourceSide].Len, side)
		if err != nil {
			return nil, err
		}
		pairs.rows = without(pairs.rows, without(pairs.rows, passed))
	}
	if len(pairs.rows) == 0 {
		return nil, nil
	}
	return formula.passing(ctx, pairs)
}

// without returns the rows that are not among the others, which ascend.
func without(rows, others []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool {
		_, found := slices.BinarySearch(others, row)
		return found
	})
}

func pick(rows, positions []int32) []int32 {
	picked := make([]int32, len(positions))
	column.Gather(picked, rows, positions)
	return picked
}

func (r *mergeRun) visit(ctx context.Context, batch *column.Batch) error {
	matched, partners, missing, err := r.source.match(r.part, r.schema.Fields, batch)
	if err != nil {
		return err
	}
	for _, partner := range partners {
		r.matched[partner] = true
	}
	pairs := r.pairUp(batch, partners, matched)
	var deleted []int32
	if r.DeleteIf != nil {
		chosen, err := passing(ctx, r.deleteFilter, r.DeleteIf.Formula, pairs)
		if err != nil {
			return err
		}
		deleted, pairs.rows = pick(matched, chosen), without(pairs.rows, chosen)
	}
	if r.deletesMissingNow() {
		deleted = append(deleted, missing...)
		slices.Sort(deleted)
	}
	err = r.target.Delete(ctx, batch, deleted)
	if err != nil || !r.Update {
		return err
	}
	pairs.rows, err = passing(ctx, r.updateFilter, r.UpdateIf.Formula, pairs)
	if err != nil || len(pairs.rows) == 0 {
		return err
	}
	values, err := r.newValues(ctx, batch.Arena, pairs, partners)
	if err != nil {
		return err
	}
	return update(ctx, r.target, batch, pick(matched, pairs.rows), values)
}

func (r *mergeRun) newValues(
	ctx context.Context, arena *column.Arena, pairs frame, partners []int32,
) ([]*column.Vector, error) {
	if r.Set != nil {
		return r.Set.assign(ctx, arena, r.schema, pairs)
	}
	fields, err := assignable(r.schema, r.Columns)
	if err != nil {
		return nil, err
	}
	values, rows := make([]*column.Vector, len(r.schema.Fields)), pick(partners, pairs.rows)
	for _, field := range fields {
		v := column.Take(arena, r.part.columns[types.IndexOfName(r.source.fields, field.Name)], rows)
		if at := slices.Index(v.Nulls, true); at >= 0 && field.Type.NotNull {
			return nil, fault.InvalidArgument.Errorf("row %d (counting from 0): the column %q cannot be null",
				r.part.first+rows[at], field.Name)
		}
		values[types.IndexOfID(r.schema.Fields, field.ID)] = v
	}
	return values, nil
}

// deletesBySourceAlone reports whether DeleteIf can be asked of a source row that has no partner.
func (r *mergeRun) deletesBySourceAlone() bool {
	if r.DeleteIf == nil || slices.Contains(r.deleteFilter.FieldIDs(), targetSide) {
		return false
	}
	return r.DeleteIf.Formula == nil || slices.Equal(r.DeleteIf.Formula.Reads, []string{r.pair[sourceSide].Name})
}

func (r *mergeRun) insert(ctx context.Context) error {
	const mostRows, mostBytes = 64 << 10, 16 << 20
	stepRows := min(mostRows, mostBytes*r.part.rows/(r.part.size()+1)+1)
	unmatched := slices.DeleteFunc(column.FirstRows(r.part.rows), func(row int32) bool { return r.matched[row] })
	for rows := range slices.Chunk(unmatched, stepRows) {
		if r.deletesBySourceAlone() {
			deleted, err := passing(ctx, r.deleteFilter, r.DeleteIf.Formula, r.pairUp(&column.Batch{}, rows, nil))
			if err != nil {
				return err
			}
			rows = without(rows, pick(rows, deleted))
		}
		if err := r.insertRows(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

func (r *mergeRun) insertRows(ctx context.Context, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	reader, err := frame{r.source.fields, r.part.columns, rows}.reader(r.source.shared(r.schema))
	if err != nil {
		return err
	}
	defer reader.Release()
	return r.target.Insert(ctx, reader, isPrimaryKey(r.schema, r.On))
}
