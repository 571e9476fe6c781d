package dml

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/spill"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// parts holds the rows of a source, cut into parts of about one size. One lies in memory at a time. If there are
// several, they wait in a temporary file.
type parts struct {
	fields    []types.Field
	partBytes int
	rows      int
	arena     *column.Arena
	last      part
	// earlier has the rows of each other part, which spilled holds.
	earlier []column.Range
	file    *spill.File
	spilled []*spill.Column
}

// part is some rows of a source. Its row i is the source's row first+i.
type part struct {
	first   int32
	rows    int
	columns []*column.Vector
}

func (p *part) holds(row int32) bool { return row >= p.first && int(row-p.first) < p.rows }

func (p *part) size() int { return (&column.Batch{Columns: p.columns}).Size() }

func newParts(fields []types.Field, partBytes int) *parts {
	arena := column.NewArena()
	return &parts{fields: fields, partBytes: partBytes, arena: arena, last: part{columns: column.NewAll(arena, fields)}}
}

func (p *parts) close() {
	p.arena.Free()
	p.file.Close()
}

func (p *parts) add(batch *column.Batch) error {
	if p.last.rows > 0 && p.last.size() >= p.partBytes {
		if err := p.spillLast(); err != nil {
			return err
		}
	}
	for i, v := range p.last.columns {
		v.AppendAll(batch.Columns[i])
	}
	p.last.rows += batch.Rows
	p.rows += batch.Rows
	return nil
}

// end follows the last add.
func (p *parts) end() error {
	if len(p.earlier) == 0 || p.last.rows == 0 {
		return nil
	}
	return p.spillLast()
}

func (p *parts) spillLast() (err error) {
	if p.file == nil {
		p.file, err = spill.Create()
		if err != nil {
			return err
		}
		for range p.fields {
			p.spilled = append(p.spilled, p.file.Column())
		}
	}
	for i, v := range p.last.columns {
		if err := p.spilled[i].Write(v); err != nil {
			return err
		}
		v.Reset()
	}
	p.earlier = append(p.earlier, column.Range{Start: int64(p.last.first), End: int64(p.rows)})
	p.last.first, p.last.rows = int32(p.rows), 0
	return nil
}

// each visits the parts in order. There is always one, though it may have no rows.
func (p *parts) each(visit func(*part) error) error {
	if len(p.earlier) == 0 {
		return visit(&p.last)
	}
	loaded := part{columns: p.last.columns}
	for _, rows := range p.earlier {
		loaded.first, loaded.rows = int32(rows.Start), int(rows.End-rows.Start)
		for i, v := range loaded.columns {
			v.Reset()
			if err := p.spilled[i].Append(v, column.Ranges{rows}); err != nil {
				return err
			}
		}
		if err := visit(&loaded); err != nil {
			return err
		}
	}
	return nil
}
