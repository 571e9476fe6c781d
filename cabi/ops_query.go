package main

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// currentView is where the host finds the view of the query that it has last been asked to start.
type currentView struct{ atomic.Pointer[write.View] }

// queryArguments name a query of the host's, which is two formulas. Each is given no rows, in the table's columns.
type queryArguments struct {
	View handle `json:"view"`
	// Start begins a run, and gives no rows in the columns of its result. Next gives some rows, or at the end none.
	Start *formulaArguments `json:"start"`
	Next  *formulaArguments `json:"next"`
}

func (a queryArguments) run(ctx context.Context, view *write.View) (array.RecordReader, error) {
	current, err := lookUp[*currentView](a.View)
	if err != nil {
		return nil, err
	}
	current.Store(view)
	ask := func(formula *formulaArguments) (arrow.RecordBatch, error) {
		noRows := view.NoRows()
		defer noRows.Release()
		return formula.formula().Compute(ctx, noRows)
	}
	first, err := ask(a.Start)
	if err != nil {
		return nil, err
	}
	return &answers{batch: first, next: func() (arrow.RecordBatch, error) { return ask(a.Next) }}, nil
}

// answers reads the batches of a query. It always holds one, for its schema.
type answers struct {
	next    func() (arrow.RecordBatch, error)
	batch   arrow.RecordBatch
	ended   bool
	err     error
	holders atomic.Int64
}

func (a *answers) Next() bool {
	if a.ended {
		return false
	}
	batch, err := a.next()
	if err != nil {
		a.ended, a.err = true, err
		return false
	}
	a.batch.Release()
	a.batch, a.ended = batch, batch.NumRows() == 0
	return !a.ended
}

func (a *answers) Schema() *arrow.Schema          { return a.batch.Schema() }
func (a *answers) RecordBatch() arrow.RecordBatch { return a.batch }
func (a *answers) Record() arrow.RecordBatch      { return a.batch }
func (a *answers) Err() error                     { return a.err }
func (a *answers) Retain()                        { a.holders.Add(1) }

func (a *answers) Release() {
	// holders counts those beyond the first.
	others := a.holders.Add(-1)
	if others < 0 {
		a.batch.Release()
	}
}

type scanArgument struct {
	Scan handle `json:"scan"`
}

func init() {
	reads("view.new", func(c *call, _ none, _ none) (any, error) { return c.keep(&currentView{}), nil })
	reads("view.rows", func(c *call, current *currentView, arguments struct {
		Filter   *predicate.Filter `json:"filter"`
		Columns  []string          `json:"columns"`
		NumberAs string            `json:"number_as"`
	}) (any, error) {
		view := current.Load()
		if view == nil {
			return nil, fault.InvalidArgument.Errorf("no query has been started with this view")
		}
		return c.stream(func(ctx context.Context) (array.RecordReader, error) {
			return view.Rows(ctx, arguments.Filter, arguments.Columns, arguments.NumberAs)
		})
	})
	reads("view.has_failed", func(_ *call, current *currentView, _ none) (any, error) {
		view := current.Load()
		return view != nil && view.Err() != nil, nil
	})
	statement("transaction.edit", func(c *call, tx *table.Transaction, arguments struct {
		queryArguments
		Name    string         `json:"name"`
		Actions []write.Action `json:"actions"`
	}) (any, error) {
		return nil, tx.Edit(c.asking(), arguments.Name, arguments.run, arguments.Actions)
	})
	statement("transaction.write_query", func(c *call, tx *table.Transaction, arguments struct {
		queryArguments
		write.Request
	}) (any, error) {
		return nil, tx.WriteQuery(c.asking(), arguments.run, arguments.Request)
	})
	statement("transaction.depend_on", func(_ *call, tx *table.Transaction, arguments scanArgument) (any, error) {
		s, err := lookUp[*table.Scan](arguments.Scan)
		if err == nil {
			tx.DependOn(s)
		}
		return nil, err
	})
	reads("scan.check_complete", func(c *call, s *table.Scan, _ none) (any, error) { return nil, s.CheckComplete(c.ctx) })
	reads("table.check_source", func(c *call, t *table.Table, arguments scanArgument) (any, error) {
		s, err := lookUp[*table.Scan](arguments.Scan)
		if err != nil {
			return nil, err
		}
		return nil, t.CheckSource(c.ctx, s)
	})
}
