package write

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// replace makes the change delete all that a state has in the partitions that are overwritten.
func (w *writer) replace(ctx context.Context, latest *commit.State) error {
	old, err := w.replacedIn(latest)
	if err != nil {
		return err
	}
	if id := w.request.ReadAt; id != nil && *id != latest.ID() {
		if same, err := w.heldAt(ctx, *id, old); err != nil {
			return err
		} else if !same {
			return w.overtaken(*id, latest)
		}
	}
	for i := range old.Files {
		old.Files[i].Kind = manifest.Delete
	}
	for i := range old.Indexes {
		old.Indexes[i].Kind = manifest.Delete
	}
	w.change.Kind = spec.Overwrite
	w.change.Files, w.change.Indexes = append(old.Files, w.change.Files...), append(old.Indexes, w.change.Indexes...)
	return nil
}

// replacedIn returns copies of a state's entries in the partitions that are overwritten.
func (w *writer) replacedIn(state *commit.State) (all commit.Partition, err error) {
	for _, row := range slices.Sorted(maps.Keys(state.Partitions)) {
		p := state.Partitions[row]
		inside, err := w.scope.Holds(w.schema.PartitionFields(), row, p.Values)
		if err != nil {
			return all, err
		}
		if inside {
			all.Files, all.Indexes = append(all.Files, p.Files...), append(all.Indexes, p.Indexes...)
		}
	}
	return all, nil
}

// heldAt reports whether a snapshot is known to have had just these entries in the partitions that are overwritten.
func (w *writer) heldAt(ctx context.Context, id int64, now commit.Partition) (bool, error) {
	state, err := w.committer.At(ctx, w.scope, id)
	if errors.Is(err, fault.NotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	then, err := w.replacedIn(state)
	return err == nil && maps.Equal(identities(then), identities(now)), err
}

func identities(p commit.Partition) map[manifest.Identity]bool {
	set := map[manifest.Identity]bool{}
	for i := range p.Files {
		set[p.Files[i].Identity()] = true
	}
	for _, index := range p.Indexes {
		set[manifest.Identity{Bucket: index.Bucket, Name: index.Name}] = true
	}
	return set
}
