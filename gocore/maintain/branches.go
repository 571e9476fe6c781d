package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// CreateBranch starts a branch from a tag of the store's branch. With no tag it starts empty, with the
// same schemas.
func CreateBranch(ctx context.Context, store *meta.Store, name string, tag *string) error {
	if err := meta.CheckName("branch", name); err != nil {
		return err
	}
	if name == meta.MainBranch || strings.TrimFunc(name, unicode.IsDigit) == "" {
		return fault.InvalidArgument.Errorf("%q cannot name a new branch: Paimon allows neither main nor a number", name)
	}
	b, err := openOwnBranch(ctx, store)
	if err != nil {
		return err
	}
	var source *holder
	lastSchema := b.schema.ID
	if tag != nil {
		source = &holder{branch: b, family: meta.Tags, name: *tag}
		if source.snapshot, err = source.read(ctx); err != nil {
			return err
		}
		lastSchema = source.snapshot.SchemaID
	}
	ids, schemas, err := b.schemaFiles(ctx, lastSchema)
	if err != nil {
		return err
	}
	target := store.OnBranch(name)
	if err := claim(ctx, target, ids[0], schemas[0]); err != nil {
		return err
	}
	// Once the branch is there, it must be either finished or taken back.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	for i := 1; i < len(ids) && err == nil; i++ {
		err = store.FS.Put(ctx, target.Path(meta.Schemas, ids[i]), schemas[i])
	}
	if err == nil && source != nil {
		err = fork(ctx, source, target)
	}
	if err != nil {
		if _, undoErr := b.deleteBranch(fault.WithWarnings(ctx, func(string) {}), name, false); undoErr != nil {
			return fmt.Errorf("%w; the unfinished branch %s could not be taken back, so delete it", err, name)
		}
	}
	return err
}

// schemaFiles returns the schemas up to last, oldest first.
func (b *branch) schemaFiles(ctx context.Context, last int64) (ids []int64, files [][]byte, err error) {
	if ids, err = b.IDs(ctx, meta.Schemas); err != nil {
		return nil, nil, err
	}
	ids = append(slices.DeleteFunc(ids, func(id int64) bool { return id >= last }), last)
	files, err = parallel.Map(ctx, ids, b.FS.Concurrency(), func(ctx context.Context, id int64) ([]byte, error) {
		return b.FS.ReadFile(ctx, b.Path(meta.Schemas, id))
	})
	return ids, files, err
}

// claim writes a branch's first schema. Of several clients that create one branch, only one gets past it.
func claim(ctx context.Context, target *meta.Store, id int64, schema []byte) error {
	for _, family := range []meta.Family{meta.Schemas, meta.Snapshots, meta.Tags} {
		names, err := target.Names(ctx, family)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			return errBranchExists(target)
		}
	}
	err := target.FS.PutIfAbsent(ctx, target.Path(meta.Schemas, id), schema)
	if errors.Is(err, fault.AlreadyExists) {
		return errBranchExists(target)
	}
	return err
}

func errBranchExists(store *meta.Store) error {
	return fault.AlreadyExists.Errorf("%s already exists; delete it or choose another name", store)
}

// fork copies a tag to a branch, as a tag and as its first snapshot. Like writeTag, it checks its source last.
func fork(ctx context.Context, source *holder, target *meta.Store) error {
	snapshot, err := (&spec.Tag{Snapshot: source.snapshot}).Marshal()
	if err == nil {
		err = target.FS.Put(ctx, target.NamedPath(meta.Tags, source.name), source.snapshot.Raw)
	}
	if err == nil {
		err = target.FS.Put(ctx, target.Path(meta.Snapshots, source.snapshot.ID), snapshot)
	}
	if err != nil {
		return err
	}
	held, err := source.unchanged(ctx)
	if err == nil && !held {
		err = fault.Missing(fault.Thing(source.family), source.name,
			"%s was deleted while the branch %s was being made from it", source, target.Branch)
	}
	return err
}

