package filewrite

import (
	"context"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fileindex"
	"github.com/paimon-go/paimon_go/gocore/format/parquetwrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Target says what some files are.
type Target struct {
	Bucket       manifest.Bucket
	TotalBuckets int32
	Level        int32
	Source       manifest.Source
	Changelog    bool
	// FirstSequence numbers the first row of an append table, whose files do not store the numbers.
	FirstSequence int64
	// CopiesBlobs has even a compaction write the blobs of a primary-key table to new packs.
	CopiesBlobs bool
}

// Rolling writes rows to one file after another, each of about the target size.
type Rolling struct {
	factory *Factory
	target  Target
	plan    *plan
	done    []manifest.Entry
	// vectors is nil unless those go to files of their own. name, unless empty, is that of the next file.
	vectors *vectorFiles
	name    string
	// blobs is nil unless an append table has such, and packs unless a primary-key table has.
	blobs *blobFiles
	packs *packs

	// These describe the open file, if parquet is not nil.
	out      storage.Writer
	parquet  *parquetwrite.Writer
	file     manifest.DataFile
	external string
	// indexes is nil if the file gets none.
	indexes *fileindex.Builder
}

// Start returns a writer that has no file yet. The caller ends with Abort, even after Close.
func (f *Factory) Start(target Target) (*Rolling, error) {
	if f.hasVectorFiles(f.schema.Fields) || slices.ContainsFunc(f.schema.Fields, f.isInBlobFiles) {
		return f.StartColumns(target, f.schema.Fields)
	}
	p, err := f.planFor(target)
	return &Rolling{factory: f, target: target, plan: p, packs: f.newPacks()}, err
}

// The size of a file is looked at after each stretch of this many rows. Wide rows make it shorter than the least.
const (
	leastStretchBytes = 4 << 20

	leastStretch = 1000
	mostStretch  = 120_000
)

// Write adds the selected rows of some columns, which follow the schema's StoredFields; without a selection, all rows.
// Those of a primary-key table come in key order. ctx must last until the file is closed.
func (w *Rolling) Write(ctx context.Context, columns []*column.Vector, selection []int32) error {
	if w.packs != nil {
		return w.writeWithPacks(ctx, columns, selection)
	}
	if w.blobs != nil {
		w.blobs.columns, columns = columnsAt(columns, w.blobs.sources), columnsAt(columns, w.blobs.others)
	}
	if w.vectors != nil {
		return w.writeWithVectors(ctx, columns, selection)
	}
	return w.inStretches(ctx, columns, selection, func(start, end int) error {
		return w.writeStretch(ctx, columns, selection, start, end)
	})
}

// inStretches has some rows written a stretch at a time, each to a file that is open and has room for it.
func (w *Rolling) inStretches(
	ctx context.Context, columns []*column.Vector, selection []int32, write func(start, end int) error,
) error {
	rows, size := columns[0].Len, 0
	for _, v := range columns {
		size += v.Size()
	}
	rowBytes := int64(size/max(rows, 1) + 1)
	least := min(leastStretch, leastStretchBytes/rowBytes+1)
	if selection != nil {
		rows = len(selection)
	}
	for start := 0; start < rows; {
		if w.parquet == nil {
			if err := w.open(ctx); err != nil {
				return err
			}
		}
		room := w.plan.parquet.RowGroupBytes
		for _, part := range w.parts() {
			room = min(room, part.room())
		}
		end := min(rows, start+int(min(max(room/rowBytes, least), mostStretch, w.plan.maxRows-w.file.Rows)))
		end, err := w.writeBlobs(ctx, selection, start, end)
		if err != nil {
			return err
		}
		if err := write(start, end); err != nil {
			return err
		}
		if err := w.finishIfFull(ctx); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// parts returns the writer itself, and that of its vector files if it has any.
func (w *Rolling) parts() []*Rolling {
	if w.vectors == nil {
		return []*Rolling{w}
	}
	return []*Rolling{w, w.vectors.Rolling}
}

// room returns the bytes that the file can still take.
func (w *Rolling) room() int64 {
	if w.parquet == nil {
		return w.plan.targetBytes
	}
	return w.plan.targetBytes - w.parquet.Size()
}

func (w *Rolling) writeStretch(ctx context.Context, columns []*column.Vector, selection []int32, start, end int) error {
	stored := columnsAt(columns, w.plan.sources)
	if err := w.shredVariants(stored, selection, start); err != nil {
		return err
	}
	if err := w.parquet.Write(ctx, stored, selection, start, end); err != nil {
		return err
	}
	if err := w.note(columns, selection, start, end); err != nil || w.indexes == nil {
		return err
	}
	return w.indexes.Add(ctx, columns, selection, start, end)
}

func (w *Rolling) finishIfFull(ctx context.Context) error {
	full, err := w.parquet.Reaches(ctx, w.plan.targetBytes)
	if err == nil && !full {
		full, err = w.vectors.areFull(ctx)
	}
	if err == nil && (full || w.blobs.areFull() || w.file.Rows == w.plan.maxRows) {
		return w.finish(ctx)
	}
	return err
}

func (w *Rolling) open(ctx context.Context) error {
	f := w.factory
	dir, external, err := f.nextDir(w.target.Bucket)
	if err != nil {
		return err
	}
	name, path, err := w.reserve(dir)
	if err != nil {
		return err
	}
	w.out, err = f.store.FS.Create(ctx, path)
	if err != nil {
		return err
	}
	w.parquet = parquetwrite.New(w.out, w.plan.stored, w.plan.parquet)
	w.file = manifest.DataFile{
		Name: name, SchemaID: f.schema.ID, Level: w.target.Level, Source: w.target.Source, Retractions: new(int64),
		MinKey: binaryrow.Empty, MaxKey: binaryrow.Empty,
	}
	w.indexes, w.external = w.plan.indexes.Start(), external
	if external != "" {
		w.file.ExternalPath = storage.Join(external, name)
	}
	return nil
}

func (w *Rolling) reserve(dir string) (name, path string, err error) {
	if w.name != "" {
		return w.name, w.factory.reserveNamed(dir, w.name), nil
	}
	return w.factory.reserve(dir, w.plan.prefix, w.plan.suffix)
}

// note records what the manifest says of rows that were just written.
func (w *Rolling) note(columns []*column.Vector, selection []int32, start, end int) (err error) {
	isFirst := w.file.Rows == 0
	w.file.Rows += int64(end - start)
	if len(w.plan.keys) == 0 {
		return nil
	}
	rowAt := func(i int) int {
		if selection != nil {
			return int(selection[i])
		}
		return i
	}
	kinds, retractions := columns[len(columns)-1].Data, 0
	for i := start; i < end; i++ {
		if types.RowKind(kinds[rowAt(i)]).Retracts() {
			retractions++
		}
	}
	*w.file.Retractions += int64(retractions)
	if isFirst {
		w.file.MinKey, err = w.keyAt(columns, rowAt(start))
		if err != nil {
			return err
		}
	}
	w.file.MaxKey, err = w.keyAt(columns, rowAt(end-1))
	return err
}

func (w *Rolling) keyAt(columns []*column.Vector, row int) (binaryrow.Row, error) {
	fields, values := make([]types.Field, len(w.plan.keys)), make([]types.Value, len(w.plan.keys))
	for i, key := range w.plan.keys {
		fields[i], values[i] = key.field, columns[key.source].Value(row)
	}
	return binaryrow.Encode(fields, values)
}

func (w *Rolling) finish(ctx context.Context) (err error) {
	if err := w.parquet.Close(ctx); err != nil {
		return err
	}
	file := w.file
	file.Size, file.CreatedMillis = w.parquet.Size(), new(time.Now().UnixMilli())
	file.KeyStats, _, err = w.plan.stats(w.parquet, w.plan.keys, false)
	if err != nil {
		return err
	}
	file.ValueStats, file.ValueStatsColumns, err = w.plan.stats(w.parquet, w.plan.values, w.plan.dense)
	if err != nil {
		return err
	}
	file.MinSequence, file.MaxSequence = w.target.FirstSequence, w.target.FirstSequence+file.Rows-1
	if len(w.plan.keys) > 0 {
		sequence := w.parquet.Stats(w.plan.positions[len(w.plan.values)])
		file.MinSequence, _ = sequence.Min.(int64)
		file.MaxSequence, _ = sequence.Max.(int64)
	}
	w.plan.describeRows(&file, w.parquet)
	if w.indexes != nil {
		if err := w.factory.storeIndexes(ctx, w.indexes, &file); err != nil {
			return err
		}
		w.indexes = nil
	}
	if err := w.storeReferences(ctx, &file); err != nil {
		return err
	}
	if err := w.out.Close(); err != nil {
		return err
	}
	w.parquet.Free()
	w.parquet, w.target.FirstSequence = nil, w.target.FirstSequence+file.Rows
	w.done = append(w.done, manifest.Entry{Bucket: w.target.Bucket, TotalBuckets: w.target.TotalBuckets, File: file})
	if err := w.endBlobFiles(); err != nil {
		return err
	}
	beside, err := w.vectors.end(ctx)
	w.done = append(w.done, beside...)
	return err
}

// Buffered estimates the memory that Flush would free.
func (w *Rolling) Buffered() int64 {
	if w == nil || w.parquet == nil {
		return 0
	}
	var size int64
	for _, part := range w.parts() {
		size += part.parquet.Buffered()
	}
	return size
}

// Flush moves the rows so far from memory to the open file.
func (w *Rolling) Flush(ctx context.Context) error {
	if w.parquet == nil {
		return nil
	}
	for _, part := range w.parts() {
		if err := part.parquet.EndRowGroup(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close makes the last file durable, and returns an entry that adds each file.
func (w *Rolling) Close(ctx context.Context) ([]manifest.Entry, error) {
	if w.parquet != nil {
		if err := w.finish(ctx); err != nil {
			return nil, err
		}
	}
	if err := w.packs.endPack(); err != nil {
		return nil, err
	}
	return w.done, nil
}

// Abort drops the open file, if there is one.
func (w *Rolling) Abort() {
	if w != nil {
		w.blobs.abort()
		w.packs.abort()
	}
	if w != nil && w.vectors != nil {
		w.vectors.Abort()
	}
	if w != nil && w.parquet != nil {
		w.parquet.Free()
		w.out.Abort()
		w.parquet = nil
	}
}
