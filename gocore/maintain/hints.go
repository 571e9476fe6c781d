package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// mendHints makes a family's EARLIEST and LATEST true. Java trusts them: with a LATEST whose successor has expired, it
// would commit under a freed id.
func mendHints(ctx context.Context, store *meta.Store, family meta.Family) error {
	names := []string{meta.EarliestHint, meta.LatestHint}
	if family == meta.Snapshots && store.Server() != nil {
		// The server alone says which is the latest. Java takes the earliest from the files even then.
		names = names[:1]
	}
	hinted := map[string]int64{}
	for _, name := range names {
		id, err := store.Hint(ctx, family, name)
		if err != nil {
			return err
		}
		hinted[name] = id
	}
	// A write may overtake another client's newer one, so each is followed by another look. A writer that outruns all
	// the attempts sets LATEST itself.
	const attempts = 3
	for range attempts {
		ids, err := store.Files().IDs(ctx, family)
		if err != nil || len(ids) == 0 {
			return err
		}
		truth := map[string]int64{meta.EarliestHint: ids[0], meta.LatestHint: ids[len(ids)-1]}
		wrong := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return hinted[name] == truth[name] })
		if len(wrong) == 0 {
			return nil
		}
		for _, name := range wrong {
			if err := store.WriteHint(ctx, family, name, truth[name]); err != nil {
				return err
			}
			hinted[name] = truth[name]
		}
	}
	return nil
}

// strayLatest fails with fault.Corrupt if LATEST names a snapshot that leads nowhere. newest is the highest id listed.
//
// A Java writer that read snapshot N-1 may pause while others commit N and N+1 and expire both. It then creates N
// again, calls that a success, and writes LATEST. No later snapshot has its rows. And since N+1 is absent, Java takes N
// for the latest, and reads and commits on top of it.
func strayLatest(ctx context.Context, store *meta.Store, newest int64) error {
	if store.Server() != nil {
		return nil
	}
	hinted, err := store.Hint(ctx, meta.Snapshots, meta.LatestHint)
	if err != nil || hinted == 0 || hinted >= newest {
		return err
	}
	_, err = store.FS.Stat(ctx, store.Path(meta.Snapshots, hinted+1))
	if !errors.Is(err, fault.NotFound) {
		return err
	}
	// The successor is gone. An expiry would have taken the snapshot first, and a rollback all the later ones.
	ids, err := store.IDs(ctx, meta.Snapshots)
	at := slices.Index(ids, hinted)
	if err != nil || at < 0 || at == len(ids)-1 || ids[at+1] == hinted+1 {
		return err
	}
	return fault.Corrupt.Errorf("LATEST of %s names snapshot %d, a stray: %d is gone and the newest is %d, so Java "+
		"takes the wrong one for the latest. A writer that paused across an expiry leaves this, and its commit is then "+
		"in no later snapshot; write its rows again, and expire snapshots to mend LATEST", store, hinted, hinted+1, newest)
}
