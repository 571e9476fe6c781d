//go:build paimon_debug

package main

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-python/gopy/gopyh"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// These operations let tests see inside the library, and make it misbehave in ways that no table does on demand.
// `make lib` builds them in. A wheel does not have them.
func init() {
	reads("debug.resources", func(*call, none, none) (any, error) {
		return map[string]int{
			"goroutines": runtime.NumGoroutine(), "handles": gopyh.NumHandles(), "arrow_bytes": column.BytesInUse(),
		}, nil
	})
	reads("debug.environment", func(_ *call, _ none, arguments struct{ Name string }) (any, error) {
		_, offset := time.Unix(0, 0).In(instant.Local()).Zone()
		return map[string]any{"value": os.Getenv(arguments.Name), "utc_offset": offset}, nil
	})
	reads("debug.read", func(c *call, _ none, script debugScript) (any, error) { return nil, script.play(c.ctx) })
	changes("debug.change", func(c *call, _ none, script debugScript) (any, error) { return "done", script.play(c.ctx) })
	reads("debug.stream", func(c *call, _ none, script debugScript) (any, error) {
		return c.stream(func(ctx context.Context) (array.RecordReader, error) {
			return column.Records(types.ArrowSchema(debugFields), &debugStream{ctx: ctx, script: script}), nil
		})
	})
	reads("debug.echo", func(c *call, _, _ none) (any, error) {
		return c.collect(c.rows())
	})
}

// debugScript says what an operation does: warn, stall, then panic or fail.
type debugScript struct {
	Warn string
	// Stall is in milliseconds. A stall that is Stubborn ignores cancellation, as a commit that is under way does.
	Stall    int64
	Stubborn bool
	Panic    bool
	// Fault follows a nil pointer, which is a panic only by way of a signal.
	Fault bool
	Fail  fault.Kind
}

var nowhere *int

func (m debugScript) play(ctx context.Context) error {
	if m.Warn != "" {
		fault.Warn(ctx, "%s", m.Warn)
	}
	meter := progress.Start(ctx, "stalling", m.Stall)
	for range m.Stall {
		if err := ctx.Err(); err != nil && !m.Stubborn {
			return err
		}
		time.Sleep(time.Millisecond)
		meter.Add(1)
	}
	if m.Panic {
		panic("forced")
	}
	if m.Fault {
		*nowhere = 1
	}
	if m.Fail != "" {
		return m.Fail.Errorf("forced")
	}
	return nil
}

var debugFields = []types.Field{{Name: "text", Type: types.String()}}

// debugStream gives one row, and plays its script in place of the second.
type debugStream struct {
	ctx     context.Context
	script  debugScript
	started bool
}

func (s *debugStream) Next() (*column.Batch, error) {
	if s.started {
		return nil, s.script.play(s.ctx)
	}
	s.started = true
	batch := column.NewBatch(debugFields)
	return batch, batch.AppendRow("first")
}

func (*debugStream) Close() {}
