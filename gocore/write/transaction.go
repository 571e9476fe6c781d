package write

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/dml"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

type (
	// Formula computes columns from rows: Compute gets a batch of the columns in Reads, or of all if that is nil.
	Formula = dml.Formula
	// Condition is true of the rows that pass both its Filter and its Formula. Either may be nil.
	Condition = dml.Condition
	// Merge says how the rows of a source match those of a table, and what becomes of each.
	Merge = dml.Merge
)

// Transaction is some statements that make one commit, or none. Each sees what those before it did. It ends in Commit
// or in Abandon, and is not safe for concurrent use.
//
// A statement that fails has done nothing, and the transaction can go on.
type Transaction struct {
	store   *meta.Store
	options *CommitOptions
	// statements are those that have succeeded, and staged the writes among them.
	statements []statement
	staged     []*Staged
	merges     []*dml.Merging
	outside    []outsideRead
	// draft has what they did on top of some snapshot, or is nil if they have to run again.
	draft *draft
	// rewritesFiles says that the merge engine has stood in the way of a statement.
	rewritesFiles bool
	// repeated is the result of an earlier commit with the same id. From then on statements do nothing.
	repeated *Result
	ended    bool
}

type statement struct {
	name string
	run  func(context.Context, *draft) error
}

// The errors by which a draft asks for all statements to run again. No caller sees them.
var (
	errOvertaken   = errors.New("another commit has changed what the transaction read")
	errMustRewrite = errors.New("the merge engine would not give the rows that the statement means")
)

// Begin starts a transaction on the latest snapshot. options may be nil.
func Begin(ctx context.Context, store *meta.Store, options *CommitOptions) (*Transaction, error) {
	tx := &Transaction{store: store, options: options}
	if err := tx.withDraft(ctx, func(*draft) error { return nil }); err != nil {
		return nil, err
	}
	return tx, nil
}

// Update gives the rows of which a condition is true the values that a formula computes, in columns that are named as
// the table's. A row may get another key, but not one that a further row has.
func (tx *Transaction) Update(ctx context.Context, set *Formula, where Condition) error {
	return tx.change(ctx, "update", dml.Update{Set: set, Where: where})
}

// Delete removes the rows of which a condition is true.
func (tx *Transaction) Delete(ctx context.Context, where Condition) error {
	return tx.change(ctx, "delete", dml.Delete{Where: where})
}

// Merge matches a source's rows with the table's. What exceeds write-buffer-size of them waits in a temporary file.
func (tx *Transaction) Merge(ctx context.Context, source array.RecordReader, how Merge) (err error) {
	defer fault.Recover(&err)
	if err := tx.checkOpen(); err != nil || tx.repeated != nil {
		return err
	}
	schema, err := tx.store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	merging, err := tx.merging(ctx, schema, source, how)
	if err != nil {
		return err
	}
	tx.merges = append(tx.merges, merging)
	return tx.change(ctx, "merge", merging)
}

func (tx *Transaction) merging(
	ctx context.Context, schema *spec.Schema, source array.RecordReader, how Merge,
) (*dml.Merging, error) {
	partBytes := min(option.WriteBufferSize.In(tx.store.Options(schema)), maxBufferBytes)
	return how.From(ctx, schema, source, int(partBytes))
}

// Write is the function Write as a statement.
func (tx *Transaction) Write(ctx context.Context, source array.RecordReader, request Request) error {
	if err := tx.checkOpen(); err != nil || tx.repeated != nil {
		return err
	}
	staged, err := tx.stage(ctx, source, request)
	if err != nil {
		return err
	}
	return tx.add(ctx, statement{request.recorded(), func(ctx context.Context, d *draft) error {
		return d.takeOver(ctx, staged)
	}})
}

// stage writes files for a draft to take over. They outlast it, and are deleted if the transaction ends without them.
func (tx *Transaction) stage(ctx context.Context, source array.RecordReader, request Request) (*Staged, error) {
	request.needsRealBuckets = true
	staged, err := Stage(ctx, tx.store, source, request, 0)
	if err == nil {
		tx.staged = append(tx.staged, staged)
	}
	return staged, err
}

// DependOn notes that the rows of a snapshot that pass a filter, which may be nil, went into a statement from outside.
// That cannot be repeated, so Commit is a fault.CommitConflict if they have changed.
func (tx *Transaction) DependOn(snapshot int64, filter *predicate.Filter) {
	tx.outside = append(tx.outside, outsideRead{snapshot, filter})
}

type outsideRead struct {
	snapshot int64
	filter   *predicate.Filter
}

func (tx *Transaction) change(ctx context.Context, name string, s dml.Statement) error {
	return tx.add(ctx, statement{name, func(ctx context.Context, d *draft) error { return d.run(ctx, s) }})
}

func (tx *Transaction) add(ctx context.Context, s statement) error {
	if err := tx.checkOpen(); err != nil {
		return err
	}
	err := tx.withDraft(ctx, func(d *draft) error { return s.run(ctx, d) })
	if err == nil {
		tx.statements = append(tx.statements, s)
	}
	return err
}

