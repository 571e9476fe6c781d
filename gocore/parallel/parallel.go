// Package parallel runs work on several goroutines. A panic in a bare goroutine would end the host
// process, so all concurrency goes through here, where a panic becomes an error.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// CPUs is how many goroutines can compute at once.
func CPUs() int { return runtime.GOMAXPROCS(0) }

// Go runs work in the background. The returned function waits for it, and may be called many times.
func Go(work func() error) (wait func() error) {
	done := make(chan struct{})
	var err error
	go func() {
		defer close(done)
		defer fault.Recover(&err)
		err = work()
	}()
	return func() error {
		<-done
		return err
	}
}

// ForEach calls work for 0 to n-1, starting them in order on up to workers goroutines. The first error
// cancels the rest and is returned. No call is still running when ForEach returns.
func ForEach(ctx context.Context, n, workers int, work func(ctx context.Context, i int) error) error {
	if min(n, workers) <= 1 {
		return inTurn(ctx, n, work)
	}
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		next  atomic.Int64
		first error
		once  sync.Once
		group sync.WaitGroup
	)
	drain := func() (err error) {
		defer fault.Recover(&err)
		for {
			i := int(next.Add(1) - 1)
			if i >= n {
				return nil
			}
			if err := step(inner, i, work); err != nil {
				return err
			}
		}
	}
	run := func() {
		if err := drain(); err != nil {
			once.Do(func() { first = err })
			cancel()
		}
	}
	for range min(n, workers) - 1 {
		group.Go(run)
	}
	run()
	group.Wait()
	return first
}

func inTurn(ctx context.Context, n int, work func(ctx context.Context, i int) error) (err error) {
	defer fault.Recover(&err)
	for i := 0; i < n && err == nil; i++ {
		err = step(ctx, i, work)
	}
	return err
}

func step(ctx context.Context, i int, work func(ctx context.Context, i int) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return work(ctx, i)
}

// Map is ForEach with one result for each input, in the inputs' order.
func Map[In, Out any](
	ctx context.Context, inputs []In, workers int, work func(context.Context, In) (Out, error),
) ([]Out, error) {
	results := make([]Out, len(inputs))
	err := ForEach(ctx, len(inputs), workers, func(ctx context.Context, i int) (err error) {
		results[i], err = work(ctx, inputs[i])
		return err
	})
	return results, err
}
