package table

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/internal/lock"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Table always sees the latest snapshot and schema. It is safe for concurrent use.
type Table struct {
	store    *meta.Store
	activity *activity.Recorder
	// opened is the schema that was the latest when the table was opened.
	opened *spec.Schema
}

// Open finds the table at a path or URL. Options take Java's keys, and are not stored.
func Open(ctx context.Context, location string, options map[string]string) (*Table, error) {
	spec.Options(options).WarnOfNearMisses(ctx)
	root, err := storage.Normalize(location)
	if err != nil {
		return nil, err
	}
	fs, err := storage.For(ctx, root, options)
	if err != nil {
		return nil, err
	}
	return OpenOn(ctx, fs, root, options)
}

// OpenOn is Open for a normalized path on a given file system.
func OpenOn(ctx context.Context, fs storage.FS, root string, options map[string]string) (*Table, error) {
	return OpenStore(ctx, &meta.Store{FS: fs, Root: root, Branch: meta.MainBranch, Dynamic: options})
}

// OpenStore is Open for the main branch of a table that a catalog has located. The option branch chooses another.
func OpenStore(ctx context.Context, located *meta.Store) (*Table, error) {
	store := located.Remembering().OnBranch(meta.MainBranch)
	store.Dynamic = located.Dynamic.With(nil)
	options := store.Dynamic
	if branch := option.Branch.In(options); branch != meta.MainBranch && strings.TrimSpace(branch) != "" {
		if err := meta.CheckName("branch", branch); err != nil {
			return nil, err
		}
		store.Branch = branch
	}
	if err := activity.CheckOptions(options); err != nil {
		return nil, err
	}
	if store.Catalog == nil && store.Lock.Locks == nil {
		store.Lock.Locks = lock.WithoutCatalog(options, store.Root)
	}
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	t := &Table{store: store, activity: activity.ForTable(store), opened: schema}
	t.activity.Prepare(ctx)
	return t, nil
}

// Location returns the table's directory.
func (t *Table) Location() string { return t.store.Root }

// Store returns the table's metadata files.
func (t *Table) Store() *meta.Store { return t.store }

// Schema returns the latest schema.
func (t *Table) Schema(ctx context.Context) (*spec.Schema, error) { return t.store.LatestSchema(ctx) }

// LatestSnapshotID returns the newest snapshot's id, or 0 if there is none.
func (t *Table) LatestSnapshotID(ctx context.Context) (int64, error) { return t.store.LatestID(ctx) }
