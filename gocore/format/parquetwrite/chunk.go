package parquetwrite

import (
	"hash/crc32"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/parquet"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// scratch is the working memory for one page.
type scratch struct {
	body, packed, levels []byte
	positions            []int32
	now, next            entries
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// page is a finished page: its header and compressed body.
type page struct {
	data     []byte
	rawSize  int
	firstRow int64
	values   int
	encoding format.Encoding
	stats    Stats
}

// chunk gathers one leaf's pages until its row group is written.
type chunk struct {
	leaf
	codec Codec
	arena *column.Arena
	// spare holds a page's values when nulls have to be taken out.
	spare *column.Vector

	pages []page
	rows  int64
	size  int
	// stats are exact, while those of the pages keep only the starts of long values.
	stats Stats
	// dictionary is nil if the leaf never has one. Once plain is set, no further page uses it.
	dictionary *dictionary
	plain      bool
	// outgrown says that an earlier row group's dictionary was full too soon to be worth another try.
	outgrown bool
}

// reset starts the chunk of a new row group.
func (c *chunk) reset(useDictionary bool) {
	firstPlain := slices.IndexFunc(c.pages, func(p page) bool { return p.encoding == format.Plain })
	c.outgrown = c.outgrown || (firstPlain > 0 && firstPlain < len(c.pages)/4)
	for _, p := range c.pages {
		column.Release(c.arena, p.data)
	}
	if c.dictionary != nil {
		c.dictionary.values.Release()
	}
	c.pages, c.rows, c.size, c.dictionary = nil, 0, 0, nil
	c.stats = Stats{}
	c.plain = !useDictionary || c.outgrown || c.physical == format.Boolean
	if !c.plain {
		c.dictionary = newDictionary(c.arena, c.spare.Type)
	}
}

// addPage encodes the leaf's part of v, a stretch of the table's column, as one page.
func (c *chunk) addPage(s *scratch, v *column.Vector, isFull bool) error {
	s.body = s.body[:0]
	count, values, err := s.appendLevels(&c.leaf, v, c.spare)
	if err != nil {
		return err
	}
	p := page{firstRow: c.rows, values: count, encoding: format.Plain}
	s.positions = slices.Grow(s.positions[:0], values.Len)[:values.Len]
	c.plain = c.plain || !c.dictionary.encode(s.positions, values, isFull)
	if c.plain || c.dictionary.used == 0 {
		p.stats = statsOf(values)
		s.body = appendPlain(s.body, &c.leaf, values)
		// Readers expect the pages that use a dictionary to come first.
		c.plain = true
	} else {
		s.levels, err = new(rle.DictionaryEncoding).EncodeInt32(s.levels, s.positions)
		if err != nil {
			return err
		}
		p.encoding, p.stats = format.RLEDictionary, c.dictionaryStats(s.positions, values)
		s.body = append(s.body, s.levels...)
	}
	p.stats.Nulls = int64(count - values.Len)
	c.stats.add(p.stats)
	p.stats = p.stats.clipped()
	err = c.seal(s, &p, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(count), Encoding: p.encoding, Statistics: format.Statistics{NullCount: p.stats.Nulls},
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	})})
	c.pages, c.rows, c.size = append(c.pages, p), c.rows+int64(v.Len), c.size+len(p.data)
	return err
}

// dictionaryStats is statsOf(values), which for text is quicker to find among the distinct values.
func (c *chunk) dictionaryStats(positions []int32, values *column.Vector) Stats {
	if !values.Type.IsBytes() || c.dictionary.used > len(positions) {
		return statsOf(values)
	}
	seen := make([]bool, c.dictionary.used)
	for _, position := range positions {
		seen[position] = true
	}
	return statsOf(column.Take(nil, c.dictionary.values, column.Selected(nil, seen)))
}

// dictionaryPage returns the page that goes ahead of the others, or one without data if they need none.
func (c *chunk) dictionaryPage(s *scratch) (p page, err error) {
	if c.dictionary == nil || c.dictionary.used == 0 {
		return p, nil
	}
	s.body = appendPlain(s.body[:0], &c.leaf, c.dictionary.values.Slice(0, c.dictionary.used))
	err = c.seal(s, &p, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(
		format.DictionaryPageHeader{NumValues: int32(c.dictionary.used), Encoding: format.Plain})})
	return p, err
}

