package maintain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

func (r *repairRun) lossOf(entry *manifest.Entry, others []manifest.Entry, lost map[string]bool) (Loss, error) {
	b, file, keys := r.branch, &entry.File, r.branch.Latest.KeyFields()
	paths, err := b.Paths.DataPaths(entry.Bucket, file)
	if err != nil {
		return Loss{}, err
	}
	loss := Loss{
		Kind: string(Data), Path: cmp.Or(r.lostAt(entry), paths[0]), Rows: new(file.Rows),
		FirstKey: spellKey(file.MinKey, keys), LastKey: spellKey(file.MaxKey, keys),
	}
	loss.Partition, err = b.Paths.PartitionPath(entry.Bucket.Partition)
	loss.OldRowsReturn = slices.ContainsFunc(others, func(other manifest.Entry) bool {
		return other.Bucket == entry.Bucket && !lost[other.File.Name] && r.mayHaveReplaced(file, &other.File)
	})
	return loss, err
}

// mayHaveReplaced reports whether a file may hold later versions of the rows of another in its bucket.
func (r *repairRun) mayHaveReplaced(file, other *manifest.DataFile) bool {
	schema := r.branch.Latest
	isLater := other.MinSequence <= file.MaxSequence
	if rowid.Evolves(schema) {
		return isLater && file.FirstRowID != nil && other.FirstRowID != nil && *file.FirstRowID == *other.FirstRowID
	}
	// Under sequence.field or first-row, the version that was written later can be the one that lost.
	mayHaveWon := isLater || option.SequenceField.IsSet(schema.Options) ||
		option.MergeEngine.In(schema.Options) != option.MergeEngine.Default()
	return schema.HasPrimaryKey() && mayHaveWon && mayShareKeys(file, other, schema.KeyFields())
}

func mayShareKeys(a, b *manifest.DataFile, keys []types.Field) bool {
	isBelow := func(high, low binaryrow.Row) bool {
		highest, highErr := high.Decode(keys)
		lowest, lowErr := low.Decode(keys)
		return highErr == nil && lowErr == nil && types.CompareRows(highest, lowest) < 0
	}
	return !isBelow(a.MaxKey, b.MinKey) && !isBelow(b.MaxKey, a.MinKey)
}

func spellKey(key binaryrow.Row, fields []types.Field) string {
	values, _ := key.Decode(fields)
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = "null"
		if value != nil {
			parts[i] = cast.Text(value, fields[i].Type)
		}
	}
	return strings.Join(parts, ", ")
}

func (r *repairRun) lossOfVectors(index *manifest.IndexEntry) Loss {
	loss := Loss{Kind: string(DeletionVector), Path: r.byName[index.Name].Path, Rows: new(int64), OldRowsReturn: true}
	loss.Partition, _ = r.branch.Paths.PartitionPath(index.Bucket.Partition)
	for _, vector := range index.Vectors {
		if vector.Cardinality == nil {
			loss.Rows = nil
			break
		}
		*loss.Rows += *vector.Cardinality
	}
	return loss
}
