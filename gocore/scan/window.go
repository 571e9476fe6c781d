package scan

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// window is some stored rows, and which of them come out.
type window struct {
	reader *splitReader
	arena  *column.Arena
	parts  []part
	// size counts the rows of the parts, and taken those that the cursors gave, before any were found to be of no use.
	size, taken int
	// inputs are the columns that were decoded for every stored row, to decide what comes out.
	inputs map[int]*column.Vector

	// count rows come out: those of rows, or all in their order if that is nil. Nil kinds are all +I.
	count  int
	rows   []int32
	kinds  []types.RowKind
	result merge.Result

	// lateParts and lateRows are parts and rows without the stretches from which little comes out.
	lateParts []part
	lateRows  []int32
}

func (w *window) reset() {
	w.arena.Free()
	clear(w.inputs)
	w.taken = 0
	w.parts, w.size, w.count, w.rows, w.kinds = w.parts[:0], 0, 0, nil, nil
}

func (w *window) add(file *openFile, rows column.Ranges) {
	if len(rows) > 0 {
		p := newPart(w.arena, file, rows)
		w.parts, w.size = append(w.parts, p), w.size+p.count
	}
}

// ends returns the number of the row after each part's last.
func (w *window) ends() []int {
	ends, end := make([]int, len(w.parts)), 0
	for i, p := range w.parts {
		end += p.count
		ends[i] = end
	}
	return ends
}

// isOldestFirst reports whether the files' sequence numbers do not overlap, so that the rows need not be asked theirs.
func (w *window) isOldestFirst() bool {
	for i := 1; i < len(w.parts); i++ {
		if w.parts[i-1].file.MaxSequence >= w.parts[i].file.MinSequence {
			return false
		}
	}
	return true
}

func (w *window) mayRetract() bool {
	return slices.ContainsFunc(w.parts, func(p part) bool { return p.file.MayRetract })
}

// keep reduces the rows that come out to those at the given positions among them.
func (w *window) keep(positions []int32) {
	if len(positions) == w.count {
		return
	}
	w.count = len(positions)
	if w.kinds != nil {
		w.kinds = gathered(w.arena, w.kinds, positions)
	}
	if w.rows != nil {
		positions = gathered(w.arena, w.rows, positions)
	}
	w.rows = positions
}

func gathered[T any](arena *column.Arena, values []T, rows []int32) []T {
	taken := column.Make[T](arena, len(rows))
	column.Gather(taken, values, rows)
	return taken
}

// input returns a column for every stored row, and keeps it for the rest of the window.
func (w *window) input(field types.Field) (*column.Vector, error) {
	if v := w.inputs[field.ID]; v != nil {
		return v, nil
	}
	v := column.New(w.arena, field.Type)
	w.inputs[field.ID] = v
	return v, w.decode(v, field.ID, w.parts)
}

// decoded returns one of the inputs.
func (w *window) decoded(id int) *column.Vector { return w.inputs[id] }

// engineInputs decodes the merge engine's control fields and, on request, returns the kinds.
func (w *window) engineInputs(readKinds bool) ([]types.RowKind, error) {
	for _, field := range w.reader.source.engine.ControlFields() {
		if _, err := w.input(field); err != nil {
			return nil, err
		}
	}
	if !readKinds {
		return nil, nil
	}
	return w.storedKinds()
}

