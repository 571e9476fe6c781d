package fileindex

import (
	"errors"
	"io"
	"unicode/utf16"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/types"
)

const (
	magic            = 1493475289347502
	containerVersion = 1
	// maxHeadLength bounds the list of a file's indexes.
	maxHeadLength = 16 << 20

	bitmapKind = "bitmap"
	bloomKind  = "bloom-filter"
)

// indexName has its column in the spelling of javaUTF.
type indexName struct{ column, kind string }

// Candidates returns those of the rows that could pass p. Its errors do not name the file: see fault.Damaged.
//
// stored gives a column as the data file's schema has it, or false if its indexes are not to be used.
func Candidates(index io.ReaderAt, size int64, p *predicate.Predicate,
	stored func(fieldID int) (types.Field, bool), rows column.Ranges,
) (column.Ranges, error) {
	var indexes map[indexName]*io.SectionReader
	return p.Narrow(rows, func(test predicate.Test, rows column.Ranges) (_ column.Ranges, err error) {
		field, usable := stored(test.FieldID())
		if !usable || !indexedAlike(field.Type, test.Type()) {
			return rows, nil
		}
		if indexes == nil {
			indexes, err = readHead(io.NewSectionReader(index, 0, size))
			if err != nil {
				return nil, err
			}
		}
		name := javaUTF(field.Name)
		if bloom := indexes[indexName{name, bloomKind}]; bloom != nil {
			if possible, err := searchBloom(bloom, field.Type, test); !possible {
				return nil, err
			}
		}
		if bitmaps := indexes[indexName{name, bitmapKind}]; bitmaps != nil {
			return searchBitmaps(bitmaps, field.Type, test, rows)
		}
		return rows, nil
	})
}

// indexedAlike reports whether values that were stored as one type are unchanged when read as the other.
func indexedAlike(stored, read *types.Type) bool {
	return stored.SameValues(read) || (stored.IsInteger() && read.IsInteger() && stored.Width() <= read.Width())
}

// readHead lists the indexes. A container of a later version has none that can be used.
func readHead(container *io.SectionReader) (map[indexName]*io.SectionReader, error) {
	indexes := map[indexName]*io.SectionReader{}
	c := newCursor(container)
	if c.integer(8) != magic {
		c.fail(errors.New("it is not a file index"))
	}
	if c.integer(4) != containerVersion {
		return indexes, c.err
	}
	headLength := min(c.integer(4), maxHeadLength)
	for range c.counted() {
		name := c.shortText()
		for range c.counted() {
			kind, start, length := c.shortText(), c.integer(4), c.integer(4)
			switch {
			case c.position() > headLength, length < 0, start+length > container.Size():
				c.fail(errCutShort)
			case start >= 0: // The index of a map key that no row has is given as -1.
				indexes[indexName{name, kind}] = io.NewSectionReader(container, start, length)
			}
		}
	}
	return indexes, c.err
}

// javaUTF spells text as Java's DataOutput does: each UTF-16 unit on its own, and zero in two bytes.
func javaUTF(text string) string {
	var spelled []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit != 0 && unit < 0x80:
			spelled = append(spelled, byte(unit))
		case unit < 0x800:
			spelled = append(spelled, 0xC0|byte(unit>>6), 0x80|byte(unit&0x3F))
		default:
			spelled = append(spelled, 0xE0|byte(unit>>12), 0x80|byte(unit>>6&0x3F), 0x80|byte(unit&0x3F))
		}
	}
	return string(spelled)
}
