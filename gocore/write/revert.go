package write

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// aimAtCommit makes the table after a write the unwanted version, and the table before it the wanted one.
func (u *rowUndo) aimAtCommit(ctx context.Context, id int64) error {
	write, err := u.writeBehind(ctx, id)
	if err != nil {
		return err
	}
	u.undo.Target = write.ID
	u.record(operation.RevertedSnapshot)
	u.later, err = u.snapshotsAfter(ctx, write.ID, u.base.ID())
	if err != nil {
		return err
	}
	u.reverted, err = u.placingOf(ctx, write)
	if err != nil {
		return err
	}
	u.later = slices.DeleteFunc(u.later, func(s *spec.Snapshot) bool { return s.ID <= u.reverted.ID })
	first := u.reverted.ID
	if write.CommitKind == spec.Overwrite {
		first = write.ID
	}
	parent, err := u.parentOf(ctx, first)
	if err != nil {
		return err
	}
	if parent != nil {
		if err := ddl.CheckOlderValues(ctx, u.store, parent, u.schema); err != nil {
			return err
		}
	}
	u.unwanted, err = u.versionOf(ctx, u.reverted, write.SchemaID)
	if err != nil {
		return err
	}
	u.wanted, err = u.versionOf(ctx, parent, write.SchemaID)
	if err != nil {
		return err
	}
	if u.engine == nil {
		return u.checkNotUndone()
	}
	u.unwanted.files, u.wanted.files = u.unwanted.files.without(isPostponed), u.wanted.files.without(isPostponed)
	return nil
}

// parentOf returns the snapshot before one, or nil if that is the first.
func (w *writer) parentOf(ctx context.Context, id int64) (*spec.Snapshot, error) {
	if id == 1 {
		return nil, nil
	}
	parent, err := scan.SnapshotOrTagged(ctx, w.store, id-1)
	if errors.Is(err, fault.NotFound) {
		return nil, fault.Missing(fault.Snapshot, strconv.FormatInt(id-1, 10),
			"taking back snapshot %d needs the one before it: %v", id, err)
	}
	return parent, err
}

// placingOf returns the commit that gave a write's rows their buckets: the write itself, unless it postponed that.
func (u *rowUndo) placingOf(ctx context.Context, write *spec.Snapshot) (*spec.Snapshot, error) {
	if u.totalBuckets != manifest.PostponeBucket {
		return write, nil
	}
	entries, err := u.committer.Delta(ctx, write)
	postpones := func(e manifest.Entry) bool { return e.Kind == manifest.Add && isPostponed(e) }
	if err != nil || !slices.ContainsFunc(entries, postpones) {
		return write, err
	}
	var placings []*spec.Snapshot
	isAlone := true
	for _, s := range u.later {
		if s.CommitKind != spec.Compact {
			continue
		}
		writes, err := u.writesShownBy(ctx, s)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return nil, err
		}
		if slices.ContainsFunc(writes, func(other *spec.Snapshot) bool { return other.ID == write.ID }) {
			placings, isAlone = append(placings, s), len(writes) == 1
		}
	}
	if len(placings) != 1 || !isAlone || write.CommitKind == spec.Overwrite && placings[0].ID != write.ID+1 {
		return nil, fault.Unsupported.Errorf("snapshot %d of %s wrote to postponed buckets, and no compaction placed just "+
			"its rows, so nothing tells what it changed; restore those rows instead", write.ID, u.store)
	}
	return placings[0], nil
}

// writeBehind returns the write that an id stands for.
func (w *writer) writeBehind(ctx context.Context, id int64) (*spec.Snapshot, error) {
	snapshot, err := scan.Travel(ctx, w.store, scan.Bound{Snapshot: &id})
	if err != nil || snapshot.CommitKind == spec.Append || snapshot.CommitKind == spec.Overwrite {
		return snapshot, err
	}
	writes, err := w.writesShownBy(ctx, snapshot)
	switch {
	case err != nil:
		return nil, err
	case len(writes) == 0:
		return nil, fault.InvalidArgument.Errorf("snapshot %d of %s is of the kind %s, and names no write; the table's "+
			"history lists the writes", id, w.store, snapshot.CommitKind)
	case len(writes) > 1:
		var ids []int64
		for _, write := range slices.Backward(writes) {
			ids = append(ids, write.ID)
		}
		return nil, fault.InvalidArgument.Errorf("snapshot %d of %s is the compaction after several writes, those of the "+
			"snapshots %v; revert one of these", id, w.store, ids)
	default:
		return writes[0], nil
	}
}