// decode adds a column's values in every row of the parts to dst.
func (w *window) decode(dst *column.Vector, id int, parts []part) error {
	r, rows := w.reader, 0
	for _, p := range parts {
		rows += p.count
	}
	if constant := r.constants[id]; constant != nil {
		w.repeat(dst, constant, rows)
		return nil
	}
	return r.appendSized(dst, id, rows, func() error {
		for i := range parts {
			if err := w.decodePart(dst, id, &parts[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *window) decodePart(dst *column.Vector, id int, p *part) error {
	switch r := w.reader; {
	case id == rowid.Position.ID:
		p.countFrom(dst, 0)
	case isTracking(id) && r.source.tracksRows:
		return w.decodeTracking(dst, id, p)
	case id == spec.SequenceNumberField.ID && r.source.engine == nil:
		// An append table stores no sequence numbers, so its rows get those of the manifest.
		p.countFrom(dst, p.file.MinSequence)
	case id == spec.SequenceNumberField.ID && p.file.OneSequence:
		column.Fill(column.ExtendValues[int64](dst, p.count), p.file.MinSequence)
	default:
		return p.append(w.arena, dst, r.how.slots[id])
	}
	return nil
}

func (w *window) repeat(dst, constant *column.Vector, n int) {
	zeros := column.Make[int32](w.arena, n)
	defer column.Release(w.arena, zeros)
	clear(zeros)
	dst.AppendTaken(constant, zeros)
}

// isFolded is false for a partition column even outside the primary key, since all versions share its value.
func (w *window) isFolded(id int) bool {
	r := w.reader
	return r.merging() && !r.source.engine.Picks(id) && r.constants[id] == nil
}

// output adds a column's values in the rows that come out to dst. It may run for several columns at once.
// A folded column ignores keep, since the engine's result does.
func (w *window) output(dst *column.Vector, field types.Field) error {
	parts, rows := w.parts, w.rows
	if w.reader.how.slots[field.ID].stage == lateStage {
		parts, rows = w.lateParts, w.lateRows
	}
	src := w.inputs[field.ID]
	switch constant := w.reader.constants[field.ID]; {
	case isKind(field.ID) && w.reader.AsInserts:
		AppendKinds(dst, nil, w.count)
		return nil
	case isKind(field.ID):
		AppendKinds(dst, w.kinds, w.count)
		return nil
	case constant != nil:
		w.repeat(dst, constant, w.count)
		return nil
	case src == nil && rows == nil:
		return w.decode(dst, field.ID, parts)
	case src == nil:
		src = column.New(w.arena, field.Type)
		defer src.Release()
		if err := w.decode(src, field.ID, parts); err != nil {
			return err
		}
	}
	switch {
	case w.isFolded(field.ID):
		return w.result.AppendColumn(dst, src, field)
	case rows == nil:
		dst.AppendAll(src)
	default:
		dst.AppendTaken(src, rows)
	}
	return nil
}

// emit filters the rows that come out, and adds those that pass to the batch.
func (w *window) emit(batch *column.Batch) error {
	r := w.reader
	tested, passed, err := w.filter()
	if err != nil || w.count == 0 {
		return err
	}
	w.narrow()
	batch.Rows += w.count
	return r.spread(r.ctx, len(r.Fields), r.storedRows, func(i int) error {
		dst, field := batch.Columns[i], r.Fields[i]
		unfiltered := tested[field.ID]
		if passed == nil || (unfiltered == nil && !w.isFolded(field.ID)) {
			return w.output(dst, field)
		}
		if unfiltered == nil {
			unfiltered = column.New(w.arena, field.Type)
			defer unfiltered.Release()
			if err := w.output(unfiltered, field); err != nil {
				return err
			}
		}
		dst.AppendTaken(unfiltered, passed)
		return nil
	})
}

// filter returns the columns that it tested, and the positions in them that passed. Without a filter both are nil.
func (w *window) filter() (tested map[int]*column.Vector, passed []int32, err error) {
	r := w.reader
	if r.how.afterMerge == nil || w.count == 0 {
		return nil, nil, nil
	}
	ids, tested := r.how.afterMerge.FieldIDs(), map[int]*column.Vector{}
	for _, id := range ids {
		tested[id] = column.New(w.arena, r.source.field(id).Type)
	}
	err = r.spread(r.ctx, len(ids), r.storedRows, func(i int) error {
		return w.output(tested[ids[i]], r.source.field(ids[i]))
	})
	if err != nil {
		return nil, nil, err
	}
	passed = column.Make[int32](w.arena, w.count)[:0]
	byID := func(id int) *column.Vector { return tested[id] }
	passed, err = r.how.afterMerge.Select(passed, w.count, byID)
	if err == nil {
		w.keep(passed)
	}
	return tested, passed, err
}

// narrow spares the late columns from decoding a part's losing and filtered rows, where those are nearly all.
func (w *window) narrow() {
	w.lateParts, w.lateRows = w.parts, w.rows
	if 2*w.count > w.size || len(w.reader.how.fields[lateStage]) == 0 {
		return
	}
	wanted, renumbered := column.Make[bool](w.arena, w.size), column.Make[int32](w.arena, w.size)
	clear(wanted)
	for _, row := range w.rows {
		wanted[row] = true
	}
	w.lateParts = make([]part, len(w.parts))
	start, next := 0, int32(0)
	for i, p := range w.parts {
		flags, numbers := wanted[start:start+p.count], renumbered[start:start+p.count]
		start += p.count
		if column.CountTrue(flags)*maxGap > p.count {
			for row := range numbers {
				numbers[row] = next + int32(row)
			}
		} else {
			positions := column.Selected(column.Make[int32](w.arena, p.count)[:0], flags)
			for rank, row := range positions {
				numbers[row] = next + int32(rank)
			}
			p = newPart(w.arena, p.file, p.rows.Pick(positions))
		}
		w.lateParts[i], next = p, next+int32(p.count)
	}
	w.lateRows = gathered(w.arena, renumbered, w.rows)
}
