package erasure

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Under row tracking a row's id is its key. Each branch gives out the same ids, so only our own add to the erased ones.

func (e *Eraser) tracksRows() bool { return rowid.IsTracked(e.own.Latest) }

// givesKeys reports whether the keys of a file's matching rows are those that the table knows them by.
func (e *Eraser) givesKeys(f *storedFile) bool {
	if e.tracksRows() {
		return f.branch == e.own && rowid.HasIDs(&f.File)
	}
	return e.hasKeys()
}

// idBounds returns the ids of a file that does not store them, or bounds that say nothing.
func idBounds(f *storedFile) types.Bounds {
	if f.File.FirstRowID == nil {
		return types.Bounds{}
	}
	return types.Bounds{Min: *f.File.FirstRowID, Max: *f.File.FirstRowID + f.File.Rows - 1, NoNulls: true}
}

func appendIDs(dst *column.Vector, first int64, rows column.Ranges) {
	for _, stretch := range rows {
		ids := column.ExtendValues[int64](dst, int(stretch.End-stretch.Start))
		for i := range ids {
			ids[i] = first + stretch.Start + int64(i)
		}
	}
}

// judgeGlobalIndex goes by the rows that an index was built of, since its own format is not read. It is clean only if
// all of them are still stored, and none is erased.
func (s *Survey) judgeGlobalIndex(index *manifest.GlobalIndex) Trace {
	e := s.eraser
	if index == nil || !e.tracksRows() {
		return Unread
	}
	if e.covers(index) {
		return Found
	}
	unseen := column.Span(index.FirstRowID, index.LastRowID+1)
	for _, file := range s.ofKinds(liveness.Data) {
		if first := file.Entry.File.FirstRowID; first != nil {
			unseen = unseen.Without(column.Span(*first, *first+file.Entry.File.Rows))
		}
	}
	if len(unseen) > 0 {
		return Unread
	}
	return Clean
}

func (e *Eraser) covers(index *manifest.GlobalIndex) bool {
	return e.tracksRows() && slices.ContainsFunc(column.Values[int64](e.keys.values[0]), func(id int64) bool {
		return index.FirstRowID <= id && id <= index.LastRowID
	})
}

// staleGlobalIndexes returns the entries that drop every global index of each partition in which one is not clean. The
// parts of an index go together, or a search would miss the rows of those that went.
func (c *scrub) staleGlobalIndexes(state *commit.State) (dropped []manifest.IndexEntry) {
	for _, p := range state.Partitions {
		isStale := func(index manifest.IndexEntry) bool {
			return index.Global != nil && (c.uncleanIndexes[index.Name] || c.covers(index.Global))
		}
		if !slices.ContainsFunc(p.Indexes, isStale) {
			continue
		}
		for _, index := range p.Indexes {
			if index.Global != nil {
				index.Kind = manifest.Delete
				dropped = append(dropped, index)
			}
		}
	}
	return dropped
}

// inErasedRanges returns all files of the ranges that lose a row. A dedicated file may hold none that goes.
func (c *scrub) inErasedRanges(files []*storedFile, erased []column.Ranges) map[*manifest.Entry]bool {
	if !rowid.Evolves(c.schema) {
		return nil
	}
	byBucket, loses := map[manifest.Bucket][]*manifest.Entry{}, map[*manifest.Entry]bool{}
	for i, f := range files {
		byBucket[f.Bucket], loses[f.Entry] = append(byBucket[f.Bucket], f.Entry), len(erased[i]) > 0
	}
	chosen := map[*manifest.Entry]bool{}
	for _, entries := range byBucket {
		for _, rows := range rowid.Ranges(entries) {
			if slices.ContainsFunc(rows.Files, func(e *manifest.Entry) bool { return loses[e] }) {
				for _, e := range rows.Files {
					chosen[e] = true
				}
			}
		}
	}
	return chosen
}

// unitsOf groups the files that are rewritten together: under data evolution those of a range, with its anchor first.
func (c *scrub) unitsOf(inputs []*storedFile) (units [][]manifest.Entry, _ error) {
	var entries []manifest.Entry
	for _, f := range inputs {
		entries = append(entries, *f.Entry)
	}
	if !rowid.Evolves(c.schema) {
		return slices.Collect(slices.Chunk(entries, 1)), nil
	}
	for _, rows := range rowid.RangesOf(entries) {
		if !rows.HasIDs() || !rows.IsWhole() {
			return nil, fault.Unsupported.Errorf("the file %s has rows without ids, or only part of a range of them; "+
				"overwrite its partition first", rows.Files[0].File.Name)
		}
		anchor := *rows.Anchor()
		others := slices.DeleteFunc(rows.Entries(), func(e manifest.Entry) bool { return e.File.Name == anchor.File.Name })
		units = append(units, append([]manifest.Entry{anchor}, others...))
	}
	return units, nil
}

// splitRange is rewrite under data evolution. There a row's id is its place, so each stretch that stays
// becomes a range.
func (c *scrub) splitRange(
	ctx context.Context, files []manifest.Entry, dropped column.Ranges,
) (outputs []manifest.Entry, err error) {
	whole, fields := rowid.RangesOf(files)[0], c.schema.Fields
	least, greatest := whole.Sequences()
	rows, err := scan.QueryStored(ctx, c.store, c.schema, files, nil, scan.Query{Fields: fields})
	if err != nil {
		return nil, err
	}
	var out *filewrite.Rolling
	defer func() { out.Abort() }()
	var read int64
	left := column.Span(0, whole.Rows()).Without(dropped)
	err = column.Drain(rows, func(batch *column.Batch) (err error) {
		first := read
		read += int64(batch.Rows)
		for len(left) > 0 && left[0].Start < read {
			if out == nil {
				ids := filewrite.RowRange{FirstRowID: whole.First + left[0].Start, MinSequence: least, MaxSequence: greatest}
				out, err = c.factory.StartRange(targetOf(&files[0]), fields, ids)
				if err != nil {
					return err
				}
			}
			part := column.FirstRows(batch.Rows)[max(left[0].Start, first)-first : min(left[0].End, read)-first]
			if err := out.Write(ctx, batch.Columns, part); err != nil || left[0].End > read {
				return err
			}
			written, err := out.Close(ctx)
			if err != nil {
				return err
			}
			outputs, out, left = append(outputs, written...), nil, left[1:]
		}
		return nil
	})
	if err == nil && read != whole.Rows() {
		err = fault.Internal.Errorf("%s gave %d of its %d rows", files[0].File.Name, read, whole.Rows())
	}
	return outputs, err
}
