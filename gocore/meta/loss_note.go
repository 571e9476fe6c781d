package meta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// A commit rewrites LATEST, which may be the only sign that snapshots were lost. So it first leaves a note beside the
// hints, and nothing is deleted from the table until someone has removed that. Other clients ignore the note.

func (s *Store) lossNotePath() string { return storage.Join(s.Dir(Snapshots), "LOST") }

// noteLoss records and warns that the snapshots after newest were missing when their ids were used again.
func (s *Store) noteLoss(ctx context.Context, newest int64) error {
	path := s.lossNotePath()
	note := fmt.Sprintf("The snapshots after %d were missing at a commit. Remove this file to give them up.\n", newest)
	if err := s.FS.Put(ctx, path, []byte(note)); err != nil {
		return err
	}
	fault.Warn(ctx, "%s has lost the snapshots after %d, and this commit takes the next id; if they are restored, its "+
		"rows must be written again. No file is deleted from the table until %s is removed", s, newest, path)
	return nil
}

func (s *Store) checkNoLossIsNoted(ctx context.Context) error {
	if s.Server() != nil {
		return nil
	}
	_, err := s.FS.Stat(ctx, s.lossNotePath())
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.Corrupt.Errorf("%s has lost snapshots, and was written afterwards; restore a whole copy of it, or "+
		"remove %s to give up the lost commits", s, s.lossNotePath())
}

// warnOfOldManifests is for a first commit. A table that has lost its only snapshot looks just like one whose first
// commit failed, so that cannot be refused. A young manifest list may be that of a writer who races with us.
func (s *Store) warnOfOldManifests(ctx context.Context) error {
	if s.Branch != MainBranch {
		return nil
	}
	entries, err := s.FS.List(ctx, storage.Join(s.Root, "manifest"))
	cutoff := time.Now().Add(-time.Hour)
	isOldList := func(e storage.Entry) bool { return isManifestList(e.Name) && e.ModTime.Before(cutoff) }
	if err != nil || !slices.ContainsFunc(entries, isOldList) {
		return err
	}
	// Then the manifests may be a branch's.
	branches, err := s.branchDirs(ctx)
	if err != nil {
		return err
	}
	for _, branch := range branches {
		ids, err := s.OnBranch(branch).IDs(ctx, Snapshots)
		if len(ids) > 0 || err != nil {
			return err
		}
	}
	fault.Warn(ctx, "%s starts at snapshot 1, but has the manifests of an earlier commit; unless that one failed, %s "+
		"was lost, and must be restored before orphan files are removed", s, s.Dir(Snapshots))
	return nil
}
