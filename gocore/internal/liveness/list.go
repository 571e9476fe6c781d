package liveness

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// Families are the families of holder, in the order in which they must be listed: see Survivors.
var Families = []meta.Family{meta.Snapshots, meta.Tags, meta.Changelogs}

// List returns the holders of a family as a user sees them, not yet loaded: tags by name, the others by id.
func (b *Branch) List(ctx context.Context, family meta.Family) ([]*Holder, error) {
	var holders []*Holder
	if family == meta.Tags {
		names, err := b.Names(ctx, family)
		for _, name := range names {
			holders = append(holders, b.TagNamed(name))
		}
		return holders, err
	}
	ids, err := b.IDs(ctx, family)
	return b.numberedHolders(family, ids), err
}

func (b *Branch) numberedHolders(family meta.Family, ids []int64) []*Holder {
	holders := make([]*Holder, len(ids))
	for i, id := range ids {
		holders[i] = b.Numbered(family, id)
		holders[i].StartsBranch = i == 0 && b.Name() != meta.MainBranch
	}
	return holders
}

// ListEvery is List, together with the holders on which a catalog's server and the files disagree.
func (b *Branch) ListEvery(ctx context.Context, family meta.Family) ([]*Holder, error) {
	switch {
	case b.Server() != nil && family == meta.Snapshots:
		return b.snapshotsOfServerAndFiles(ctx)
	case b.Server() != nil && family == meta.Tags:
		return b.tagsOfServerAndFiles(ctx)
	default:
		return b.List(ctx, family)
	}
}

// snapshotsOfServerAndFiles includes the files above the server's latest snapshot. Somebody wrote those behind its
// back, but they are somebody's rows.
func (b *Branch) snapshotsOfServerAndFiles(ctx context.Context) ([]*Holder, error) {
	ids, err := b.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	inFiles, err := b.Files().IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	if len(inFiles) == 0 && len(ids) > 0 && ids[0] > 1 {
		if err := b.checkServerLacks(ctx, ids[0]-1); err != nil {
			return nil, err
		}
	}
	ids = append(ids, inFiles...)
	slices.Sort(ids)
	return b.numberedHolders(meta.Snapshots, slices.Compact(ids)), nil
}

// checkServerLacks refuses a table whose history only the server has. The earliest snapshot comes from the files, so
// we could not tell how far back that history goes.
func (b *Branch) checkServerLacks(ctx context.Context, id int64) error {
	_, err := b.Server().Snapshot(ctx, b.Name(), id)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.Unsupported.Errorf("the catalog keeps the snapshots of %s without their files, so only it can tell "+
		"which files are in use; leave upkeep to the catalog", b)
}

// tagsOfServerAndFiles has two holders for a name that both know, since it may stand for two snapshots.
func (b *Branch) tagsOfServerAndFiles(ctx context.Context) ([]*Holder, error) {
	inFiles, err := b.Files().Names(ctx, meta.Tags)
	if err != nil {
		return nil, err
	}
	onServer, err := b.Server().TagNames(ctx, b.Name())
	if err != nil {
		return nil, err
	}
	holders := make([]*Holder, 0, len(inFiles)+len(onServer))
	for i, name := range slices.Concat(inFiles, onServer) {
		holder := b.TagNamed(name)
		holder.askServer = i >= len(inFiles)
		holders = append(holders, holder)
	}
	return holders, nil
}

// ListAll returns every holder of the branch, not yet loaded. It fails if the branch has lost snapshots.
func (b *Branch) ListAll(ctx context.Context) ([]*Holder, error) {
	var all []*Holder
	for _, family := range Families {
		holders, err := b.ListEvery(ctx, family)
		if err != nil {
			return nil, err
		}
		if family == meta.Snapshots {
			holders, err = b.confirmSnapshots(ctx, holders)
			if err != nil {
				return nil, err
			}
		}
		all = append(all, holders...)
	}
	return all, nil
}

// confirmSnapshots keeps a branch that has lost snapshots from passing for one that needs less.
func (b *Branch) confirmSnapshots(ctx context.Context, snapshots []*Holder) ([]*Holder, error) {
	for range MaxAttempts {
		if err := b.CheckNewest(ctx, NewestID(snapshots)); err != nil {
			return nil, err
		}
		if len(snapshots) > 0 || b.Server() != nil {
			return snapshots, nil
		}
		// A listing is not atomic: it can miss both a snapshot that expires and the one that follows it.
		hinted, err := b.Hint(ctx, meta.Snapshots, meta.LatestHint)
		if err != nil {
			return nil, err
		}
		snapshots, err = b.ListEvery(ctx, meta.Snapshots)
		if err != nil || hinted == 0 {
			return snapshots, err
		}
	}
	return nil, ErrKeepsChanging(b.Store)
}

// NewestID returns the last id of a list of snapshots or changelogs, or 0 if it is empty.
func NewestID(holders []*Holder) int64 {
	if len(holders) == 0 {
		return 0
	}
	return holders[len(holders)-1].ID
}
