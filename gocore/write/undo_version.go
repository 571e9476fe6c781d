package write

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// version is a table's files at one time.
type version struct {
	// schema starts with the table's latest columns, and has the options that made rows of the files at that time.
	schema *spec.Schema
	files  partitions
}

// versionOf returns all that a snapshot has committed, as it read under the schema with some id. Nil is the empty
// table.
func (w *writer) versionOf(ctx context.Context, snapshot *spec.Snapshot, schemaID int64) (version, error) {
	state, err := w.committer.Of(ctx, commit.Scope{All: true}, snapshot)
	if err != nil {
		return version{}, err
	}
	old, err := w.schemas(ctx, schemaID)
	if err != nil {
		return version{}, err
	}
	schema, err := w.underRulesOf(old)
	return version{schema, state.Partitions}, err
}

// shownBy is versionOf without the rows that a scan of the snapshot hides, which would show after the next compaction.
// It notes the snapshot as an undo's target.
func (w *writer) shownBy(ctx context.Context, snapshot *spec.Snapshot, undo *Undo) (version, error) {
	v, err := w.versionOf(ctx, snapshot, snapshot.SchemaID)
	if err != nil {
		return v, err
	}
	old, err := w.schemas(ctx, snapshot.SchemaID)
	if err != nil {
		return v, err
	}
	if err := ddl.CheckOlderValues(ctx, w.store, snapshot, w.schema); err != nil {
		return v, err
	}
	undo.Target = snapshot.ID
	undo.DroppedColumns = append([]string{}, types.Names(w.droppedSince(old))...)
	hidesLevel0 := option.HidesWrites(old.Options, old.HasPrimaryKey())
	isHidden := func(e manifest.Entry) bool { return isPostponed(e) || (hidesLevel0 && isOnLevel0(e)) }
	if slices.ContainsFunc(v.files.all().Files, isHidden) {
		fault.Warn(ctx, "snapshot %d of %s has committed rows that a scan of it does not show, and they are not restored; "+
			"to have them, restore the snapshot of the compaction after it", snapshot.ID, w.store)
	}
	v.files = v.files.without(isHidden)
	return v, nil
}

func (ps partitions) without(isUnwanted func(manifest.Entry) bool) partitions {
	rest := ps.clone()
	for _, p := range rest {
		p.Files = slices.DeleteFunc(p.Files, isUnwanted)
	}
	return rest
}

// underRulesOf returns the writer's own schema if that makes the same rows of any files as an older one did. Otherwise
// it returns one with the older rules, and after the writer's columns with the dropped ones, which a rule may name.
func (w *writer) underRulesOf(old *spec.Schema) (*spec.Schema, error) {
	if old.ID == w.schema.ID {
		return w.schema, nil
	}
	dropped := w.droppedSince(old)
	for i := range dropped {
		if types.IndexOfName(w.schema.Fields, dropped[i].Name) >= 0 {
			dropped[i].Name = placeholderOf(dropped[i])
		}
	}
	fields := slices.Concat(w.schema.Fields, dropped)
	then, err := renamedOptions(old, fields)
	if err != nil {
		return nil, err
	}
	added := slices.DeleteFunc(slices.Clone(w.schema.Fields), func(field types.Field) bool {
		return types.IndexOfID(old.Fields, field.ID) >= 0
	})
	if w.readsAlike(withoutColumns(then, dropped), withoutColumns(w.schema.Options, added)) {
		return w.schema, nil
	}
	isRule := func(key, _ string) bool {
		o := option.Find(key)
		return o.Is(option.MergeRule) || o.Is(option.ShapesLevels) || o.NamesColumns()
	}
	// No file has this id, so none is taken to have these columns.
	schema := *w.schema
	schema.ID, schema.Fields, schema.Options = -1, fields, maps.Clone(w.schema.Options)
	maps.DeleteFunc(schema.Options, isRule)
	for key, value := range then {
		if isRule(key, value) {
			schema.Options[key] = value
		}
	}
	return &schema, nil
}

func placeholderOf(field types.Field) string { return fmt.Sprintf("_column_with_id_%d", field.ID) }

// renamedOptions returns a schema's options with the names that some fields give its columns. Two may have swapped
// names, so each is first given one that nothing has.
func renamedOptions(old *spec.Schema, fields []types.Field) (options spec.Options, err error) {
	options = old.Options
	var renames [2][][2]string
	for _, field := range old.Fields {
		if name := fields[types.IndexOfID(fields, field.ID)].Name; name != field.Name {
			renames[0] = append(renames[0], [2]string{field.Name, placeholderOf(field)})
			renames[1] = append(renames[1], [2]string{placeholderOf(field), name})
		}
	}
	for _, rename := range slices.Concat(renames[:]...) {
		options, err = option.RenameColumn(options, rename[0], rename[1])
		if err != nil {
			return nil, err
		}
	}
	return options, nil
}

