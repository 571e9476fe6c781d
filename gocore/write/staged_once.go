package write

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// Copies of a Staged may live in many processes. To commit one twice would repeat its rows, and to abandon one that is
// committed would delete files of the table. So both first look for the write in the table's history.

// stagedProperty is the snapshot property that lists the ids of the staged writes which the snapshot committed.
const stagedProperty = "paimon_go.staged-writes"

// history searches a table's snapshots for some staged writes.
type history struct {
	*writer
	writes []*Staged
	// searched is the last snapshot that was looked at.
	searched int64
	// found has, by the id of each write that was committed, its snapshot.
	found map[string]int64
	// expired is the newest snapshot that expired before it could be looked at, or 0.
	expired int64
}

func (w *writer) newHistory(writes []*Staged) *history {
	h := &history{writer: w, writes: writes, searched: math.MaxInt64, found: map[string]int64{}}
	for _, s := range writes {
		h.searched = min(h.searched, s.base)
	}
	return h
}

func (h *history) properties() map[string]string {
	if len(h.writes) == 0 {
		return nil
	}
	ids := make([]string, len(h.writes))
	for i, s := range h.writes {
		ids[i] = s.id
	}
	return map[string]string{stagedProperty: strings.Join(ids, ",")}
}

// search looks at the snapshots that are new to it, up to and including latest.
func (h *history) search(ctx context.Context, latest int64) error {
	snapshots, err := h.snapshotsAfter(ctx, h.searched, latest)
	if err != nil {
		return err
	}
	for _, snapshot := range snapshots {
		if snapshot.ID > h.searched+1 {
			h.expired = snapshot.ID - 1
		}
		h.searched = snapshot.ID
		for id := range strings.SplitSeq(snapshot.Properties[stagedProperty], ",") {
			h.found[id] = snapshot.ID
		}
	}
	if h.searched < latest {
		h.searched, h.expired = latest, latest
	}
	return nil
}

// publishedBefore is the error by which a requirement says that all the writes are in one snapshot already.
type publishedBefore struct{ snapshot int64 }

func (e *publishedBefore) Error() string {
	return fmt.Sprintf("the staged writes were committed by snapshot %d", e.snapshot)
}

// requireUnpublished is the commit.Requirement that none of the writes has been committed.
func (h *history) requireUnpublished(ctx context.Context, latest *commit.State) error {
	expiredBefore := h.expired
	if err := h.search(ctx, latest.ID()); err != nil {
		return err
	}
	for _, s := range h.writes {
		snapshot := h.found[s.id]
		if snapshot == 0 {
			continue
		}
		if slices.ContainsFunc(h.writes, func(other *Staged) bool { return h.found[other.id] != snapshot }) {
			return fault.InvalidArgument.Errorf("snapshot %d of %s has committed some of these staged writes, but not "+
				"all, so nothing was committed; leave those out", snapshot, h.store)
		}
		return &publishedBefore{snapshot}
	}
	if err := h.checkNotLive(latest); err != nil || h.expired == expiredBefore {
		return err
	}
	// The files that an expired snapshot added are in the oldest that is kept, or expiry has deleted them.
	oldest, err := h.committer.At(ctx, h.scope, h.expired+1)
	if errors.Is(err, fault.NotFound) {
		return fault.CommitConflict.Errorf("snapshots of %s expired while they were searched for the staged writes, "+
			"so nothing was committed; try again", h.store)
	}
	if err != nil {
		return err
	}
	return h.checkNotLive(oldest)
}

func (h *history) checkNotLive(state *commit.State) error {
	var files []manifest.Entry
	for _, s := range h.writes {
		files = append(files, s.files...)
	}
	staged := namesOf(files)
	if hasAny(state, func(e manifest.Entry) bool { return staged[e.File.Name] }) {
		return fault.InvalidArgument.Errorf("snapshot %d of %s has the files of a staged write already, so nothing was "+
			"committed; leave it out", state.ID(), h.store)
	}
	return nil
}

// repeat returns the result of writes that a snapshot has committed before. The call that committed them may not
// have lived to compact, so that is done now if their rows or their changelog wait for it.
func (w *writer) repeat(ctx context.Context, id int64) *Result {
	result := &Result{Result: &commit.Result{SnapshotID: id}, VisibleAt: id}
	if !w.compactor.CompletesWrites() {
		return result
	}
	state, err := w.committer.At(ctx, w.scope, id)
	if err != nil {
		fault.Warn(ctx, "snapshot %d is committed, but it is unknown whether scans show its rows yet: %v", id, err)
		return result
	}
	w.state = state
	w.change = &commit.Change{Kind: state.Snapshot.CommitKind, Files: partitions(state.Partitions).all().Files}
	// Other writers' files may have shown later than ours did. If the parent has expired, they cannot be told apart.
	if parent, err := w.committer.At(ctx, w.scope, id-1); err == nil {
		older := namesOf(partitions(parent.Partitions).all().Files)
		w.state = parent
		w.change.Files = slices.DeleteFunc(w.change.Files, func(e manifest.Entry) bool { return older[e.File.Name] })
	}
	w.makeVisible(ctx, result)
	return result
}

// Abandon deletes the files of some staged writes, and returns how many there were. It spares those of a write that
// was committed, or may have been. No other call may be publishing the same writes at the time.
func Abandon(ctx context.Context, store *meta.Store, writes ...*Staged) (deleted int, err error) {
	w, err := openFor(ctx, store, writes)
	if err != nil {
		return 0, err
	}
	w.scope.All = true
	if err := w.refreshScope(ctx); err != nil {
		return 0, err
	}
	h := w.newHistory(writes)
	if err := h.search(ctx, w.state.ID()); err != nil {
		return 0, err
	}
	live := map[string]bool{}
	for _, p := range w.state.Partitions {
		maps.Copy(live, namesOf(p.Files))
	}
	var unused []manifest.Entry
	var uncertain int
	for _, s := range writes {
		switch {
		case h.found[s.id] != 0, slices.ContainsFunc(s.files, func(e manifest.Entry) bool { return live[e.File.Name] }):
		case h.expired > s.base:
			uncertain += len(s.entries())
		default:
			unused = append(unused, s.entries()...)
		}
	}
	if uncertain > 0 {
		fault.Warn(ctx, "%d staged files were kept, because snapshots of %s that may have committed them have expired; "+
			"removing orphan files takes those that nothing needs", uncertain, store)
	}
	paths, err := w.pathsOf(unused)
	if err != nil {
		return 0, err
	}
	packs, err := w.packsOf(ctx, unused)
	if err != nil {
		return 0, err
	}
	paths = append(paths, packs...)
	_, err = store.FS.Delete(ctx, paths...)
	return len(paths), err
}
