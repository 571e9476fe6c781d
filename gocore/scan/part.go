package scan

import (
	"github.com/paimon-go/paimon_go/gocore/column"
)

// maxGap is the widest gap between wanted rows that is decoded and thrown away, because that is cheaper
// than stopping and starting.
const maxGap = 64

// fewRows are decoded without their gaps. They may be so few because the values are huge.
const fewRows = 4

// part is the rows that one file gives to a window.
type part struct {
	file  *openFile
	rows  column.Ranges
	count int
	// If rows are scattered, cover is what is decoded, and positions are the rows' places in it.
	cover     column.Ranges
	positions []int32
}

// newPart keeps the positions in the arena.
func newPart(arena *column.Arena, file *openFile, rows column.Ranges) part {
	p := part{file: file, rows: rows, count: int(rows.Count())}
	for i, wanted := range rows {
		if i > 0 && p.count > fewRows && wanted.Start-rows[i-1].End <= maxGap {
			wanted.Start = rows[i-1].End
		}
		p.cover = p.cover.Add(wanted.Start, wanted.End)
	}
	if len(p.cover) == len(rows) {
		return p
	}
	p.positions = column.Make[int32](arena, p.count)[:0]
	// offset turns a row of the current covering range into its position.
	cover := p.cover
	offset := -cover[0].Start
	for _, wanted := range rows {
		if wanted.Start >= cover[0].End {
			offset, cover = offset+cover[0].End-cover[1].Start, cover[1:]
		}
		for row := wanted.Start; row < wanted.End; row++ {
			p.positions = append(p.positions, int32(row+offset))
		}
	}
	return p
}

// append adds the part's values of one stored column to dst.
func (p *part) append(scratch *column.Arena, dst *column.Vector, at slot) error {
	if p.count == 0 {
		return nil
	}
	if p.positions == nil {
		return p.file.append(dst, at, p.cover)
	}
	covered := column.New(scratch, dst.Type)
	defer covered.Release()
	err := p.file.append(covered, at, p.cover)
	if err == nil {
		dst.AppendTaken(covered, p.positions)
	}
	return err
}
