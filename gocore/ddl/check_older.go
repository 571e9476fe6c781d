package ddl

import (
	"context"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/internal/widening"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A change of the schema is checked against the files of its day: not against a tag's, and by Java not at all. So
// whatever brings an older snapshot's rows back has to make the same checks on that snapshot.

// CheckOlderValues refuses a snapshot that stores a value which would be another under the types of a later schema.
func CheckOlderValues(ctx context.Context, store *meta.Store, snapshot *spec.Snapshot, latest *spec.Schema) error {
	schemas := store.SchemaCache(latest)
	before, err := schemas(ctx, snapshot.SchemaID)
	if err != nil {
		return err
	}
	retyped, paths := withLaterTypes(types.RowOf(before.Fields...), types.RowOf(latest.Fields...), nil)
	after := *before
	after.Fields = retyped.Fields
	var trials []trial
	for _, path := range paths {
		trials = append(trials, trial{
			store: store, before: before, after: &after, path: path, schemas: schemas,
			from: versions.FieldAt(before.Fields, path).Type, to: versions.FieldAt(after.Fields, path).Type,
			remedy: "Give the column its earlier type first",
		})
	}
	return tryOn(ctx, store, snapshot, trials)
}

// CheckOlderNulls refuses a snapshot that stores a null, or nothing, where a later schema says NOT NULL.
func CheckOlderNulls(ctx context.Context, store *meta.Store, snapshot *spec.Snapshot, latest *spec.Schema) error {
	schemas := store.SchemaCache(latest)
	before, err := schemas(ctx, snapshot.SchemaID)
	if err != nil {
		return err
	}
	var trials []trial
	for _, path := range requiredSince(types.RowOf(before.Fields...), types.RowOf(latest.Fields...), nil) {
		required := versions.FieldAt(latest.Fields, path).Type
		trials = append(trials, trial{
			store: store, before: latest, after: latest, path: path, schemas: schemas,
			from: required.Nullable(), to: required, remedy: "Allow nulls in it first",
		})
	}
	return tryOn(ctx, store, snapshot, trials)
}

// requiredSince returns the paths of the parts that are NOT NULL in a later type, and were nullable or absent before.
func requiredSince(old, later *types.Type, path []string) (paths [][]string) {
	if old.Kind != later.Kind {
		return nil
	}
	for i, part := range later.Fields {
		at, within := i, below(path, part.Name)
		if old.Kind == types.Row {
			at = types.IndexOfID(old.Fields, part.ID)
		}
		if part.Type.NotNull && (at < 0 || !old.Fields[at].Type.NotNull) {
			paths = append(paths, within)
		}
		if at >= 0 {
			paths = append(paths, requiredSince(old.Fields[at].Type, part.Type, within)...)
		}
	}
	return paths
}

// tryOn runs some trials on all the files of a snapshot.
func tryOn(ctx context.Context, store *meta.Store, snapshot *spec.Snapshot, trials []trial) error {
	if len(trials) == 0 {
		return nil
	}
	metas, err := store.DataManifests(ctx, snapshot)
	if err != nil {
		return err
	}
	files, err := store.LiveFiles(ctx, metas, func(*manifest.Entry) bool { return true })
	if err != nil {
		return err
	}
	for _, t := range trials {
		if err := t.tryFiles(ctx, files); err != nil {
			return fmt.Errorf("the rows of snapshot %d cannot come back under the types of today: %w", snapshot.ID, err)
		}
	}
	return nil
}

// withLaterTypes returns a type with each part that may not fit its successor replaced by that, and the paths of those.
// Names, and what may be null, stay as they were.
func withLaterTypes(old, later *types.Type, path []string) (_ *types.Type, paths [][]string) {
	if !old.IsNested() || old.Kind != later.Kind {
		if widening.Keeps(old, later) {
			return old, nil
		}
		replaced := *later
		replaced.NotNull = old.NotNull
		return &replaced, [][]string{path}
	}
	replaced := *old
	replaced.Fields = slices.Clone(old.Fields)
	for i, part := range old.Fields {
		at := i
		if old.Kind == types.Row {
			at = types.IndexOfID(later.Fields, part.ID)
		}
		if at < 0 {
			continue
		}
		retyped, within := withLaterTypes(part.Type, later.Fields[at].Type, below(path, part.Name))
		replaced.Fields[i].Type, paths = retyped, append(paths, within...)
	}
	return &replaced, paths
}

// CheckOlderLevels refuses a snapshot whose files, as they lie, would give other rows under a later schema's options.
func CheckOlderLevels(ctx context.Context, store *meta.Store, snapshot *spec.Snapshot, latest *spec.Schema) error {
	before, err := store.Schema(ctx, snapshot.SchemaID)
	if err != nil {
		return err
	}
	misread, err := switchOf(before, latest.Options).misreads(ctx, store, snapshot)
	if !misread || err != nil {
		return err
	}
	return fault.InvalidArgument.Errorf("lookups or deletion vectors have been switched since snapshot %d of %s, so its "+
		"files would give other rows; restore it instead, or switch them back first", snapshot.ID, store)
}
