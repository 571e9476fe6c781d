package deletions

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/deletionvector"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Edit is some changes to a table's deletion vectors. Its zero value is empty. It is not safe for concurrent use.
type Edit struct {
	buckets map[manifest.Bucket]*bucketEdit
}

// bucketEdit goes by the names of data files.
type bucketEdit struct {
	marked  map[string]column.Ranges
	dropped map[string]bool
	moved   map[string]destination
	// live has the number of rows of each file that the state has in the bucket, and indexes its index files of vectors.
	live    map[string]int64
	indexes []manifest.IndexEntry
}

// destination is a position in a data file.
type destination struct {
	name     string
	position int64
}

func (e *Edit) of(bucket manifest.Bucket) *bucketEdit {
	if e.buckets == nil {
		e.buckets = map[manifest.Bucket]*bucketEdit{}
	}
	if e.buckets[bucket] == nil {
		e.buckets[bucket] = &bucketEdit{
			marked: map[string]column.Ranges{}, dropped: map[string]bool{}, moved: map[string]destination{},
		}
	}
	return e.buckets[bucket]
}

// Mark hides some rows of a file. They are counted from the file's first row, hidden ones included.
func (e *Edit) Mark(file *manifest.Entry, rows column.Ranges) {
	if len(rows) > 0 {
		marked := e.of(file.Bucket).marked
		marked[file.File.Name] = marked[file.File.Name].Union(rows)
	}
}

// Drop removes the vector, if there is one, of a file that the same commit removes. It outweighs Mark.
func (e *Edit) Drop(file *manifest.Entry) { e.of(file.Bucket).dropped[file.File.Name] = true }

// Move is Drop for a file whose rows, hidden ones included, go to a new file from some position on. They stay hidden.
func (e *Edit) Move(from, to *manifest.Entry, position int64) {
	e.Drop(from)
	e.of(from.Bucket).moved[from.File.Name] = destination{to.File.Name, position}
}

// Writer writes the deletion vectors of one table.
type Writer struct {
	store   *meta.Store
	factory *filewrite.Factory
	// enabled says that readers heed vectors, and wide that those are of 64 bits.
	enabled, wide bool
	// hasBuckets is false for an append table without any. Only there does an index file end at targetBytes.
	hasBuckets  bool
	targetBytes int64
}

// NewWriter returns a writer whose index files belong to a factory, so that its Settle deletes them after a failure.
func NewWriter(store *meta.Store, schema *spec.Schema, factory *filewrite.Factory) (*Writer, error) {
	r := store.Options(schema).Reader()
	return &Writer{
		store: store, factory: factory,
		enabled:     option.DeletionVectors.In(schema.Options),
		wide:        option.DeletionVectors64.In(schema.Options),
		hasBuckets:  schema.HasPrimaryKey() || option.Bucket.In(schema.Options) > 0,
		targetBytes: option.VectorFileSize.Get(r),
	}, r.Err()
}

// Write writes the index files that an edit needs, and returns the entries that put them in place of a state's.
// The edit's partitions must be in the state's scope.
//
// It returns fault.CommitConflict if the state lacks a file that has marks, or hides a marked row already.
func (w *Writer) Write(ctx context.Context, state *commit.State, edit *Edit) ([]manifest.IndexEntry, error) {
	edit.lookAt(state)
	buckets := slices.SortedFunc(maps.Keys(edit.buckets), func(a, b manifest.Bucket) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Number, b.Number))
	})
	entries, err := parallel.Map(ctx, buckets, w.store.FS.Concurrency(),
		func(ctx context.Context, bucket manifest.Bucket) ([]manifest.IndexEntry, error) {
			return w.writeBucket(ctx, bucket, edit.buckets[bucket])
		})
	return slices.Concat(entries...), err
}

// lookAt notes what a state has in each bucket of the edit.
func (e *Edit) lookAt(state *commit.State) {
	for _, b := range e.buckets {
		b.live, b.indexes = map[string]int64{}, nil
	}
	for _, p := range state.Partitions {
		for i := range p.Files {
			if b := e.buckets[p.Files[i].Bucket]; b != nil {
				b.live[p.Files[i].File.Name] = p.Files[i].File.Rows
			}
		}
		for _, index := range p.Indexes {
			if b := e.buckets[index.Bucket]; b != nil && index.Type == manifest.DeletionVectorIndex {
				b.indexes = append(b.indexes, index)
			}
		}
	}
}

// keeps reports whether a file is in the table after the commit.
func (b *bucketEdit) keeps(name string) bool {
	_, isLive := b.live[name]
	return isLive && !b.dropped[name]
}

// needs reports whether a file's vector is in the table after the commit, perhaps under another name.
func (b *bucketEdit) needs(name string) bool {
	_, isMoved := b.moved[name]
	return isMoved || b.keeps(name)
}

