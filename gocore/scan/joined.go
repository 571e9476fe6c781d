package scan

import (
	"context"
	"slices"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// joined reads the pieces of a range as one file. Row n of the range is row n+skipped of a piece, so nothing is matched
// or copied: a column goes straight from the piece that provides it into the batch. A piece is opened only when one of
// its columns is needed.
type joined struct {
	ctx     context.Context
	reading *Reading
	// pieces are newest first.
	pieces []*piece
}

// piece is one file of a range.
type piece struct {
	*File
	// schema has only the columns that the file holds, and whole all that the table had when it was written.
	schema, whole *spec.Schema
	skipped       int64
	isDedicated   bool

	// shared is the open file of an ordinary piece, which all of its columns use.
	mu     sync.Mutex
	shared *datafile.File
}

func (r *Reading) join(ctx context.Context, file *File) (*joined, error) {
	j := &joined{ctx: ctx, reading: r}
	for _, one := range file.stored() {
		whole, err := r.source.schemas(ctx, one.SchemaID)
		if err != nil {
			return nil, err
		}
		held := *whole
		held.Fields, err = rowid.Held(whole, one.Columns)
		if err != nil {
			return nil, fault.Damaged("the manifest entry of "+one.Paths[0], err)
		}
		p := &piece{File: one, schema: &held, whole: whole, isDedicated: rowid.IsDedicated(one.Paths[0])}
		if one != file && one.FirstRowID != nil {
			p.skipped = *file.FirstRowID - *one.FirstRowID
		}
		j.pieces = append(j.pieces, p)
	}
	return j, nil
}

func (j *joined) Close() {
	for _, p := range j.pieces {
		if p.shared != nil {
			p.shared.Close()
		}
	}
}

func (j *joined) open(p *piece) (*datafile.File, error) {
	return j.reading.openData(j.ctx, p.File, p.schema)
}

func (j *joined) openShared(p *piece) (_ *datafile.File, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == nil {
		p.shared, err = j.open(p)
	}
	return p.shared, err
}

// typeOf returns a column's type as the piece holds it, or nil.
func (p *piece) typeOf(id int) *types.Type {
	if at := types.IndexOfID(p.schema.Fields, id); at >= 0 {
		return p.schema.Fields[at].Type
	}
	return nil
}

// providers returns the pieces that a column is read from, newest first. That is one ordinary piece; or several, each
// with some fields of a struct; or dedicated ones, perhaps on top of an ordinary one.
func (j *joined) providers(id int) []*piece {
	s := j.reading.source
	if spec.IsSystemField(id) || s.isPartition(id) {
		return nil
	}
	holders := slices.DeleteFunc(slices.Clone(j.pieces), func(p *piece) bool { return p.typeOf(id) == nil })
	firstOrdinary := slices.IndexFunc(holders, func(p *piece) bool { return !p.isDedicated })
	current := s.field(id).Type
	switch {
	case firstOrdinary < 0:
		return holders
	case firstOrdinary > 0 || !s.joinsStructs || current.Kind != types.Row:
		return holders[:firstOrdinary+1]
	}
	versions := make([]*types.Type, len(holders))
	for i, p := range holders {
		versions[i] = p.typeOf(id)
	}
	var providers []*piece
	for _, at := range rowid.Providers(current, versions) {
		providers = append(providers, holders[at])
	}
	return providers
}

// soleProvider returns the ordinary piece that has all of a column, or nil.
func (j *joined) soleProvider(id int) *piece {
	if providers := j.providers(id); len(providers) == 1 && !providers[0].isDedicated {
		return providers[0]
	}
	return nil
}

func (j *joined) Zones(field types.Field, rows column.Ranges) ([]format.Zone, error) {
	p := j.soleProvider(field.ID)
	if p == nil {
		return nil, nil
	}
	data, err := j.openShared(p)
	if err != nil {
		return nil, err
	}
	zones, err := data.Zones(field, shifted(rows, p.skipped))
	for i := range zones {
		zones[i].Start, zones[i].End = zones[i].Start-p.skipped, zones[i].End-p.skipped
	}
	return zones, err
}

// indexedRows returns those of some rows that no piece's index rules out. An index counts only for the columns that
// its piece still provides.
func (j *joined) indexedRows(rows column.Ranges, how *recipe) (column.Ranges, error) {
	for _, p := range j.pieces {
		provided := *p.schema
		provided.Fields = nil
		for _, id := range how.pruning.FieldIDs() {
			if j.soleProvider(id) == p {
				provided.Fields = append(provided.Fields, p.schema.Fields[types.IndexOfID(p.schema.Fields, id)])
			}
		}
		if provided.Fields == nil {
			continue
		}
		possible, err := j.reading.indexedRows(j.ctx, p.File, &provided, how)
		if err != nil {
			return nil, err
		}
		rows = rows.Intersect(shifted(possible, -p.skipped))
	}
	return rows, nil
}

func shifted(rows column.Ranges, by int64) column.Ranges {
	if by == 0 {
		return rows
	}
	moved := make(column.Ranges, len(rows))
	for i, stretch := range rows {
		moved[i] = column.Range{Start: stretch.Start + by, End: stretch.End + by}
	}
	return moved
}

// joinedReader decodes some fields of a range.
type joinedReader struct {
	// columns has, for each field, what adds some of its rows to a vector.
	columns []func(dst *column.Vector, rows column.Ranges) error
	parts   []*pieceReader
	layered []*layers
}

// pieceReader decodes the fields that one ordinary piece provides.
type pieceReader struct {
	*piece
	fields []types.Field
	reader *datafile.Reader
}

// pieceColumn is one field of a pieceReader.
type pieceColumn struct {
	*pieceReader
	at int
}

func (c pieceColumn) append(dst *column.Vector, rows column.Ranges) error {
	return c.reader.Append(dst, c.at, shifted(rows, c.skipped))
}

func appendNulls(dst *column.Vector, rows column.Ranges) error {
	dst.AppendNulls(int(rows.Count()))
	return nil
}

func (j *joined) Reader(fields []types.Field) (columnReader, error) {
	r := &joinedReader{}
	for _, field := range fields {
		switch providers := j.providers(field.ID); {
		case len(providers) == 0:
			if err := j.checkMayBeNull(field); err != nil {
				return nil, err
			}
			r.columns = append(r.columns, appendNulls)
		case providers[0].isDedicated:
			l := &layers{joined: j, field: field, pieces: providers, open: map[*piece]*layer{}}
			r.columns, r.layered = append(r.columns, l.append), append(r.layered, l)
		case len(providers) == 1:
			r.columns = append(r.columns, r.columnOf(providers[0], field).append)
		default:
			r.columns = append(r.columns, r.structOf(providers, field).append)
		}
	}
	err := j.reading.spread(j.ctx, len(r.parts), 0, func(i int) error {
		data, err := j.openShared(r.parts[i].piece)
		if err == nil {
			r.parts[i].reader, err = data.Reader(r.parts[i].fields)
		}
		return err
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// checkMayBeNull refuses to show nulls in a NOT NULL column whose values lie in files outside the range of commits.
func (j *joined) checkMayBeNull(field types.Field) error {
	newest := j.pieces[0]
	at := types.IndexOfID(newest.whole.Fields, field.ID)
	if at < 0 || !field.Type.NotNull || !newest.whole.Fields[at].Type.NotNull || j.reading.source.isPartition(field.ID) {
		return nil
	}
	return fault.Unsupported.Errorf("%s sets some columns of older rows, and has no values for the NOT NULL column %q; "+
		"leave that out, or use %s", newest.Paths[0], field.Name, advice.Mode("exact"))
}

func (r *joinedReader) columnOf(p *piece, field types.Field) pieceColumn {
	at := slices.IndexFunc(r.parts, func(part *pieceReader) bool { return part.piece == p })
	if at < 0 {
		at, r.parts = len(r.parts), append(r.parts, &pieceReader{piece: p})
	}
	part := r.parts[at]
	part.fields = append(part.fields, field)
	return pieceColumn{part, len(part.fields) - 1}
}

func (r *joinedReader) Append(dst *column.Vector, field int, rows column.Ranges) error {
	return r.columns[field](dst, rows)
}

func (r *joinedReader) Close() {
	for _, part := range r.parts {
		if part.reader != nil {
			part.reader.Close()
		}
	}
	for _, l := range r.layered {
		l.closeWhere(func(*piece) bool { return true })
	}
}
