package deletionvector

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
)

const version = 1

// IndexFile is an index file that is being put together.
type IndexFile struct {
	// Wide asks for vectors of 64 bits.
	Wide bool
	Data []byte
	// Vectors is what the index manifest says of them.
	Vectors []manifest.DeletionVector
}

// Add appends the vector of a data file.
func (f *IndexFile) Add(dataFile string, deleted column.Ranges) error {
	if !f.Wide && len(deleted) > 0 && deleted[len(deleted)-1].End > math.MaxInt32+1 {
		return fault.Unsupported.Errorf("the file %s has too many rows for a deletion vector of 32 bits", dataFile)
	}
	body, err := encodeBody(deleted, f.Wide)
	if err != nil {
		return err
	}
	if len(f.Data) == 0 {
		f.Data = []byte{version}
	}
	if len(f.Data)+len(body)+framing > math.MaxInt32 {
		return fault.Unsupported.Errorf("the deletion vectors of one bucket exceed 2 GiB; compact the table")
	}
	stored := manifest.DeletionVector{
		DataFile: dataFile, Offset: int32(len(f.Data)), Length: int32(len(body)), Cardinality: new(deleted.Count()),
	}
	if f.Wide {
		stored.Length += framing
	}
	f.Data = binary.BigEndian.AppendUint32(f.Data, uint32(len(body)))
	f.Data = append(f.Data, body...)
	f.Data = binary.BigEndian.AppendUint32(f.Data, crc32.ChecksumIEEE(body))
	f.Vectors = append(f.Vectors, stored)
	return nil
}

// encodeBody returns the magic number and the bitmap.
func encodeBody(deleted column.Ranges, wide bool) ([]byte, error) {
	bitmaps, body := bitmapsOf(deleted), bytes.NewBufferString(magic32)
	if wide {
		body = bytes.NewBuffer(binary.LittleEndian.AppendUint64([]byte(magic64), uint64(len(bitmaps))))
	}
	for high, bitmap := range bitmaps {
		if wide {
			body.Write(binary.LittleEndian.AppendUint32(nil, uint32(high)))
		}
		bitmap.RunOptimize()
		if _, err := bitmap.WriteTo(body); err != nil {
			return nil, err
		}
	}
	return body.Bytes(), nil
}

// bitmapsOf returns the low 32 bits of some rows, by their high 32 bits. There is always a first bitmap.
func bitmapsOf(rows column.Ranges) []*roaring.Bitmap {
	bitmaps := []*roaring.Bitmap{roaring.New()}
	for _, part := range rows {
		for start := part.Start; start < part.End; {
			high := start >> 32
			for int64(len(bitmaps)) <= high {
				bitmaps = append(bitmaps, roaring.New())
			}
			base := high << 32
			end := min(part.End, base+1<<32)
			if end-start == 1 {
				bitmaps[high].Add(uint32(start - base))
			} else {
				bitmaps[high].AddRange(uint64(start-base), uint64(end-base))
			}
			start = end
		}
	}
	return bitmaps
}
