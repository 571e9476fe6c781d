package write

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// evolvingTarget is the dml.Target of a table with data evolution. An update leaves its rows where they are: their
// range gets one more file, with all rows of the columns that changed.
//
// The new values wait in memory until the statement ends or write-buffer-size is reached. A commit gives a range at
// most one such file, since two would have the same sequence number; so a later one takes over the earlier's columns.
type evolvingTarget struct {
	*appendTarget
	// patches go by the names of their ranges' anchors.
	patches map[string]patch
	arena   *column.Arena
}

// patch has the new values in one range, by their columns' positions in the schema.
type patch map[int]*cells

// cells are some values of one column, and the positions of their rows.
type cells struct {
	positions []int64
	values    *column.Vector
}

// NeedsWholeRows implements dml.Patcher. A row is written again whole if it may change its partition, or has no id yet.
func (t *evolvingTarget) NeedsWholeRows(set []string) bool {
	isPartition := func(name string) bool { return slices.Contains(t.schema.PartitionKeys, name) }
	lacksIDs := func(e manifest.Entry) bool { return e.File.FirstRowID == nil }
	return slices.ContainsFunc(set, isPartition) || slices.ContainsFunc(t.view().all().Files, lacksIDs)
}

func (t *evolvingTarget) Update(ctx context.Context, batch *column.Batch, rows []int32, values []*column.Vector) error {
	// inColumn has the positions at which each column changes.
	inColumn, changes, moves := map[int][]int32{}, make([]bool, len(rows)), make([]bool, len(rows))
	for at, field := range t.schema.Fields {
		if values[at] == nil {
			continue
		}
		inColumn[at] = differing(batch, rows, values, func(other int) bool { return other == at })
		isPartition := slices.Contains(t.schema.PartitionKeys, field.Name)
		for _, i := range inColumn[at] {
			changes[i], moves[i] = true, moves[i] || isPartition || t.fileOf(batch, rows[i]).FirstRowID == nil
		}
	}
	t.counts.updated += int64(column.CountTrue(changes))
	for at, positions := range inColumn {
		t.note(batch, rows, at, values[at], slices.DeleteFunc(positions, func(i int32) bool { return moves[i] }))
	}
	if moved := column.Selected(nil, moves); len(moved) > 0 {
		t.take(batch, picked(rows, moved))
		if err := t.add(ctx, t.updated(batch, rows, values, moved)); err != nil {
			return err
		}
	}
	if int64(t.arena.Size()) > t.bufferBytes {
		return t.writePatches(ctx)
	}
	return nil
}

// note keeps the values at some positions of an update of one column.
func (t *evolvingTarget) note(batch *column.Batch, rows []int32, at int, values *column.Vector, positions []int32) {
	splits := splitsOf(batch)
	for len(positions) > 0 {
		anchor := t.fileOf(batch, rows[positions[0]]).Name
		if t.patches[anchor] == nil {
			t.patches[anchor] = patch{}
		}
		if t.patches[anchor][at] == nil {
			t.patches[anchor][at] = &cells{values: column.New(t.arena, values.Type)}
		}
		noted, count := t.patches[anchor][at], 0
		for ; count < len(positions) && splits[rows[positions[count]]] == splits[rows[positions[0]]]; count++ {
			_, position := t.place(batch, rows[positions[count]])
			noted.positions = column.Grow(t.arena, noted.positions, 1)
			noted.positions = append(noted.positions, position)
		}
		noted.values.AppendTaken(values, positions[:count])
		positions = positions[count:]
	}
}

// writePatches moves the waiting values into files.
func (t *evolvingTarget) writePatches(ctx context.Context) error {
	if len(t.patches) == 0 {
		return nil
	}
	ranges := t.rangesWhere(func(anchor *manifest.Entry) bool { return t.patches[anchor.File.Name] != nil })
	for _, rows := range ranges {
		if err := t.admit(ctx, rows, t.patches[rows.Anchor().File.Name]); err != nil {
			return err
		}
	}
	outdated := map[string][]manifest.Entry{}
	for _, rows := range ranges {
		files, replaced, err := t.writeBlobPatches(ctx, rows, t.patches[rows.Anchor().File.Name])
		if err != nil {
			return err
		}
		t.stored.add(rows.partition, files...)
		for _, name := range replaced {
			outdated[name] = nil
		}
	}
	ranges = slices.DeleteFunc(ranges, func(rows storedRange) bool { return len(t.patches[rows.Anchor().File.Name]) == 0 })
	files, err := parallel.Map(ctx, ranges, parallel.CPUs(),
		func(ctx context.Context, rows storedRange) ([]manifest.Entry, error) {
			return t.writePatch(ctx, rows, t.patches[rows.Anchor().File.Name])
		})
	if err != nil {
		return err
	}
	for i, rows := range ranges {
		if earlier := pendingPatch(rows.Range); earlier != nil {
			outdated[earlier.File.Name] = nil
		}
		if t.setsVectorFiles(t.patches[rows.Anchor().File.Name]) {
			for _, e := range vectorFilesOf(rows) {
				outdated[e.File.Name] = nil
			}
		}
		t.stored.add(rows.partition, files[i]...)
	}
	t.replaceFiles(outdated)
	clear(t.patches)
	t.arena.Free()
	return nil
}

