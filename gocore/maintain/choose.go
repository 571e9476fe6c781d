package maintain

import (
	"context"
	"errors"
	"sort"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// errChanged says that another client changed what a plan rested on, so that it must be made again.
var errChanged = errors.New("the table changed")

// retryWhileChanged repeats an attempt for as long as it returns errChanged, within a bound.
func retryWhileChanged(store *meta.Store, attempt func() error) error {
	for range liveness.MaxAttempts {
		if err := attempt(); !errors.Is(err, errChanged) {
			return err
		}
	}
	return liveness.ErrKeepsChanging(store)
}

// choice says how many of a family's oldest holders go. Each count is at most the one before.
type choice struct {
	// holders are all that were listed.
	holders []*liveness.Holder
	// due are those that retention lets go.
	due int
	// unheld are those that no consumer holds either.
	unheld int
	// taken are those that also fit in one run.
	taken int
	holds []consumerHold
}

func (c *choice) expiring() []*liveness.Holder { return c.holders[:c.taken] }

// countBelow counts those of some ascending holders whose id is less than id.
func countBelow(holders []*liveness.Holder, id int64) int {
	return sort.Search(len(holders), func(i int) bool { return holders[i].ID >= id })
}

// hasID reports whether one of some ascending holders has an id.
func hasID(holders []*liveness.Holder, id int64) bool {
	at := countBelow(holders, id)
	return at < len(holders) && holders[at].ID == id
}

// choose picks as Java does, by arithmetic on ids, but takes them from a listing or a server and not from the hints.
// The holders that go are loaded, and so is the oldest that stays.
func choose(ctx context.Context, b *liveness.Branch, p policy, expiredAlready int64) (*choice, error) {
	c, latest, err := listForChoice(ctx, b, p.family)
	if err != nil || latest == 0 || len(c.holders) == 0 {
		return c, err
	}
	if p.through > 0 && p.family == meta.Changelogs {
		// The latest snapshot stands in for a changelog that stays.
		c.holders = append(c.holders[:countBelow(c.holders, latest)], b.Numbered(meta.Snapshots, latest))
	}
	newestKept, err := newestWithFile(ctx, b, c, p.family)
	if err != nil {
		return nil, err
	}
	most := min(countBelow(c.holders, latest-p.RetainMin.Value+1), countBelow(c.holders, newestKept))
	least := min(countBelow(c.holders, latest-p.RetainMax.Value+1), most)
	if p.through > 0 {
		most = min(most, countBelow(c.holders, p.through+1))
		least = most
	}
	c.due, err = c.countOld(ctx, p, least, most)
	if err != nil || c.due == 0 {
		return c, err
	}

	c.holds, err = consumerHolds(ctx, b.Store, p)
	if err != nil {
		return nil, err
	}
	c.unheld = c.due
	for _, hold := range c.holds {
		c.unheld = min(c.unheld, countBelow(c.holders, hold.from))
	}

	allowed := p.MaxDeletes.Value - expiredAlready
	for c.taken < c.unheld && c.holders[c.taken].ID-c.holders[0].ID < allowed {
		c.taken++
	}
	if c.taken == 0 {
		return c, nil
	}
	oldestKept := c.holders[c.taken]
	if err := liveness.Load(ctx, oldestKept); err != nil {
		return nil, err
	}
	if err := checkLoaded(oldestKept); err != nil {
		return nil, err
	}
	return c, liveness.Load(ctx, c.expiring()...)
}

// listForChoice lists a family, and also returns the latest snapshot's id. It refuses a branch that has lost snapshots
// even if nothing is due, because expiry would go on to rewrite the hint that shows the loss.
func listForChoice(ctx context.Context, b *liveness.Branch, family meta.Family) (*choice, int64, error) {
	holders, err := b.List(ctx, meta.Snapshots)
	if err != nil {
		return nil, 0, err
	}
	latest := liveness.NewestID(holders)
	if err := b.CheckNewest(ctx, latest); err != nil {
		return nil, 0, err
	}
	if family == meta.Changelogs {
		holders, err = b.List(ctx, meta.Changelogs)
	}
	return &choice{holders: holders}, latest, err
}

// newestWithFile returns the id of the newest holder that has a file, which always stays. A server may be ahead of its
// files, and then only they say where its history starts.
func newestWithFile(ctx context.Context, b *liveness.Branch, c *choice, family meta.Family) (int64, error) {
	if b.Server() == nil || family != meta.Snapshots {
		return liveness.NewestID(c.holders), nil
	}
	ids, err := b.Files().IDs(ctx, meta.Snapshots)
	if len(ids) == 0 {
		return 0, err
	}
	return min(ids[len(ids)-1], liveness.NewestID(c.holders)), err
}

// checkLoaded says what it means for a choice if a holder could not be read.
func checkLoaded(h *liveness.Holder) error {
	switch {
	case h.Err == nil:
		return nil
	case errors.Is(h.Err, fault.NotFound):
		return errChanged
	default:
		return h.CannotTell(h.Err)
	}
}

// countOld returns how many holders are due: at least least, at most most, and between them up to the first that is
// young. A snapshot is as old as its successor, since it was the latest until then; a changelog is as old as itself.
func (c *choice) countOld(ctx context.Context, p policy, least, most int) (int, error) {
	// The commit time of dated[i] is the age of c.holders[least+i].
	dated := c.holders[least:most]
	if p.family == meta.Snapshots {
		dated = c.holders[least+1 : most+1]
	}
	due, loaded := least, 0
	// One that is damaged, or dated by a clock that runs ahead, is old if a later one is.
	now := time.Now().UnixMilli()
	var undecided error
	for i, h := range dated {
		if i == loaded {
			// Often the first is young already, so the reads start small.
			loaded = min(4*loaded+1, len(dated))
			if err := liveness.Load(ctx, dated[i:loaded]...); err != nil {
				return 0, err
			}
		}
		err := checkLoaded(h)
		if errors.Is(err, fault.Corrupt) {
			undecided = err
			continue
		}
		if err != nil {
			return 0, err
		}
		if h.Snapshot.TimeMillis < p.OlderThanMillis.Value {
			due, undecided = least+i+1, nil
		} else if h.Snapshot.TimeMillis <= now {
			break
		}
	}
	return due, undecided
}