// move gives the vectors of the moved files to their destinations.
func (b *bucketEdit) move(vectors map[string]column.Ranges) {
	for name, to := range b.moved {
		rows := vectors[name]
		delete(vectors, name)
		for i := range rows {
			rows[i].Start, rows[i].End = rows[i].Start+to.position, rows[i].End+to.position
		}
		if len(rows) > 0 {
			vectors[to.name] = vectors[to.name].Union(rows)
		}
	}
}

// touches reports whether the edit changes a vector, or finds that its file is gone.
func (b *bucketEdit) touches(vector manifest.DeletionVector) bool {
	return len(b.marked[vector.DataFile]) > 0 || !b.keeps(vector.DataFile)
}

func (w *Writer) writeBucket(
	ctx context.Context, bucket manifest.Bucket, b *bucketEdit,
) ([]manifest.IndexEntry, error) {
	var entries []manifest.IndexEntry
	vectors := map[string]column.Ranges{}
	isTouched := func(index manifest.IndexEntry) bool { return slices.ContainsFunc(index.Vectors, b.touches) }
	replacesAll := w.hasBuckets && (len(b.marked) > 0 || slices.ContainsFunc(b.indexes, isTouched))
	for _, index := range b.indexes {
		if !replacesAll && !isTouched(index) {
			continue
		}
		if err := w.read(ctx, &index, b.needs, vectors); err != nil {
			return nil, err
		}
		index.Kind = manifest.Delete
		entries = append(entries, index)
	}
	for name, rows := range b.marked {
		if err := w.checkMarks(b, name, vectors[name]); err != nil {
			return nil, err
		}
		if b.keeps(name) {
			vectors[name] = vectors[name].Union(rows)
		}
	}
	b.move(vectors)
	added, err := w.writeIndexes(ctx, bucket, vectors)
	return append(entries, added...), err
}

func (w *Writer) checkMarks(b *bucketEdit, name string, hidden column.Ranges) error {
	marked := b.marked[name]
	rows, isLive := b.live[name]
	switch {
	case !w.enabled:
		return fault.InvalidArgument.Errorf("%s lacks the option %s, so its readers would ignore a deletion vector",
			w.store, option.DeletionVectors.Key)
	case !isLive, len(hidden.Intersect(marked)) > 0:
		return fault.CommitConflict.Errorf("another writer changed the same rows of the file %s of %s, so nothing was "+
			"committed; try again", name, w.store)
	case marked[0].Start < 0 || marked[len(marked)-1].End > rows:
		return fault.InvalidArgument.Errorf("a row to delete lies outside the file %s, which has %d rows", name, rows)
	default:
		return nil
	}
}

// Hidden returns the rows that the vectors of some index files hide, by the names of their data files.
func (w *Writer) Hidden(ctx context.Context, indexes []manifest.IndexEntry) (map[string]column.Ranges, error) {
	vectors := map[string]column.Ranges{}
	for i := range indexes {
		if err := w.read(ctx, &indexes[i], func(string) bool { return true }, vectors); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// read adds the wanted vectors of an index file to a map.
func (w *Writer) read(
	ctx context.Context, index *manifest.IndexEntry, wanted func(name string) bool, vectors map[string]column.Ranges,
) error {
	stored := slices.DeleteFunc(slices.Clone(index.Vectors), func(v manifest.DeletionVector) bool {
		return !wanted(v.DataFile)
	})
	if len(stored) == 0 {
		return nil
	}
	paths, err := w.factory.Layout().IndexPaths(index)
	if err != nil {
		return err
	}
	_, err = datafile.FirstFound(paths, func(path string) (struct{}, error) {
		file, err := w.store.FS.Open(ctx, path, index.Size)
		if err != nil {
			return struct{}{}, err
		}
		defer func() { _ = file.Close() }()
		for _, one := range stored {
			vector, err := deletionvector.Read(ctx, file, one)
			if err != nil {
				return struct{}{}, fault.Damaged(path, err)
			}
			vectors[one.DataFile] = vector.Deleted()
		}
		return struct{}{}, nil
	})
	return err
}

func (w *Writer) writeIndexes(
	ctx context.Context, bucket manifest.Bucket, vectors map[string]column.Ranges,
) (entries []manifest.IndexEntry, err error) {
	for names := slices.Sorted(maps.Keys(vectors)); len(names) > 0; {
		file := deletionvector.IndexFile{Wide: w.wide}
		for len(names) > 0 && (w.hasBuckets || int64(len(file.Data)) <= w.targetBytes) {
			if err := file.Add(names[0], vectors[names[0]]); err != nil {
				return nil, err
			}
			names = names[1:]
		}
		entry, err := w.factory.WriteIndex(ctx, bucket, file.Data)
		if err != nil {
			return nil, err
		}
		entry.Type, entry.Rows, entry.Vectors = manifest.DeletionVectorIndex, int64(len(file.Vectors)), file.Vectors
		entries = append(entries, entry)
	}
	return entries, nil
}