// admit refuses a patch that would not read as it is meant, and notes which columns of which rows it changes.
func (t *evolvingTarget) admit(ctx context.Context, rows storedRange, p patch) error {
	if err := t.checkWhole(rows); err != nil {
		return err
	}
	if t.setsVectorFiles(p) {
		if err := t.checkVectorsAreApart(ctx, rows); err != nil {
			return err
		}
	}
	change := changedColumns{partition: rows.partition, first: rows.First, end: rows.End}
	for _, at := range slices.Sorted(maps.Keys(p)) {
		change.fields = append(change.fields, t.schema.Fields[at])
	}
	t.patched = append(t.patched, change)
	_, err := t.outdatedIndexes(t.base, []changedColumns{change})
	return err
}

// pendingPatch returns the file that the draft has already given a range, or nil.
func pendingPatch(rows rowid.Range) *manifest.Entry {
	if newest := rows.Ordinary()[0]; newest.File.MaxSequence == rowid.Pending {
		return newest
	}
	return nil
}

func (t *evolvingTarget) writePatch(ctx context.Context, rows storedRange, p patch) ([]manifest.Entry, error) {
	var carried []string
	if earlier := pendingPatch(rows.Range); earlier != nil {
		carried = earlier.File.WriteColumns
		if carried == nil {
			carried = types.Names(rowid.OrdinaryFields(t.schema))
		}
	}
	var fields []types.Field
	var splices []*splice
	setsVectors := t.setsVectorFiles(p)
	for at, field := range t.schema.Fields {
		if p[at] != nil || slices.Contains(carried, field.Name) || (setsVectors && field.Type.IsVector()) {
			fields, splices = append(fields, field), append(splices, newSplice(p[at]))
		}
	}
	out, err := t.factory.StartRange(rows.target(manifest.SourceAppend), fields, filewrite.RowRange{
		FirstRowID: rows.First, MinSequence: rowid.Pending, MaxSequence: rowid.Pending,
	})
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	var done int64
	// With no deletion vector given, the hidden rows come too.
	err = keyReader{t.store, t.schema}.eachBatch(ctx, rows.Entries(), nil, scan.Query{Fields: fields},
		func(batch *column.Batch) error {
			for i, s := range splices {
				batch.Columns[i] = s.into(batch.Arena, batch.Columns[i], done)
			}
			done += int64(batch.Rows)
			return out.Write(ctx, batch.Columns, nil)
		})
	if err != nil {
		return nil, err
	}
	return out.Close(ctx)
}

// splice puts some cells among a column's old values.
type splice struct {
	*cells
	// waiting has the cells that are yet to come, in the order of their rows.
	waiting []int32
}

// newSplice takes nil for a column that stays as it is.
func newSplice(c *cells) *splice {
	if c == nil {
		return &splice{}
	}
	s := &splice{cells: c, waiting: column.FirstRows(len(c.positions))}
	if !slices.IsSorted(c.positions) {
		slices.SortFunc(s.waiting, func(a, b int32) int { return cmp.Compare(c.positions[a], c.positions[b]) })
	}
	return s
}

// into returns the new values of the next rows, of which the first is at a position.
func (s *splice) into(arena *column.Arena, old *column.Vector, first int64) *column.Vector {
	count := 0
	for count < len(s.waiting) && s.positions[s.waiting[count]] < first+int64(old.Len) {
		count++
	}
	if count == 0 {
		return old
	}
	taken := column.FirstRows(old.Len)
	for i, cell := range s.waiting[:count] {
		taken[s.positions[cell]-first] = int32(old.Len + i)
	}
	old.AppendTaken(s.values, s.waiting[:count])
	s.waiting = s.waiting[count:]
	return column.Take(arena, old, taken)
}
