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
	if _, err := u.Set.assign(ctx, nil, schema, noRows(schema.Fields)); err != nil {
		return err
	}
	return eachMatch(ctx, target, u.Where, nil, func(batch *column.Batch, matches frame) error {
		values, err := u.Set.assign(ctx, batch.Arena, schema, matches)
		if err != nil {
			return err
		}
		return target.Update(ctx, batch, matches.rows, values)
	})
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
		candidates := frame{fields, batch.Columns, firstRows(batch.Rows)}
		rows, err := where.Formula.passing(ctx, candidates)
		if err != nil || len(rows) == 0 {
			return err
		}
		return visit(batch, candidates.only(rows))
	})
}
