package write

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/sorting"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// The sorted run of a full buffer waits in a temporary file, to be merged with the bucket's others into one. As files
// of the table they would be encoded twice, the second time by the compaction that they set off.
//
// That only saves time. If a temporary file cannot be written, the runs go to the table after all.

// overflowBuffers is how many times write-buffer-size the temporary files may hold.
const overflowBuffers = 16

// startOverflow gives some targets a place for their runs, if they have none and not too many others do.
func (w *writer) startOverflow(targets []*target) {
	var keys []int
	for _, field := range w.schema.KeyFields() {
		keys = append(keys, types.IndexOfID(w.schema.Fields, field.ID))
	}
	for _, t := range targets {
		if t.runs == nil && w.openFiles < maxOpenFiles {
			// Each has a file of its own, since the kernel lets only one thread write to a file at a time.
			t.runs = &sorting.Runs{Keys: keys, Room: int(w.stepBytes), Unique: true}
			w.openFiles++
		}
	}
}

// overflowSize returns the bytes of the temporary files.
func (w *writer) overflowSize() (size int64) {
	for t := range w.holding {
		size += t.runs.Size()
	}
	return size
}

// writeRun writes some rows with one version of each key, in the given order. If the target has a place for
// its runs, they go there.
func (w *writer) writeRun(ctx context.Context, t *target, columns []*column.Vector, rows []int32) error {
	if t.runs != nil {
		err := t.runs.Add(ctx, columns, rows)
		if err == nil {
			return nil
		}
		t.overflowFailed = true
		// A bucket's files stay in the order of their rows.
		if err := w.mergeRuns(ctx, t); err != nil {
			return err
		}
	}
	return w.writeFiles(ctx, &t.files, t.Target, columns, rows)
}

// mergeRuns writes the runs that a target has in its temporary file as one.
func (w *writer) mergeRuns(ctx context.Context, t *target) error {
	runs := t.runs
	if runs == nil {
		return nil
	}
	t.runs = nil
	defer runs.Close()
	out, err := w.factory.Start(t.Target)
	if err != nil {
		return err
	}
	defer out.Abort()
	var result merge.Result
	err = runs.Merge(ctx, func(batch *column.Batch, groups merge.Groups) error {
		if err := w.engine.Resolve(&result, groups, kindsOf(batch.Columns), w.columnOf(batch.Columns), true); err != nil {
			return err
		}
		return out.Write(ctx, batch.Columns, result.Rows)
	})
	if err != nil {
		return err
	}
	written, err := out.Close(ctx)
	t.files = append(t.files, written...)
	return err
}
