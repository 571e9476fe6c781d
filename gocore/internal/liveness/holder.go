package liveness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Holder is a snapshot, tag or long-lived changelog: a small file that needs others.
type Holder struct {
	Branch *Branch
	Family meta.Family
	// Name is a tag's name, or else the id as text.
	Name string
	// ID is 0 for a tag that is not loaded.
	ID int64
	// StartsBranch marks the oldest of a branch other than main. It was copied from a tag, and so its changelog may
	// be gone.
	StartsBranch bool
	// Removing marks a holder that the caller is removing. A walk then gives all the files that may go with it.
	Removing bool

	// Load sets either Snapshot and Size, or Err.
	Snapshot *spec.Snapshot
	Size     int64
	Err      error

	// askServer marks a tag as the catalog's server has it, whatever a file of that name says.
	askServer bool
}

// Numbered returns a snapshot or changelog, not yet loaded.
func (b *Branch) Numbered(family meta.Family, id int64) *Holder {
	return &Holder{Branch: b, Family: family, Name: strconv.FormatInt(id, 10), ID: id}
}

// TagNamed returns a tag, not yet loaded.
func (b *Branch) TagNamed(name string) *Holder {
	return &Holder{Branch: b, Family: meta.Tags, Name: name}
}

// Path returns the holder's own file.
func (h *Holder) Path() string { return h.Branch.NamedPath(h.Family, h.Name) }

// String names the holder for a message, such as "tag nightly of branch dev".
func (h *Holder) String() string { return h.Branch.Qualify(fmt.Sprintf("%s %s", h.Family, h.Name)) }

// Read returns what the holder holds now.
func (h *Holder) Read(ctx context.Context) (*spec.Snapshot, error) {
	switch h.Family {
	case meta.Snapshots:
		return h.Branch.readSnapshot(ctx, h.ID)
	case meta.Changelogs:
		return h.Branch.Changelog(ctx, h.ID)
	}
	tag, err := h.readTag(ctx)
	if err != nil {
		return nil, err
	}
	return tag.Snapshot, nil
}

func (h *Holder) readTag(ctx context.Context) (*spec.Tag, error) {
	if h.askServer {
		return h.Branch.Server().Tag(ctx, h.Branch.Name(), h.Name)
	}
	return h.Branch.Tag(ctx, h.Name)
}

// readSnapshot asks a server only for a snapshot that is newer than the oldest file. Nobody tells a server of an
// expiry, so it may remember snapshots whose files are gone.
func (b *Branch) readSnapshot(ctx context.Context, id int64) (*spec.Snapshot, error) {
	snapshot, absent := b.Files().Snapshot(ctx, id)
	if b.Server() == nil || !errors.Is(absent, fault.NotFound) {
		return snapshot, absent
	}
	inFiles, err := b.Files().IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	if len(inFiles) > 0 && id < inFiles[0] {
		return nil, absent
	}
	return b.Server().Snapshot(ctx, b.Name(), id)
}

// Load reads the holders that have not been read. Each keeps its own error.
func Load(ctx context.Context, holders ...*Holder) error {
	if len(holders) == 0 {
		return nil
	}
	workers := holders[0].Branch.FS.Concurrency()
	err := parallel.ForEach(ctx, len(holders), workers, func(ctx context.Context, i int) error {
		holders[i].load(ctx)
		return nil
	})
	if err != nil {
		return err
	}
	return ctx.Err()
}

func (h *Holder) load(ctx context.Context) {
	if h.Snapshot != nil || h.Err != nil {
		return
	}
	snapshot, err := h.Read(ctx)
	if err != nil {
		h.Err = err
		return
	}
	// A backlog has many snapshots, and their bytes are seldom needed again.
	parsed := *snapshot
	parsed.Raw = nil
	h.Snapshot, h.ID, h.Size = &parsed, snapshot.ID, int64(len(snapshot.Raw))
}

// Unchanged reports whether the holder still holds the commit that was loaded. An id alone does not say: a rollback
// frees ids, and a tag can be replaced.
func (h *Holder) Unchanged(ctx context.Context) (bool, error) {
	now, err := h.Read(ctx)
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil && SameCommit(now, h.Snapshot), err
}

// Vanished reports whether another client has removed a loaded holder since it was listed.
func (h *Holder) Vanished(ctx context.Context) (bool, error) {
	if h.Err != nil {
		return errors.Is(h.Err, fault.NotFound), nil
	}
	unchanged, err := h.Unchanged(ctx)
	return !unchanged && err == nil, err
}

// CannotTell is the error for a holder that stays, and whose needs cannot be read.
func (h *Holder) CannotTell(cause error) error {
	return fmt.Errorf("cannot tell which files %s needs, so none can be deleted until it is repaired or removed: %w",
		h, cause)
}

// commitKey tells the commits of a table apart, whichever holder or branch holds them.
type commitKey struct {
	id                                          int64
	base, delta, changelog, indexes, statistics string
}

func commitOf(s *spec.Snapshot) commitKey {
	return commitKey{s.ID, s.BaseManifestList, s.DeltaManifestList, s.ChangelogManifestList, s.IndexManifest, s.Statistics}
}

// SameCommit reports whether two snapshots are one commit, and so need the same files.
func SameCommit(a, b *spec.Snapshot) bool { return commitOf(a) == commitOf(b) }

// SortForWalk puts loaded holders that share the most manifests next to each other: by branch, with its changelogs
// first, and then by id.
func SortForWalk(holders []*Holder) {
	rank := map[meta.Family]int{meta.Changelogs: 0, meta.Tags: 1, meta.Snapshots: 1}
	slices.SortStableFunc(holders, func(a, b *Holder) int {
		return cmp.Or(
			cmp.Compare(a.Branch.Name(), b.Branch.Name()),
			cmp.Compare(rank[a.Family], rank[b.Family]),
			cmp.Compare(a.ID, b.ID),
		)
	})
}
