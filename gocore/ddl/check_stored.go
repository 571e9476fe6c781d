package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/cast"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/internal/widening"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A change of type rewrites no file. Each reader casts from the type that a file was written with straight to the
// latest, and Java's casts wrap, cut and round in silence. So a change that could do that to some value is tried first
// on every value that a reader may still meet: that of a replaced row too, since merges and the audit log read those.
// Writers that began before the change are stopped by their commit's check of the schema.

// checkStoredValues refuses steps after which a stored value would read differently, or not at all.
func checkStoredValues(ctx context.Context, store *meta.Store, before, after *spec.Schema, steps []step) error {
	for _, s := range steps {
		isRisky := s.Action == versions.SetType || (s.Action == versions.SetNullable && !s.Nullable)
		if !isRisky || versions.FieldAt(before.Fields, s.Path) == nil {
			continue
		}
		t := trial{
			store: store, before: before, after: after, path: s.Path, schemas: store.SchemaCache(before),
			from: versions.FieldAt(before.Fields, s.Path).Type, to: versions.FieldAt(after.Fields, s.Path).Type,
			remedy: fmt.Sprintf("Earlier versions of rows count too: change the rows, run %s and expire the older "+
				"snapshots, or add another column", advice.Compact),
		}
		if err := t.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// trial tries the new type of one field on the table's files.
type trial struct {
	store         *meta.Store
	before, after *spec.Schema
	path          []string
	from, to      *types.Type
	schemas       func(context.Context, int64) (*spec.Schema, error)
	// remedy ends a refusal.
	remedy string
}

func (t trial) run(ctx context.Context) error {
	safe, err := t.suitsAllSchemas(ctx)
	if safe || err != nil {
		return err
	}
	// Other writers may commit while the files are read, so it ends only when it has caught up with them.
	for tried := int64(0); ; {
		latest, err := t.store.LatestSnapshot(ctx)
		if err != nil || latest == nil || latest.ID <= tried {
			return err
		}
		files, err := t.filesBetween(ctx, tried, latest)
		if err != nil {
			return err
		}
		if err := t.tryFiles(ctx, files); err != nil {
			return err
		}
		tried = latest.ID
	}
}

func (t trial) suitsAllSchemas(ctx context.Context) (bool, error) {
	for id := t.before.ID; id >= 0; id-- {
		schema, err := t.schemas(ctx, id)
		if errors.Is(err, fault.NotFound) {
			return false, nil
		}
		if err != nil || !t.suits(t.storedType(schema)) {
			return false, err
		}
	}
	return true, nil
}

// suits reports whether any value of a stored type is right under the new one. Nil stands for a field that is absent.
func (t trial) suits(stored *types.Type) bool {
	if t.to.NotNull && !t.from.NotNull {
		return false
	}
	isUnchanged := t.from.SameValues(t.to)
	return stored == nil || isUnchanged || (widening.Keeps(stored, t.from) && widening.Keeps(t.from, t.to))
}

// storedType returns the field's type in an earlier schema, or nil if it was not there.
func (t trial) storedType(schema *spec.Schema) *types.Type {
	current, stored := types.RowOf(t.before.Fields...), types.RowOf(schema.Fields...)
	for _, name := range t.path {
		at := types.IndexOfName(current.Fields, name)
		storedAt := at
		if current.Kind == types.Row {
			storedAt = types.IndexOfID(stored.Fields, current.Fields[at].ID)
		}
		if storedAt < 0 || stored.Kind != current.Kind {
			return nil
		}
		current, stored = current.Fields[at].Type, stored.Fields[storedAt].Type
	}
	return stored
}

// filesBetween returns the data and changelog files that the kept snapshots after some id have brought.
func (t trial) filesBetween(ctx context.Context, tried int64, latest *spec.Snapshot) ([]manifest.Entry, error) {
	ids, err := t.store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	ids = append(slices.DeleteFunc(ids, func(id int64) bool { return id <= tried || id >= latest.ID }), latest.ID)
	brought, err := parallel.Map(ctx, ids, t.store.FS.Concurrency(),
		func(ctx context.Context, id int64) ([]manifest.Entry, error) { return t.filesOf(ctx, id, id == ids[0]) })
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(brought...), func(e manifest.Entry) bool {
		isRepeat := seen[e.File.Name]
		seen[e.File.Name] = true
		return isRepeat
	}), err
}

// filesOf returns a snapshot's changelog files, and all its data files or only those that it has added.
func (t trial) filesOf(ctx context.Context, id int64, all bool) ([]manifest.Entry, error) {
	snapshot, err := t.store.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	list := t.store.DeltaManifests
	if all {
		list = t.store.DataManifests
	}
	data, dataErr := list(ctx, snapshot)
	changelog, changelogErr := t.store.ChangelogManifests(ctx, snapshot)
	if err := errors.Join(dataErr, changelogErr); err != nil {
		return nil, err
	}
	return t.store.LiveFiles(ctx, slices.Concat(data, changelog), func(*manifest.Entry) bool { return true })
}

func (t trial) tryFiles(ctx context.Context, files []manifest.Entry) error {
	return parallel.ForEach(ctx, len(files), parallel.CPUs(), func(ctx context.Context, i int) error {
		return t.tryFile(ctx, &files[i])
	})
}

func (t trial) tryFile(ctx context.Context, e *manifest.Entry) error {
	schema, err := t.schemas(ctx, e.File.SchemaID)
	if err != nil {
		return err
	}
	stored := t.storedType(schema)
	switch {
	case t.suits(stored):
		return nil
	case stored != nil && !t.from.SameValues(t.to) && !javaCasts(stored, t.to):
		return t.refusal("some files hold it as " + stored.Nullable().String() + ", from which Paimon has no such cast")
	case !t.from.SameValues(t.to) && !widening.Keeps(t.from, t.to) && t.isMergedByValue():
		return fault.InvalidArgument.Errorf("the column %q cannot become %s: the merge engine computes with its stored "+
			"values, so it can only be widened; copy the rows to a new table", dotted(t.path), t.to)
	case option.QueryAuth.In(t.before.Options):
		return fault.Unsupported.Errorf("the column %q can only be widened: any other change reads its stored values, "+
			"which the option %s guards", dotted(t.path), option.QueryAuth)
	}
	layout, err := t.store.Layout(t.before)
	if err != nil {
		return err
	}
	paths, err := layout.DataPaths(e.Bucket, &e.File)
	if err != nil {
		return err
	}
	file, err := datafile.Open(ctx, t.store.FS, datafile.Source{
		Paths: paths, Size: e.File.Size, Rows: e.File.Rows, Schema: schema, Options: t.store.Options(t.before),
	})
	if err != nil {
		return err
	}
	defer file.Close()
	return t.tryRows(ctx, file, e.File.Rows)
}

// isMergedByValue reports whether the column orders the versions of a row, or is aggregated.
func (t trial) isMergedByValue() bool {
	name, options := t.path[0], t.before.Options
	for key := range options {
		columns, isGroup := option.SequenceGroup.Column(key)
		if isGroup && slices.Contains(strings.Split(columns, ","), name) {
			return true
		}
	}
	function := option.AggregateFunction.For(name).Or(options.Reader(), option.DefaultAggregateFunction.In(options))
	picksOne := function == "" || strings.HasPrefix(function, "first_") || strings.HasPrefix(function, "last_")
	return t.before.HasPrimaryKey() && (!picksOne || slices.Contains(option.SequenceField.In(options), name))
}

// tryRows reads the column as it is and as it would be, side by side.
func (t trial) tryRows(ctx context.Context, file *datafile.File, rows int64) error {
	const stepRows = 1 << 13
	arena := column.NewArena()
	defer arena.Free()
	var readers [2]*datafile.Reader
	var columns [2]*column.Vector
	for i, schema := range []*spec.Schema{t.before, t.after} {
		field := *versions.FieldAt(schema.Fields, t.path[:1])
		reader, err := file.Reader([]types.Field{field})
		if err != nil {
			return err
		}
		defer reader.Close()
		readers[i], columns[i] = reader, column.New(arena, field.Type)
	}
	for start := int64(0); start < rows && ctx.Err() == nil; start += stepRows {
		window := column.Span(start, min(start+stepRows, rows))
		columns[0].Reset()
		columns[1].Reset()
		// Only a change of type can mend a column that an earlier one has made unreadable.
		oldErr := readers[0].Append(columns[0], 0, window)
		newErr := readers[1].Append(columns[1], 0, window)
		switch {
		case errors.Is(newErr, fault.InvalidArgument), errors.Is(newErr, fault.Unsupported):
			reason, _, _ := strings.Cut(newErr.Error(), "; ")
			return t.refusal(reason)
		case newErr != nil:
			return newErr
		case errors.Is(oldErr, fault.InvalidArgument):
			columns[0] = column.New(arena, columns[0].Type)
		case oldErr != nil:
			return oldErr
		default:
			if err := t.compare(columns[0], columns[1]); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (t trial) compare(old, changed *column.Vector) error {
	// A field of a row that is null is no null of its own.
	var absent []bool
	for _, name := range t.path[1:] {
		absent = nil
		if old.Type.Kind == types.Row {
			absent = old.Nulls
		}
		old = old.Children[types.IndexOfName(old.Type.Fields, name)]
		changed = changed.Children[types.IndexOfName(changed.Type.Fields, name)]
	}
	for i := range old.Len {
		if old.IsNull(i) && t.to.NotNull && !t.from.NotNull && (len(absent) == 0 || !absent[i]) {
			return t.refusal("a stored value is null")
		}
		if t.to.IsNested() || t.from.SameValues(t.to) {
			continue
		}
		if value := old.Value(i); !isSameValue(value, t.from, changed.Value(i), t.to) {
			return t.refusal("the stored value " + shown(value, t.from) + " would read as " + shown(changed.Value(i), t.to))
		}
	}
	return nil
}

func shown(value types.Value, t *types.Type) string {
	if value == nil {
		return "null"
	}
	return fmt.Sprintf("%.60q", cast.Text(value, t))
}

func (t trial) refusal(reason string) error {
	return fault.InvalidArgument.Errorf("the column %q cannot become %s: %s. %s", dotted(t.path), t.to, reason, t.remedy)
}
