package write

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// backlog is rows that have no bucket yet, in the order in which they came: first those in files, then those in memory.
type backlog struct {
	// files lie in a postponed bucket, and may hold rows of any partition. No snapshot ever names them.
	files []manifest.Entry
	// rows may be nil. It lies in an arena while it grows, and is moved to Go's heap if it must outlast the buffers.
	rows *column.Batch
}

// bytesPerKey is what it takes, beyond the row itself, to look a row's key up.
const bytesPerKey = 64

// stepRows is the most rows of a backlog that are routed at a time.
const stepRows = 16 << 10

func (b *backlog) isEmpty() bool { return len(b.files) == 0 && b.rows == nil }

func (b *backlog) memory() int64 {
	if b.rows == nil {
		return 0
	}
	return int64(b.rows.Size()) + bytesPerKey*int64(b.rows.Rows)
}

// append copies a batch.
func (b *backlog) append(batch *column.Batch) {
	if batch.Rows == 0 {
		return
	}
	if b.rows == nil {
		b.rows = column.NewBatch(nil)
		for _, v := range batch.Columns {
			b.rows.Columns = append(b.rows.Columns, column.New(b.rows.Arena, v.Type))
		}
	}
	for i, v := range b.rows.Columns {
		v.AppendAll(batch.Columns[i])
	}
	b.rows.Rows += batch.Rows
}

// dropRows frees the rows that are in memory.
func (b *backlog) dropRows() {
	b.rows.Free()
	b.rows = nil
}

// moveToHeap leaves a backlog, which may be nil, with nothing that needs freeing.
func (b *backlog) moveToHeap() {
	if b == nil || b.rows == nil || b.rows.Arena == nil {
		return
	}
	moved := &column.Batch{Rows: b.rows.Rows}
	for i, v := range b.rows.Columns {
		moved.Columns = append(moved.Columns, column.New(nil, v.Type))
		moved.Columns[i].AppendAll(v)
	}
	b.dropRows()
	b.rows = moved
}

// backlogBytes is the most that a backlog keeps in memory.
func (w *writer) backlogBytes() int64 { return w.bufferBytes / 2 }

// hold adds a batch to the writer's backlog, and notes its partitions and how much they get.
func (w *writer) hold(ctx context.Context, batch *column.Batch) error {
	stretches, err := w.stretchesOf(batch)
	if err != nil {
		return err
	}
	start, rowBytes := 0, int64(batch.Size()/max(batch.Rows, 1)+1)
	for _, s := range stretches {
		rows := int64(s.end - start)
		s.expected.rows += rows
		s.expected.bytes += rows * rowBytes
		start = s.end
	}
	w.backlog.append(batch)
	if w.backlog.memory() > w.backlogBytes() {
		return w.spill(ctx, w.backlog)
	}
	return nil
}

// spill moves a backlog's rows from memory to files.
func (w *writer) spill(ctx context.Context, b *backlog) error {
	if b.rows == nil {
		return nil
	}
	numbering := &target{}
	numbering.Target = filewrite.Target{
		Bucket:       manifest.Bucket{Partition: w.partitions[0].row, Number: manifest.PostponeBucket},
		TotalBuckets: manifest.PostponeBucket, Source: manifest.SourceAppend,
	}
	err := w.writeFiles(ctx, &b.files, numbering.Target, w.numbered(numbering, b.rows), nil)
	b.dropRows()
	return err
}

// eachRound visits a backlog's rows in order, as many at a time as memory allows. visit must not change them.
func (w *writer) eachRound(ctx context.Context, b *backlog, visit func(*column.Batch) error) error {
	var round backlog
	defer round.dropRows()
	for i := range b.files {
		err := w.readFile(ctx, &b.files[i], func(batch *column.Batch) error {
			round.append(batch)
			if round.memory() <= w.backlogBytes() {
				return nil
			}
			defer round.dropRows()
			return visit(round.rows)
		})
		if err != nil {
			return err
		}
	}
	for _, rows := range []*column.Batch{round.rows, b.rows} {
		if rows == nil {
			continue
		}
		if err := visit(rows); err != nil {
			return err
		}
	}
	return nil
}

// eachStep visits views of a round's rows, a few at a time. first is the position of each view's first row.
func eachStep(round *column.Batch, visit func(step *column.Batch, first int) error) error {
	rows := min(stepRows, maxStepBytes*round.Rows/(round.Size()+1)+1)
	for first := 0; first < round.Rows; first += rows {
		step := column.NewBatch(nil)
		step.Rows = min(rows, round.Rows-first)
		for _, v := range round.Columns {
			step.Columns = append(step.Columns, v.Slice(first, first+step.Rows))
		}
		if err := freeAfter(step, func() error { return visit(step, first) }); err != nil {
			return err
		}
	}
	return nil
}

func freeAfter(batch *column.Batch, use func() error) error {
	defer batch.Free()
	return use()
}

// removeSpilled deletes the files of some backlogs, as far as this writer wrote them.
func (w *writer) removeSpilled(ctx context.Context, backlogs ...*backlog) {
	var names []string
	for _, b := range backlogs {
		for i := range b.files {
			names = append(names, b.files[i].File.Name)
		}
	}
	w.factory.Remove(ctx, names...)
}

// rowFields returns the columns of the batches that a writer takes.
func (w *writer) rowFields() []types.Field {
	if w.engine == nil {
		return w.schema.Fields
	}
	return append(slices.Clone(w.schema.Fields), spec.ValueKindField)
}