// DeleteBranch removes a branch, even a broken one, and the files that nothing else needs.
func DeleteBranch(ctx context.Context, store *meta.Store, name string, dryRun bool) (*Removal, error) {
	if err := meta.CheckName("branch", name); err != nil {
		return nil, err
	}
	if name == meta.MainBranch {
		return nil, fault.InvalidArgument.Errorf("the branch main cannot be deleted; drop the table instead")
	}
	main, err := openBranch(ctx, store.OnBranch(meta.MainBranch))
	if err != nil {
		return nil, err
	}
	for _, key := range []string{
		"scan.fallback-branch", "scan.primary-branch", "scan.fallback-snapshot-branch", "scan.fallback-delta-branch",
	} {
		if main.schema.Options[key] == name {
			return nil, fault.InvalidArgument.Errorf("the table reads from the branch %s; unset its option %s first", name, key)
		}
	}
	return main.deleteBranch(ctx, name, dryRun)
}

func (b *branch) deleteBranch(ctx context.Context, name string, dryRun bool) (*Removal, error) {
	names, err := b.Branches(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, fault.Missing(fault.Branch, name, "%s has no branch %s", b.Root, name)
	}
	target, result := b.OnBranch(name), newRemoval(dryRun, name)
	var leaving []*holder
	opened, err := openBranch(ctx, target)
	if err == nil {
		leaving, err = opened.listAll(ctx)
	}
	switch {
	case errors.Is(err, fault.Storage), ctx.Err() != nil:
		return nil, err
	case err != nil:
		result.leaveAll(ctx, err)
	}
	return result, result.freeAfter(ctx, b, leaving, func() error { return result.unlistBranch(ctx, target) })
}

// unlistBranch removes a branch's own files. Each family is listed only when the one before has gone, so a
// tag that is made meanwhile either is seen or takes itself back. Until the schemas go the branch opens, and
// until its newest snapshot goes it reads as it did.
func (r *Removal) unlistBranch(ctx context.Context, target *meta.Store) error {
	families := []meta.Family{meta.Snapshots, meta.Tags, meta.Changelogs, meta.Consumers, meta.Schemas}
	for _, family := range families {
		batches, err := ownFiles(ctx, target, family)
		for i := 0; i < len(batches) && err == nil; i++ {
			err = r.remove(ctx, target.FS, batches[i]...)
		}
		if err != nil {
			return err
		}
	}
	if r.dryRun {
		return nil
	}
	for _, family := range families {
		if err := target.FS.RemoveEmptyDir(ctx, target.Dir(family)); err != nil {
			return err
		}
	}
	if err := target.FS.RemoveEmptyDir(ctx, target.BranchDir()); err != nil {
		return err
	}
	left, err := target.FS.ListNames(ctx, target.BranchDir())
	if len(left) > 0 {
		r.leave(ctx, target.BranchDir()+" stays, because it holds files that are not Paimon's; remove them by hand")
	}
	return err
}

// ownFiles returns a family's files in the order in which they can go: hints and leftovers, then all but
// the newest, then the newest.
func ownFiles(ctx context.Context, store *meta.Store, family meta.Family) (batches [3][]File, err error) {
	entries, err := store.FS.List(ctx, store.Dir(family))
	slices.SortFunc(entries, func(a, b storage.Entry) int { return compareNumbered(a.Name, b.Name) })
	for _, entry := range entries {
		file := File{storage.Join(store.Dir(family), entry.Name), Kind(family), entry.Size}
		switch {
		case entry.IsDir:
		case isTemporary(entry.Name), strings.HasSuffix(entry.Name, ".crc") && entry.Name[0] == '.':
			file.Kind = Temporary
			batches[0] = append(batches[0], file)
		case entry.Name == meta.EarliestHint, entry.Name == meta.LatestHint:
			batches[0] = append(batches[0], file)
		case strings.HasPrefix(entry.Name, string(family)+"-"):
			batches[1], batches[2] = append(batches[1], batches[2]...), []File{file}
		}
	}
	return batches, err
}

// compareNumbered orders names that differ only in a number by that number.
func compareNumbered(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}