// writesShownBy returns, newest first, the writes whose rows a compaction first showed to scans or to the changelog.
// Its id is the one that those writes returned, or that the audit log gives for their rows.
func (w *writer) writesShownBy(ctx context.Context, compaction *spec.Snapshot) (writes []*spec.Snapshot, err error) {
	schema, err := w.schemas(ctx, compaction.SchemaID)
	if err != nil {
		return nil, err
	}
	postpones := option.Bucket.In(schema.Options) == manifest.PostponeBucket
	hidesWrites := postpones || option.HidesWrites(schema.Options, schema.HasPrimaryKey())
	if !hidesWrites && compaction.ChangelogManifestList == "" {
		return nil, nil
	}
	lifted, err := w.level0Names(ctx, compaction, manifest.Delete)
	if err != nil {
		return nil, err
	}
	var readErr error
	err = w.eachSnapshotBack(ctx, compaction.ID-1, 0, func(s *spec.Snapshot) bool {
		var added map[string]bool
		added, readErr = w.level0Names(ctx, s, manifest.Add)
		before := len(lifted)
		maps.DeleteFunc(lifted, func(name string, _ bool) bool { return added[name] })
		if len(lifted) < before {
			writes = append(writes, s)
		}
		return readErr == nil && len(lifted) > 0
	})
	if err := errors.Join(err, readErr); err != nil || len(lifted) == 0 {
		return writes, err
	}
	return nil, fault.Missing(fault.Snapshot, "", "snapshot %d of %s is the compaction after a write that has expired",
		compaction.ID, w.store)
}

// level0Names returns the files that a commit added to level 0, or removed from it.
func (w *writer) level0Names(ctx context.Context, s *spec.Snapshot, kind manifest.Kind) (map[string]bool, error) {
	entries, err := w.committer.Delta(ctx, s)
	isOther := func(e manifest.Entry) bool { return e.Kind != kind || !isOnLevel0(e) }
	return namesOf(slices.DeleteFunc(entries, isOther)), err
}

// checkNotUndone keeps a commit to an append table from being taken back twice, which its rows alone cannot show.
func (u *rowUndo) checkNotUndone() error {
	u.required = append(u.required, func(ctx context.Context, latest *commit.State) error {
		newer, err := u.snapshotsAfter(ctx, u.base.ID(), latest.ID())
		if slices.ContainsFunc(newer, isUndo) {
			return errOvertaken
		}
		return err
	})
	by := undoneBy(u.undo.Target, u.later)
	switch {
	case by == 0:
		return nil
	case u.refusesConflicts:
		return fault.CommitConflict.Errorf("snapshot %d of %s has been taken back already, by snapshot %d, so nothing was "+
			"reverted", u.undo.Target, u.store, by)
	default:
		u.wanted = u.unwanted
		return nil
	}
}

func isUndo(s *spec.Snapshot) bool {
	return operation.Of(s) == operation.Revert || operation.Of(s) == operation.Restore
}

// undoneBy returns the later commit that has taken one back and still stands itself, or 0.
func undoneBy(id int64, later []*spec.Snapshot) int64 {
	by := map[int64]int64{}
	for _, s := range slices.Backward(later) {
		if by[s.ID] != 0 {
			continue
		}
		if reverted, isRevert := operation.Count(s, operation.RevertedSnapshot); isRevert {
			by[reverted] = s.ID
		}
		if restored, isRestore := operation.Count(s, operation.RestoredSnapshot); isRestore {
			for undone := max(restored+1, id); undone < s.ID; undone++ {
				by[undone] = s.ID
			}
		}
	}
	return by[id]
}
