package meta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// signOfSnapshotAfter says what shows that the branch once had a snapshot after newest, or returns "".
func (s *Store) signOfSnapshotAfter(ctx context.Context, newest int64) (string, error) {
	hints := []string{LatestHint}
	if newest == 0 {
		hints = append(hints, EarliestHint)
	}
	for _, hint := range hints {
		id, err := s.Hint(ctx, Snapshots, hint)
		if err != nil {
			return "", err
		}
		if id > newest {
			return fmt.Sprintf("%s says %d", storage.Join(s.Dir(Snapshots), hint), id), nil
		}
	}
	if newest > 0 {
		return "", nil
	}
	return s.signOutsideSnapshotDir(ctx)
}

// signOutsideSnapshotDir is signOfSnapshotAfter for a branch that has lost even its hints.
func (s *Store) signOutsideSnapshotDir(ctx context.Context) (string, error) {
	present, err := s.FS.ListNames(ctx, s.BranchDir())
	if err != nil {
		return "", err
	}
	// Java writes a new branch's tag first, and its schemas last.
	if s.Branch != MainBranch && !slices.Contains(present, string(Schemas)) {
		return "", nil
	}
	for _, family := range []Family{Tags, Changelogs} {
		if !slices.Contains(present, string(family)) {
			continue
		}
		names, err := s.Names(ctx, family)
		if err != nil {
			return "", err
		}
		if len(names) > 0 {
			return fmt.Sprintf("it has the %s %s", family, names[0]), nil
		}
	}
	// All branches share manifest/, so it speaks for main only if there has never been another.
	if s.Branch != MainBranch || !slices.Contains(present, "manifest") || slices.Contains(present, "branch") {
		return "", nil
	}
	return s.signAmongManifests(ctx)
}

// signAmongManifests looks for what no failed first commit can leave: a manifest that one list inherited from
// another, one that deletes files, or a list with the manifests of several writers.
func (s *Store) signAmongManifests(ctx context.Context) (string, error) {
	const mostLists = 200
	names, err := s.FS.ListNames(ctx, storage.Join(s.Root, "manifest"))
	if err != nil {
		return "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !isManifestList(name) })
	slices.Sort(names)
	listed := map[string]bool{}
	for _, name := range names[:min(len(names), mostLists)] {
		metas, err := s.checkedList(ctx, name, 0, false)
		if err != nil && !errors.Is(err, fault.NotFound) && !errors.Is(err, fault.Corrupt) {
			return "", err
		}
		for _, m := range metas {
			if listed[m.Name] || m.Deleted > 0 || writerOf(m.Name) != writerOf(metas[0].Name) {
				return "its manifests show that it had several commits", nil
			}
			listed[m.Name] = true
		}
	}
	return "", nil
}

func isManifestList(name string) bool {
	return strings.HasPrefix(name, "manifest-list-") && !strings.Contains(name, ".")
}

// writerOf returns what the names of one writer's manifests have in common: manifest-<uuid>-, without the counter.
func writerOf(manifest string) string { return strings.TrimRight(manifest, "0123456789") }

func (s *Store) signOfTable(ctx context.Context) (string, error) {
	ids, err := s.IDs(ctx, Snapshots)
	if err != nil {
		return "", err
	}
	if len(ids) > 0 {
		return fmt.Sprintf("it has the snapshot %d", ids[len(ids)-1]), nil
	}
	branches, err := s.Branches(ctx)
	if err != nil {
		return "", err
	}
	if len(branches) > 0 {
		return "it has the branch " + branches[0], nil
	}
	return s.signOfSnapshotAfter(ctx, 0)
}
