package meta

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// An Avro file that is cut between two blocks is still well formed, and expiry would take the files that it
// lost for garbage. So each list and manifest is checked against what the file that refers to it records.

// ManifestPath returns the path of a manifest, manifest list or index manifest.
func (s *Store) ManifestPath(name string) (string, error) {
	if !storage.IsName(name) {
		return "", fault.Corrupt.Errorf("%s refers to the manifest %q, which is not a name in manifest/", s, name)
	}
	return storage.Join(s.Root, "manifest", name), nil
}

// checkedList reads a list of a recorded size. Older writers record none, and then all that can be checked
// is that a list which accounts for some rows is not empty. The name "" has no manifests.
func (s *Store) checkedList(ctx context.Context, name string, size int64, hasRows bool) ([]manifest.Meta, error) {
	if name == "" {
		return nil, nil
	}
	path, err := s.ManifestPath(name)
	if err != nil {
		return nil, err
	}
	metas, stored, err := decoded(ctx, s, path, manifest.DecodeList, weighMeta)
	switch {
	case err != nil:
		return nil, err
	case stored < size:
		return nil, fault.Damaged(path, fmt.Errorf("it has %d bytes, but its snapshot records %d", stored, size))
	case size == 0 && hasRows && len(metas) == 0:
		return nil, fault.Damaged(path, errors.New("it is empty, but its snapshot counts rows in it"))
	}
	return ownCopy(s, metas), nil
}

// ownCopy returns rows that the caller may reorder and replace. What they point to is still shared.
func ownCopy[T any](s *Store, rows []T) []T {
	if s.memory == nil {
		return rows
	}
	return slices.Clone(rows)
}

// BaseManifests reads the list of what a snapshot inherited.
func (s *Store) BaseManifests(ctx context.Context, snapshot *spec.Snapshot) ([]manifest.Meta, error) {
	total, delta := snapshot.TotalRecordCount, snapshot.DeltaRecordCount
	hasRows := total != nil && delta != nil && *total > max(*delta, 0)
	return s.checkedList(ctx, snapshot.BaseManifestList, snapshot.BaseManifestListSize, hasRows)
}

// DeltaManifests reads the list of what a snapshot changed.
func (s *Store) DeltaManifests(ctx context.Context, snapshot *spec.Snapshot) ([]manifest.Meta, error) {
	hasRows := snapshot.DeltaRecordCount != nil && *snapshot.DeltaRecordCount != 0
	return s.checkedList(ctx, snapshot.DeltaManifestList, snapshot.DeltaManifestListSize, hasRows)
}

// ChangelogManifests reads the list of a snapshot's changelog, if it has one.
func (s *Store) ChangelogManifests(ctx context.Context, snapshot *spec.Snapshot) ([]manifest.Meta, error) {
	hasRows := snapshot.ChangelogRecordCount != nil && *snapshot.ChangelogRecordCount != 0
	return s.checkedList(ctx, snapshot.ChangelogManifestList, snapshot.ChangelogManifestListSize, hasRows)
}

// DataManifests returns a snapshot's base manifests and then its delta manifests.
func (s *Store) DataManifests(ctx context.Context, snapshot *spec.Snapshot) ([]manifest.Meta, error) {
	type read = func(context.Context, *spec.Snapshot) ([]manifest.Meta, error)
	lists, err := parallel.Map(ctx, []read{s.BaseManifests, s.DeltaManifests}, s.FS.Concurrency(),
		func(ctx context.Context, list read) ([]manifest.Meta, error) { return list(ctx, snapshot) })
	if err != nil {
		return nil, err
	}
	return slices.Concat(lists...), nil
}

// Entries reads a manifest, and checks that it has the entries that its list records.
func (s *Store) Entries(ctx context.Context, m manifest.Meta) ([]manifest.Entry, error) {
	entries, err := s.sharedEntries(ctx, m)
	return ownCopy(s, entries), err
}

func (s *Store) sharedEntries(ctx context.Context, m manifest.Meta) ([]manifest.Entry, error) {
	kindOf := func(e *manifest.Entry) manifest.Kind { return e.Kind }
	return checkedManifest(ctx, s, m, manifest.DecodeEntries, weighEntry, kindOf)
}

