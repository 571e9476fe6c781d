package dml

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Action is one of the things that an edit can do with a row.
type Action struct {
	// Columns names those that get values. With none, the row is deleted.
	Columns []string `json:"columns"`
	// Inserts says that the values are those of a new row.
	Inserts bool `json:"inserts"`
}

// Edit has a query say what becomes of each row. The query reads the view with numbers, and gives these columns:
//
//   - a row's number, or null for a new row. The numbers rise, and the nulls come last;
//   - the position of one of the actions, or null for none;
//   - the Columns of each action in turn, which count only in the rows that choose it.
//
// The target is then read by the same filter, which gives the same rows in the same order. So neither the table nor
// the edits are ever held whole.
type Edit struct {
	View    *View
	Query   Query
	Actions []Action
}

// editRun is one run of an edit.
type editRun struct {
	Edit
	target Target
	schema *spec.Schema
	// fields has, for each action, its columns with the types that their values must have.
	fields [][]types.Field
	edits  array.RecordReader

	// These are the columns of the current batch of edits, in which at is the first row that is not dealt with.
	numbers, choices *column.Vector
	values           [][]*column.Vector
	at               int
	// read counts the target's rows so far, and last is the number of the last that an edit has named.
	read, last int64
}

// errNoMoreEdits ends the reading of a target early.
var errNoMoreEdits = errors.New("no later row is edited")

// Run implements Statement.
func (e Edit) Run(ctx context.Context, target Target) (err error) {
	r := &editRun{Edit: e, target: target, schema: target.Schema(), last: -1}
	r.edits, err = e.Query(ctx, e.View)
	if err != nil {
		return err
	}
	defer r.edits.Release()
	if err := r.bind(); err != nil {
		return err
	}
	if err := r.changeOldRows(ctx); err != nil {
		return err
	}
	return r.insertNewRows(ctx)
}

func (r *editRun) bind() error {
	width := 2
	for _, action := range r.Actions {
		fields, err := assignable(r.schema, action.Columns)
		if err != nil {
			return err
		}
		r.fields, width = append(r.fields, fields), width+len(fields)
	}
	if given := r.edits.Schema().NumFields(); given != width {
		return fault.InvalidArgument.Errorf("the edits have %d columns; their actions need %d", given, width)
	}
	return nil
}

