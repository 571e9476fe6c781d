package orc

import (
	"errors"
)

// streamKind says what a stream holds of its column.
type streamKind uint64

const (
	presentStream    streamKind = 0
	dataStream       streamKind = 1
	lengthStream     streamKind = 2
	dictionaryStream streamKind = 3
	secondaryStream  streamKind = 5
	rowIndexStream   streamKind = 6
)

type stripeFooter struct {
	// columns is indexed by column id.
	columns []stripeColumn
	// writerZone is empty unless the file has a timestamp without a zone.
	writerZone string
}

// stripeColumn is how one stripe stores one column.
type stripeColumn struct {
	// streams is indexed by kind. One that the stripe lacks is empty.
	streams        [rowIndexStream + 1]extent
	hasDictionary  bool
	dictionarySize int64
	// runsV2 chooses the second version of the encoding of integers.
	runsV2 bool
}

func (f *file) readStripeFooter(s *stripe) (*stripeFooter, error) {
	message, err := f.readMetadata(s.footerAt)
	if err != nil {
		return nil, err
	}
	footer := &stripeFooter{columns: make([]stripeColumn, len(f.columns))}
	var p protoParser
	offset, encodings := s.offset, 0
	for tag, field := range p.fields(message) {
		switch tag {
		case 1:
			id, kind, size := parseStream(&p, field.bytes)
			if id >= int64(len(f.columns)) || offset+size > s.footerAt.offset {
				return nil, errors.New("an ORC stream lies outside its stripe")
			}
			if kind <= rowIndexStream {
				footer.columns[id].streams[kind] = extent{offset, size}
			}
			offset += size
		case 2:
			if encodings < len(f.columns) {
				footer.columns[encodings].parseEncoding(&p, field.bytes)
			}
			encodings++
		case 3:
			footer.writerZone = string(field.bytes)
		}
	}
	if p.err != nil || encodings != len(f.columns) {
		return nil, errMetadata
	}
	return footer, nil
}

func parseStream(p *protoParser, message []byte) (id int64, kind streamKind, size int64) {
	for tag, field := range p.fields(message) {
		switch tag {
		case 1:
			kind = streamKind(field.number)
		case 2:
			id = p.size(field)
		case 3:
			size = p.size(field)
		}
	}
	return id, kind, size
}

func (c *stripeColumn) parseEncoding(p *protoParser, message []byte) {
	for tag, field := range p.fields(message) {
		switch tag {
		case 1: // Direct, dictionary, and the second version of each.
			if field.number > 3 {
				p.err = errMetadata
			}
			c.hasDictionary, c.runsV2 = field.number&1 != 0, field.number&2 != 0
		case 2:
			c.dictionarySize = p.size(field)
		}
	}
}

// rowGroup is an entry of a column's row index.
type rowGroup struct {
	// positions say where the group starts in each of the column's streams.
	positions  []uint64
	statistics []byte
}

// readRowIndex returns an entry for each group of the stripe's rows, or none if the stripe has no index.
func (f *file) readRowIndex(s *stripe, c *stripeColumn) ([]rowGroup, error) {
	at := c.streams[rowIndexStream]
	if f.groupRows == 0 || at.size == 0 {
		return nil, nil
	}
	message, err := f.readMetadata(at)
	if err != nil {
		return nil, err
	}
	var p protoParser
	var groups []rowGroup
	wanted := (s.rows + f.groupRows - 1) / f.groupRows
	for _, entry := range p.fields(message) {
		var group rowGroup
		for tag, field := range p.fields(entry.bytes) {
			switch tag {
			case 1:
				group.positions = p.repeated(group.positions, field)
			case 2:
				group.statistics = field.bytes
			}
		}
		groups = append(groups, group)
		if int64(len(groups)) > min(wanted, maxRowGroups) {
			break
		}
	}
	if int64(len(groups)) != wanted {
		return nil, p.err
	}
	return groups, p.err
}

// maxRowGroups bounds the index of one stripe. A longer one goes unused.
const maxRowGroups = 1 << 20
