package liveness

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Find returns a holder of the commit that has an id and passes a test, or nil. It tries the families in turn. The
// holder has its file's bytes in Snapshot.Raw. One that is damaged holds nothing that can be found.
func (b *Branch) Find(
	ctx context.Context, id int64, is func(*spec.Snapshot) bool, families ...meta.Family,
) (*Holder, error) {
	for _, family := range families {
		holders, err := b.mayHold(ctx, family, id)
		if err != nil {
			return nil, err
		}
		err = parallel.ForEach(ctx, len(holders), b.FS.Concurrency(), func(ctx context.Context, i int) (err error) {
			holders[i].Snapshot, err = holders[i].Read(ctx)
			if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Corrupt) {
				holders[i].Err, err = err, nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		for _, h := range holders {
			if h.Err == nil && h.Snapshot.ID == id && is(h.Snapshot) {
				return h, nil
			}
		}
	}
	return nil, nil
}

// HolderOf returns a snapshot or tag that holds all of a commit's rows, or nil. See Find.
func (b *Branch) HolderOf(ctx context.Context, commit *spec.Snapshot) (*Holder, error) {
	isSame := func(s *spec.Snapshot) bool { return SameCommit(s, commit) }
	return b.Find(ctx, commit.ID, isSame, meta.Snapshots, meta.Tags)
}

func (b *Branch) mayHold(ctx context.Context, family meta.Family, id int64) ([]*Holder, error) {
	if family == meta.Tags {
		return b.List(ctx, family)
	}
	return []*Holder{b.Numbered(family, id)}, nil
}
