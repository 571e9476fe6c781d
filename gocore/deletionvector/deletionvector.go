package deletionvector

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"math"

	"github.com/paimon-go/paimon_go/gocore/bitmap"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

const (
	magic32 = "\x5e\x43\xf2\xd0"
	magic64 = "\xd1\xd3\x39\x64"
	// framing is the size and the checksum.
	framing = 8
)

// Vector is the deleted rows of one data file. A nil *Vector deletes none.
type Vector struct {
	// bitmaps are in order. They stay bitmaps, which take at most a bit for each row.
	bitmaps []iter.Seq[column.Range]
	count   int64
}

// Read reads a vector from its index file, and checks it against what the manifest says of it. Its errors
// do not name the file: see fault.Damaged.
func Read(ctx context.Context, file storage.File, stored manifest.DeletionVector) (*Vector, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	offset := int64(stored.Offset)
	if offset < 0 || stored.Length < 0 || offset+int64(stored.Length) > file.Size() {
		return nil, fmt.Errorf("the deletion vector of %s lies outside the file", stored.DataFile)
	}
	// The recorded length counts the framing only in the 64-bit form, so this may reach past the vector.
	data := make([]byte, min(int64(stored.Length)+framing, file.Size()-offset))
	n, err := file.ReadAt(data, offset)
	if n < len(data) {
		return nil, err
	}
	v, err := Decode(data)
	if err == nil && stored.Cardinality != nil && *stored.Cardinality != v.Count() {
		err = fmt.Errorf("it has %d rows, and the manifest says %d", v.Count(), *stored.Cardinality)
	}
	if err != nil {
		return nil, fmt.Errorf("the deletion vector of %s: %w", stored.DataFile, err)
	}
	return v, nil
}

// Decode reads the vector that data starts with.
func Decode(data []byte) (*Vector, error) {
	if len(data) < framing || int64(binary.BigEndian.Uint32(data)) > int64(len(data)-framing) {
		return nil, errors.New("it is cut short")
	}
	end := 4 + int(binary.BigEndian.Uint32(data))
	body := data[4:end]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errors.New("its checksum is wrong")
	}
	v, err := &Vector{}, errors.New("its magic number is unknown")
	if rest, found := bytes.CutPrefix(body, []byte(magic32)); found {
		err = v.readBitmap(bytes.NewReader(rest), 0)
	} else if rest, found := bytes.CutPrefix(body, []byte(magic64)); found {
		err = v.read64(bytes.NewReader(rest))
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

func (v *Vector) readBitmap(from io.Reader, base int64) error {
	stretches, err := bitmap.Read(from, base)
	if err != nil {
		return err
	}
	v.bitmaps = append(v.bitmaps, stretches)
	for stretch := range stretches {
		v.count += stretch.End - stretch.Start
	}
	return nil
}

func (v *Vector) read64(from io.Reader) error {
	var count uint64
	if err := binary.Read(from, binary.LittleEndian, &count); err != nil {
		return err
	}
	var least uint32
	for range count {
		var high uint32
		if err := binary.Read(from, binary.LittleEndian, &high); err != nil {
			return err
		}
		if high < least || high >= math.MaxInt32 {
			return errors.New("a row number is out of order or out of range")
		}
		if err := v.readBitmap(from, int64(high)<<32); err != nil {
			return err
		}
		least = high + 1
	}
	return nil
}

// Count returns the number of deleted rows.
func (v *Vector) Count() int64 {
	if v == nil {
		return 0
	}
	return v.count
}

// stretches visits the deleted rows in order.
func (v *Vector) stretches(yield func(column.Range) bool) {
	for i := 0; v != nil && i < len(v.bitmaps); i++ {
		for stretch := range v.bitmaps[i] {
			if !yield(stretch) {
				return
			}
		}
	}
}

// Deleted returns the deleted rows.
func (v *Vector) Deleted() (deleted column.Ranges) {
	for stretch := range v.stretches {
		deleted = deleted.Add(stretch.Start, stretch.End)
	}
	return deleted
}

// Survivors returns those of the rows that are not deleted.
func (v *Vector) Survivors(rows column.Ranges) column.Ranges {
	if v == nil {
		return rows
	}
	left := column.Ranges{}
	v.EachSurvivor(rows, func(start, end int64) { left = left.Add(start, end) })
	return left
}

// EachSurvivor visits the stretches of Survivors in order, without keeping them.
func (v *Vector) EachSurvivor(rows column.Ranges, visit func(start, end int64)) {
	// keep visits the rows from start up to end, and drops the ranges that end there or earlier.
	keep := func(start, end int64) {
		for ; len(rows) > 0; rows = rows[1:] {
			from, to := max(start, rows[0].Start), min(end, rows[0].End)
			if from < to {
				visit(from, to)
			}
			if rows[0].End > end {
				return
			}
		}
	}
	start := int64(math.MinInt64)
	for deleted := range v.stretches {
		keep(start, deleted.Start)
		start = deleted.End
	}
	keep(start, math.MaxInt64)
}
