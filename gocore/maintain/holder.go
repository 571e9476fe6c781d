package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// branch is what it takes to find the files that a branch's holders name.
type branch struct {
	*meta.Store
	schema  *spec.Schema
	options spec.Options
	layout  *meta.Layout
	// manifestDir and statisticsDir each hold one directory, ready to be a need's dirs.
	manifestDir, statisticsDir []string
	cleansEmptyDirs            bool
	// everHadProducer reports whether any schema of the branch sets a changelog-producer.
	everHadProducer func() bool
}

func openBranch(ctx context.Context, store *meta.Store) (*branch, error) {
	schema, err := store.LatestSchema(ctx)
	if errors.Is(err, fault.NotFound) && store.Branch != meta.MainBranch {
		// Java writes a new branch's snapshot before its schemas.
		schema, err = store.OnBranch(meta.MainBranch).LatestSchema(ctx)
	}
	if err != nil {
		return nil, err
	}
	if kind := strings.ToLower(schema.Options["type"]); kind != "" && !slices.Contains(spec.TableTypes, kind) {
		return nil, fault.Unsupported.Errorf("%s has type=%s, whose files no snapshot accounts for; "+
			"maintain it with the engine that writes it", store, kind)
	}
	b := &branch{
		Store: store, schema: schema, options: store.Options(schema),
		manifestDir:   []string{storage.Join(store.Root, "manifest")},
		statisticsDir: []string{storage.Join(store.Root, "statistics")},
	}
	b.everHadProducer = sync.OnceValue(func() bool {
		schemas, _ := b.schemas(ctx)
		return slices.ContainsFunc(schemas, func(s *spec.Schema) bool { return s != nil && s.Options.ProducesChangelog() })
	})
	options := b.options.Reader()
	cleanKey := options.Key("snapshot.clean-empty-directories", "snapshot.expire.clean-empty-directories")
	if b.cleansEmptyDirs = options.Bool(cleanKey, false); options.Err() != nil {
		return nil, options.Err()
	}
	b.layout, err = store.Layout(schema)
	return b, err
}

// openOwnBranch opens the branch that the caller named, which must exist.
func openOwnBranch(ctx context.Context, store *meta.Store) (*branch, error) {
	if store.Branch != meta.MainBranch {
		if _, err := store.LatestSchema(ctx); err != nil {
			return nil, err
		}
	}
	return openBranch(ctx, store)
}

func (b *branch) schemas(ctx context.Context) ([]*spec.Schema, error) {
	ids, err := b.IDs(ctx, meta.Schemas)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, ids, b.FS.Concurrency(), b.Schema)
}

// holder is a snapshot, tag or long-lived changelog: a small file that needs others.
type holder struct {
	branch *branch
	family meta.Family
	name   string
	// id is 0 for a tag that is not loaded.
	id int64
	// forked marks the oldest of a branch other than main. It was copied from a tag, and so its changelog
	// may be gone.
	forked bool
	// leaving marks a holder that is being removed.
	leaving bool

	// load sets either snapshot and size, or err.
	snapshot *spec.Snapshot
	size     int64
	err      error
}

// list returns the holders of a family, not yet loaded: tags by name, the others by id.
func (b *branch) list(ctx context.Context, family meta.Family) ([]*holder, error) {
	var holders []*holder
	if family == meta.Tags {
		names, err := b.Names(ctx, family)
		for _, name := range names {
			holders = append(holders, &holder{branch: b, family: family, name: name})
		}
		return holders, err
	}
	ids, err := b.IDs(ctx, family)
	for i, id := range ids {
		forked := i == 0 && b.Branch != meta.MainBranch
		holders = append(holders, &holder{branch: b, family: family, name: strconv.FormatInt(id, 10), id: id, forked: forked})
	}
	return holders, err
}

func (h *holder) path() string { return h.branch.NamedPath(h.family, h.name) }

func (h *holder) file() File { return File{Path: h.path(), Kind: Kind(h.family), Size: h.size} }

// String names the holder for a message, such as "tag nightly of branch dev".
func (h *holder) String() string { return h.branch.qualify(fmt.Sprintf("%s %s", h.family, h.name)) }

// qualify adds the branch to the name of something on it, unless that is the main one.
func (b *branch) qualify(name string) string {
	if b.Branch == meta.MainBranch {
		return name
	}
	return name + " of branch " + b.Branch
}