// withoutColumns leaves out the options that are about nothing but one of some columns.
func withoutColumns(options spec.Options, fields []types.Field) spec.Options {
	for _, field := range fields {
		if rest, err := option.DropColumn(options, field.Name); err == nil {
			options = rest
		}
	}
	return options
}

// readsAlike reports whether files that were left under some options give the same rows under others.
func (w *writer) readsAlike(then, now spec.Options) bool {
	isKeyed := w.engine != nil
	was, is := option.TraitsOf(then.Reader(), isKeyed), option.TraitsOf(now.Reader(), isKeyed)
	if !isKeyed {
		return is.DeletionVectors || !was.DeletionVectors
	}
	sameLookups := was.UsesLookup == is.UsesLookup || !w.engine.Folds()
	return sameLookups && was.DeletionVectors == is.DeletionVectors &&
		option.FirstDifference(option.MergeRule, then, now) == ""
}

// narrowed returns a version without the files in which no row passes a filter. Under a primary key the filter must
// use no other columns.
func (w *writer) narrowed(ctx context.Context, v version, filter *predicate.Predicate) (version, error) {
	if filter == nil || rowid.Evolves(w.schema) {
		return v, nil
	}
	all := v.files.all()
	plan, err := scan.PlanStored(ctx, w.store, v.schema, all.Files, all.Indexes, filter)
	if err != nil {
		return v, err
	}
	needed := map[string]bool{}
	for _, e := range slices.Concat(plan.Files...) {
		needed[e.File.Name] = true
	}
	return version{v.schema, v.files.without(func(e manifest.Entry) bool { return !needed[e.File.Name] })}, nil
}

// differingFiles returns the files of each version's partition that may have other rows than the other's.
func differingFiles(a, b version, inA, inB commit.Partition) (ofA, ofB []manifest.Entry) {
	if a.schema != b.schema && (a.schema.ID >= 0 || b.schema.ID >= 0) {
		return inA.Files, inB.Files
	}
	ofA, ofB = onlyIn(inA, inB), onlyIn(inB, inA)
	if !rowid.Evolves(a.schema) {
		return ofA, ofB
	}
	// Under data evolution a file has only some columns of its rows.
	differing := rowid.RangesOf(slices.Concat(ofA, ofB))
	return rangesMeeting(inA.Files, differing), rangesMeeting(inB.Files, differing)
}

// rangesMeeting returns the files of each range of row ids that overlaps one of some others.
func rangesMeeting(files []manifest.Entry, others []rowid.Range) []manifest.Entry {
	chosen := map[string]bool{}
	for _, rows := range rowid.RangesOf(files) {
		overlaps := func(other rowid.Range) bool { return other.First < rows.End && rows.First < other.End }
		if slices.ContainsFunc(others, overlaps) {
			maps.Copy(chosen, namesOf(rows.Entries()))
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(e manifest.Entry) bool { return !chosen[e.File.Name] })
}

// part is some files of a version.
type part struct {
	schema *spec.Schema
	commit.Partition
}

// eachBatchOf reads the table's columns of the rows of a part that pass a filter.
func (w *writer) eachBatchOf(
	ctx context.Context, p part, filter *predicate.Predicate, visit func(*column.Batch) error,
) error {
	query := scan.Query{Fields: w.schema.Fields, Filter: filter}
	return keyReader{w.store, p.schema}.eachBatch(ctx, p.Files, p.Indexes, query, visit)
}

// copyRows returns some rows of a batch of the table's columns, for the writer to take. They were written under older
// columns, so it refuses a null that the table does not allow any more.
func (w *writer) copyRows(batch *column.Batch, rows []int32) (*column.Batch, error) {
	result := w.copyOf(batch, rows)
	if err := w.checkNotNull(w.schema.Fields, result); err != nil {
		result.Free()
		return nil, err
	}
	return result, nil
}

func (w *writer) checkNotNull(fields []types.Field, batch *column.Batch) error {
	for at, field := range fields {
		if field.Type.NotNull && slices.Contains(batch.Columns[at].Nulls, true) {
			return fault.InvalidArgument.Errorf("the column %q of %s had nulls then, and is NOT NULL now, so nothing was "+
				"changed; allow nulls in it first", field.Name, w.store)
		}
	}
	return nil
}
