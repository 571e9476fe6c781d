package manifest

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/types"
)

type values = []types.Value

// EncodeList returns a manifest list in Avro. codec is a value of manifest.compression.
func EncodeList(metas []Meta, codec string) ([]byte, error) {
	if !slices.ContainsFunc(metas, func(m Meta) bool { return m.TotalBuckets != nil || m.ExtraFiles != nil }) {
		return encode(shortListLayout, metas, codec, spellMeta)
	}
	return encode(listLayout, metas, codec, func(m *Meta) values {
		return append(spellMeta(m), intOrNull(m.TotalBuckets), listOrNull(m.ExtraFiles, spellText))
	})
}

func spellMeta(m *Meta) values {
	return values{
		m.Name, m.Size, m.Added, m.Deleted, spellStats(m.PartitionStats), m.SchemaID,
		intOrNull(m.MinBucket), intOrNull(m.MaxBucket), intOrNull(m.MinLevel), intOrNull(m.MaxLevel),
		intOrNull(m.MinRowID), intOrNull(m.MaxRowID),
	}
}

// EncodeEntries returns a manifest in Avro. codec is a value of manifest.compression.
func EncodeEntries(entries []Entry, codec string) ([]byte, error) {
	return encode(entryLayout, entries, codec, func(e *Entry) values {
		return values{
			int64(e.Kind), spellRow(e.Bucket.Partition), int64(e.Bucket.Number), int64(e.TotalBuckets),
			spellFile(&e.File),
		}
	})
}

// EncodeIndex returns an index manifest in Avro. codec is a value of manifest.compression.
func EncodeIndex(entries []IndexEntry, codec string) ([]byte, error) {
	return encode(indexLayout, entries, codec, func(e *IndexEntry) values {
		vectors := listOrNull(e.Vectors, func(v DeletionVector) types.Value {
			return values{v.DataFile, int64(v.Offset), int64(v.Length), intOrNull(v.Cardinality)}
		})
		var global types.Value
		if g := e.Global; g != nil {
			global = values{
				g.FirstRowID, g.LastRowID, int64(g.FieldID),
				listOrNull(g.ExtraFieldIDs, func(id int32) types.Value { return int64(id) }),
				bytesOrNull(g.IndexMeta), bytesOrNull(g.SourceMeta),
			}
		}
		return values{
			int64(e.Kind), spellRow(e.Bucket.Partition), int64(e.Bucket.Number), e.Type, e.Name, e.Size, e.Rows,
			vectors, textOrNull(e.ExternalPath), global,
		}
	})
}

func spellFile(f *DataFile) values {
	var created, source types.Value
	if f.CreatedMillis != nil {
		created = types.Moment{Millis: *f.CreatedMillis}
	}
	if f.Source != SourceUnknown {
		source = int64(f.Source)
	}
	return values{
		f.Name, f.Size, f.Rows, spellRow(f.MinKey), spellRow(f.MaxKey), spellStats(f.KeyStats), spellStats(f.ValueStats),
		f.MinSequence, f.MaxSequence, f.SchemaID, int64(f.Level), spellList(f.ExtraFiles, spellText),
		created, intOrNull(f.Retractions), bytesOrNull(f.EmbeddedIndex), source,
		listOrNull(f.ValueStatsColumns, spellText), textOrNull(f.ExternalPath), intOrNull(f.FirstRowID),
		listOrNull(f.WriteColumns, spellText),
	}
}

func spellStats(s Stats) values {
	return values{spellRow(s.Min), spellRow(s.Max), spellList(s.NullCounts, func(count int64) types.Value {
		if count < 0 {
			return nil
		}
		return count
	})}
}

// spellRow takes the zero Row for the row of no fields, since Java cannot read a row of no bytes.
func spellRow(row binaryrow.Row) string {
	if row == "" {
		return string(binaryrow.Empty)
	}
	return string(row)
}

func spellText(text string) types.Value { return text }

func spellList[T any](items []T, spell func(T) types.Value) values {
	spelled := make(values, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return spelled
}

func listOrNull[T any](items []T, spell func(T) types.Value) types.Value {
	if items == nil {
		return nil
	}
	return spellList(items, spell)
}

func intOrNull[T int32 | int64](n *T) types.Value {
	if n == nil {
		return nil
	}
	return int64(*n)
}

func bytesOrNull(data []byte) types.Value {
	if data == nil {
		return nil
	}
	return string(data)
}

func textOrNull(text string) types.Value {
	if text == "" {
		return nil
	}
	return text
}
