package table

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// This file reads through a catalog's row filter and column masks. The caller's filter comes after both.

// addedFields are those that an audit log may add to the table's own, besides rowkind.
var addedFields = append([]types.Field{spec.SequenceNumberField, rowid.Field}, scan.CommitFields...)

// screenedOpener is opener under a screen.
func (s *Scan) screenedOpener(query scan.Query, report *scan.Report) scan.Opener {
	screen, own := s.screen(), s.schema.Fields
	if s.comparesStates() {
		all := idsOf(own, nil)
		query.Enough = 0
		return audit.OpenExact(s.source, query, func(rows *column.Batch) ([]int32, error) {
			return screen.Apply(rows, own, all)
		}, report)
	}
	shown, stored := idsOf(query.Fields, query.Filter), query
	stored.Fields = fieldsAmong(slices.Concat(own, addedFields, []types.Field{spec.RowKindField}), screen.Inputs(shown))
	stored.Filter, stored.Enough = s.pruning(), 0
	open := s.opener(stored, report)
	return func(ctx context.Context, split *scan.Split) (column.Stream, error) {
		rows, err := open(ctx, split)
		if err != nil {
			return nil, err
		}
		rows = column.Transform(rows, func(batch *column.Batch) error {
			visible, err := screen.Apply(batch, stored.Fields, shown)
			if err == nil && len(visible) < batch.Rows {
				batch.Keep(visible)
			}
			return err
		})
		return scan.Narrow(rows, stored.Fields, query.Filter, query.Fields), nil
	}
}

// countsChanges reports whether states are compared in which a key or a partition is masked. Rows that are stored apart
// may then look the same, so they are counted as in a table without either.
func (s *Scan) countsChanges() bool {
	if s.screen() == nil || !s.comparesStates() {
		return false
	}
	identity, _ := s.schema.FieldsNamed(slices.Concat(s.schema.PrimaryKeys, s.schema.PartitionKeys))
	return slices.ContainsFunc(idsOf(identity, nil), s.screen().Masks)
}

// countedChanges gives, for one commit after another, the rows that went as -D and then those that came as +I.
func (s *Scan) countedChanges(ctx context.Context, query scan.Query, report *scan.Report) column.Stream {
	whole := s.pin.Range
	steps := []audit.Range{*whole}
	if whole.Mode == audit.Exact {
		steps = nil
		before := whole.Before
		for _, commit := range whole.Commits {
			steps = append(steps, audit.Range{Mode: audit.Exact, Before: before, Commits: []*spec.Snapshot{commit}})
			before = commit
		}
	}
	// The table's own columns come first, since they are the ones that are compared, and rowkind last.
	added := fieldsAmong(addedFields, idsOf(query.Fields, query.Filter))
	fields := slices.Concat(s.schema.Fields, added, []types.Field{spec.RowKindField})
	changes := column.Chain(len(steps), func(i int) (column.Stream, error) {
		return s.countedStep(ctx, &steps[i], fields, query.KeepRetractions, report)
	})
	return scan.Narrow(changes, fields, query.Filter, query.Fields)
}

func (s *Scan) countedStep(
	ctx context.Context, step *audit.Range, fields []types.Field, keepRetractions bool, report *scan.Report,
) (column.Stream, error) {
	splits, err := step.Plan(ctx, s.source, s.pruning(), report)
	if err != nil {
		return nil, err
	}
	counts := &scan.Report{}
	counts.CountPlan(splits)
	var sides [2]change.Side
	for i, kinds := range [][]any{{"-U", "-D"}, {"+I", "+U"}} {
		ofSide, err := predicate.Bind(predicate.Column(spec.RowKindField.Name).In(kinds...), fields[len(fields)-1:])
		if err != nil {
			return nil, err
		}
		open := s.screenedOpener(scan.Query{Fields: fields, Filter: ofSide, KeepRetractions: true}, report)
		sides[i] = change.Side{Rows: counts.StoredRows, Open: func() (column.Stream, error) {
			return s.source.Execute(ctx, splits, open, scan.Bounded), nil
		}}
	}
	left, release, err := change.Cancel(ctx, sides[0], sides[1], len(s.schema.Fields), s.source.Tuning.MemoryBudget/2)
	if err != nil {
		return nil, err
	}
	kinds := [2]types.RowKind{types.Delete, types.Insert}
	changes := column.Chain(len(left), func(i int) (column.Stream, error) {
		if kinds[i].Retracts() && !keepRetractions {
			return column.StreamOf(), nil
		}
		rows, err := left[i].Open()
		return column.Transform(rows, func(batch *column.Batch) error {
			spelled := column.New(batch.Arena, spec.RowKindField.Type)
			scan.AppendKinds(spelled, slices.Repeat(kinds[i:i+1], batch.Rows), batch.Rows)
			batch.Columns[len(fields)-1] = spelled
			return nil
		}), err
	})
	return change.Releasing(changes, release), nil
}