// hasEdit reports whether there is an edit left, which is then at r.at.
func (r *editRun) hasEdit(ctx context.Context) (bool, error) {
	for r.numbers == nil || r.at == r.numbers.Len {
		more := r.edits.Next()
		if !more {
			return false, r.edits.Err()
		}
		if err := r.load(ctx, r.edits.RecordBatch()); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *editRun) load(ctx context.Context, edits arrow.RecordBatch) error {
	groups := slices.Concat([][]types.Field{{
		{Name: "number", Type: types.Of(types.BigInt)}, {Name: "action", Type: types.Of(types.Int)},
	}}, r.fields)
	converted, arrays := make([][]*column.Vector, len(groups)), edits.Columns()
	for i, fields := range groups {
		var err error
		converted[i], err = convertNullable(ctx, arrays[:len(fields)], fields)
		if err != nil {
			return err
		}
		arrays = arrays[len(fields):]
	}
	r.numbers, r.choices, r.values, r.at = converted[0][0], converted[0][1], converted[1:], 0
	return nil
}

// convertNullable gives some arrays the types of some fields, but lets them have nulls.
func convertNullable(ctx context.Context, arrays []arrow.Array, fields []types.Field) ([]*column.Vector, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	given, nullable := make([]arrow.Field, len(fields)), slices.Clone(fields)
	for i, field := range fields {
		given[i] = arrow.Field{Name: field.Name, Type: arrays[i].DataType(), Nullable: true}
		nullable[i].Type = field.Type.Nullable()
	}
	batch := array.NewRecordBatch(arrow.NewSchema(given, nil), arrays, int64(arrays[0].Len()))
	defer batch.Release()
	return convert(ctx, nil, batch, nullable)
}

// hasOldRow reports whether the next edit is one of a row that the table has.
func (r *editRun) hasOldRow(ctx context.Context) (bool, error) {
	found, err := r.hasEdit(ctx)
	return found && !r.numbers.IsNull(r.at), err
}

func (r *editRun) changeOldRows(ctx context.Context) error {
	found, err := r.hasOldRow(ctx)
	if !found {
		return err
	}
	filter, isNumbered := r.View.numbering()
	if !isNumbered {
		return errOutOfOrder()
	}
	var needed []string
	if !slices.ContainsFunc(r.Actions, func(a Action) bool { return len(a.Columns) > 0 }) {
		needed = []string{r.schema.Fields[0].Name}
	}
	err = r.target.Read(ctx, filter, needed, func(batch *column.Batch) error { return r.visit(ctx, batch) })
	if errors.Is(err, errNoMoreEdits) {
		return nil
	}
	return err
}

func errOutOfOrder() error {
	return fault.InvalidArgument.Errorf("the edits do not name the rows that were read, in their order, so nothing " +
		"was changed")
}

func (r *editRun) visit(ctx context.Context, batch *column.Batch) error {
	first := r.read
	r.read += int64(batch.Rows)
	for {
		found, err := r.hasOldRow(ctx)
		switch {
		case err != nil:
			return err
		case !found:
			return errNoMoreEdits
		case column.Values[int64](r.numbers)[r.at] >= r.read:
			return nil
		}
		if err := r.apply(ctx, batch, first); err != nil {
			return err
		}
	}
}

// apply carries out those of the current edits that name rows of a batch, whose first row has a given number.
func (r *editRun) apply(ctx context.Context, batch *column.Batch, first int64) error {
	numbers, start := column.Values[int64](r.numbers), r.at
	for ; r.at < len(numbers) && !r.numbers.IsNull(r.at) && numbers[r.at] < r.read; r.at++ {
		switch number := numbers[r.at]; {
		case number < max(first, r.last):
			return errOutOfOrder()
		case number == r.last:
			return r.editedTwice(batch, int(number-first))
		}
		r.last = numbers[r.at]
	}
	for action := range r.Actions {
		chosen := r.choosing(action, start, r.at)
		rows := make([]int32, len(chosen))
		for i, edit := range chosen {
			rows[i] = int32(numbers[edit] - first)
		}
		if err := r.change(ctx, action, chosen, batch, rows); err != nil {
			return err
		}
	}
	return nil
}

func (r *editRun) editedTwice(batch *column.Batch, row int) error {
	names := r.schema.PrimaryKeys
	if len(names) == 0 {
		names = []string{r.schema.Fields[0].Name}
	}
	var columns []*column.Vector
	for _, name := range names {
		columns = append(columns, batch.Columns[types.IndexOfName(r.schema.Fields, name)])
	}
	return fault.InvalidArgument.Errorf("more than one row of the source matches the row with %s, "+
		"so nothing was changed; keep one of them", DescribeKey(names, columns, row))
}

// choosing returns those of the current edits, from start up to end, that choose an action.
func (r *editRun) choosing(action, start, end int) (chosen []int32) {
	choices := column.Values[int32](r.choices)
	for edit := start; edit < end; edit++ {
		if !r.choices.IsNull(edit) && int(choices[edit]) == action {
			chosen = append(chosen, int32(edit))
		}
	}
	return chosen
}

// change does an action to some rows of a batch, with the values of some of the current edits.
func (r *editRun) change(ctx context.Context, action int, chosen []int32, batch *column.Batch, rows []int32) error {
	switch {
	case len(rows) == 0:
		return nil
	case r.Actions[action].Inserts:
		return errOutOfOrder()
	case len(r.fields[action]) == 0:
		return r.target.Delete(ctx, batch, rows)
	}
	values := make([]*column.Vector, len(r.schema.Fields))
	for i, field := range r.fields[action] {
		v := column.Take(batch.Arena, r.values[action][i], chosen)
		if field.Type.NotNull && slices.Contains(v.Nulls, true) {
			return fault.InvalidArgument.Errorf("the column %q cannot be null, so nothing was changed", field.Name)
		}
		values[types.IndexOfID(r.schema.Fields, field.ID)] = v
	}
	return update(ctx, r.target, batch, rows, values)
}

func (r *editRun) insertNewRows(ctx context.Context) error {
	for {
		found, err := r.hasEdit(ctx)
		if !found {
			return err
		}
		start := r.at
		for ; r.at < r.numbers.Len; r.at++ {
			if !r.numbers.IsNull(r.at) {
				return errOutOfOrder()
			}
		}
		for action := range r.Actions {
			if err := r.insert(ctx, action, r.choosing(action, start, r.at)); err != nil {
				return err
			}
		}
	}
}

func (r *editRun) insert(ctx context.Context, action int, chosen []int32) error {
	switch {
	case len(chosen) == 0:
		return nil
	case !r.Actions[action].Inserts:
		return errOutOfOrder()
	}
	fields := slices.Clone(r.fields[action])
	for i := range fields {
		// The target fills in defaults, and then refuses the nulls that are left.
		fields[i].Type = fields[i].Type.Nullable()
	}
	reader, err := frame{fields, r.values[action], chosen}.reader(nil)
	if err != nil {
		return err
	}
	defer reader.Release()
	return r.target.Insert(ctx, reader, false)
}
