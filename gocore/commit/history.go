package commit

import (
	"bytes"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Between returns the snapshots that lead from one state to a later one, oldest first. Both must have a snapshot. The
// error is fault.NotFound if one has expired, or if a rollback has parted the two.
func (c *Committer) Between(ctx context.Context, earlier, later *State) ([]*spec.Snapshot, error) {
	var ids []int64
	for id := earlier.ID(); id <= later.ID(); id++ {
		ids = append(ids, id)
	}
	snapshots, err := parallel.Map(ctx, ids, c.store.FS.Concurrency(), c.store.Snapshot)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 || !bytes.Equal(snapshots[0].Raw, earlier.Snapshot.Raw) ||
		!bytes.Equal(snapshots[len(ids)-1].Raw, later.Snapshot.Raw) {
		return nil, fault.NotFound.Errorf("%s was rolled back while snapshot %d was in use", c.store, earlier.ID())
	}
	return snapshots[1:], nil
}

// Delta returns the entries by which a snapshot adds and removes data files.
func (c *Committer) Delta(ctx context.Context, snapshot *spec.Snapshot) ([]manifest.Entry, error) {
	metas, err := c.store.DeltaManifests(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	entries, err := parallel.Map(ctx, metas, c.store.FS.Concurrency(), c.store.Entries)
	return slices.Concat(entries...), err
}
