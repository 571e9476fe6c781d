package erasure

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/format/orc"
	"github.com/paimon-go/paimon_go/gocore/format/parquet"
	"github.com/paimon-go/paimon_go/gocore/internal/filetype"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// judgeStrayRows looks for erased keys and for matching rows. The latter add no key: they were never in the table.
func (e *Eraser) judgeStrayRows(ctx context.Context, stray Stray) (Trace, error) {
	readings, err := e.readingsOf(ctx, stray)
	if err != nil {
		return Unread, err
	}
	trace := Unread
	for _, f := range readings {
		found := false
		cause := e.eachMatch(ctx, f, func(_ *window, rows []int32) { found = found || len(rows) > 0 })
		if cause == nil && !found && e.keys.len() > 0 {
			erased, err := e.locate(ctx, f)
			found, cause = len(erased) > 0, err
		}
		// Only its entry said of which rows such a file has some columns.
		mayPatchErased := rowid.Evolves(f.schema) && e.keys.len() > 0 && len(f.File.WriteColumns) < len(f.schema.Fields)
		switch {
		case found:
			return Found, nil
		case mayPass(cause):
			return Unread, cause
		case cause == nil && !mayPatchErased:
			trace = Clean
		}
	}
	return trace, nil
}

// readingsOf returns the ways to read a file that has no entry: one for each schema that may be its own.
func (e *Eraser) readingsOf(ctx context.Context, stray Stray) ([]*storedFile, error) {
	rows, names, err := e.shapeOf(ctx, stray)
	if err != nil {
		return nil, err
	}
	var readings []*storedFile
	// Its bucket is not known. This one only keeps it apart from its namesakes.
	apart := manifest.Bucket{Partition: binaryrow.Row(stray.Path)}
	for _, schema := range e.distinctSchemas() {
		known := types.Names(schema.Fields)
		isOther := func(name string) bool { return !slices.Contains(known, name) && !strings.HasPrefix(name, "_") }
		if slices.ContainsFunc(names, isOther) {
			continue
		}
		file := manifest.DataFile{Name: stray.Name(), Size: stray.Size, Rows: rows}
		if rowid.IsTracked(schema) {
			file.WriteColumns = names
		}
		readings = append(readings, &storedFile{
			Entry: &manifest.Entry{Bucket: apart, File: file}, branch: e.own, schema: schema, paths: []string{stray.Path},
		})
	}
	if len(readings) == 0 {
		return nil, fault.Corrupt.Errorf("%s has the columns of no schema", stray.Path)
	}
	return readings, nil
}

// distinctSchemas returns the schemas of all branches that differ in their columns, our newest first.
func (e *Eraser) distinctSchemas() (distinct []*spec.Schema) {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(e.schemas))...)
	for _, schema := range slices.Backward(append(all, e.schemas[e.own.Name()]...)) {
		isSame := func(other *spec.Schema) bool {
			return slices.EqualFunc(schema.Fields, other.Fields, func(a, b types.Field) bool {
				return a.ID == b.ID && a.Name == b.Name && a.Type.SameValues(b.Type)
			})
		}
		if !slices.ContainsFunc(distinct, isSame) {
			distinct = append(distinct, schema)
		}
	}
	return distinct
}

// shapeOf returns the number of a file's rows, and the names of its columns.
func (e *Eraser) shapeOf(ctx context.Context, stray Stray) (rows int64, names []string, err error) {
	defer fault.Recover(&err)
	open := map[string]func(storage.File) (format.File, error){
		".parquet": parquet.Open, ".avro": avro.Open,
		".orc": func(file storage.File) (format.File, error) { return orc.Open(file, orc.Options{}) },
	}[path.Ext(stray.Path)]
	if open == nil {
		return 0, nil, fault.Unsupported.Errorf("%s is in no format that can be read", stray.Path)
	}
	file, err := e.own.FS.Open(ctx, stray.Path, stray.Size)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = file.Close() }()
	decoder, err := open(file)
	if err != nil {
		return 0, nil, err
	}
	rows, err = decoder.Rows()
	return rows, decoder.(filetype.File).Root().Names(), err
}
