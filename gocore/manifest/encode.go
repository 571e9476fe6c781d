package manifest

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/internal/avrowrite"
)

// The places of the records that may have unknown fields.
var (
	partitionStatsPlace = avrowrite.Place(avrowrite.RootPlace, "_PARTITION_STATS")
	filePlace           = avrowrite.Place(avrowrite.RootPlace, "_FILE")
	keyStatsPlace       = avrowrite.Place(filePlace, "_KEY_STATS")
	valueStatsPlace     = avrowrite.Place(filePlace, "_VALUE_STATS")
	vectorPlace         = avrowrite.Place(avrowrite.RootPlace, "_DELETIONS_VECTORS_RANGES")
	globalIndexPlace    = avrowrite.Place(avrowrite.RootPlace, "_GLOBAL_INDEX")
)

// EncodeList returns a manifest list in Avro. codec is a value of manifest.compression.
func EncodeList(metas []Meta, codec string) ([]byte, error) {
	isLong := slices.ContainsFunc(metas, func(m Meta) bool {
		return m.TotalBuckets != nil || m.ExtraFiles != nil || m.Unknown != nil
	})
	l := shortListLayout
	if isLong {
		l = listLayout
	}
	return encode(l, metas, codec, func(w encoder, m *Meta) {
		w.WriteString(m.Name)
		w.WriteLong(m.Size)
		w.WriteLong(m.Added)
		w.WriteLong(m.Deleted)
		w.stats(partitionStatsPlace, &m.PartitionStats)
		w.WriteLong(m.SchemaID)
		writeNullable(w, m.MinBucket, m.MaxBucket, m.MinLevel, m.MaxLevel)
		writeNullable(w, m.MinRowID, m.MaxRowID)
		if isLong {
			writeNullable(w, m.TotalBuckets)
			w.nullableTexts(m.ExtraFiles)
		}
		w.unknown(avrowrite.RootPlace, m.Unknown)
	})
}

// EncodeEntries returns a manifest in Avro. codec is a value of manifest.compression.
func EncodeEntries(entries []Entry, codec string) ([]byte, error) {
	return encode(entryLayout, entries, codec, func(w encoder, e *Entry) {
		w.WriteInt(int32(e.Kind))
		w.bucket(e.Bucket)
		w.WriteInt(e.TotalBuckets)
		w.file(&e.File)
		w.unknown(avrowrite.RootPlace, e.Unknown)
	})
}

// EncodeIndex returns an index manifest in Avro. codec is a value of manifest.compression.
func EncodeIndex(entries []IndexEntry, codec string) ([]byte, error) {
	return encode(indexLayout, entries, codec, func(w encoder, e *IndexEntry) {
		w.WriteInt(int32(e.Kind))
		w.bucket(e.Bucket)
		w.WriteString(e.Type)
		w.WriteString(e.Name)
		w.WriteLong(e.Size)
		w.WriteLong(e.Rows)
		w.WritePresence(e.Vectors != nil)
		if e.Vectors != nil {
			w.WriteItems(len(e.Vectors), func(i int) { w.vector(&e.Vectors[i]) })
		}
		w.textUnlessEmpty(e.ExternalPath)
		w.WritePresence(e.Global != nil)
		if e.Global != nil {
			w.globalIndex(e.Global)
		}
		w.unknown(avrowrite.RootPlace, e.Unknown)
	})
}

// encode writes a whole file of one layout. write writes an item's fields, less the version.
func encode[T any](l *layout, items []T, codec string, write func(encoder, *T)) ([]byte, error) {
	schema, err := l.schema()
	if err != nil {
		return nil, err
	}
	return schema.Encode(len(items), codec, func(w *avrowrite.Writer, row int) {
		w.WriteLong(l.version)
		write(encoder{w}, &items[row])
	})
}

// encoder writes one row's values in the order of its layout.
type encoder struct{ *avrowrite.Writer }

