package scan

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// resolveBoth works out which of the window's rows make the output, and which the changes.
func (r *lookupReader) resolveBoth(groups merge.Groups) error {
	w := &r.window
	groups, err := r.orderVersions(groups)
	if err != nil {
		return err
	}
	if r.engine.Folds() {
		levels := w.ofParts(func(p part) int32 { return p.file.Level })
		groups.Level = func(row int32) int32 { return levels[row] }
	}
	kinds, err := w.engineInputs(true)
	if err != nil {
		return err
	}
	if r.job.Changes != nil {
		versions := change.Versions{Groups: groups, Lives: r.lives(), Kinds: kinds, Control: w.decoded}
		if err := r.finder.Find(w.arena, versions); err != nil {
			return err
		}
		if r.firstWins {
			// Java logs a first row as it was written, even as a +U.
			column.Gather(r.finder.Kinds, kinds, r.finder.Rows)
		}
	}
	if r.job.Rows == nil {
		return nil
	}
	return r.engine.Resolve(&w.result, groups, kinds, w.decoded, r.job.KeepRetractions)
}

// lives shows the new rows as those of one commit, and the others as having been there before it.
func (r *lookupReader) lives() []change.Life {
	w := &r.window
	lives := column.Make[change.Life](w.arena, w.size)
	for i, end := range w.ends() {
		life := change.Life{From: change.Start, To: change.Never}
		if r.roleOf(w.parts[i]) == newRow {
			life.From = change.After(0)
		}
		column.Fill(lives[end-w.parts[i].count:end], life)
	}
	return lives
}

// gather decodes each column once, for both the output and the changes.
func (r *lookupReader) gather(rows, changes *column.Batch) error {
	rows.Rows, changes.Rows = len(r.window.result.Rows), len(r.finder.Rows)
	if rows.Rows+changes.Rows == 0 {
		return nil
	}
	return r.spread(r.ctx, len(r.Fields), r.storedRows, func(i int) error {
		return r.output(rows.Columns[i], changes.Columns[i], r.Fields[i])
	})
}

// deliver hands the job all that came of a window.
func (r *lookupReader) deliver(rows, changes *column.Batch) (err error) {
	for _, p := range r.replaced {
		r.job.Replaced(r.older[p.file.File], p.rows)
	}
	if rows.Rows > 0 {
		err = r.job.Rows(rows)
	}
	if err == nil && changes.Rows > 0 {
		err = r.job.Changes(changes, r.finder.Updates)
	}
	return err
}

// output adds a column's values to the output and to the changes. It may run for several columns at once.
func (r *lookupReader) output(rows, changes *column.Vector, field types.Field) (err error) {
	w, result, found := &r.window, &r.window.result, &r.finder
	switch constant := r.constants[field.ID]; {
	case isKind(field.ID):
		AppendKinds(rows, result.Kinds, len(result.Rows))
		AppendKinds(changes, found.Kinds, len(found.Rows))
		return nil
	case constant != nil:
		w.repeat(rows, constant, len(result.Rows))
		w.repeat(changes, constant, len(found.Rows))
		return nil
	}
	stored := w.decoded(field.ID)
	if stored == nil {
		stored = column.New(w.arena, field.Type)
		defer stored.Release()
		err = w.decode(stored, field.ID, w.parts)
	}
	if err == nil && len(result.Rows) > 0 {
		err = result.AppendColumn(rows, stored, field)
	}
	if err == nil && len(found.Rows) > 0 {
		err = found.AppendColumn(w.arena, changes, stored, field)
	}
	return err
}
