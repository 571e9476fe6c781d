package write

import (
	"cmp"
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// flushKeyed writes any buffer as a sorted run, with one row a key. The changelog gets every row.
func (w *writer) flushKeyed(ctx context.Context, t *target) error {
	buffer := t.buffer
	if buffer == nil {
		return nil
	}
	defer t.dropBuffer()
	columns := w.numbered(t, buffer)

	groups := new(merge.Sorter).Sort(w.columnsOf(columns, w.schema.KeyFields()))
	var result merge.Result
	if err := w.engine.Resolve(&result, groups, kindsOf(columns), w.columnOf(columns), true); err != nil {
		return err
	}
	if w.logsChanges {
		changelog := t.Target
		changelog.Changelog = true
		if err := w.writeFiles(ctx, &t.changelog, changelog, columns, groups.Rows); err != nil {
			return err
		}
	}
	if !w.engine.Folds() || groups.Len() == buffer.Rows {
		return w.writeRun(ctx, t, columns, result.Rows)
	}
	runs := []merge.Groups{groups}
	if w.engine.RestartsOnDelete() {
		runs = cutAfterDeletes(groups, kindsOf(columns))
	}
	for _, run := range runs {
		if len(runs) > 1 {
			if err := w.engine.Resolve(&result, run, kindsOf(columns), w.columnOf(columns), true); err != nil {
				return err
			}
		}
		if err := w.writeFolded(ctx, t, columns, &result); err != nil {
			return err
		}
	}
	return nil
}

// cutAfterDeletes gives a key's versions up to its last -D a run of their own, if more follow. Folded into those, the
// -D would be lost, and the stored values that it removes would come back.
func cutAfterDeletes(groups merge.Groups, kinds []types.RowKind) []merge.Groups {
	before, after := merge.Groups{Starts: []int32{0}}, merge.Groups{Starts: []int32{0}}
	add := func(run *merge.Groups, versions []int32) {
		run.Rows = append(run.Rows, versions...)
		run.Starts = append(run.Starts, int32(len(run.Rows)))
	}
	for key := range groups.Len() {
		versions := groups.Versions(key)
		cut := len(versions)
		for cut > 0 && kinds[versions[cut-1]] != types.Delete {
			cut--
		}
		if cut > 0 && cut < len(versions) {
			add(&before, versions[:cut])
			versions = versions[cut:]
		}
		add(&after, versions)
	}
	if before.Len() == 0 {
		return []merge.Groups{groups}
	}
	return []merge.Groups{before, after}
}

// writeFolded writes the rows that the engine has made of a buffer's columns.
func (w *writer) writeFolded(ctx context.Context, t *target, columns []*column.Vector, result *merge.Result) error {
	fields := w.schema.Fields
	merged := column.NewAll(t.buffer.Arena, w.schema.StoredFields())
	for i, field := range fields {
		if err := cmp.Or(ctx.Err(), result.AppendColumn(merged[i], columns[i], field)); err != nil {
			return err
		}
	}
	merged[len(fields)].AppendTaken(columns[len(fields)], result.Rows)
	copy(column.ExtendValues[types.RowKind](merged[len(fields)+1], len(result.Rows)), result.Kinds)
	return w.writeFiles(ctx, &t.files, t.Target, merged, nil)
}

func (w *writer) writeFiles(
	ctx context.Context, entries *[]manifest.Entry, files filewrite.Target, columns []*column.Vector, rows []int32,
) error {
	out, err := w.factory.Start(files)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := out.Write(ctx, columns, rows); err != nil {
		return err
	}
	written, err := out.Close(ctx)
	*entries = append(*entries, written...)
	return err
}
