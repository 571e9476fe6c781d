package meta

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// storeTries is how often a failing store is asked what became of a snapshot.
const storeTries = 3

// filePublisher commits one proposal by creating the file snapshot-N, only if it is absent.
//
// Creating it proves less than it seems to. Expiry frees ids: while a writer is slow, others may commit N and N+1 and
// expire N, and then its own N is created but leads nowhere. Expiry goes oldest first, so that cannot have happened as
// long as N-1 is still stored, except within a batch (see doc.go). So the steps are:
//
//  1. Check that N-1 is stored. If not, the race is lost.
//  2. Create N. After an error read it back: our bytes mean created, and only another writer's mean lost. Only the
//     store's word that it wrote nothing makes the failure certain.
//  3. Check again that N-1 is stored. If not, N counts only if it is the newest, or the next snapshot holds our files.
//     Otherwise remove it, and say that the outcome is unknown. So too if an earlier snapshot is still there: then a
//     rollback has taken N-1, and perhaps its files. If N-1 is stored but may be the rest of a batch, N counts only
//     if the next snapshot holds our files. Otherwise the outcome is unknown, and N stays.
//  4. Write the hints. The commit stands even if that fails.
//
// The catalog's lock, if there is one, is held throughout. No step is left out because of it.
type filePublisher struct {
	*versions.Proposal
	store *Store
}

func (p filePublisher) publish(ctx context.Context) (won bool, err error) {
	stored, err := p.parentIsStored(ctx)
	if err != nil || !stored {
		return false, err
	}
	look.End(ctx)
	// From here on an interrupt waits for the answer.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	won, err = p.createAndConfirm(ctx)
	if certain, ok := errors.AsType[certainFailure](err); ok {
		return false, certain.error
	}
	if err != nil {
		return false, fault.CommitStateUnknown.Errorf("snapshot %d of %s may or may not have been committed: %w; "+
			"every file was kept, so look at the table before writing these rows again", p.Snapshot.ID, p.store, err)
	}
	return won, nil
}

// certainFailure is a store's error after which the snapshot's file does not exist, and never will.
type certainFailure struct{ error }

// createAndConfirm is the part in which the file may exist, so that a panic, or any error but a certainFailure, leaves
// the outcome open.
func (p filePublisher) createAndConfirm(ctx context.Context) (won bool, err error) {
	defer fault.Recover(&err)
	created, err := p.create(ctx)
	if _, certain := errors.AsType[certainFailure](err); certain || (err == nil && !created) {
		return false, err
	}
	if created {
		won, err = persist(ctx, p, func() (bool, error) { return p.isInHistory(ctx) })
	} else {
		// The file may have been saved, built upon and expired since.
		won, _ = p.isBuiltUpon(ctx)
	}
	if won {
		p.store.keepBytes(p.store.Path(Snapshots, p.Snapshot.ID), p.Snapshot.Raw)
		p.writeHints(ctx)
		return true, nil
	}
	if created && err == nil {
		_, err = p.store.FS.Delete(ctx, p.store.Path(Snapshots, p.Snapshot.ID))
		err = errors.Join(errors.New("the snapshots around it expired, or were moved, while it was being written"), err)
	}
	return false, err
}

// parentIsStored reports whether the parent's file is unchanged or, if there is no parent, whether there is still no
// snapshot.
func (p filePublisher) parentIsStored(ctx context.Context) (bool, error) {
	if p.Parent == nil {
		ids, err := p.store.IDs(ctx, Snapshots)
		return len(ids) == 0, err
	}
	stored, err := p.store.read(ctx, p.store.Path(Snapshots, p.Parent.ID))
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return bytes.Equal(stored, p.Parent.Raw), err
}

// create reports whether the snapshot's file holds our bytes or another writer's. An error means neither is known.
func (p filePublisher) create(ctx context.Context) (created bool, err error) {
	path := p.store.Path(Snapshots, p.Snapshot.ID)
	for try := 1; ; try++ {
		err = p.store.CreateFile(ctx, path, p.Snapshot.Raw)
		if err == nil {
			return true, nil
		}
		// A later try that stored nothing says nothing of the first, which may still arrive.
		if try == 1 && errors.Is(err, storage.ErrNotWritten) {
			return false, certainFailure{err}
		}
		// Even "it exists" may answer a repeat of a request that went through.
		stored, readErr := persist(ctx, p, func() ([]byte, error) { return p.store.FS.ReadFile(ctx, path) })
		if readErr == nil {
			return bytes.Equal(stored, p.Snapshot.Raw), nil
		}
		// An absent file proves nothing, but while the id is still free it is safe to send the same bytes again.
		stillFree, _ := p.parentIsStored(ctx)
		if !stillFree || try == storeTries {
			return false, err
		}
		if waitErr := p.Wait(ctx, try); waitErr != nil {
			return false, err
		}
	}
}

// persist asks again after a failure of the store.
func persist[T any](ctx context.Context, p filePublisher, ask func() (T, error)) (T, error) {
	for try := 1; ; try++ {
		answer, err := ask()
		if !errors.Is(err, fault.Storage) || try == storeTries {
			return answer, err
		}
		if waitErr := p.Wait(ctx, try); waitErr != nil {
			return answer, err
		}
	}
}

