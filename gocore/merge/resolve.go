package merge

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/aggregate"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Result is the rows that some keys add up to. It refers to the Groups that it was resolved from.
type Result struct {
	// Rows has, for each output row, the input row that gives its key and sequence number.
	Rows  []int32
	Kinds []types.RowKind
	// Arena, unless nil, has the Result's memory.
	Arena *column.Arena

	engine   *Engine
	versions []int32
	folded   []aggregate.Key
	// lanes has the steps of the columns outside any sequence group, and then those of each group.
	lanes [][]aggregate.Step
}

// Resolve works out which keys have a row, and of what kind. It reuses out's memory, and may reorder the
// versions of a key. kinds is by input row, and nil if all are +I. control gives the ControlFields.
//
// As in Java, a key with a single version keeps that row and its kind, whatever the engine.
func (e *Engine) Resolve(out *Result, groups Groups, kinds []types.RowKind,
	control func(fieldID int) *column.Vector, keepRetractions bool,
) error {
	keys := groups.Len()
	out.engine, out.versions, out.folded = e, groups.Rows, out.folded[:0]
	out.Rows, out.Kinds = column.Resize(out.Arena, out.Rows, keys), column.Resize(out.Arena, out.Kinds, keys)
	if keys == 0 {
		return nil
	}
	e.Order(groups, control)
	retracts := anyRetracts(kinds)
	switch {
	case e.Folds():
		return newScripter(e, out, groups, kinds, retracts, control).run(keepRetractions)
	case retracts && (e.ignoreDelete || e.name == FirstRow):
		return e.pickAdditions(out, groups, kinds, keepRetractions)
	case e.name == FirstRow:
		column.Gather(out.Rows, groups.Rows, groups.Starts[:keys])
	default:
		pickLast(out.Rows, groups)
	}
	switch {
	case kinds == nil:
		clear(out.Kinds)
	case keepRetractions || !retracts:
		column.Gather(out.Kinds, kinds, out.Rows)
	default:
		out.keepAdditions(kinds)
	}
	return nil
}

// AppendColumn adds the output's values of one field to dst. src has every input row. Calls for different
// fields may run concurrently.
func (r *Result) AppendColumn(dst, src *column.Vector, field types.Field) error {
	if len(r.folded) == 0 || r.engine.Picks(field.ID) {
		dst.AppendTaken(src, r.Rows)
		return nil
	}
	folded := r.engine.columns[field.ID]
	plan := aggregate.Plan{Rows: r.Rows, Keys: r.folded, Versions: r.versions, Steps: r.lanes[folded.lane]}
	return folded.function.Append(dst, src, &plan)
}

func vectorsOf(fields []types.Field, control func(fieldID int) *column.Vector) []*column.Vector {
	vectors := make([]*column.Vector, len(fields))
	for i, field := range fields {
		vectors[i] = control(field.ID)
	}
	return vectors
}

// sortVersions puts each key's versions in the order of sequence.field. Ties stay in the order they were written.
func sortVersions(groups Groups, compare column.Comparer) {
	for key := range groups.Len() {
		switch versions := groups.Versions(key); {
		case len(versions) > 2:
			slices.SortStableFunc(versions, compare)
		case len(versions) == 2 && compare(versions[0], versions[1]) > 0:
			versions[0], versions[1] = versions[1], versions[0]
		}
	}
}

func anyRetracts(kinds []types.RowKind) bool {
	// A retraction has its lowest bit set, so eight kinds are tested at once.
	var bits uint64
	whole := len(kinds) &^ 7
	for _, eight := range column.Cast[uint64](kinds[:whole]) {
		bits |= eight
	}
	return bits&0x0101010101010101 != 0 || slices.ContainsFunc(kinds[whole:], types.RowKind.Retracts)
}

func pickLast(picked []int32, groups Groups) {
	rows := groups.Rows
	for key, end := range groups.Starts[1:][:len(picked)] {
		picked[key] = rows[end-1]
	}
}

// keepAdditions drops the picked rows that are retractions, without a branch, and fills in the kinds of the rest.
func (r *Result) keepAdditions(kinds []types.RowKind) {
	rows, rowKinds, kept := r.Rows, r.Kinds[:len(r.Rows)], 0
	for _, row := range rows {
		kind := kinds[row]
		rows[kept], rowKinds[kept] = row, kind
		kept += int(^kind & 1)
	}
	r.Rows, r.Kinds = rows[:kept], rowKinds[:kept]
}

// pickAdditions is deduplicate and first-row where retractions do not count. Writers drop those, so they come
// only from before ignore-delete was set.
func (e *Engine) pickAdditions(out *Result, groups Groups, kinds []types.RowKind, keepRetractions bool) error {
	out.Rows, out.Kinds = out.Rows[:0], out.Kinds[:0]
	for key := range groups.Len() {
		versions := groups.Versions(key)
		picked, err := e.winningAddition(versions, kinds)
		if err != nil {
			return err
		}
		if len(versions) == 1 && keepRetractions {
			picked = versions[0]
		}
		if picked >= 0 {
			out.Rows, out.Kinds = append(out.Rows, picked), append(out.Kinds, kinds[picked])
		}
	}
	return nil
}
