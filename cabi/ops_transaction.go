package main

import (
	"context"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// transaction lets one call at a time use a table.Transaction.
type transaction struct {
	mu    sync.Mutex
	inner *table.Transaction
}

// close abandons a transaction that the host has dropped without ending it.
func (t *transaction) close() {
	parallel.Go(func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.inner.Abandon(context.Background())
		return nil
	})
}

// statement registers an operation on a transaction.
func statement[Arguments any](name string, run func(*call, *table.Transaction, Arguments) (any, error)) {
	changes(name, func(c *call, t *transaction, arguments Arguments) (any, error) {
		// To wait could be for ever: the call that has it may be waiting for the thread that made this one.
		locked := t.mu.TryLock()
		if !locked {
			return nil, fault.InvalidArgument.Errorf("a statement of this transaction is still running; run one at a time")
		}
		defer t.mu.Unlock()
		return run(c, t.inner, arguments)
	})
}

type conditionArguments struct {
	Filter  *predicate.Filter `json:"filter"`
	Formula *formulaArguments `json:"formula"`
}

func (a conditionArguments) condition() write.Condition {
	return write.Condition{Filter: a.Filter, Formula: a.Formula.formula()}
}

// mergeArguments are as in write.Merge.
type mergeArguments struct {
	Scan          handle              `json:"scan"`
	On            []string            `json:"on"`
	Update        bool                `json:"update"`
	Set           *formulaArguments   `json:"set"`
	Columns       []string            `json:"columns"`
	UpdateIf      conditionArguments  `json:"update_if"`
	DeleteIf      *conditionArguments `json:"delete_if"`
	Insert        bool                `json:"insert"`
	DeleteMissing bool                `json:"delete_missing"`
	Extra         []string            `json:"extra"`
	MergeSchema   bool                `json:"merge_schema"`
}

func (a mergeArguments) merge() write.Merge {
	how := write.Merge{
		On: a.On, Update: a.Update, Set: a.Set.formula(), Columns: a.Columns, UpdateIf: a.UpdateIf.condition(),
		Insert: a.Insert, DeleteMissing: a.DeleteMissing, Extra: a.Extra,
	}
	if a.DeleteIf != nil {
		how.DeleteIf = new(a.DeleteIf.condition())
	}
	return how
}

func init() {
	// A repeat of a commit that did not live to compact does so when it begins.
	changes("table.begin", func(c *call, t *table.Table, options write.CommitOptions) (any, error) {
		tx, err := t.Begin(c.ctx, &options)
		if err != nil {
			return nil, err
		}
		return c.keep(&transaction{inner: tx}), nil
	})
	statement("transaction.update", func(c *call, tx *table.Transaction, arguments struct {
		Set   *formulaArguments  `json:"set"`
		Where conditionArguments `json:"where"`
	}) (any, error) {
		// Rows, if any, are a sample of the new values for the schema to fit.
		if c.input != nil {
			return nil, tx.UpdateEvolving(c.asking(), c.input, arguments.Set.formula(), arguments.Where.condition())
		}
		return nil, tx.Update(c.asking(), arguments.Set.formula(), arguments.Where.condition())
	})
	statement("transaction.delete", func(c *call, tx *table.Transaction, where conditionArguments) (any, error) {
		return nil, tx.Delete(c.asking(), where.condition())
	})
	statement("transaction.merge", func(c *call, tx *table.Transaction, arguments mergeArguments) (any, error) {
		rows, origin, err := c.rowsFrom(arguments.Scan)
		if err != nil {
			return nil, err
		}
		if arguments.MergeSchema {
			return nil, tx.MergeEvolving(c.asking(), origin, rows, arguments.merge())
		}
		return nil, tx.Merge(c.asking(), origin, rows, arguments.merge())
	})
	statement("transaction.write", func(c *call, tx *table.Transaction, arguments writeArguments) (any, error) {
		rows, origin, err := c.rowsFrom(arguments.Scan)
		if err != nil {
			return nil, err
		}
		return nil, tx.Write(c.asking(), origin, rows, arguments.Request)
	})
	statement("transaction.commit", func(c *call, tx *table.Transaction, _ none) (any, error) {
		return visibleAt(tx.Commit(c.asking()))
	})
	statement("transaction.abandon", func(c *call, tx *table.Transaction, _ none) (any, error) {
		tx.Abandon(c.ctx)
		return nil, nil
	})
}
