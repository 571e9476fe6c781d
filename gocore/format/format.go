package format

import (
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Reader decodes some fields of one file, which its caller opens and closes. Fields are found by name at
// every depth; one that the file lacks reads as null. Errors need not name the file.
type Reader interface {
	// Append adds the given rows of one field to dst, which has that field's type.
	//
	// The caller moves through the file in windows: it asks for any of the fields with the same rows, at
	// most once each and perhaps concurrently, and only then for later rows. Asking for rows past the end
	// of the file is an error.
	Append(dst *column.Vector, field int, rows column.Ranges) error
	// Close frees the reader's memory.
	Close()
}

// File is a data file whose header or footer has been read.
type File interface {
	// Rows returns the number of rows.
	Rows() (int64, error)
	// Reader starts at the first row. A file can have several at once.
	Reader(fields []types.Field) (Reader, error)
	// Zones returns what the file knows of a top-level field's values in the given rows: ascending
	// stretches that cover them all. It returns nil if it knows nothing.
	Zones(field types.Field, rows column.Ranges) ([]Zone, error)
}

// Paged is a File whose readers hold a whole page of each column, however few rows they are asked for.
type Paged interface {
	// PageBytes estimates the memory for one page of a top-level field. It is 0 if that is small or unknown.
	PageBytes(field types.Field) int64
}

// Zone is a stretch of rows, such as a page or a stripe, with one field's statistics.
type Zone struct {
	column.Range
	types.Bounds
}
