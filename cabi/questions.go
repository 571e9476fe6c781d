package main

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// questions is how a running call has the host compute a formula, one batch at a time. Its state becomes "asking". The
// host then gets the rows with call.question, and gives the result with call.answer.
type questions struct {
	asking  chan struct{}
	asked   chan question
	answers chan arrow.RecordBatch
}

type question struct {
	formula int
	rows    arrow.RecordBatch
}

func newQuestions() *questions {
	return &questions{make(chan struct{}, 1), make(chan question), make(chan arrow.RecordBatch)}
}

// formulaArguments names one of the host's formulas.
type formulaArguments struct {
	Number int      `json:"number"`
	Reads  []string `json:"reads"`
}

// askerKey finds the questions of the call that a context belongs to. A formula outlasts the call that named it.
type askerKey struct{}

// asking returns the call's context for work that may need formulas.
func (c *call) asking() context.Context { return context.WithValue(c.ctx, askerKey{}, c.questions) }

func (a *formulaArguments) formula() *write.Formula {
	if a == nil {
		return nil
	}
	compute := func(ctx context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		return ctx.Value(askerKey{}).(*questions).ask(ctx, question{a.Number, rows})
	}
	return &write.Formula{Reads: a.Reads, Compute: compute}
}

func (q *questions) ask(ctx context.Context, asked question) (arrow.RecordBatch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	q.asking <- struct{}{}
	// Whoever takes the question releases its rows, perhaps after this call was cancelled.
	asked.rows.Retain()
	select {
	case q.asked <- asked:
	case <-ctx.Done():
		asked.rows.Release()
		return nil, ctx.Err()
	}
	select {
	case answer := <-q.answers:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type runningCall struct {
	Call handle `json:"call"`
}

func init() {
	reads("call.question", func(c *call, _ none, arguments runningCall) (any, error) {
		running, err := lookUp[*call](arguments.Call)
		if err != nil {
			return nil, err
		}
		select {
		case asked := <-running.questions.asked:
			defer asked.rows.Release()
			rows, err := c.collect(array.NewRecordReader(asked.rows.Schema(), []arrow.RecordBatch{asked.rows}))
			return map[string]any{"formula": asked.formula, "rows": rows}, err
		case <-running.ctx.Done():
			return nil, context.Cause(running.ctx)
		case <-c.ctx.Done():
			return nil, c.ctx.Err()
		}
	})
	reads("call.answer", func(c *call, _ none, arguments runningCall) (any, error) {
		running, err := lookUp[*call](arguments.Call)
		if err != nil {
			return nil, err
		}
		rows, err := c.rows()
		if err != nil {
			return nil, err
		}
		given := rows.Next()
		if !given {
			return nil, cmp.Or(rows.Err(), fault.InvalidArgument.Errorf("an answer is one batch, and none was given"))
		}
		answer := rows.RecordBatch()
		answer.Retain()
		select {
		case running.questions.answers <- answer:
			return nil, nil
		case <-running.ctx.Done():
		case <-c.ctx.Done():
		}
		answer.Release()
		return nil, c.ctx.Err()
	})
}
