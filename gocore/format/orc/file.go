package orc

import (
	"errors"
	"fmt"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format"
	"github.com/paimon-go/paimon_go/gocore/format/codec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Magic is how a file starts.
const Magic = "ORC"

const (
	// tailGuess usually covers the footer, so that one read opens a file.
	tailGuess = 16 << 10
	// maxMetadataSize bounds a footer or a row index, expanded.
	maxMetadataSize = 64 << 20
	// maxChunkSize is the most that a chunk's header can describe.
	maxChunkSize     = 1 << 23
	defaultChunkSize = 256 << 10
)

// decompressors is indexed by the postscript's kind of compression.
var decompressors = [...]codec.Decompressor{
	nil, codec.Deflate, codec.Snappy, codec.LZO, codec.LZ4, codec.Zstd, codec.Brotli,
}

type file struct {
	stored  storage.File
	options Options
	// tail holds the last bytes of the file, and often all of it.
	tail []byte

	decompress    codec.Decompressor
	chunkSize     int
	writerVersion uint64

	columns []columnType
	stripes []*stripe
	rows    int64
	// groupRows is the number of rows between two entries of a row index, or 0 if there is no index.
	groupRows int64
}

// extent is a stretch of the file.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

// Open reads a file's footer.
func Open(stored storage.File, options Options) (format.File, error) {
	f := &file{stored: stored, options: options, chunkSize: defaultChunkSize}
	if stored.Size() == 0 {
		// Hive leaves such a file for a bucket without rows.
		f.columns = []columnType{{kind: kindStruct}}
		return f, nil
	}
	f.tail = make([]byte, min(stored.Size(), int64(max(tailGuess, stored.ReadAhead()))))
	if err := storage.ReadFull(stored, f.tail, stored.Size()-int64(len(f.tail))); err != nil {
		return nil, err
	}
	footerAt, err := f.parsePostscript()
	if err != nil {
		return nil, err
	}
	footer, err := f.readMetadata(footerAt)
	if err != nil {
		return nil, err
	}
	if err := f.parseFooter(footer, footerAt.offset); err != nil {
		return nil, err
	}
	return f, nil
}

// Rows implements format.File.
func (f *file) Rows() (int64, error) { return f.rows, nil }

func (f *file) parsePostscript() (footer extent, err error) {
	errNoPostscript := errors.New("it does not end as an ORC file does")
	last := len(f.tail) - 1
	if last < 0 || int(f.tail[last]) > last {
		return footer, errNoPostscript
	}
	postscript := f.tail[last-int(f.tail[last]) : last]
	var (
		p           protoParser
		magic       string
		compression uint64
		version     []uint64
	)
	for tag, field := range p.fields(postscript) {
		switch tag {
		case 1:
			footer.size = p.size(field)
		case 2:
			compression = field.number
		case 3:
			f.chunkSize = int(min(field.number, maxChunkSize))
		case 4:
			version = p.repeated(version, field)
		case 6:
			f.writerVersion = field.number
		case 8000:
			magic = string(field.bytes)
		}
	}
	footer.offset = f.stored.Size() - 1 - int64(len(postscript)) - footer.size
	if magic == "" && p.err == nil && footer.size > 0 && footer.offset >= int64(len(Magic)) {
		// Hive 0.11 put the magic only at the start of a file.
		start := make([]byte, len(Magic))
		if err := f.readAt(start, 0); err != nil {
			return footer, err
		}
		magic = string(start)
	}
	switch {
	case p.err != nil || magic != Magic || footer.offset < 0:
		return footer, errNoPostscript
	case len(version) > 0 && version[0] != 0:
		return footer, fault.Unsupported.Errorf("ORC version %v is not supported; 0.11 and 0.12 are", version)
	case compression >= uint64(len(decompressors)):
		return footer, fault.Unsupported.Errorf("the ORC compression number %d is not supported", compression)
	}
	f.decompress = decompressors[compression]
	return footer, nil
}

func (f *file) parseFooter(footer []byte, contentEnd int64) error {
	var p protoParser
	var recordedRows int64
	for tag, field := range p.fields(footer) {
		switch tag {
		case 3:
			s := f.parseStripe(&p, field.bytes)
			// Stripes follow one another, which bounds their number by the size of the file.
			if n := len(f.stripes); s.footerAt.size == 0 || s.footerAt.end() > contentEnd ||
				(n > 0 && s.offset < f.stripes[n-1].footerAt.end()) {
				return errors.New("an ORC stripe lies out of place")
			}
			f.stripes, f.rows = append(f.stripes, s), f.rows+s.rows
		case 4:
			f.columns = append(f.columns, parseColumnType(&p, field.bytes))
			if len(f.columns) > maxColumns {
				return fmt.Errorf("it has more than %d ORC columns", maxColumns)
			}
		case 6:
			recordedRows = p.size(field)
		case 8:
			f.groupRows = p.size(field)
		case 10:
			return fault.Unsupported.Errorf("encrypted ORC columns (orc.encrypt) are not supported")
		}
	}
	switch {
	case p.err != nil:
		return p.err
	case recordedRows != f.rows:
		return fmt.Errorf("its stripes hold %d rows, but its footer records %d", f.rows, recordedRows)
	}
	return checkTree(f.columns)
}

// readAt fills buffer from the file, or from what Open read of it.
func (f *file) readAt(buffer []byte, offset int64) error {
	if inTail := offset - (f.stored.Size() - int64(len(f.tail))); inTail >= 0 && inTail <= int64(len(f.tail)-len(buffer)) {
		copy(buffer, f.tail[inTail:])
		return nil
	}
	return storage.ReadFull(f.stored, buffer, offset)
}

// readMetadata expands a footer or a row index.
func (f *file) readMetadata(at extent) (data []byte, err error) {
	shared := newDecoding(f)
	defer shared.arena.Free()
	s := stream{decoding: shared}
	for s.open(at); !s.atEnd() && shared.err == nil; {
		data = append(data, s.some(maxChunkSize)...)
		if len(data) > maxMetadataSize {
			return nil, fmt.Errorf("it has more than %d bytes of ORC metadata", maxMetadataSize)
		}
	}
	return data, shared.err
}

// stripe is a stretch of rows.
type stripe struct {
	offset         int64
	footerAt       extent
	firstRow, rows int64
	// footer is read when it is first needed.
	footer func() (*stripeFooter, error)
}

func (f *file) parseStripe(p *protoParser, message []byte) *stripe {
	s := &stripe{firstRow: f.rows}
	for tag, field := range p.fields(message) {
		switch tag {
		case 1:
			s.offset = p.size(field)
		case 2, 3: // The sizes of its indexes and of its data.
			s.footerAt.offset = min(s.footerAt.offset+p.size(field), f.stored.Size())
		case 4:
			s.footerAt.size = p.size(field)
		case 5:
			s.rows = p.size(field)
		}
	}
	s.footerAt.offset += s.offset
	s.footer = sync.OnceValues(func() (*stripeFooter, error) { return f.readStripeFooter(s) })
	return s
}
