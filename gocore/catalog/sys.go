package catalog

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/metastore"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// sysTable is one of those that have rows for each table. They start with the names of its database and of itself.
type sysTable struct {
	fields []types.Field
	rowsOf func(context.Context, *table.Table, *spec.Schema) ([][]types.Value, error)
}

var sysTables = map[string]sysTable{
	"tables":            {tableFields, describeTable},
	"partitions":        {partitionFields, describePartitions},
	"all_table_options": {optionFields, describeOptions},
}

const catalogOptionsTable = "catalog_options"

// SystemTable reads one of the tables in Java's database sys: tables, partitions, all_table_options or catalog_options.
// A table that cannot be described is left out, with a warning. Secrets among the options are masked.
func (c *Catalog) SystemTable(ctx context.Context, name string) (array.RecordReader, error) {
	name = strings.TrimPrefix(strings.ToLower(name), metastore.SystemDatabase+".")
	inForce := c.names.Options()
	if name == catalogOptionsTable && option.CatalogOptionsTable.In(inForce) {
		return recordsOf(optionFields, optionRows(inForce))
	}
	described, known := sysTables[name]
	if !known {
		return nil, fault.Missing(fault.SystemTable, name, "the catalog has no system table %q; there are %s, and %s under "+
			"the option %s", name, strings.Join(slices.Sorted(maps.Keys(sysTables)), ", "), catalogOptionsTable,
			option.CatalogOptionsTable.Key)
	}
	names, err := c.AllTables(ctx)
	if err != nil {
		return nil, err
	}
	// Each table takes a few small reads, which mostly wait.
	const tablesAtOnce = 16
	rows, err := parallel.Map(ctx, names, tablesAtOnce, func(ctx context.Context, name string) ([][]types.Value, error) {
		rows, err := c.describe(ctx, name, described)
		switch {
		case isMissingTable(err):
			return nil, nil
		case errors.Is(err, fault.Unsupported), errors.Is(err, fault.Corrupt), errors.Is(err, fs.ErrPermission):
			fault.Warn(ctx, "%s is left out: %v", name, err)
			return nil, nil
		}
		return rows, err
	})
	if err != nil {
		return nil, err
	}
	return recordsOf(slices.Concat(nameFields, described.fields), slices.Concat(rows...))
}

func (c *Catalog) describe(ctx context.Context, name string, described sysTable) ([][]types.Value, error) {
	id, err := ParseIdentifier(name)
	if err != nil {
		return nil, err
	}
	t, err := c.open(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	schema, err := t.Schema(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := described.rowsOf(ctx, t, schema)
	for i, row := range rows {
		rows[i] = append([]types.Value{id.Database, id.Table}, row...)
	}
	return rows, err
}

func recordsOf(fields []types.Field, rows [][]types.Value) (array.RecordReader, error) {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].ID = i
	}
	batch, schema := column.NewBatch(fields), types.ArrowSchema(fields)
	for _, row := range rows {
		if err := batch.AppendRow(row...); err != nil {
			batch.Free()
			return nil, err
		}
	}
	record := batch.Export(schema)
	defer record.Release()
	return array.NewRecordReader(schema, []arrow.RecordBatch{record})
}
