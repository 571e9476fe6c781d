// Package spill parks columns in a temporary file, uncompressed, so that any of their rows can be read back
// without holding a page in memory.
package spill

import (
	"context"
	"os"
	"sort"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/descriptors"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// File is a temporary file that has no name, so nothing is left of it however the process ends. It is safe
// for concurrent use.
type File struct {
	file *os.File
	end  atomic.Int64
}

// Create makes a File in the system's temporary directory.
func Create() (*File, error) {
	dir, err := storage.ExpandHome(os.TempDir())
	if err != nil {
		return nil, failure(err)
	}
	file, err := descriptors.Open(context.Background(), func() (*os.File, error) {
		return os.CreateTemp(dir, "paimon-spill-")
	})
	if err != nil {
		return nil, failure(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		_ = file.Close()
		return nil, failure(err)
	}
	return &File{file: file}, nil
}

func failure(err error) error {
	if err == nil {
		return nil
	}
	return fault.Storage.Errorf("cannot spill to disk: %w; set TMPDIR, or raise the option read.memory-budget", err)
}

// Size returns how many bytes the file holds. A nil File has none.
func (f *File) Size() int64 {
	if f == nil {
		return 0
	}
	return f.end.Load()
}

// Close frees the file's space. A nil File has none.
func (f *File) Close() {
	if f != nil {
		_ = f.file.Close()
	}
}

// Column is one column in a File.
type Column struct {
	file   *File
	pieces []piece
	// ends has the row at which each piece ends.
	ends []int64
}

// piece says where the buffers of one vector lie. nulls is -1 if there are none.
type piece struct {
	nulls, offsets, data int64
	children             []piece
}

// Column starts an empty column.
func (f *File) Column() *Column { return &Column{file: f} }

// Write adds the values of a vector that is not a view.
func (c *Column) Write(v *column.Vector) error {
	written, err := c.file.write(v)
	rows := int64(v.Len)
	if len(c.ends) > 0 {
		rows += c.ends[len(c.ends)-1]
	}
	c.pieces, c.ends = append(c.pieces, written), append(c.ends, rows)
	return failure(err)
}

func (f *File) write(v *column.Vector) (p piece, err error) {
	put := func(data []byte) int64 {
		at := f.end.Add(int64(len(data))) - int64(len(data))
		if err == nil && len(data) > 0 {
			_, err = f.file.WriteAt(data, at)
		}
		return at
	}
	p = piece{
		nulls:    -1,
		offsets:  put(column.Cast[byte](v.Offsets)),
		data:     put(v.Data),
		children: make([]piece, len(v.Children)),
	}
	if len(v.Nulls) > 0 {
		p.nulls = put(column.Cast[byte](v.Nulls))
	}
	for i := 0; i < len(v.Children) && err == nil; i++ {
		p.children[i], err = f.write(v.Children[i])
	}
	return p, err
}

// Append adds some rows of the column to dst.
func (c *Column) Append(dst *column.Vector, rows column.Ranges) error {
	for _, wanted := range rows {
		for row := wanted.Start; row < wanted.End; {
			i := sort.Search(len(c.ends), func(i int) bool { return c.ends[i] > row })
			var first int64
			if i > 0 {
				first = c.ends[i-1]
			}
			end := min(wanted.End, c.ends[i])
			if err := c.file.read(dst, &c.pieces[i], int(row-first), int(end-first)); err != nil {
				return failure(err)
			}
			row = end
		}
	}
	return nil
}

func (f *File) read(dst *column.Vector, p *piece, start, end int) (err error) {
	get := func(into []byte, at int64, skip int) {
		if err == nil && len(into) > 0 {
			_, err = f.file.ReadAt(into, at+int64(skip))
		}
	}
	first := dst.Len
	dst.Extend(end - start)
	if p.nulls >= 0 {
		get(column.Cast[byte](dst.NullFlags()[first:]), p.nulls, start)
	}
	if width := dst.Type.Width(); width > 0 {
		get(dst.Data[first*width:], p.data, start*width)
	}
	if dst.Offsets != nil {
		offsets, base := dst.Offsets[first:], dst.Offsets[first]
		get(column.Cast[byte](offsets), p.offsets, 4*start)
		if err != nil {
			return err
		}
		start, end = int(offsets[0]), int(offsets[len(offsets)-1])
		column.Offset(int(base) + end - start)
		for i := range offsets {
			offsets[i] += base - int32(start)
		}
	}
	if dst.Type.IsBytes() {
		get(dst.ExtendData(end-start), p.data, start)
	}
	for i := 0; i < len(p.children) && err == nil; i++ {
		err = f.read(dst.Children[i], &p.children[i], start, end)
	}
	return err
}
