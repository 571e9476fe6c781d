package deletionvector

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"sort"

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
type Vector struct{ deleted column.Ranges }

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
	if n, err := file.ReadAt(data, offset); n < len(data) {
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
	var deleted column.Ranges
	err := errors.New("its magic number is unknown")
	if rest, found := bytes.CutPrefix(body, []byte(magic32)); found {
		deleted, err = bitmap.Append(nil, bytes.NewReader(rest), 0)
	} else if rest, found := bytes.CutPrefix(body, []byte(magic64)); found {
		deleted, err = decode64(bytes.NewReader(rest))
	}
	if err != nil {
		return nil, err
	}
	return &Vector{deleted}, nil
}

func decode64(from io.Reader) (deleted column.Ranges, err error) {
	var count uint64
	if err := binary.Read(from, binary.LittleEndian, &count); err != nil {
		return nil, err
	}
	for range count {
		var high uint32
		if err := binary.Read(from, binary.LittleEndian, &high); err != nil {
			return nil, err
		}
		if high >= math.MaxInt32 {
			return nil, errors.New("a row number is out of range")
		}
		deleted, err = bitmap.Append(deleted, from, int64(high)<<32)
		if err != nil {
			return nil, err
		}
	}
	return deleted, nil
}

// Count returns the number of deleted rows.
func (v *Vector) Count() int64 {
	if v == nil {
		return 0
	}
	return v.deleted.Count()
}

// Deleted returns the deleted rows. The caller must not change them.
func (v *Vector) Deleted() column.Ranges {
	if v == nil {
		return nil
	}
	return v.deleted
}

// Survivors returns those of the rows that are not deleted.
func (v *Vector) Survivors(rows column.Ranges) column.Ranges {
	if v == nil {
		return rows
	}
	left := make(column.Ranges, 0, len(rows)+len(v.deleted))
	for _, part := range rows {
		next := sort.Search(len(v.deleted), func(i int) bool { return v.deleted[i].End > part.Start })
		for ; next < len(v.deleted) && v.deleted[next].Start < part.End; next++ {
			left, part.Start = left.Add(part.Start, v.deleted[next].Start), v.deleted[next].End
		}
		left = left.Add(part.Start, part.End)
	}
	return left
}
