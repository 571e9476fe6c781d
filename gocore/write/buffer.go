package write

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/internal/sorting"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// target is a bucket that has got rows. They are numbered from FirstSequence, in the order in which they came.
type target struct {
	filewrite.Target
	// next is the sequence number of the first row that is in no file yet.
	next int64
	// rows has its rows of the batch that is being added.
	rows []int32
	// buffer has the rows that wait for a file, or is nil.
	buffer *column.Batch
	// runs has the rows that wait in a temporary file, or is nil. overflowFailed says that one could not be written.
	runs           *sorting.Runs
	overflowFailed bool
	// open takes the rows as they come, in place of a buffer, or is nil.
	open             *filewrite.Rolling
	files, changelog []manifest.Entry
}

// A bucket whose rows need no sorting keeps a file open once it has this many rows or bytes, unless too many do.
const (
	rowsWorthAFile  = 1 << 10
	bytesWorthAFile = 4 << 20
	maxOpenFiles    = 32
)

func (t *target) memory() int64 {
	if t.buffer == nil {
		return t.open.Buffered()
	}
	return int64(t.buffer.Size())
}

// eachTarget works on targets in parallel. A file that stays open needs a context that outlasts the call.
func eachTarget(ctx context.Context, targets []*target, workers int, work func(*target) error) error {
	return parallel.ForEach(ctx, len(targets), workers, func(_ context.Context, i int) error { return work(targets[i]) })
}

// add takes a batch, and frees it.
func (w *writer) add(ctx context.Context, batch *column.Batch) error {
	defer batch.Free()
	return w.accept(ctx, batch)
}

// accept routes a batch's rows, or holds them back if their buckets cannot be told yet.
func (w *writer) accept(ctx context.Context, batch *column.Batch) error {
	if w.backlog != nil {
		return w.hold(ctx, batch)
	}
	return w.route(ctx, batch)
}

// share gives some targets the rows of a batch that are listed in their field rows.
func (w *writer) share(ctx context.Context, batch *column.Batch, touched []*target) (err error) {
	for _, t := range touched {
		held := t.memory()
		w.holding[t] = struct{}{}
		w.held -= held
		isWorthAFile := t.waiting()+len(t.rows) >= rowsWorthAFile || held >= bytesWorthAFile
		if w.streams && t.open == nil && w.openFiles < maxOpenFiles && isWorthAFile {
			t.open, err = w.startAppending(t)
			if err != nil {
				return err
			}
			w.openFiles++
		}
	}
	err = eachTarget(ctx, touched, parallel.CPUs(), func(t *target) error { return w.take(ctx, t, batch) })
	if err != nil {
		return err
	}
	for _, t := range touched {
		w.held += t.memory()
	}
	if w.held > w.bufferBytes {
		return w.makeRoom(ctx)
	}
	return nil
}

func (t *target) waiting() int {
	if t.buffer == nil {
		return 0
	}
	return t.buffer.Rows
}

func (w *writer) startAppending(t *target) (*filewrite.Rolling, error) {
	files := t.Target
	files.FirstSequence = t.next
	if w.rowsHaveIDs {
		return w.factory.StartColumns(files, rowid.RewrittenFields(w.schema))
	}
	return w.factory.Start(files)
}

// take adds the target's rows of a batch.
func (w *writer) take(ctx context.Context, t *target, batch *column.Batch) error {
	rows := t.rows
	t.rows = t.rows[:0]
	if len(rows) == batch.Rows {
		rows = nil
	}
	if t.open != nil {
		if err := w.drain(ctx, t); err != nil {
			return err
		}
		return w.stream(ctx, t, batch, rows)
	}
	if t.buffer == nil {
		t.buffer = column.NewBatch(nil)
		for _, v := range batch.Columns {
			t.buffer.Columns = append(t.buffer.Columns, column.New(t.buffer.Arena, v.Type))
		}
	}
	for i, v := range t.buffer.Columns {
		if rows == nil {
			v.AppendAll(batch.Columns[i])
		} else {
			v.AppendTaken(batch.Columns[i], rows)
		}
	}
	t.buffer.Rows = t.buffer.Columns[0].Len
	return nil
}

// drain moves any buffered rows to the open file.
func (w *writer) drain(ctx context.Context, t *target) error {
	if t.buffer == nil {
		return nil
	}
	defer t.dropBuffer()
	return w.stream(ctx, t, t.buffer, nil)
}

