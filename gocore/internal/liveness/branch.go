package liveness

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Branch is what it takes to find the files that a branch's holders name.
type Branch struct {
	*meta.Store
	// Latest is the newest schema when the branch was opened, and Settings its options under the dynamic ones.
	Latest   *spec.Schema
	Settings spec.Options
	Paths    *meta.Layout

	// borrowsSchema says that the branch has no schema, and Latest is that of main.
	borrowsSchema bool
	// manifestDir and statisticsDir each hold one directory, ready to be a File's Dirs.
	manifestDir, statisticsDir []string
	// everHadProducer reports whether any schema of the branch sets a changelog-producer.
	everHadProducer func() bool
	// hasPacks reports whether the data files of a schema may point to packs of blobs.
	hasPacks func(schemaID int64) bool
}

// Open opens the branch that a caller named, which must exist.
func Open(ctx context.Context, store *meta.Store) (*Branch, error) {
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	return newBranch(ctx, store, schema)
}

// OpenListed opens a branch that BranchNames gave. It may be half made, or unknown to the table's catalog.
func OpenListed(ctx context.Context, store *meta.Store) (*Branch, error) {
	b, err := Open(ctx, store)
	if !errors.Is(err, fault.NotFound) || store.Branch == meta.MainBranch {
		return b, err
	}
	if store.Server() != nil {
		return OpenListed(ctx, store.Files())
	}
	// Java writes a new branch's snapshot before its schemas.
	schema, err := store.OnBranch(meta.MainBranch).LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	b, err = newBranch(ctx, store, schema)
	if err != nil {
		return nil, err
	}
	b.borrowsSchema = true
	return b, nil
}

func newBranch(ctx context.Context, store *meta.Store, schema *spec.Schema) (*Branch, error) {
	if refusal := option.FirstRefusal(option.Upkeep, schema.Options, nil); refusal != nil {
		return nil, fault.Unsupported.Errorf("%s has %s=%s, whose files no snapshot accounts for; "+
			"maintain it with the engine that writes it", store, refusal.Key, refusal.Value)
	}
	layout, err := store.Layout(schema)
	if err != nil {
		return nil, err
	}
	b := &Branch{
		Store: store.Direct(), Latest: schema, Settings: store.Options(schema), Paths: layout,
		manifestDir:   []string{storage.Join(store.Root, "manifest")},
		statisticsDir: []string{storage.Join(store.Root, "statistics")},
	}
	b.hasPacks = b.schemasWithPacks(ctx)
	b.everHadProducer = sync.OnceValue(func() bool {
		schemas, _ := b.Schemas(ctx)
		return slices.ContainsFunc(schemas, func(s *spec.Schema) bool { return s != nil && s.Options.ProducesChangelog() })
	})
	return b, nil
}

// BranchNames lists the branches other than main that the table's catalog or its files show, sorted.
func BranchNames(ctx context.Context, store *meta.Store) ([]string, error) {
	names, err := store.Branches(ctx)
	if err != nil || store.Server() == nil {
		return names, err
	}
	inFiles, err := store.Files().Branches(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.Concat(names, inFiles)
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Name returns the branch's name.
func (b *Branch) Name() string { return b.Branch }

// Qualify adds the branch to the name of something on it, unless that is the main one.
func (b *Branch) Qualify(name string) string {
	if b.Name() == meta.MainBranch {
		return name
	}
	return name + " of branch " + b.Name()
}

// Schemas reads all the branch's schemas, oldest first.
func (b *Branch) Schemas(ctx context.Context) ([]*spec.Schema, error) {
	ids, err := b.IDs(ctx, meta.Schemas)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, ids, b.FS.Concurrency(), b.Schema)
}
