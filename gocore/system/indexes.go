package system

import (
	"context"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var vectorRanges = types.ArrayOf(types.RowOf(
	systable.Declare("f0 STRING NOT NULL", "f1 INT NOT NULL", "f2 INT NOT NULL", "_CARDINALITY BIGINT")...))

var indexFields = withType(systable.Declare(
	"partition STRING", "bucket INT NOT NULL", "index_type STRING NOT NULL", "file_name STRING NOT NULL",
	"file_size BIGINT NOT NULL", "row_count BIGINT NOT NULL", "dv_ranges STRING", "row_range_start BIGINT",
	"row_range_end BIGINT", "index_field_id INT", "index_field_name STRING",
), "dv_ranges", vectorRanges)

// withType gives a field a type that declare cannot spell.
func withType(fields []types.Field, name string, t *types.Type) []types.Field {
	fields[types.IndexOfName(fields, name)].Type = t
	return fields
}

func readIndexes(ctx context.Context, from source, out *rows) error {
	if from.snapshot == nil {
		return nil
	}
	indexes, err := from.IndexManifest(ctx, from.snapshot.IndexManifest)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		partition, err := from.partitionText(index.Bucket.Partition)
		if err != nil {
			return err
		}
		row := []types.Value{
			partition, int64(index.Bucket.Number), index.Type, index.Name, index.Size, index.Rows, rangesOf(index.Vectors),
		}
		if err := out.add(append(row, from.describeGlobal(index.Global)...)...); err != nil {
			return err
		}
	}
	return nil
}

func rangesOf(vectors []manifest.DeletionVector) types.Value {
	if vectors == nil {
		return nil
	}
	ranges := make([]types.Value, len(vectors))
	for i, v := range vectors {
		ranges[i] = []types.Value{v.DataFile, int64(v.Offset), int64(v.Length), systable.OrNull(v.Cardinality)}
	}
	return ranges
}

// describeGlobal returns the columns from row_range_start on. The names are null once a column has been dropped.
func (s source) describeGlobal(index *manifest.GlobalIndex) []types.Value {
	if index == nil {
		return make([]types.Value, 4)
	}
	described := []types.Value{index.FirstRowID, index.LastRowID, int64(index.FieldID), nil}
	var names []string
	for _, id := range slices.Concat([]int32{index.FieldID}, index.ExtraFieldIDs) {
		at := types.IndexOfID(s.schema.Fields, int(id))
		if at < 0 {
			return described
		}
		names = append(names, s.schema.Fields[at].Name)
	}
	described[3] = strings.Join(names, ",")
	return described
}
