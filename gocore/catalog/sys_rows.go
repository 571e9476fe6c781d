package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/systable"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var (
	nameFields   = systable.Declare("database_name STRING", "table_name STRING")
	optionFields = systable.Declare("key STRING", "value STRING")
	totalFields  = systable.Declare(
		"record_count BIGINT", "file_size_in_bytes BIGINT", "file_count BIGINT", "last_file_creation_time BIGINT")
	partitionFields = slices.Concat(
		systable.Declare("partition_name STRING"), totalFields, systable.Declare("done BOOLEAN"))
	tableFields = slices.Concat(systable.Declare(
		"table_type STRING", "partitioned BOOLEAN", "primary_key BOOLEAN",
		"owner STRING", "created_at BIGINT", "created_by STRING", "updated_at BIGINT", "updated_by STRING"), totalFields)
)

func optionRows(options spec.Options) (rows [][]types.Value) {
	masked := options.Masked()
	for _, key := range slices.Sorted(maps.Keys(masked)) {
		rows = append(rows, []types.Value{key, masked[key]})
	}
	return rows
}

func describeOptions(_ context.Context, t *table.Table, schema *spec.Schema) ([][]types.Value, error) {
	return optionRows(schema.Options.With(spec.Options{option.Path.Key: t.Location()})), nil
}

func describePartitions(ctx context.Context, t *table.Table, schema *spec.Schema) ([][]types.Value, error) {
	if len(schema.PartitionKeys) == 0 {
		return nil, nil
	}
	return partitionsOf(ctx, t)
}

// partitionsOf returns rows of partitionFields.
func partitionsOf(ctx context.Context, t *table.Table) (rows [][]types.Value, err error) {
	const timeColumn = 4
	columns := []string{"partition", "record_count", "file_size_in_bytes", "file_count", "last_update_time", "done"}
	partitions, err := t.SystemTable(ctx, "partitions", scan.Request{Columns: columns})
	if err != nil {
		return nil, err
	}
	stream, err := partitions.Stream(ctx)
	if err != nil {
		return nil, err
	}
	err = column.Drain(stream, func(batch *column.Batch) error {
		for i := range batch.Rows {
			row := column.RowAt(batch.Columns, i)
			if updated, isKnown := row[timeColumn].(types.Moment); isKnown {
				row[timeColumn] = updated.Millis
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}

// ownerProperty is where Spark stores who created a table.
const ownerProperty = "owner"

// describeTable leaves null, as Java does, what only a server keeps: who made the table and when, and its totals.
func describeTable(ctx context.Context, t *table.Table, schema *spec.Schema) ([][]types.Value, error) {
	row := []types.Value{option.TableType.In(schema.Options), len(schema.PartitionKeys) > 0, schema.HasPrimaryKey()}
	entry := t.Store().Catalog
	if entry == nil || entry.Warehouse != "" {
		if owner, isOwned := schema.Options[ownerProperty]; isOwned {
			row = append(row, owner)
		}
		return [][]types.Value{append(row, make([]types.Value, len(tableFields)-len(row))...)}, nil
	}
	made := entry.Provenance
	row = append(row, systable.OrNull(made.Owner), systable.OrNull(made.CreatedAt), systable.OrNull(made.CreatedBy),
		systable.OrNull(made.UpdatedAt), systable.OrNull(made.UpdatedBy))
	partitions, err := partitionsOf(ctx, t)
	if errors.Is(err, fault.Unsupported) {
		// The catalog may hide some of its rows, and so how many there are.
		partitions, err = nil, nil
	}
	return [][]types.Value{append(row, totalsOf(partitions)...)}, err
}

// totalsOf adds up the counts of some partitions, and takes the latest of their times. Of none, all are null.
func totalsOf(partitions [][]types.Value) []types.Value {
	totals := make([]types.Value, len(totalFields))
	for _, partition := range partitions {
		for i := range totals {
			total, _ := totals[i].(int64)
			value, _ := partition[1+i].(int64)
			if i == len(totals)-1 {
				totals[i] = max(total, value)
			} else {
				totals[i] = total + value
			}
		}
	}
	return totals
}
