package system

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// definition is one system table.
type definition struct {
	fields []types.Field
	// travels says that the table describes a chosen snapshot, and not always the latest state.
	travels bool
	read    func(ctx context.Context, from source, out *rows) error
}

var definitions = map[string]definition{
	"snapshots":          {snapshotFields, false, readSnapshots},
	"schemas":            {schemaFields, false, readSchemas},
	"options":            {optionFields, false, readOptions},
	"aggregation_fields": {aggregationFields, false, readAggregationFields},
	"tags":               {tagFields, false, readTags},
	"branches":           {branchFields, false, readBranches},
	"consumers":          {consumerFields, false, readConsumers},
	"manifests":          {manifestFields, true, readManifests},
	"files":              {fileFields, true, readFiles},
	"file_key_ranges":    {keyRangeFields, true, readKeyRanges},
	"table_indexes":      {indexFields, true, readIndexes},
	"statistics":         {statisticsFields, true, readStatistics},
	"partitions":         {partitionFields, true, readPartitions},
	"buckets":            {bucketFields, false, readBuckets},
}

// source is the state that a system table describes.
type source struct {
	*meta.Store
	schema *spec.Schema
	// snapshot is nil if nothing was ever committed.
	snapshot *spec.Snapshot
	latestID int64
}

// Names lists the system tables that are made of metadata, sorted.
func Names() []string { return slices.Sorted(maps.Keys(definitions)) }

// Fields returns a system table's columns.
func Fields(name string) ([]types.Field, bool) {
	table, known := definitions[name]
	return table.fields, known
}

// Travels reports whether a system table heeds a snapshot selector. The others describe the latest schema and
// snapshot whatever is selected, as in Java.
func Travels(name string) bool { return definitions[name].travels }

// Read returns a system table's rows as of a schema and a snapshot, which is nil for an empty table. No snapshot
// after latestID is listed.
func Read(ctx context.Context, store *meta.Store, name string, schema *spec.Schema, snapshot *spec.Snapshot,
	latestID int64,
) (column.Stream, error) {
	table, known := definitions[name]
	if !known {
		return nil, fault.Missing(fault.SystemTable, name, "there is no system table %q", name)
	}
	if err := checkSupported(ctx, store, name); err != nil {
		return nil, err
	}
	out := &rows{fields: table.fields}
	err := table.read(ctx, source{store, schema, snapshot, latestID}, out)
	stream := column.StreamOf(out.batches...)
	if err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

// rows collects a system table.
type rows struct {
	fields  []types.Field
	batches []*column.Batch
}

func (r *rows) add(values ...types.Value) error {
	const batchRows = 8192
	if len(r.batches) == 0 || r.batches[len(r.batches)-1].Rows == batchRows {
		r.batches = append(r.batches, column.NewBatch(r.fields))
	}
	return r.batches[len(r.batches)-1].AppendRow(values...)
}

// addEach reads one row for each listed file, in parallel. It passes over a file that has gone since the listing.
func addEach[Key any](ctx context.Context, from source, out *rows, keys []Key,
	read func(context.Context, Key) ([]types.Value, error),
) error {
	workers := from.FS.Concurrency()
	found, err := parallel.Map(ctx, keys, workers, func(ctx context.Context, key Key) ([]types.Value, error) {
		row, err := read(ctx, key)
		if errors.Is(err, fault.NotFound) {
			return nil, nil
		}
		return row, err
	})
	for _, row := range found {
		if row != nil && err == nil {
			err = out.add(row...)
		}
	}
	return err
}

func unlessEmpty(text string) types.Value {
	if text == "" {
		return nil
	}
	return text
}

func moment(millis int64) types.Moment { return types.Moment{Millis: millis} }
