package activity

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// flushLimit is when a flush gives up on a stalled store, and exitLimit when a process that is ending does.
const (
	flushLimit = 2 * time.Minute
	exitLimit  = 20 * time.Second
)

// Flush commits all that this process has recorded for the warehouse so far. It fails only if ctx ends: events that
// cannot be written are counted in the Status.
func (w Warehouse) Flush(ctx context.Context) error { return flushEach(ctx, queuesOf(w.Root)) }

// FlushAtExit flushes every warehouse, within a time limit, and takes the reads that are still open as ended.
// A Go program calls it before it ends.
func FlushAtExit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, exitLimit)
	defer cancel()
	queues := queuesOf("")
	for _, q := range queues {
		for _, read := range q.openReads() {
			read.End(nil)
		}
	}
	_ = flushEach(ctx, queues) // Nobody is left to tell.
}

func flushEach(ctx context.Context, queues []*queue) error {
	return parallel.ForEach(ctx, len(queues), len(queues), func(ctx context.Context, i int) error {
		return queues[i].flush(ctx)
	})
}

// flush makes one commit to each table that has rows waiting. It first waits for a flush that is under way.
func (q *queue) flush(ctx context.Context) error {
	if err := q.lockFlush(ctx); err != nil {
		return err
	}
	defer q.unlockFlush()
	limited, cancel := context.WithTimeout(fault.WithWarnings(ctx, func(string) {}), flushLimit)
	defer cancel()
	entries, writeID := q.take(), uuid.NewString()
	// Every table must count the outcome of its entries, even after ctx has ended.
	_ = parallel.ForEach(context.Background(), len(definitions), len(definitions), func(_ context.Context, i int) error {
		table := definitions[i]
		batch := slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.table != table })
		if len(batch) == 0 {
			return nil
		}
		store := batch[len(batch)-1].from.store(table.name)
		committed, err := commitBatch(limited, store, table, batch, writeID)
		q.countOutcome(len(batch), err)
		if err == nil && isUpkeepDue(limited, store, committed.Snapshot) {
			_ = runUpkeep(limited, store) // Most likely another process is doing the same. If not, the next one will.
		}
		return nil
	})
	return ctx.Err()
}

func commitBatch(
	ctx context.Context, store *meta.Store, table *definition, entries []*entry, writeID string,
) (_ *commit.Result, err error) {
	defer fault.Recover(&err)
	known := totals{}
	for _, e := range entries {
		known.fill(ctx, e)
		e.values["__id__"], e.values["__write_id__"] = uuid.Must(uuid.NewV7()).String(), writeID
	}
	batch, err := batchOf(table.fields, entries)
	if err != nil {
		return nil, err
	}
	rows := column.Records(types.ArrowSchema(table.fields), column.StreamOf(batch))
	defer rows.Release()
	result, err := write.Write(ctx, store, rows, write.Request{Operation: write.Append})
	if err != nil {
		return nil, err
	}
	return result.Result, nil
}

func batchOf(fields []types.Field, entries []*entry) (*column.Batch, error) {
	batch, values := column.NewBatch(fields), make([]types.Value, len(fields))
	for _, e := range entries {
		for i, field := range fields {
			values[i] = e.values[field.Name]
		}
		if err := batch.AppendRow(values...); err != nil {
			batch.Free()
			return nil, err
		}
	}
	return batch, nil
}