func (tx *Transaction) checkOpen() error {
	if tx.ended {
		return fault.InvalidArgument.Errorf("the transaction has ended; begin another")
	}
	return nil
}

// withDraft does some work on a draft that has all statements so far. After a failure the draft is gone, and if
// another one may fare better, the work is done again.
func (tx *Transaction) withDraft(ctx context.Context, work func(*draft) error) error {
	started := time.Now()
	for run := 1; tx.repeated == nil; run++ {
		err := tx.tryDraft(ctx, work)
		failed := tx.draft
		if err == nil || failed == nil {
			return err
		}
		tx.draft = nil
		failed.discard(ctx, err)
		var earlier *publishedBefore
		switch {
		case errors.Is(err, fault.CommitStateUnknown):
			return err
		case errors.As(err, &earlier):
			tx.repeated = failed.repeat(ctx, earlier.snapshot)
		case errors.Is(err, errMustRewrite):
			tx.rewritesFiles = true
		case errors.Is(err, errOvertaken), errors.Is(err, fault.NotFound) && failed.isBehind(ctx, failed.base):
			if err := failed.waitToRepeat(ctx, run, started); err != nil {
				return err
			}
		default:
			return err
		}
	}
	return nil
}

func (tx *Transaction) tryDraft(ctx context.Context, work func(*draft) error) (err error) {
	defer fault.Recover(&err)
	if tx.draft != nil {
		if err := tx.draft.requireSameSchema(ctx, nil); err != nil {
			return err
		}
		return work(tx.draft)
	}
	tx.draft, err = newDraft(ctx, tx.store, tx.options, tx.rewritesFiles)
	if err != nil {
		return err
	}
	if err := tx.replay(ctx, tx.draft); err != nil {
		return err
	}
	return work(tx.draft)
}

// replay runs the statements so far on a new draft.
func (tx *Transaction) replay(ctx context.Context, d *draft) error {
	if err := d.conditions(ctx, d.base); err != nil {
		return err
	}
	for _, s := range tx.statements {
		if err := s.run(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// waitToRepeat waits for a random time, so that two transactions do not keep meeting, or gives up.
func (w *writer) waitToRepeat(ctx context.Context, runs int, started time.Time) error {
	const longestWait = time.Second
	r := w.store.Options(w.schema).Reader()
	spent := time.Since(started)
	timeout := option.CommitTimeout.Or(r, commit.UsualTimeout)
	if int64(runs) > option.CommitMaxRetries.Or(r, int64(runs)) || spent > timeout {
		return fault.CommitConflict.Errorf("other writers changed the rows of %s that were read, %d times, so nothing "+
			"was committed; try again, or raise commit.max-retries and commit.timeout", w.store, runs)
	}
	return parallel.Sleep(ctx, rand.N(min(spent/time.Duration(runs), longestWait)+1))
}

// Operation is what the table's history shows the commit as: the name of its only statement, or "transaction".
func (tx *Transaction) Operation() string {
	if len(tx.statements) == 1 {
		return tx.statements[0].name
	}
	return "transaction"
}

// Commit makes the statements one snapshot, as if they had all run at that moment: where another commit has changed
// what they read, they run again. If they change nothing, the result has no snapshot and no id.
//
// After any error but fault.CommitStateUnknown, nothing was committed and the new files are gone again.
func (tx *Transaction) Commit(ctx context.Context) (*Result, error) {
	if err := tx.checkOpen(); err != nil {
		return nil, err
	}
	var committed *commit.Result
	err := tx.withDraft(ctx, func(d *draft) (err error) {
		for _, read := range tx.outside {
			d.required = append(d.required, d.requireRowsOf(read.snapshot, read.filter, false))
		}
		committed, err = d.commit(ctx, tx.Operation())
		return err
	})
	switch {
	case errors.Is(err, fault.CommitStateUnknown):
		tx.end()
		return nil, err
	case err != nil || tx.repeated != nil:
		tx.Abandon(ctx)
		return tx.repeated, err
	case committed.Snapshot == nil:
		tx.Abandon(ctx)
		return &Result{Result: &commit.Result{}}, nil
	}
	tx.end()
	tx.draft.removeSuperseded(ctx, tx.staged)
	return tx.draft.afterCommit(ctx, committed), nil
}

func (tx *Transaction) end() {
	tx.ended = true
	for _, merging := range tx.merges {
		merging.Close()
	}
}

// Abandon deletes the files of a transaction that has not ended. One that stays is only an orphan.
func (tx *Transaction) Abandon(ctx context.Context) {
	if tx.ended {
		return
	}
	tx.end()
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if tx.draft != nil {
		tx.draft.discard(ctx, context.Canceled)
	}
	if len(tx.staged) == 0 {
		return
	}
	if w, err := openFor(ctx, tx.store, tx.staged); err == nil {
		w.change = &commit.Change{}
		w.removeSuperseded(ctx, tx.staged)
	}
}
