package table

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// A snapshot counts the table's rows and names its files. So the state of a scan that a server must authorize holds
// only what finds its snapshots again.

// commitRef has the time too, since an id is used again after a rollback.
type commitRef struct{ ID, TimeMillis int64 }

// snapshots returns the places of the pin's snapshots, which may hold nil.
func (p *pin) snapshots() []**spec.Snapshot {
	places := []**spec.Snapshot{&p.Snapshot}
	if p.Range != nil {
		places = append(places, &p.Range.Before, &p.Range.After)
		for i := range p.Range.Commits {
			places = append(places, &p.Range.Commits[i])
		}
	}
	return places
}

// withheld returns the pin with references in place of its snapshots.
func (p *pin) withheld() *pin {
	bare := *p
	if p.Range != nil {
		bare.Range = new(*p.Range)
		bare.Range.Commits = slices.Clone(p.Range.Commits)
	}
	for _, place := range bare.snapshots() {
		var ref *commitRef
		if snapshot := *place; snapshot != nil {
			ref = &commitRef{snapshot.ID, snapshot.TimeMillis}
		}
		bare.Withheld, *place = append(bare.Withheld, ref), nil
	}
	return &bare
}

// restore undoes withheld.
func (p *pin) restore(ctx context.Context, store *meta.Store) error {
	refs, places := p.Withheld, p.snapshots()
	if refs == nil {
		return nil
	}
	if len(refs) != len(places) {
		return fault.InvalidArgument.Errorf("this is not the state of a scan")
	}
	p.Withheld = nil
	for i, ref := range refs {
		if ref == nil {
			continue
		}
		var err error
		*places[i], err = ref.find(ctx, store)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r commitRef) is(snapshot *spec.Snapshot) bool {
	return snapshot != nil && r == commitRef{snapshot.ID, snapshot.TimeMillis}
}

// find returns the snapshot, or else the tag or long-lived changelog that has outlived it.
func (r commitRef) find(ctx context.Context, store *meta.Store) (*spec.Snapshot, error) {
	snapshot, err := store.Snapshot(ctx, r.ID)
	if r.is(snapshot) || (err != nil && !errors.Is(err, fault.NotFound)) {
		return snapshot, err
	}
	branch, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	holder, err := branch.Find(ctx, r.ID, r.is, meta.Tags, meta.Changelogs)
	if err != nil {
		return nil, err
	}
	if holder != nil {
		return holder.Snapshot, nil
	}
	return nil, fault.Missing(fault.Snapshot, strconv.FormatInt(r.ID, 10),
		"snapshot %d of %s has expired or been removed since this scan was made; make a new scan", r.ID, store)
}
