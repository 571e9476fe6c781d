package scan

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/fileindex"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/internal/rowqueue"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// openFile is a data file that is being read.
type openFile struct {
	*File
	// data is nil if the file's index ruled out every row.
	data columnSource
	// unread is the rows that are neither deleted, pruned nor yet taken.
	unread rowqueue.Queue

	fields  *[stages][]types.Field
	mu      sync.Mutex
	readers [stages]columnReader
	// spilled, if the file was decoded whole and closed, has its rows, numbered afresh.
	spilled map[slot]*spilledColumn
	// shown and hidden are the rows whose lives begin or end by a deletion vector, in a split of Commits.
	shown, hidden []timedRows
}

// columnSource is an open data file, or the pieces of a range. Its methods are as those of a datafile.File.
type columnSource interface {
	Zones(field types.Field, rows column.Ranges) ([]format.Zone, error)
	Reader(fields []types.Field) (columnReader, error)
	Close()
}

type columnReader interface {
	Append(dst *column.Vector, field int, rows column.Ranges) error
	Close()
}

// singleFile is the columnSource of a data file.
type singleFile struct {
	*datafile.File
	tracksRows bool
}

func (f singleFile) Reader(fields []types.Field) (columnReader, error) {
	if f.tracksRows {
		fields = asStored(fields)
	}
	reader, err := f.File.Reader(fields)
	if err != nil {
		return nil, err
	}
	return reader, nil
}

func (r *Reading) openData(ctx context.Context, file *File, schema *spec.Schema) (*datafile.File, error) {
	s := r.source
	source := datafile.Source{Paths: file.Paths, Size: file.Size, Rows: file.Rows, Schema: schema, Options: s.Options}
	data, err := datafile.Open(ctx, s.Store.FS, source)
	if err == nil {
		r.report.countRead(file)
	}
	return data, err
}

func (r *Reading) openFile(ctx context.Context, file *File, how *recipe) (_ *openFile, err error) {
	s := r.source
	schema, err := s.schemas(ctx, file.SchemaID)
	if err != nil {
		return nil, err
	}
	f := &openFile{File: file, fields: &how.fields}
	rows, err := r.indexedRows(ctx, file, schema, how)
	if err != nil {
		return nil, err
	}
	var pieces *joined
	if file.Pieces != nil {
		pieces, err = r.join(ctx, file)
		if err == nil {
			rows, err = pieces.indexedRows(rows, how)
		}
		if err != nil {
			return nil, err
		}
	}
	isNew := r.report.isNew(file)
	if len(rows) == 0 && file.Rows > 0 {
		if isNew {
			r.report.FilesSkippedByIndex.Add(int64(len(file.stored())))
			r.report.RowsSkipped.Add(file.Rows)
		}
		return f, nil
	}
	if pieces != nil {
		f.data = pieces
	} else {
		data, err := r.openData(ctx, file, schema)
		if err != nil {
			return nil, err
		}
		f.data = singleFile{data, s.tracksRows}
	}
	if s.blobs != nil {
		f.data = comparedBlobs{f.data, ctx, s}
	}
	candidates, err := how.pruning.Candidates(rows, func(id int) ([]format.Zone, error) {
		zones, err := f.zones(s.field(id), rows)
		if r.mayLackKeys(file, how) {
			zones = slices.DeleteFunc(zones, func(zone format.Zone) bool { return !zone.NoNulls })
		}
		return zones, err
	})
	if isNew {
		r.report.RowsSkipped.Add(file.Rows - candidates.Count())
	}
	if err == nil {
		err = r.applyVectors(ctx, f, candidates)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// mayLackKeys reports whether a file that is merged may hold retractions with nulls in the table's key columns,
// as older releases wrote them. Pruning one by those columns would bring back the row that it removes.
func (r *Reading) mayLackKeys(file *File, how *recipe) bool {
	return how == &r.merged && file.MayRetract
}

// indexedRows returns the rows that a file's index does not rule out.
func (r *Reading) indexedRows(
	ctx context.Context,
	file *File,
	schema *spec.Schema,
	how *recipe,
) (column.Ranges, error) {
	rows := column.Span(0, file.Rows)
	if r.Positions != nil {
		rows = rows.Intersect(r.Positions)
	}
	if how.pruning == nil || !r.source.Tuning.UseFileIndexes || r.mayLackKeys(file, how) {
		return rows, nil
	}
	stored := func(id int) (types.Field, bool) {
		field := r.source.field(id)
		old, present := datafile.Stored(schema, field)
		return old, present && old.Type.SameValues(field.Type)
	}
	if embedded := file.EmbeddedIndex; len(embedded) > 0 {
		rows, err := fileindex.Candidates(bytes.NewReader(embedded), int64(len(embedded)), how.pruning, stored, rows)
		return rows, fault.Damaged("the embedded index of "+file.Paths[0], err)
	}
	if !storage.IsName(file.IndexName) {
		return rows, nil
	}
	return datafile.FirstFound(file.Paths, func(path string) (column.Ranges, error) {
		dir, _ := storage.Split(path)
		path = storage.Join(dir, file.IndexName)
		index, err := r.source.Store.FS.Open(ctx, path, 0)
		if err != nil {
			return nil, err
		}
		defer func() { _ = index.Close() }()
		rows, err := fileindex.Candidates(index, index.Size(), how.pruning, stored, rows)
		return rows, fault.Damaged(path, err)
	})
}

// append adds some rows of one stored column to dst.
func (f *openFile) append(dst *column.Vector, at slot, rows column.Ranges) error {
	if f.spilled != nil {
		return f.spilled[at].append(dst, rows)
	}
	if at.stage == lifeStage {
		f.appendLives(dst, rows)
		return nil
	}
	reader, err := f.reader(at.stage)
	if err != nil {
		return err
	}
	return reader.Append(dst, at.index, rows)
}

func (f *openFile) reader(stage stage) (_ columnReader, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.readers[stage] == nil {
		f.readers[stage], err = f.data.Reader(f.fields[stage])
	}
	return f.readers[stage], err
}

func (f *openFile) close() {
	if f == nil || f.data == nil {
		return
	}
	for _, reader := range f.readers {
		if reader != nil {
			reader.Close()
		}
	}
	f.data.Close()
	f.data = nil
}

// Probe opens a split's files without decoding them, so that the report counts what their indexes rule out.
func (r *Reading) Probe(ctx context.Context, split *Split) error {
	how := &r.plain
	if r.source.engine != nil && (len(split.Runs) > 1 || split.Diff) {
		how = &r.merged
	}
	for _, file := range split.Files() {
		opened, err := r.openFile(ctx, file, how)
		if err != nil {
			return err
		}
		opened.close()
	}
	return nil
}
