package main

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/ingest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func init() {
	// call.retype gives the schema of the batches that a running call is fed from now on. Only the types may differ.
	reads("call.retype", func(c *call, _ none, arguments struct {
		Call handle `json:"call"`
	}) (any, error) {
		running, err := lookUp[*call](arguments.Call)
		if err != nil {
			return nil, err
		}
		if c.input == nil || running.input == nil {
			return nil, fault.InvalidArgument.Errorf("the operation needs a schema, and a call that takes rows")
		}
		return nil, running.input.retype(c.input.schema)
	})
}

// rows returns what the host feeds to the call. The call releases the reader. An operation that wants only a
// schema takes the reader's, and is never fed.
func (c *call) rows() (array.RecordReader, error) {
	if c.input == nil {
		return nil, fault.InvalidArgument.Errorf("the operation needs Arrow data or a schema, and was given none")
	}
	return c.input, nil
}

// fields returns the columns of the Arrow schema that the host gave.
func (c *call) fields() ([]types.Field, error) {
	rows, err := c.rows()
	if err != nil {
		return nil, err
	}
	return ingest.Fields(rows.Schema().Fields())
}

// input is a reader of batches that the host pushes. It asks for one ahead, so that both sides work at once.
type input struct {
	ctx    context.Context
	schema *arrow.Schema
	hungry chan struct{}
	fed    chan delivery

	current      arrow.RecordBatch
	err          error
	asked, ended bool

	mu     sync.Mutex
	closed bool
	// layout is the schema of the next batch: the same columns, perhaps of other types.
	layout *arrow.Schema
}

// delivery is a batch, a failure, or neither at the end.
type delivery struct {
	batch arrow.RecordBatch
	err   error
}

func newInput(ctx context.Context, described *cdata.CArrowSchema) (*input, error) {
	in := &input{ctx: ctx, hungry: make(chan struct{}, 1), fed: make(chan delivery, 1)}
	err := guarded(func() (err error) {
		in.schema, err = importSchema(described)
		return err
	})
	if err != nil {
		return nil, fault.InvalidArgument.Errorf("cannot use the Arrow schema: %w", err)
	}
	in.layout = in.schema
	return in, nil
}

func (in *input) retype(layout *arrow.Schema) error {
	if given, first := columnNames(layout), columnNames(in.schema); !slices.Equal(given, first) {
		return fault.InvalidArgument.Errorf("a batch has the columns %q, not %q; give all the same order", given, first)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.layout = layout
	return nil
}

func columnNames(schema *arrow.Schema) (names []string) {
	for _, field := range schema.Fields() {
		names = append(names, field.Name)
	}
	return names
}

func (in *input) feed(batch *cdata.CArrowArray) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return
	}
	var next delivery
	err := guarded(func() (err error) {
		if len(in.fed) != 0 {
			return fault.InvalidArgument.Errorf("the call was not hungry")
		}
		if batch != nil {
			next.batch, err = cdata.ImportCRecordBatchWithSchema(batch, in.layout)
		}
		return err
	})
	if err != nil {
		in.drain()
		next.err = fault.InvalidArgument.Errorf("cannot use an Arrow batch: %w", err)
		in.closed = true
	}
	in.fed <- next
}

func (in *input) Next() bool {
	in.dropCurrent()
	if in.ended {
		return false
	}
	if !in.asked {
		in.asked = true
		in.ask()
	}
	select {
	case next := <-in.fed:
		in.current, in.err = next.batch, next.err
	case <-in.ctx.Done():
		in.err = in.ctx.Err()
	}
	in.ended = in.current == nil
	if !in.ended {
		in.ask()
	}
	return !in.ended
}

func (in *input) ask() {
	select {
	case in.hungry <- struct{}{}:
	default:
	}
}

func (in *input) Schema() *arrow.Schema          { return in.schema }
func (in *input) RecordBatch() arrow.RecordBatch { return in.current }
func (in *input) Record() arrow.RecordBatch      { return in.current }
func (in *input) Err() error                     { return in.err }
func (*input) Retain()                           {}
func (*input) Release()                          {}

func (in *input) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.dropCurrent()
	in.drain()
}

func (in *input) dropCurrent() {
	if in.current != nil {
		in.current.Release()
		in.current = nil
	}
}

func (in *input) drain() {
	select {
	case unread := <-in.fed:
		if unread.batch != nil {
			unread.batch.Release()
		}
	default:
	}
}