// read returns what the holder's file holds now.
func (h *holder) read(ctx context.Context) (*spec.Snapshot, error) {
	switch h.family {
	case meta.Snapshots:
		return h.branch.Snapshot(ctx, h.id)
	case meta.Changelogs:
		return h.branch.Changelog(ctx, h.id)
	default:
		tag, err := h.branch.Tag(ctx, h.name)
		if err != nil {
			return nil, err
		}
		return tag.Snapshot, nil
	}
}

// load reads the holders that have not been read. Each keeps its own error.
func load(ctx context.Context, holders ...*holder) error {
	if len(holders) == 0 {
		return nil
	}
	err := parallel.ForEach(ctx, len(holders), holders[0].branch.FS.Concurrency(), func(ctx context.Context, i int) error {
		if h := holders[i]; h.snapshot == nil && h.err == nil {
			if h.snapshot, h.err = h.read(ctx); h.err == nil {
				h.id, h.size, h.snapshot.Raw = h.snapshot.ID, int64(len(h.snapshot.Raw)), nil
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return ctx.Err()
}

// unchanged reports whether the holder's file still holds the commit that was loaded. An id alone does not
// say: a rollback frees ids, and a tag can be replaced.
func (h *holder) unchanged(ctx context.Context) (bool, error) {
	now, err := h.read(ctx)
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil && commitOf(now) == commitOf(h.snapshot), err
}

// commit tells the commits of a table apart, whichever holder or branch holds them.
type commit struct {
	id                                          int64
	base, delta, changelog, indexes, statistics string
}

func commitOf(s *spec.Snapshot) commit {
	return commit{s.ID, s.BaseManifestList, s.DeltaManifestList, s.ChangelogManifestList, s.IndexManifest, s.Statistics}
}

// role says which of the files that a manifest names its holder needs.
type role uint8

const (
	noFiles role = iota
	// liveFiles are those that the holder's manifests, taken together, add more often than they delete.
	liveFiles
	changelogFiles
	// appendedFiles are those that a commit wrote, rather than compacted: the changelog of a table that
	// has no changelog-producer.
	appendedFiles
	// everyFile includes the deleted ones, which Java's snapshot expiry leaves to changelog expiry.
	everyFile
)

// listRef is a manifest list that a holder needs, with all of its manifests.
type listRef struct {
	name string
	size int64
	role role
	read func(context.Context, *spec.Snapshot) ([]manifest.Meta, error)
	// mayBeGone, unless nil, reports whether the holder is whole even if the list or a manifest is missing.
	mayBeGone func() bool
}

// lists says what each kind of holder needs, together with ownParts.
func (h *holder) lists() []listRef {
	s, b := h.snapshot, h.branch
	base := listRef{s.BaseManifestList, s.BaseManifestListSize, liveFiles, b.BaseManifests, nil}
	delta := listRef{s.DeltaManifestList, s.DeltaManifestListSize, liveFiles, b.DeltaManifests, nil}
	var lists []listRef
	if s.ChangelogManifestList != "" && h.family != meta.Tags {
		lists = append(lists, listRef{
			s.ChangelogManifestList, s.ChangelogManifestListSize, changelogFiles, b.ChangelogManifests,
			func() bool { return h.forked },
		})
	}
	if h.family == meta.Changelogs {
		if b.schema.Options.ProducesChangelog() && b.options.ProducesChangelog() && !h.leaving {
			return lists
		}
		// If there was a producer when the snapshot expired, these two went with it.
		base.mayBeGone = func() bool { return h.leaving || s.ChangelogManifestList != "" || b.everHadProducer() }
		delta.mayBeGone, base.role, delta.role = base.mayBeGone, noFiles, appendedFiles
		if h.leaving {
			delta.role = everyFile
		}
	}
	return append(lists, base, delta)
}

// ownParts returns what the holder names other than through a manifest list.
func (h *holder) ownParts() []partRef {
	var parts []partRef
	if name := h.snapshot.IndexManifest; name != "" && h.family != meta.Changelogs {
		parts = append(parts, partRef{partKey: partKey{IndexManifest, name, liveFiles}})
	}
	if name := h.snapshot.Statistics; name != "" && h.family != meta.Changelogs {
		parts = append(parts, partRef{partKey: partKey{Statistics, name, noFiles}})
	}
	return parts
}