// seal compresses s.body into p, behind its header.
func (c *chunk) seal(s *scratch, p *page, header format.PageHeader) (err error) {
	if len(s.body) > parquet.MaxPageSize {
		return fault.InvalidArgument.Errorf(
			"a value of the column %q takes about 1 GiB or more, too much for a Parquet page; store it as a blob", c.path[0])
	}
	stored := s.body
	if c.codec.encode != nil {
		s.packed, err = c.codec.encode(s.packed, s.body)
		if err != nil {
			return err
		}
		stored = s.packed
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(s.body)), int32(len(stored))
	header.CRC = int32(crc32.ChecksumIEEE(stored))
	head, err := marshal(&header)
	p.data = append(append(column.Make[byte](c.arena, len(head)+len(stored))[:0], head...), stored...)
	p.rawSize = len(head) + len(s.body)
	return err
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(new(thrift.CompactProtocol), value) }

// pageIndex is what lets a reader go straight to the pages of a chunk that it needs.
type pageIndex struct {
	// bounds is nil if some page has none.
	bounds  *format.ColumnIndex
	offsets format.OffsetIndex
}

// describe returns the metadata of the chunk as written at offset, behind its dictionary page if it has one.
func (c *chunk) describe(offset int64, dictionary page) (format.ColumnMetaData, pageIndex, Stats) {
	meta := format.ColumnMetaData{
		Type: c.physical, PathInSchema: c.path, Codec: c.codec.id, Encoding: []format.Encoding{format.RLE, format.Plain},
		TotalUncompressedSize: int64(dictionary.rawSize), TotalCompressedSize: int64(len(dictionary.data)),
		DataPageOffset: offset + int64(len(dictionary.data)),
	}
	if dictionary.data != nil {
		meta.DictionaryPageOffset, meta.Encoding = offset, append(meta.Encoding, format.RLEDictionary)
		countPage(&meta, format.DictionaryPage, format.Plain)
	}
	index := pageIndex{bounds: c.columnIndex()}
	stats := c.stats
	for _, p := range c.pages {
		index.offsets.PageLocations = append(index.offsets.PageLocations, format.PageLocation{
			Offset: offset + meta.TotalCompressedSize, CompressedPageSize: int32(len(p.data)), FirstRowIndex: p.firstRow,
		})
		meta.NumValues += int64(p.values)
		meta.TotalUncompressedSize += int64(p.rawSize)
		meta.TotalCompressedSize += int64(len(p.data))
		countPage(&meta, format.DataPage, p.encoding)
	}
	meta.Statistics.NullCount = stats.Nulls
	meta.Statistics.MinValue, meta.Statistics.MaxValue = stats.encodeBounds(&c.leaf, c.spare.Type)
	return meta, index, stats
}

// countPage keeps the counts from which a reader learns whether the dictionary holds every value.
func countPage(meta *format.ColumnMetaData, kind format.PageType, encoding format.Encoding) {
	counts := meta.EncodingStats
	if last := len(counts) - 1; last >= 0 && counts[last].PageType == kind && counts[last].Encoding == encoding {
		counts[last].Count++
		return
	}
	meta.EncodingStats = append(counts, format.PageEncodingStats{PageType: kind, Encoding: encoding, Count: 1})
}

func (c *chunk) columnIndex() *format.ColumnIndex {
	index := &format.ColumnIndex{BoundaryOrder: format.Ascending}
	var lastLow, lastHigh types.Value
	for _, p := range c.pages {
		low, high := p.stats.encodeBounds(&c.leaf, c.spare.Type)
		allNull := p.stats.Nulls == int64(p.values)
		if !allNull {
			if high == nil {
				return nil
			}
			least, most := p.stats.Truncated(c.spare.Type, maxBoundLength)
			if types.Compare(least, lastLow) < 0 || types.Compare(most, lastHigh) < 0 {
				index.BoundaryOrder = format.Unordered
			}
			lastLow, lastHigh = least, most
		}
		index.NullPages, index.NullCounts = append(index.NullPages, allNull), append(index.NullCounts, p.stats.Nulls)
		index.MinValues, index.MaxValues = append(index.MinValues, low), append(index.MaxValues, high)
	}
	return index
}