// Outlines is Entries without keys and statistics. They are never remembered.
func (s *Store) Outlines(ctx context.Context, m manifest.Meta) ([]manifest.Outline, error) {
	kindOf := func(o *manifest.Outline) manifest.Kind { return o.Kind }
	return checkedManifest(ctx, s, m, manifest.DecodeOutlines, nil, kindOf)
}

func checkedManifest[T any](
	ctx context.Context, s *Store, m manifest.Meta,
	decode func([]byte) ([]T, error), weigh func(*T) int, kindOf func(*T) manifest.Kind,
) ([]T, error) {
	path, err := s.ManifestPath(m.Name)
	if err != nil {
		return nil, err
	}
	entries, _, err := decoded(ctx, s, path, decode, weigh)
	if err != nil {
		return nil, err
	}
	var counts [2]int64
	for i := range entries {
		counts[kindOf(&entries[i])]++
	}
	if counts[manifest.Add] != m.Added || counts[manifest.Delete] != m.Deleted {
		return nil, fault.Damaged(path, fmt.Errorf("it adds %d files and deletes %d, but its list records %d and %d",
			counts[manifest.Add], counts[manifest.Delete], m.Added, m.Deleted))
	}
	return entries, nil
}

// IndexManifest reads an index manifest. The name "" has no entries.
func (s *Store) IndexManifest(ctx context.Context, name string) ([]manifest.IndexEntry, error) {
	if name == "" {
		return nil, nil
	}
	path, err := s.ManifestPath(name)
	if err != nil {
		return nil, err
	}
	entries, _, err := decoded(ctx, s, path, manifest.DecodeIndex, weighIndex)
	return ownCopy(s, entries), err
}

// LiveFiles returns the Add entries that no Delete entry cancels, in the manifests' order. A Delete cancels
// one Add, the earliest, so a file that was deleted and added again is live.
//
// keep, unless nil, chooses among the live files. It is called serially, and must not change an entry.
func (s *Store) LiveFiles(
	ctx context.Context, metas []manifest.Meta, keep func(*manifest.Entry) bool,
) ([]manifest.Entry, error) {
	deletions := map[manifest.Identity]int{}
	additions := map[string][]manifest.Entry{}
	deleting := slices.DeleteFunc(slices.Clone(metas), func(m manifest.Meta) bool { return m.Deleted == 0 })
	err := s.visitManifests(ctx, deleting, nil, func(m manifest.Meta, entries []manifest.Entry) {
		added := make([]manifest.Entry, 0, m.Added)
		for i := range entries {
			if entries[i].Kind == manifest.Delete {
				deletions[entries[i].Identity()]++
			} else {
				added = append(added, entries[i])
			}
		}
		additions[m.Name] = added
	})
	if err != nil {
		return nil, err
	}
	var live []manifest.Entry
	err = s.visitManifests(ctx, metas, additions, func(_ manifest.Meta, added []manifest.Entry) {
		var kept []*manifest.Entry
		for i := range added {
			entry := &added[i]
			if identity := entry.Identity(); deletions[identity] > 0 {
				deletions[identity]--
			} else if keep == nil || keep(entry) {
				kept = append(kept, entry)
			}
		}
		live = slices.Grow(live, len(kept))
		for _, entry := range kept {
			live = append(live, *entry)
		}
	})
	if err != nil {
		return nil, err
	}
	return live, nil
}

// visitManifests reads manifests in parallel, other than those that are known, and visits them in order.
func (s *Store) visitManifests(
	ctx context.Context, metas []manifest.Meta, known map[string][]manifest.Entry,
	visit func(manifest.Meta, []manifest.Entry),
) error {
	// A round holds about this many entries, and at least a manifest for each processor.
	const roundEntries = 1 << 16
	for len(metas) > 0 {
		count := 0
		for held := int64(0); count < len(metas) && (held < roundEntries || count < parallel.CPUs()); count++ {
			held += metas[count].Added + metas[count].Deleted
		}
		round, err := parallel.Map(ctx, metas[:count], s.FS.Concurrency(),
			func(ctx context.Context, m manifest.Meta) ([]manifest.Entry, error) {
				if entries, ok := known[m.Name]; ok {
					return entries, nil
				}
				return s.sharedEntries(ctx, m)
			})
		if err != nil {
			return err
		}
		for i, entries := range round {
			visit(metas[i], entries)
		}
		metas = metas[count:]
	}
	return nil
}