// isInHistory reports whether a snapshot that we created is part of the table's history.
func (p filePublisher) isInHistory(ctx context.Context) (bool, error) {
	if p.Parent != nil {
		stored, mayBeLeftOver, err := p.lookAtParent(ctx)
		switch {
		case err != nil:
			return false, err
		case stored && mayBeLeftOver:
			return p.isInOldBatch(ctx)
		case stored:
			return true, nil
		}
	}
	ids, err := p.store.IDs(ctx, Snapshots)
	if err != nil {
		return false, err
	}
	if p.Parent != nil && len(ids) > 0 && ids[0] <= p.Parent.ID {
		isExpiring, err := p.isParentsBatchExpiring(ctx, ids)
		if !isExpiring || err != nil {
			return false, err
		}
	}
	if len(ids) == 0 || ids[len(ids)-1] != p.Snapshot.ID {
		return p.isBuiltUpon(ctx)
	}
	// Ours is also the newest in the directory that a renamed or dropped table has left behind.
	schemas, err := p.store.IDs(ctx, Schemas)
	return len(schemas) > 0, err
}

// lookAtParent is parentIsStored that first finds out whether expiry may have been at the batch of both snapshots.
func (p filePublisher) lookAtParent(ctx context.Context) (stored, mayBeLeftOver bool, err error) {
	ctx = p.store.OneLook(ctx)
	mayBeLeftOver, err = p.gapMayFollow(ctx, p.Parent.ID)
	if err != nil {
		return false, false, err
	}
	stored, err = p.parentIsStored(ctx)
	return stored, mayBeLeftOver, err
}

// gapMayFollow reports whether the id after a snapshot's may have expired before it. If not, finding the snapshot
// afterwards shows that neither has.
func (p filePublisher) gapMayFollow(ctx context.Context, id int64) (bool, error) {
	next := NextBatch(id)
	if !p.store.isRemote() || next == id+1 {
		return false, nil
	}
	if _, err := p.store.glance(ctx); err != nil {
		return false, err
	}
	return p.store.hasSnapshot(ctx, next)
}

// isInOldBatch is isInHistory for a snapshot whose parent is stored, though the next batch has begun. It never says
// no: the snapshot may be sound, and must then not be removed.
func (p filePublisher) isInOldBatch(ctx context.Context) (bool, error) {
	// Batches go in order, so ours is untouched while the one before has a snapshot.
	endOfPrevious := NextBatch(p.Parent.ID) - NextBatch(0) - 1
	if endOfPrevious > 0 {
		isUntouched, err := p.store.hasSnapshot(ctx, endOfPrevious)
		if isUntouched || err != nil {
			return isUntouched, err
		}
	}
	builtUpon, err := p.isBuiltUpon(ctx)
	if err == nil && !builtUpon {
		err = errors.New("others committed, and may have expired snapshots, while it was being written")
	}
	return builtUpon, err
}

// isParentsBatchExpiring reports whether expiry, and not a rollback, took the parent before an earlier snapshot. Expiry
// raises LATEST before it starts, and a rollback lowers it.
func (p filePublisher) isParentsBatchExpiring(ctx context.Context, ids []int64) (bool, error) {
	next := NextBatch(p.Parent.ID)
	if !p.store.isRemote() || NextBatch(ids[0]) != next || !slices.Contains(ids, next) {
		return false, nil
	}
	hinted, err := p.store.Hint(ctx, Snapshots, LatestHint)
	return hinted >= next, err
}

// isBuiltUpon reports whether the oldest snapshot after ours inherited our files.
func (p filePublisher) isBuiltUpon(ctx context.Context) (bool, error) {
	for after := p.Snapshot.ID; ; {
		ids, err := p.store.IDs(ctx, Snapshots)
		at, _ := slices.BinarySearch(ids, after+1)
		if err != nil || at == len(ids) {
			return false, err
		}
		after = ids[at]
		inherited := false
		later, err := p.store.Snapshot(ctx, after)
		if err == nil {
			inherited, err = p.InheritedBy(ctx, later)
		}
		if !errors.Is(err, fault.NotFound) {
			return inherited, err
		}
	}
}

func (p filePublisher) writeHints(ctx context.Context) {
	id := p.Snapshot.ID
	err := p.writeLatest(ctx, id)
	if id == 1 && err == nil {
		err = p.store.WriteHint(ctx, Snapshots, EarliestHint, id)
	}
	if err != nil {
		fault.Warn(ctx, "snapshot %d is committed, but its hint was not written, which readers get by without: %v", id, err)
	}
}

// writeLatest leaves a hint that does not mislead Java, which trusts it unless the next snapshot exists. That can go
// wrong only if the hinted snapshot or the next has expired, or was rolled back, by the time that a slow writer gets
// here.
func (p filePublisher) writeLatest(ctx context.Context, id int64) error {
	for {
		if err := p.store.WriteHint(ctx, Snapshots, LatestHint, id); err != nil {
			return err
		}
		isSafe, err := p.isSafeHint(ctx, id)
		if isSafe || err != nil {
			return err
		}
		ids, err := p.store.IDs(ctx, Snapshots)
		if err != nil || len(ids) == 0 || ids[len(ids)-1] == id {
			return err
		}
		id = ids[len(ids)-1]
	}
}

func (p filePublisher) isSafeHint(ctx context.Context, id int64) (bool, error) {
	ctx = p.store.OneLook(ctx)
	gapMayFollow, err := p.gapMayFollow(ctx, id)
	if gapMayFollow || err != nil {
		return false, err
	}
	return p.store.hasSnapshot(ctx, id)
}
