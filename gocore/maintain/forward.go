package maintain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// ForwardOptions say how far FastForward may go.
type ForwardOptions struct {
	// Force allows it to drop the commits, schemas and tags that the other branch lacks.
	Force  bool `json:"force"`
	DryRun bool `json:"dry_run"`
}

// FastForward gives the store's branch the snapshots, schemas and tags of another, which stays as it is. If the store's
// has gained something since the two parted, that is a fault.CommitConflict, unless the options allow dropping it. A
// dry run reports it either way.
//
// After a failure the branch is at one of its own snapshots or of the other's, and another call finishes the job.
func FastForward(ctx context.Context, store *meta.Store, name string, options ForwardOptions) (*HistoryChange, error) {
	if err := meta.CheckName("branch", name); err != nil {
		return nil, err
	}
	if name == meta.MainBranch || name == store.Branch {
		return nil, fault.InvalidArgument.Errorf(
			"%s cannot be fast-forwarded to %s; open the table on main, and name the branch to publish", store, name)
	}
	var result *HistoryChange
	outcome := "nothing was changed"
	err := retryWhileChanged(store, func() error {
		f, err := planForward(ctx, store, name)
		if err != nil {
			return err
		}
		if gained := f.gained(); gained != "" && !options.Force && !options.DryRun {
			return fault.CommitConflict.Errorf("%s has %s, which the branch %s lacks, so %s; "+
				"make those changes on a new branch, or give force to drop them", store, gained, name, outcome)
		}
		result, outcome = f.describe(options.DryRun), "publishing stopped part of the way"
		return f.later.remove(ctx, result, func() error { return f.carryOut(ctx) })
	})
	return result, err
}

// history is a branch with its snapshots and tags loaded.
type history struct {
	*liveness.Branch
	snapshots, tags []*liveness.Holder
	schemas         []*spec.Schema
}

func loadHistory(ctx context.Context, store *meta.Store) (h history, err error) {
	h.Branch, err = liveness.Open(ctx, store)
	if err != nil {
		return h, err
	}
	h.snapshots, err = loadFamily(ctx, h.Branch, meta.Snapshots)
	if err != nil {
		return h, err
	}
	h.tags, err = loadFamily(ctx, h.Branch, meta.Tags)
	if err != nil {
		return h, err
	}
	h.schemas, err = h.Schemas(ctx)
	return h, err
}

// forward is the plan of a fast-forward.
type forward struct {
	own, other history
	// fork is the newest commit that both are known to have, or nil. later is what goes from the own branch.
	fork  *spec.Snapshot
	later *laterHolders
	// ownSchemas are the ids of those that the other branch lacks, or has with other contents.
	ownSchemas []int64
}

func planForward(ctx context.Context, store *meta.Store, name string) (f *forward, err error) {
	f = &forward{}
	f.other, err = loadHistory(ctx, store.OnBranch(name))
	if err != nil {
		return nil, err
	}
	if err := f.other.CheckNewest(ctx, liveness.NewestID(f.other.snapshots)); err != nil {
		return nil, err
	}
	if len(f.other.snapshots) == 0 {
		return nil, fault.InvalidArgument.Errorf("%s has no snapshot to publish; write to it first", f.other)
	}
	// Each of them is the latest for a moment.
	for _, h := range f.other.snapshots {
		if err := checkNoBatchIsCutShort(f.other.Branch, f.other.snapshots, h.ID); err != nil {
			return nil, err
		}
	}
	f.own, err = loadHistory(ctx, store)
	if err != nil {
		return nil, err
	}
	if err := f.findFork(ctx); err != nil {
		return nil, err
	}
	var last int64
	if f.fork != nil {
		last = f.fork.ID
	}
	f.later, err = listLater(ctx, f.own.Branch, last)
	if err != nil {
		return nil, err
	}
	for _, tag := range f.own.tags {
		isReplaced := slices.ContainsFunc(f.other.tags, func(h *liveness.Holder) bool {
			return h.Name == tag.Name && !liveness.SameCommit(h.Snapshot, tag.Snapshot)
		})
		if isReplaced && tag.ID <= last {
			f.later.tags = append(f.later.tags, tag)
		}
	}
	for _, schema := range f.own.schemas {
		if !slices.ContainsFunc(f.other.schemas, schema.Equal) {
			f.ownSchemas = append(f.ownSchemas, schema.ID)
		}
	}
	if slices.Contains(f.ownSchemas, 0) {
		return nil, fault.Corrupt.Errorf("%s has another first schema than %s, so it is not a branch of it", f.other, f.own)
	}
	return f, nil
}

func (f *forward) findFork(ctx context.Context) error {
	theirs := map[int64][]*spec.Snapshot{}
	for _, h := range slices.Concat(f.other.snapshots, f.other.tags) {
		theirs[h.ID] = append(theirs[h.ID], h.Snapshot)
	}
	newest := min(liveness.NewestID(f.own.snapshots), liveness.NewestID(f.other.snapshots))
	for _, h := range slices.Concat(f.own.snapshots, f.own.tags) {
		isSame := func(s *spec.Snapshot) bool { return liveness.SameCommit(s, h.Snapshot) }
		if slices.ContainsFunc(theirs[h.ID], isSame) && h.ID <= newest && (f.fork == nil || h.ID > f.fork.ID) {
			f.fork = h.Snapshot
		}
	}
	if len(f.own.snapshots) == 0 {
		return nil
	}
	// The other branch may have expired our latest snapshot, and still show that it built on it.
	latest, first := f.own.snapshots[len(f.own.snapshots)-1].Snapshot, f.other.snapshots[0].Snapshot
	if latest.ID >= first.ID || f.fork == latest {
		return nil
	}
	inherits, err := inheritsFrom(ctx, f.own.Store, first, latest)
	if inherits {
		f.fork = latest
	}
	return err
}

// inheritsFrom reports whether a snapshot's base has a manifest that an earlier commit wrote. False proves nothing.
func inheritsFrom(ctx context.Context, store *meta.Store, later, earlier *spec.Snapshot) (bool, error) {
	written, err := store.DeltaManifests(ctx, earlier)
	if err != nil || len(written) == 0 {
		return false, err
	}
	base, err := store.BaseManifests(ctx, later)
	for _, m := range base {
		if m.Name == written[0].Name {
			return true, nil
		}
	}
	return false, err
}

// gained spells what the own branch would lose, or returns "".
func (f *forward) gained() string {
	var parts []string
	switch snapshots := f.later.snapshots; {
	case len(snapshots) == 1:
		parts = append(parts, snapshots[0].String())
	case len(snapshots) > 1:
		parts = append(parts, fmt.Sprintf("the snapshots %d to %d", snapshots[0].ID, liveness.NewestID(snapshots)))
	}
	for _, id := range f.ownSchemas {
		parts = append(parts, fmt.Sprintf("schema %d", id))
	}
	for _, tag := range f.later.tags {
		if !IsPin(tag.Name) {
			parts = append(parts, tag.String())
		}
	}
	return strings.Join(parts, ", ")
}

// published returns the other branch's snapshots that the own one lacks.
func (f *forward) published() []*liveness.Holder {
	isShared := func(h *liveness.Holder) bool { return h.ID <= f.later.last }
	return slices.DeleteFunc(slices.Clone(f.other.snapshots), isShared)
}

func (f *forward) describe(dryRun bool) *HistoryChange {
	result := newHistoryChange(f.later.newest, liveness.NewestID(f.other.snapshots), dryRun)
	result.Schemas = append(result.Schemas, f.ownSchemas...)
	for _, h := range f.published() {
		result.Published = append(result.Published, h.ID)
	}
	return result
}
