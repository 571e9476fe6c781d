package dml

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Delete removes the rows of which a condition is true.
type Delete struct{ Where Condition }

// Run implements Statement.
func (d Delete) Run(ctx context.Context, target Target) error {
	needed := []string{}
	if d.Where.Formula != nil {
		needed = d.Where.Formula.Reads
	}
	return eachMatch(ctx, target, d.Where, needed, func(batch *column.Batch, matches frame) error {
		return target.Delete(ctx, batch, matches.rows)
	})
}

// Update changes the rows of which a condition is true.
type Update struct {
	// Set gives the new values, in columns that are named as the table's.
	Set   *Formula
	Where Condition
}

// Run implements Statement.
func (u Update) Run(ctx context.Context, target Target) error {
	if u.Set == nil {
		return fault.InvalidArgument.Errorf("an update needs the columns to set")
	}
	schema := target.Schema()
	tried, err := u.Set.assign(ctx, nil, schema, noRows(schema.Fields))
	if err != nil {
		return err
	}
	var set []string
	for at, values := range tried {
		if values != nil {
			set = append(set, schema.Fields[at].Name)
		}
	}
	needed := neededToSet(target, set, u.Set, u.Where.Formula)
	return eachMatch(ctx, target, u.Where, needed, func(batch *column.Batch, matches frame) error {
		values, err := u.Set.assign(ctx, batch.Arena, schema, matches)
		if err != nil {
			return err
		}
		return update(ctx, target, batch, matches.rows, values)
	})
}

// Patcher is a Target that can set some columns of a row without knowing the others.
type Patcher interface {
	// NeedsWholeRows reports whether an update of some columns must be given all the same.
	NeedsWholeRows(set []string) bool
}

// neededToSet returns, as for Target.Read, the columns that it takes to set some by formulas, of which any may be nil.
func neededToSet(target Target, set []string, formulas ...*Formula) []string {
	if patcher, patches := target.(Patcher); !patches || patcher.NeedsWholeRows(set) {
		return nil
	}
	needed := append([]string{}, set...)
	for _, formula := range formulas {
		if formula != nil && formula.Reads == nil {
			return nil
		}
		if formula != nil {
			needed = append(needed, formula.Reads...)
		}
	}
	return needed
}

// eachMatch visits the batches that have rows of which a condition is true. needed is as for Target.Read.
func eachMatch(
	ctx context.Context, target Target, where Condition, needed []string, visit func(*column.Batch, frame) error,
) error {
	fields := target.Schema().Fields
	filter, err := where.bind(ctx, fields)
	if err != nil {
		return err
	}
	return target.Read(ctx, filter, needed, func(batch *column.Batch) error {
		candidates := frame{fields, batch.Columns, column.FirstRows(batch.Rows)}
		rows, err := where.Formula.passing(ctx, candidates)
		if err != nil || len(rows) == 0 {
			return err
		}
		return visit(batch, candidates.only(rows))
	})
}