// stream adds some rows of a batch, or all if rows is nil, to the open file.
func (w *writer) stream(ctx context.Context, t *target, batch *column.Batch, rows []int32) error {
	if w.engine == nil {
		return t.open.Write(ctx, batch.Columns, rows)
	}
	return t.open.Write(ctx, w.numbered(t, batch), rows)
}

// numbered returns the columns of a primary-key table's batch, with the target's next sequence numbers among them.
func (w *writer) numbered(t *target, batch *column.Batch) []*column.Vector {
	sequence := column.New(batch.Arena, spec.SequenceNumberField.Type)
	for i, numbers := 0, column.ExtendValues[int64](sequence, batch.Rows); i < batch.Rows; i++ {
		numbers[i] = t.next + int64(i)
	}
	t.next += int64(batch.Rows)
	return slices.Insert(slices.Clone(batch.Columns), len(w.schema.Fields), sequence)
}

func (t *target) dropBuffer() {
	t.buffer.Free()
	t.buffer, t.rows = nil, nil
}

// makeRoom writes out the targets that hold most, until half of the memory is free.
func (w *writer) makeRoom(ctx context.Context) error {
	targets := slices.SortedFunc(maps.Keys(w.holding), func(a, b *target) int {
		return cmp.Compare(b.memory(), a.memory())
	})
	count := 0
	for ; count < len(targets) && w.held > w.bufferBytes/2; count++ {
		w.held -= targets[count].memory()
	}
	// A writer that streams sorts nothing, and so has no runs. A rescale streams only for a while.
	if w.overflowLimit > 0 && !w.streams {
		// No processor need be idle, since one more run in a temporary file costs next to nothing.
		for ; count < len(targets) && count%parallel.CPUs() > 0 && targets[count].memory() > w.stepBytes; count++ {
			w.held -= targets[count].memory()
		}
		w.startOverflow(targets[:count])
	}
	err := eachTarget(ctx, targets[:count], parallel.CPUs(), func(t *target) error {
		switch {
		case t.open != nil:
			return t.open.Flush(ctx)
		case t.runs != nil:
			return w.flushKeyed(ctx, t)
		default:
			return w.flush(ctx, t)
		}
	})
	if slices.ContainsFunc(targets[:count], func(t *target) bool { return t.overflowFailed }) {
		w.overflowLimit = 0
	}
	if err == nil && w.overflowSize() > w.overflowLimit {
		return w.flushBuffers(ctx)
	}
	maps.DeleteFunc(w.holding, func(t *target, _ struct{}) bool {
		return t.buffer == nil && t.open == nil && t.runs == nil
	})
	return err
}

// flushAll leaves every row in a durable file.
func (w *writer) flushAll(ctx context.Context) (err error) {
	switch {
	case w.backlog == nil:
	case w.cross == nil:
		err = w.routeBacklog(ctx)
	case w.isStaging:
		// Whoever publishes the rows places them.
		err = w.spill(ctx, w.backlog)
	default:
		err = w.placeBacklog(ctx)
	}
	if err != nil {
		return err
	}
	return w.flushBuffers(ctx)
}

// flushBuffers leaves every row that has a bucket in a durable file.
func (w *writer) flushBuffers(ctx context.Context) error {
	// Small files spend their time waiting for the store.
	workers := max(parallel.CPUs(), min(w.store.FS.Concurrency(), maxOpenFiles))
	if w.overflowSize() > 0 {
		// These files are large, and each holds a row group in memory.
		workers = parallel.CPUs()
	}
	err := eachTarget(ctx, slices.Collect(maps.Keys(w.holding)), workers, func(t *target) error { return w.flush(ctx, t) })
	w.release()
	return err
}

// release frees the buffers and the temporary files, and drops the files that are still open.
func (w *writer) release() {
	for t := range w.holding {
		t.dropBuffer()
		t.open.Abort()
		t.runs.Close()
		t.open, t.runs = nil, nil
	}
	w.backlog.moveToHeap()
	clear(w.holding)
	w.held, w.openFiles = 0, 0
}

func (w *writer) flush(ctx context.Context, t *target) (err error) {
	if !w.streams {
		if err := w.flushKeyed(ctx, t); err != nil {
			return err
		}
		return w.mergeRuns(ctx, t)
	}
	if t.open == nil {
		t.open, err = w.startAppending(t)
		if err != nil {
			return err
		}
	}
	if err := w.drain(ctx, t); err != nil {
		return err
	}
	files, err := t.open.Close(ctx)
	if err != nil {
		return err
	}
	t.open, t.files, t.next = nil, append(t.files, files...), files[len(files)-1].File.MaxSequence+1
	return nil
}
