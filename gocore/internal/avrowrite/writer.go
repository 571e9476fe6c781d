package avrowrite

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"

	hamba "github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"
	"github.com/klauspost/compress/zstd"

	"github.com/paimon-go/paimon_go/gocore/types"
)

// blockTarget is the size at which a block is closed.
const blockTarget = 64000

func init() {
	// Java lets a column's name hold any letter.
	hamba.SkipNameValidation = true
}

// Schema is the schema of a file. It is safe for concurrent use.
type Schema struct {
	fields []types.Field
	text   []byte
	parsed hamba.Schema
	// carried has the unknown fields that the schema declares, by place.
	carried map[string]*carriedRecord
}

// NewSchema returns the schema that Java gives some fields.
func NewSchema(fields []types.Field) (*Schema, error) { return newSchema(fields, nil) }

func newSchema(fields []types.Field, carried map[string]*carriedRecord) (*Schema, error) {
	root, err := newDescriber(carried).record(fields, RootPlace)
	if err != nil {
		return nil, err
	}
	root.Namespace = namespace
	text, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	parsed, err := hamba.ParseBytesWithCache(text, "", &hamba.SchemaCache{})
	return &Schema{fields: fields, text: text, parsed: parsed, carried: carried}, err
}

// Writer builds a file in memory. The caller writes a row's values in the schema's order, and then calls EndRow.
type Writer struct {
	*hamba.Writer
	schema     *Schema
	file       bytes.Buffer
	container  *ocf.Encoder
	compressor *zstd.Encoder
	// survey is set while Encode looks for unknown fields.
	survey *survey
}

// compressors are costly to make, and the library's use of one is not safe for concurrent use.
var compressors = sync.Pool{New: func() any {
	// Only a wrong option is an error.
	compressor, _ := zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(128<<10), zstd.WithEncoderConcurrency(1))
	return compressor
}}

// NewWriter starts a file. compression is a value of file.compression or manifest.compression. Null, deflate and
// snappy are honoured, and any other gives Zstandard: a file names its own codec, so readers do not mind.
func (s *Schema) NewWriter(compression string) (*Writer, error) {
	const rowGuess = 512
	w := &Writer{Writer: hamba.NewWriter(nil, rowGuess), schema: s, compressor: compressors.Get().(*zstd.Encoder)}
	var err error
	w.container, err = ocf.NewEncoderWithSchema(s.parsed, &w.file,
		ocf.WithSchemaMarshaler(func(hamba.Schema) ([]byte, error) { return s.text, nil }),
		ocf.WithCodec(codecNamed(compression)), ocf.WithZStandardEncoder(w.compressor),
		ocf.WithBlockLength(0), ocf.WithBlockSize(blockTarget))
	return w, err
}

func codecNamed(compression string) ocf.CodecName {
	switch strings.ToLower(compression) {
	case "null", "none", "uncompressed":
		return ocf.Null
	case "snappy":
		return ocf.Snappy
	case "deflate":
		return ocf.Deflate
	default:
		return ocf.ZStandard
	}
}

// WritePresence starts a nullable value. If it is present, the value itself must follow.
func (w *Writer) WritePresence(present bool) {
	if present {
		w.WriteLong(1)
	} else {
		w.WriteLong(0)
	}
}

// WriteItems writes an array or a map of count items.
func (w *Writer) WriteItems(count int, writeItem func(i int)) {
	if count > 0 {
		w.WriteLong(int64(count))
	}
	for i := range count {
		writeItem(i)
	}
	w.WriteLong(0)
}

// Fail makes EndRow return an error, unless it has one already.
func (w *Writer) Fail(err error) {
	if w.Error == nil {
		w.Error = err
	}
}

// EndRow adds the values that were written since the last call as a row.
func (w *Writer) EndRow() error {
	if w.Error != nil {
		return w.Error
	}
	_, err := w.container.Write(w.Buffer())
	w.Reset(nil)
	return err
}

// Finish returns the file. The writer takes no more rows.
func (w *Writer) Finish() ([]byte, error) {
	err := w.container.Close()
	if w.compressor != nil {
		compressors.Put(w.compressor)
		w.compressor = nil
	}
	return w.file.Bytes(), err
}

// Encode returns a file of count rows. writeRow ends each record with WriteUnknown, and may be called twice for a row:
// the header must declare the unknown fields, so if the first pass meets any, the file is written again.
func (s *Schema) Encode(count int, compression string, writeRow func(w *Writer, row int)) ([]byte, error) {
	found := newSurvey()
	file, err := s.encodeOnce(count, compression, writeRow, found)
	if err != nil || len(found.places) == 0 {
		return file, err
	}
	carried, err := found.carried()
	if err != nil {
		return nil, err
	}
	wider, err := newSchema(s.fields, carried)
	if err != nil {
		return nil, cannotCarry(err)
	}
	return wider.encodeOnce(count, compression, writeRow, nil)
}

func (s *Schema) encodeOnce(count int, compression string, writeRow func(*Writer, int), found *survey) ([]byte, error) {
	w, err := s.NewWriter(compression)
	if err != nil {
		return nil, err
	}
	w.survey = found
	for row := range count {
		writeRow(w, row)
		if err := w.EndRow(); err != nil {
			return nil, err
		}
	}
	return w.Finish()
}

// WriteUnknown ends the record at a place with its unknown fields. A record without any has the schema "".
func (w *Writer) WriteUnknown(place, schema string, values []byte) {
	if w.survey != nil {
		w.survey.note(place, schema)
	} else if record := w.schema.carried[place]; record != nil {
		record.write(w, schema, values)
	}
}
