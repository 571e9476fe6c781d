package dml

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/blob"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Query is the caller's own code, such as a SQL engine, that computes rows from a view. It may go on reading the view
// while its rows are taken. It is run again, on a new view, when its statement is repeated.
type Query func(ctx context.Context, view *View) (array.RecordReader, error)

// View is a table as it was when a statement began. It is safe for concurrent use, and notes all that is read of it.
type View struct {
	schema *spec.Schema
	// open returns a target for one Read, which nothing that the statement changes can disturb.
	open func() Target

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	failure atomic.Pointer[error]

	mu      sync.Mutex
	filters []*predicate.Predicate
	// numberedBy is the filter of the numbered read, once isNumbered says that there has been one.
	numberedBy *predicate.Predicate
	isNumbered bool
}

// NewView returns a view that must be closed.
func NewView(ctx context.Context, schema *spec.Schema, open func() Target) *View {
	v := &View{schema: schema, open: open}
	v.life, v.end = context.WithCancel(ctx)
	return v
}

// NoRows returns an empty batch of the table's columns, for the caller to release.
func (v *View) NoRows() arrow.RecordBatch {
	return column.NewBatch(v.schema.Fields).Export(types.ArrowSchema(v.schema.Fields))
}

// Close ends the reads that are under way, and returns the filter of each that there has been.
func (v *View) Close() []*predicate.Predicate {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.end()
	v.running.Wait()
	return v.filters
}

// Err returns the error of the first read that has failed, if any. That is the statement's error too, whatever its
// query has made of it: an engine may keep only its text, or take it for the end of the rows.
func (v *View) Err() error {
	if failure := v.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Rows streams some columns of the rows that pass a filter, which may be nil. Unless numberAs is empty, one more
// column of that name counts them from 0. Only one read of a view can be numbered.
func (v *View) Rows(
	ctx context.Context, filter *predicate.Filter, columns []string, numberAs string,
) (array.RecordReader, error) {
	bound, err := predicate.Bind(filter, v.schema.Fields)
	if err != nil {
		return nil, err
	}
	fields, err := v.schema.FieldsNamed(columns)
	if err != nil {
		return nil, err
	}
	if err := v.begin(bound, numberAs != ""); err != nil {
		return nil, err
	}
	r := &viewRead{columns: append([]string{}, columns...), fields: fields, batches: make(chan *column.Batch)}
	if numberAs != "" {
		r.fields = append(slices.Clone(fields), types.Field{Name: numberAs, Type: types.Of(types.BigInt)})
	}
	ctx, r.cancel = context.WithCancel(ctx)
	parallel.Go(func() error {
		defer v.running.Done()
		defer close(r.batches)
		defer context.AfterFunc(v.life, r.cancel)()
		r.err = r.run(ctx, v.open(), bound)
		if r.err != nil && ctx.Err() == nil {
			v.failure.CompareAndSwap(nil, &r.err)
		}
		return nil
	})
	var rows column.Stream = r
	if slices.ContainsFunc(fields, blob.Holds) {
		rows = blobsOf(v.life).Stream(ctx, r, r.fields)
	}
	return column.Records(types.ArrowSchema(r.fields), rows), nil
}

func (v *View) begin(filter *predicate.Predicate, isNumbered bool) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.life.Err() != nil:
		return fault.InvalidArgument.Errorf("the statement has ended, so its rows cannot be read")
	case isNumbered && v.isNumbered:
		return fault.InvalidArgument.Errorf("a statement can number the table's rows only once")
	case isNumbered:
		v.isNumbered, v.numberedBy = true, filter
	}
	v.filters = append(v.filters, filter)
	v.running.Add(1)
	return nil
}

// numbering returns the filter whose rows were numbered, and false if none were.
func (v *View) numbering() (*predicate.Predicate, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.numberedBy, v.isNumbered
}

// viewRead makes a column.Stream of the batches that a target visits.
type viewRead struct {
	columns []string
	// fields are those of the columns, and then perhaps that of the numbers.
	fields  []types.Field
	batches chan *column.Batch
	cancel  context.CancelFunc
	// err is set before batches is closed.
	err error
}

func (r *viewRead) run(ctx context.Context, target Target, filter *predicate.Predicate) (err error) {
	defer fault.Recover(&err)
	var number int64
	return target.Read(ctx, filter, r.columns, func(batch *column.Batch) error {
		copied := column.NewBatch(r.fields)
		copied.Rows = batch.Rows
		for i, name := range r.columns {
			copied.Columns[i].AppendAll(batch.Columns[types.IndexOfName(target.Schema().Fields, name)])
		}
		if len(r.fields) > len(r.columns) {
			numbers := column.ExtendValues[int64](copied.Columns[len(r.columns)], batch.Rows)
			for i := range numbers {
				numbers[i] = number + int64(i)
			}
		}
		number += int64(batch.Rows)
		select {
		case r.batches <- copied:
			return nil
		case <-ctx.Done():
			copied.Free()
			return ctx.Err()
		}
	})
}

func (r *viewRead) Next() (*column.Batch, error) {
	batch := <-r.batches
	if batch != nil {
		return batch, nil
	}
	return nil, r.err
}

func (r *viewRead) Close() { r.cancel() }
