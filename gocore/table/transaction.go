package table

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// Transaction is some statements that make one commit, or none. Each sees what those before it did, and one that fails
// has done nothing. It ends in Commit or in Abandon, and is not safe for concurrent use.
type Transaction struct {
	table   *Table
	inner   *write.Transaction
	started time.Time
}

// Begin starts a transaction. options may be nil.
func (t *Table) Begin(ctx context.Context, options *write.CommitOptions) (*Transaction, error) {
	tx := &Transaction{table: t, started: time.Now()}
	err := tx.step(ctx, "transaction", func() (err error) {
		tx.inner, err = write.Begin(ctx, t.store, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return tx, nil
}

// step does something that may read the table, unless the catalog hides part of it, and records a failure.
func (tx *Transaction) step(ctx context.Context, operation string, work func() error) error {
	err := tx.table.refuseIfRestricted(ctx, "an update, a merge, a delete by a condition or a transaction")
	if err == nil {
		err = work()
	}
	if err != nil {
		tx.record(ctx, operation, nil, err)
	}
	return err
}

func (tx *Transaction) record(ctx context.Context, operation string, result *write.Result, err error) {
	request := write.Request{Operation: write.Operation(operation)}
	tx.table.recordWrite(ctx, arrow.NewSchema(nil, nil), request, tx.started, result, err)
}

// Update gives the rows of which a condition is true the values that a formula computes, in columns that are named as
// the table's. Afterwards they read so under any merge engine, or the update is refused.
func (tx *Transaction) Update(ctx context.Context, set *write.Formula, where write.Condition) error {
	return tx.step(ctx, "update", func() error { return tx.inner.Update(ctx, set, where) })
}

// Delete removes the rows of which a condition is true.
func (tx *Transaction) Delete(ctx context.Context, where write.Condition) error {
	return tx.step(ctx, "delete", func() error { return tx.inner.Delete(ctx, where) })
}

// Merge matches a source's rows with the table's. origin is as for Write.
func (tx *Transaction) Merge(ctx context.Context, origin Origin, source array.RecordReader, how write.Merge) error {
	return tx.from(ctx, origin, source, write.Request{Operation: "merge"}, func() error {
		return tx.inner.Merge(ctx, source, how)
	})
}

// MergeEvolving is Merge with the effect of write.Request.MergeSchema. The new schema stays whatever becomes of the
// transaction.
func (tx *Transaction) MergeEvolving(
	ctx context.Context, origin Origin, source array.RecordReader, how write.Merge,
) error {
	return tx.from(ctx, origin, source, write.Request{Operation: "merge"}, func() error {
		return tx.inner.MergeEvolving(ctx, source, how)
	})
}

// UpdateEvolving is Update after the schema has been made to fit a sample of the new values, as in MergeEvolving.
func (tx *Transaction) UpdateEvolving(
	ctx context.Context, sample array.RecordReader, set *write.Formula, where write.Condition,
) error {
	return tx.step(ctx, "update", func() error { return tx.inner.UpdateEvolving(ctx, sample, set, where) })
}

// Write is Table.WriteFrom as a statement. If the rows come from a scan of the table's own latest snapshot, Commit is a
// fault.CommitConflict once that scan would give others.
func (tx *Transaction) Write(ctx context.Context, origin Origin, rows array.RecordReader, request write.Request) error {
	return tx.from(ctx, origin, rows, request, func() error { return tx.inner.Write(ctx, rows, request) })
}

// from runs a statement that takes rows, and notes what they were read from.
func (tx *Transaction) from(
	ctx context.Context, origin Origin, rows array.RecordReader, request write.Request, statement func() error,
) error {
	return tx.step(ctx, string(request.Operation), func() error {
		if err := tx.table.guard(ctx, origin, rows.Schema(), &request); err != nil {
			return err
		}
		if err := statement(); err != nil {
			return err
		}
		tx.dependOn(origin)
		return nil
	})
}

func (tx *Transaction) dependOn(origin Origin) {
	if origin.Latest != nil && tx.table.liesAt(origin.Location, origin.Branch) {
		tx.inner.DependOn(*origin.Latest, origin.scan.firstFilter())
	}
}

// firstFilter passes all the rows that a scan, which may be nil, depends on.
func (s *Scan) firstFilter() (filter *predicate.Filter) {
	if s == nil || s.pin.View != rowsView {
		return nil
	}
	for _, step := range s.pin.Steps {
		filter = predicate.And(filter, step.Filter)
		if step.Limit != nil {
			break
		}
	}
	return filter
}

// Commit makes the statements one snapshot, as if they had all run at that moment: where another commit has changed
// what they read, they run again. If they change nothing, the result has no snapshot and no id.
//
// After any error but fault.CommitStateUnknown, nothing was committed.
func (tx *Transaction) Commit(ctx context.Context) (result *write.Result, err error) {
	defer tx.inner.Abandon(ctx)
	operation := tx.inner.Operation()
	err = tx.step(ctx, operation, func() (err error) {
		result, err = tx.inner.Commit(ctx)
		return err
	})
	if err == nil {
		tx.record(ctx, operation, result, nil)
	}
	return result, err
}

// Abandon deletes the files of a transaction, unless it has ended.
func (tx *Transaction) Abandon(ctx context.Context) { tx.inner.Abandon(ctx) }
