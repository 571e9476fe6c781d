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

func readManifestFile[T any](
	ctx context.Context, s *Store, name string, decode func([]byte) ([]T, error),
) ([]T, error) {
	path, err := s.ManifestPath(name)
	if err != nil {
		return nil, err
	}
	data, err := s.FS.ReadFile(ctx, path)
	if err != nil {
		return nil, err
	}
	items, err := decode(data)
	if err != nil {
		return nil, fault.Damaged(path, err)
	}
	return items, nil
}

// checkedList reads a list of a recorded size. Older writers record none, and then all that can be checked
// is that a list which accounts for some rows is not empty. The name "" has no manifests.
func (s *Store) checkedList(ctx context.Context, name string, size int64, hasRows bool) ([]manifest.Meta, error) {
	if name == "" {
		return nil, nil
	}
	return readManifestFile(ctx, s, name, func(data []byte) ([]manifest.Meta, error) {
		metas, err := manifest.DecodeList(data)
		switch {
		case err != nil:
			return nil, err
		case int64(len(data)) < size:
			return nil, fmt.Errorf("it has %d bytes, but its snapshot records %d", len(data), size)
		case size == 0 && hasRows && len(metas) == 0:
			return nil, errors.New("it is empty, but its snapshot counts rows in it")
		}
		return metas, nil
	})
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
	return checkedManifest(ctx, s, m, manifest.DecodeEntries, func(e *manifest.Entry) manifest.Kind { return e.Kind })
}

// Outlines is Entries without keys and statistics.
func (s *Store) Outlines(ctx context.Context, m manifest.Meta) ([]manifest.Outline, error) {
	return checkedManifest(ctx, s, m, manifest.DecodeOutlines, func(o *manifest.Outline) manifest.Kind { return o.Kind })
}

func checkedManifest[T any](
	ctx context.Context, s *Store, m manifest.Meta, decode func([]byte) ([]T, error), kindOf func(*T) manifest.Kind,
) ([]T, error) {
	return readManifestFile(ctx, s, m.Name, func(data []byte) ([]T, error) {
		entries, err := decode(data)
		var counts [2]int64
		for i := range entries {
			counts[kindOf(&entries[i])]++
		}
		if err == nil && (counts[manifest.Add] != m.Added || counts[manifest.Delete] != m.Deleted) {
			err = fmt.Errorf("it adds %d files and deletes %d, but its list records %d and %d",
				counts[manifest.Add], counts[manifest.Delete], m.Added, m.Deleted)
		}
		return entries, err
	})
}

// IndexManifest reads an index manifest. The name "" has no entries.
func (s *Store) IndexManifest(ctx context.Context, name string) ([]manifest.IndexEntry, error) {
	if name == "" {
		return nil, nil
	}
	return readManifestFile(ctx, s, name, manifest.DecodeIndex)
}

// LiveFiles returns the Add entries that no Delete entry cancels, in the manifests' order. A Delete cancels
// one Add, the earliest, so a file that was deleted and added again is live.
//
// keep, unless nil, chooses among the live files. It is called serially, and what it drops is not held.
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
				return s.Entries(ctx, m)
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