func (w encoder) file(f *DataFile) {
	w.WriteString(f.Name)
	w.WriteLong(f.Size)
	w.WriteLong(f.Rows)
	w.binaryRow(f.MinKey)
	w.binaryRow(f.MaxKey)
	w.stats(keyStatsPlace, &f.KeyStats)
	w.stats(valueStatsPlace, &f.ValueStats)
	w.WriteLong(f.MinSequence)
	w.WriteLong(f.MaxSequence)
	w.WriteLong(f.SchemaID)
	w.WriteInt(f.Level)
	w.texts(f.ExtraFiles)
	writeNullable(w, f.CreatedMillis, f.Retractions)
	w.nullableBytes(f.EmbeddedIndex)
	w.longIf(f.Source != SourceUnknown, int64(f.Source))
	w.nullableTexts(f.ValueStatsColumns)
	w.textUnlessEmpty(f.ExternalPath)
	writeNullable(w, f.FirstRowID)
	w.nullableTexts(f.WriteColumns)
	w.unknown(filePlace, f.Unknown)
}

func (w encoder) stats(place string, s *Stats) {
	w.binaryRow(s.Min)
	w.binaryRow(s.Max)
	w.WritePresence(true)
	w.WriteItems(len(s.NullCounts), func(i int) { w.longIf(s.NullCounts[i] >= 0, s.NullCounts[i]) })
	w.unknown(place, s.Unknown)
}

func (w encoder) vector(v *DeletionVector) {
	w.WritePresence(true)
	w.WriteString(v.DataFile)
	w.WriteInt(v.Offset)
	w.WriteInt(v.Length)
	writeNullable(w, v.Cardinality)
	w.unknown(vectorPlace, v.Unknown)
}

func (w encoder) globalIndex(g *GlobalIndex) {
	w.WriteLong(g.FirstRowID)
	w.WriteLong(g.LastRowID)
	w.WriteInt(g.FieldID)
	w.WritePresence(g.ExtraFieldIDs != nil)
	if g.ExtraFieldIDs != nil {
		w.WriteItems(len(g.ExtraFieldIDs), func(i int) { w.WriteInt(g.ExtraFieldIDs[i]) })
	}
	w.nullableBytes(g.IndexMeta)
	w.nullableBytes(g.SourceMeta)
	w.unknown(globalIndexPlace, g.Unknown)
}

func (w encoder) unknown(place string, fields *Unknown) {
	if fields == nil {
		w.WriteUnknown(place, "", nil)
	} else {
		w.WriteUnknown(place, fields.Schema, fields.Values)
	}
}

func (w encoder) bucket(b Bucket) {
	w.binaryRow(b.Partition)
	w.WriteInt(b.Number)
}

// binaryRow takes the zero Row for the row of no fields, since Java cannot read a row of no bytes.
func (w encoder) binaryRow(row binaryrow.Row) {
	if row == "" {
		row = binaryrow.Empty
	}
	w.WriteString(string(row))
}

func (w encoder) texts(texts []string) {
	w.WriteItems(len(texts), func(i int) { w.WriteString(texts[i]) })
}

func (w encoder) nullableTexts(texts []string) {
	w.WritePresence(texts != nil)
	if texts != nil {
		w.texts(texts)
	}
}

func (w encoder) nullableBytes(data []byte) {
	w.WritePresence(data != nil)
	if data != nil {
		w.WriteBytes(data)
	}
}

func (w encoder) textUnlessEmpty(text string) {
	w.WritePresence(text != "")
	if text != "" {
		w.WriteString(text)
	}
}

func (w encoder) longIf(present bool, n int64) {
	w.WritePresence(present)
	if present {
		w.WriteLong(n)
	}
}

// writeNullable writes numbers that may be nil. Avro encodes an int and a long alike.
func writeNullable[T int32 | int64](w encoder, numbers ...*T) {
	for _, n := range numbers {
		w.WritePresence(n != nil)
		if n != nil {
			w.WriteLong(int64(*n))
		}
	}
}
