package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/ingest"
	"github.com/paimon-go/paimon_go/gocore/internal/blob"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Formula computes columns from rows.
type Formula struct {
	// Reads names the columns that Compute gets. Nil means all.
	Reads []string
	// Compute returns a row for each that it is given, for its caller to release. It may be given none, and may be
	// given a row again when a statement is repeated.
	Compute func(ctx context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error)
}

// Condition is true of the rows that pass both of its parts. Its zero value is true of every row.
type Condition struct {
	Filter *predicate.Filter
	// Formula gives one BOOLEAN column, in which null counts as false.
	Formula *Formula
}

// frame is some rows of a batch's columns.
type frame struct {
	fields  []types.Field
	columns []*column.Vector
	rows    []int32
}

func noRows(fields []types.Field) frame { return frame{fields, column.NewAll(nil, fields), nil} }

func (f frame) only(rows []int32) frame { return frame{f.fields, f.columns, rows} }

// copied copies the named columns, or all for nil.
func (f frame) copied(names []string) (fields []types.Field, _ *column.Batch, err error) {
	fields = f.fields
	if names != nil {
		fields, err = (&spec.Schema{Fields: f.fields}).FieldsNamed(names)
		if err != nil {
			return nil, nil, err
		}
	}
	batch := column.NewBatch(fields)
	for i, field := range fields {
		batch.Columns[i].AppendTaken(f.columns[types.IndexOfName(f.fields, field.Name)], f.rows)
	}
	batch.Rows = len(f.rows)
	return fields, batch, nil
}

// export copies the named columns, or all for nil, to Arrow.
func (f frame) export(names []string) (arrow.RecordBatch, error) {
	fields, batch, err := f.copied(names)
	if err != nil {
		return nil, err
	}
	return exportBatch(fields, batch), nil
}

func exportBatch(fields []types.Field, batch *column.Batch) arrow.RecordBatch {
	// A variant that passed through JSON would lose its dates and bytes.
	return batch.Export(types.VariantsAsBinary.ArrowSchema(fields))
}

// reader is export as a stream, for the caller to release.
func (f frame) reader(names []string) (array.RecordReader, error) {
	batch, err := f.export(names)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	return readerOf(batch), nil
}

// apply returns the formula's result for the caller to release.
func (f *Formula) apply(ctx context.Context, input frame) (arrow.RecordBatch, error) {
	fields, batch, err := input.copied(f.Reads)
	if err != nil {
		return nil, err
	}
	if batch.Rows > 0 && slices.ContainsFunc(fields, blob.Holds) {
		return f.computeWithBlobs(ctx, fields, batch)
	}
	return f.compute(ctx, exportBatch(fields, batch))
}

// compute releases the rows.
func (f *Formula) compute(ctx context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
	defer rows.Release()
	result, err := f.Compute(ctx, rows)
	if err != nil {
		return nil, err
	}
	if count := result.NumRows(); count != rows.NumRows() {
		result.Release()
		return nil, fault.InvalidArgument.Errorf("an expression gave %d values for %d rows", count, rows.NumRows())
	}
	return result, nil
}

// convert gives a result's columns the types of the fields of the same names, or refuses it as a write would.
func convert(
	ctx context.Context, arena *column.Arena, result arrow.RecordBatch, fields []types.Field,
) ([]*column.Vector, error) {
	reader := readerOf(result)
	defer reader.Release()
	return collect(ctx, arena, reader, fields)
}

func readerOf(batch arrow.RecordBatch) array.RecordReader {
	// It fails only on a batch of another schema.
	reader, _ := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
	return reader
}

// collect reads all rows into one vector for each field.
func collect(
	ctx context.Context, arena *column.Arena, rows array.RecordReader, fields []types.Field,
) ([]*column.Vector, error) {
	stream, err := ingest.Convert(ctx, rows, fields)
	if err != nil {
		return nil, err
	}
	columns := column.NewAll(arena, fields)
	return columns, column.Drain(stream, func(batch *column.Batch) error {
		for i, v := range columns {
			v.AppendAll(batch.Columns[i])
		}
		return nil
	})
}

// assign returns the formula's results as Target.Update takes them.
func (f *Formula) assign(
	ctx context.Context, arena *column.Arena, schema *spec.Schema, input frame,
) ([]*column.Vector, error) {
	result, err := f.apply(ctx, input)
	if err != nil {
		return nil, err
	}
	defer result.Release()
	fields, err := assignable(schema, namesIn(result.Schema()))
	if err != nil {
		return nil, err
	}
	columns, err := convert(ctx, arena, result, fields)
	if err != nil {
		return nil, err
	}
	values := make([]*column.Vector, len(schema.Fields))
	for i, field := range fields {
		values[types.IndexOfID(schema.Fields, field.ID)] = columns[i]
	}
	return values, nil
}

// assignable returns the named columns, each with the type that a value for it must have.
func assignable(schema *spec.Schema, names []string) ([]types.Field, error) {
	fields, err := schema.FieldsNamed(names)
	for i, field := range fields {
		if slices.Contains(schema.PrimaryKeys, field.Name) && !option.NullableKey.In(schema.Options) {
			fields[i].Type = field.Type.Required()
		}
	}
	return fields, err
}

func namesIn(schema *arrow.Schema) (names []string) {
	for _, field := range schema.Fields() {
		names = append(names, field.Name)
	}
	return names
}

// passing returns those of the rows of which a formula, which may be nil, is true.
func (f *Formula) passing(ctx context.Context, input frame) ([]int32, error) {
	if f == nil {
		return input.rows, nil
	}
	result, err := f.apply(ctx, input)
	if err != nil {
		return nil, err
	}
	defer result.Release()
	if result.NumCols() != 1 {
		return nil, fault.InvalidArgument.Errorf("a condition gave %d columns; it must give one", result.NumCols())
	}
	truths, err := convert(ctx, nil, result, []types.Field{{Name: result.ColumnName(0), Type: types.Of(types.Boolean)}})
	if err != nil {
		return nil, err
	}
	var passed []int32
	for i, isTrue := range column.Values[bool](truths[0]) {
		if isTrue {
			passed = append(passed, input.rows[i])
		}
	}
	return passed, nil
}

// bind checks a condition against some columns, and returns its filter.
func (c Condition) bind(ctx context.Context, fields []types.Field) (*predicate.Predicate, error) {
	filter, err := predicate.Bind(c.Filter, fields)
	if err != nil {
		return nil, err
	}
	_, err = c.Formula.passing(ctx, noRows(fields))
	return filter, err
}
