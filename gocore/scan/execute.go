package scan

import (
	"context"
	"math"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// Opener starts to read one split.
type Opener func(ctx context.Context, split *Split) (column.Stream, error)

// Pace says how far reading may run ahead of its consumer.
type Pace int

// The paces.
const (
	// OnDemand reads nothing before it is asked for.
	OnDemand Pace = iota
	// Prompt is Bounded for a consumer that needs few rows: no batch waits to be filled.
	Prompt
	// Bounded reads ahead within the memory budget.
	Bounded
	// Unbounded is for a consumer that keeps every batch.
	Unbounded
)

// Execute reads splits in parallel, and gives their batches in the splits' order.
func (s *Source) Execute(ctx context.Context, splits []*Split, open Opener, pace Pace) column.Stream {
	if pace == OnDemand {
		return chain(ctx, splits, open)
	}
	tasks := s.tasks(splits)
	e := &execution{queues: make([]queue, len(tasks)), budget: s.queueBudget()}
	if pace == Unbounded {
		e.budget = math.MaxInt
	}
	leastRows := s.Tuning.BatchRows / 8
	if pace == Prompt {
		leastRows = 0
	}
	e.changed.L = &e.mu
	e.ctx, e.cancel = context.WithCancel(ctx)
	context.AfterFunc(e.ctx, func() { e.update(func() {}) })
	e.wait = parallel.Go(func() error {
		// A task's error waits its turn in its queue, so every task before it must still run.
		return parallel.ForEach(e.ctx, len(tasks), s.lanes(), func(_ context.Context, i int) error {
			err := e.produce(i, column.Coalesce(chain(e.ctx, tasks[i], open), leastRows))
			e.update(func() { e.queues[i].done, e.queues[i].err = true, err })
			return nil
		})
	})
	return e
}

func chain(ctx context.Context, splits []*Split, open Opener) column.Stream {
	return column.Chain(len(splits), func(i int) (column.Stream, error) { return open(ctx, splits[i]) })
}

// tasks joins neighbouring tiny splits, so that they share batches, as long as every lane still has work.
func (s *Source) tasks(splits []*Split) (tasks [][]*Split) {
	const tasksPerLane, mostSplits = 4, 128
	longest := min(mostSplits, len(splits)/(tasksPerLane*s.lanes()))
	start, rows := 0, int64(0)
	for i, split := range splits {
		for _, file := range split.Files() {
			rows += file.Rows
		}
		if rows >= int64(s.Tuning.BatchRows) || i+1-start >= longest || i == len(splits)-1 {
			tasks, start, rows = append(tasks, splits[start:i+1]), i+1, 0
		}
	}
	return tasks
}

// lanes is how many splits are read at once.
func (s *Source) lanes() int {
	const remoteLanes = 8
	if s.isRemote() {
		return max(s.Tuning.Threads, remoteLanes)
	}
	return s.Tuning.Threads
}

type execution struct {
	ctx    context.Context
	cancel context.CancelFunc
	wait   func() error
	budget int

	mu      sync.Mutex
	changed sync.Cond
	queues  []queue
	// head is the task that the consumer is at, and waiting the bytes in all queues.
	head, waiting int
}

type queue struct {
	batches []*column.Batch
	done    bool
	err     error
}

func (e *execution) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.changed.Broadcast()
}

func (e *execution) produce(i int, stream column.Stream) (err error) {
	defer fault.Recover(&err)
	defer stream.Close()
	for {
		if err := e.awaitRoom(i); err != nil {
			return err
		}
		batch, err := stream.Next()
		if batch == nil {
			return err
		}
		e.update(func() {
			e.queues[i].batches = append(e.queues[i].batches, batch)
			e.waiting += batch.Arena.Size()
		})
	}
}

// awaitRoom blocks while the budget is spent. The head task may always stay a little ahead, or the
// consumer would wait for ever.
func (e *execution) awaitRoom(i int) error {
	const headStart = 2
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.ctx.Err() == nil && e.waiting >= e.budget && (i != e.head || len(e.queues[i].batches) >= headStart) {
		e.changed.Wait()
	}
	return e.ctx.Err()
}

func (e *execution) Next() (*column.Batch, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.head < len(e.queues) {
		switch q := &e.queues[e.head]; {
		case e.ctx.Err() != nil:
			return nil, e.ctx.Err()
		case len(q.batches) > 0:
			batch := q.batches[0]
			q.batches[0], q.batches, e.waiting = nil, q.batches[1:], e.waiting-batch.Arena.Size()
			e.changed.Broadcast()
			return batch, nil
		case q.err != nil:
			return nil, q.err
		case q.done:
			e.head++
			e.changed.Broadcast()
		default:
			e.changed.Wait()
		}
	}
	return nil, nil
}

func (e *execution) Close() {
	e.cancel()
	_ = e.wait()
	for i := range e.queues {
		for _, batch := range e.queues[i].batches {
			batch.Free()
		}
		e.queues[i].batches = nil
	}
}
