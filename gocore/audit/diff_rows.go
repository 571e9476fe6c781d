package audit

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// sideOf returns the rows of some runs of a split.
func sideOf(ctx context.Context, reading *scan.Reading, split *scan.Split, runs []scan.Run) change.Side {
	one := &scan.Split{Partition: split.Partition, Runs: runs, Commit: split.Commit}
	side := change.Side{Open: func() (column.Stream, error) { return reading.Open(ctx, one) }}
	for _, file := range one.Files() {
		side.Rows += file.Rows
	}
	return side
}

// diffByRow compares two states of an append table as multisets, and gives first the rows that went, as -D, and then
// those that came, as +I. A batch's last column is _VALUE_KIND. Unless one side is empty, the table's own come first.
func diffByRow(ctx context.Context, source *scan.Source, went, came change.Side) (column.Stream, error) {
	sides, release := [2]change.Side{went, came}, func() {}
	if went.Rows > 0 && came.Rows > 0 {
		// The rest of a thread's share is for the open files and the batches that wait.
		budget := source.Tuning.MemoryBudget / source.Tuning.Threads / 2
		var err error
		sides, release, err = change.Cancel(ctx, went, came, len(source.Schema.Fields), budget)
		if err != nil {
			return nil, err
		}
	}
	kinds := [2]types.RowKind{types.Delete, types.Insert}
	changes := column.Chain(len(sides), func(i int) (column.Stream, error) {
		rows, err := sides[i].Open()
		return column.Transform(rows, func(batch *column.Batch) error {
			column.Fill(kindsOf(batch.Columns), kinds[i])
			return nil
		}), err
	})
	return change.Releasing(changes, release), nil
}
