package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"

	pq "github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
)

const maxPageEntries = 1 << 27

var errShortPage = errors.New("a page holds fewer values than it claims")

// page is the levels of a data page. It has size entries, of which present have a value.
type page struct {
	size, present, next int
	// definitions are only decoded if some entry lacks a value, and repetitions if the column repeats.
	definitions, repetitions []uint8
	runs                     hybrid
}

func (p *page) left() int { return p.size - p.next }

// load decodes a page's levels, and returns the bytes of its values.
func (p *page) load(arena *column.Arena, n *node, header *pageHeader, data []byte) (values []byte, err error) {
	if header.entries < 0 || header.entries > maxPageEntries {
		return nil, errors.New("a page has an impossible number of values")
	}
	p.size, p.present, p.next = header.entries, header.entries, 0
	data, err = p.startLevels(arena, header.repetitions, n.repetition, data)
	if err != nil {
		return nil, err
	}
	if n.repetition > 0 {
		p.repetitions = column.Resize(arena, p.repetitions, p.size)
		err = p.runs.readBytes(p.repetitions)
		if err != nil {
			return nil, err
		}
	}
	data, err = p.startLevels(arena, header.definitions, n.definition, data)
	if err != nil {
		return nil, err
	}
	allPresent := n.definition == 0 || p.runs.startsWith(int32(n.definition), p.size)
	if !allPresent {
		p.definitions = column.Resize(arena, p.definitions, p.size)
		err = p.runs.readBytes(p.definitions)
		p.present = bytes.Count(p.definitions, []byte{n.definition})
	}
	return data, err
}

// startLevels points runs at the levels that data starts with, and returns what follows them.
func (p *page) startLevels(arena *column.Arena, layout levelLayout, highest uint8, data []byte) ([]byte, error) {
	if highest == 0 {
		return data[max(layout.length, 0):], nil
	}
	if layout.encoding != pq.RLE {
		return nil, fault.Unsupported.Errorf("Parquet levels in encoding %d are not supported", layout.encoding)
	}
	if layout.length < 0 {
		if len(data) < 4 {
			return nil, errShortPage
		}
		layout.length, data = int(binary.LittleEndian.Uint32(data)), data[4:]
	}
	if layout.length > len(data) {
		return nil, errShortPage
	}
	p.runs.start(arena, data[:layout.length], bitWidth(highest))
	return data[layout.length:], nil
}

// span returns how many of the entries left end the current row and hold up to limit more, and how many
// rows they begin.
func (p *page) span(limit int64) (entries int, rows int64) {
	if p.repetitions == nil {
		rows = min(limit, int64(p.left()))
		return int(rows), rows
	}
	levels := p.repetitions[p.next:p.size]
	// A stretch cannot begin more rows than it has entries, so most of the way is counted in bulk.
	for limit-rows >= 64 && entries < len(levels) {
		stretch := levels[entries:][:min(limit-rows, int64(len(levels)-entries))]
		entries, rows = entries+len(stretch), rows+int64(bytes.Count(stretch, []byte{0}))
	}
	for i, repetition := range levels[entries:] {
		if repetition == 0 {
			if rows == limit {
				return entries + i, rows
			}
			rows++
		}
	}
	return p.left(), rows
}
