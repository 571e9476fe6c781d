package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// Expiry is what an expiry did.
type Expiry struct {
	// IDs are the snapshots or changelogs that went, ascending.
	IDs []int64 `json:"ids"`
	// Remaining counts those that only the limit on one run kept.
	Remaining int `json:"remaining"`
	Freed
}

// ExpireSnapshots removes the snapshots that retention lets go, and every file that only they need. If any snapshot,
// tag or changelog that stays, on any branch, cannot be read or has been lost, it fails with nothing changed. After a
// later failure, the result says how far it came.
func ExpireSnapshots(ctx context.Context, store *meta.Store, retention Retention) (*Expiry, error) {
	return expire(ctx, store, meta.Snapshots, retention)
}

// ExpireChangelogs is ExpireSnapshots for long-lived changelogs, under the changelog.* options. As in Java, the counts
// include the snapshots, and the newest changelog stays.
func ExpireChangelogs(ctx context.Context, store *meta.Store, retention Retention) (*Expiry, error) {
	return expire(ctx, store, meta.Changelogs, retention)
}

func expire(ctx context.Context, store *meta.Store, family meta.Family, retention Retention) (*Expiry, error) {
	ctx = retention.applyTo(ctx)
	result := &Expiry{IDs: []int64{}}
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return result, err
	}
	p, err := newPolicy(ctx, b, family, retention)
	if err != nil {
		return result, err
	}
	err = expireInto(ctx, result, b, p)

	expired := len(result.IDs)
	switch {
	case expired > 0 && fault.KindOf(err) == fault.Cancelled:
		fault.Warn(ctx, "expiry was interrupted after %d %ss; remove_orphan_files takes any files left", expired, family)
	case expired > 0 && err != nil:
		err = fmt.Errorf("%w (%d %ss had expired by then; remove_orphan_files takes any files left)", err, expired, family)
	case err == nil && result.Remaining > 0:
		fault.Warn(ctx, "expired %d %ss, and %d more are left that could go: max_deletes is %d (%s); "+
			"run it again or raise max_deletes", expired, family, result.Remaining, p.MaxDeletes.Value, p.MaxDeletes.Source)
	}
	return result, err
}

// expireInto carries out a policy, and records in result how far it came.
func expireInto(ctx context.Context, result *Expiry, b *liveness.Branch, p policy) error {
	d, err := newDeleter(b)
	if err != nil {
		return err
	}
	e := &expiry{branch: b, policy: p, deleter: d, outside: newOutsideFiles(b.Store), result: result}
	err = retryWhileChanged(b.Store, func() error { return e.attempt(ctx) })
	e.outside.warn(ctx, false)
	return err
}

// expiry is one call of expireInto.
type expiry struct {
	branch  *liveness.Branch
	policy  policy
	deleter deleter
	outside *outsideFiles
	result  *Expiry

	// Each attempt sets these anew. oldestKept stands for its whole choice: a rollback into the range removes it.
	expiring   *expiringRange
	oldestKept *liveness.Holder
}

// attempt makes a choice and carries it out, or returns errChanged part of the way.
func (e *expiry) attempt(ctx context.Context) error {
	c, err := choose(ctx, e.branch, e.policy, int64(len(e.result.IDs)))
	if err != nil {
		return err
	}
	e.result.Remaining = c.unheld - c.taken
	if err := warnOfStrayLatest(ctx, e.branch, e.policy, c); err != nil {
		return err
	}
	if c.taken == 0 {
		// An earlier run may have died before it wrote them.
		return mendHints(ctx, e.branch.Store, e.policy.family)
	}
	e.oldestKept = c.holders[c.taken]
	e.expiring, err = newExpiringRange(ctx, e.branch, e.policy, c.expiring())
	if err != nil {
		return err
	}
	if err := mendHints(ctx, e.branch.Store, e.policy.family); err != nil {
		return err
	}
	return e.expiring.inSteps(ctx, e.step)
}

// warnOfStrayLatest speaks up before expiry removes the only trace of a lost commit.
func warnOfStrayLatest(ctx context.Context, b *liveness.Branch, p policy, c *choice) error {
	if p.family != meta.Snapshots {
		return nil
	}
	err := strayLatest(ctx, b.Store, liveness.NewestID(c.holders))
	if errors.Is(err, fault.Corrupt) {
		fault.Warn(ctx, "%v", err)
		return nil
	}
	return err
}

// step expires some holders, and deletes the files that they were the last to need.
func (e *expiry) step(ctx context.Context, holders []*liveness.Holder, candidates []*liveness.File) error {
	if err := e.checkConsumers(ctx, liveness.NewestID(holders)); err != nil {
		return err
	}
	if err := e.checkOldestKept(ctx); err != nil {
		return err
	}
	if e.policy.keepsChangelogs {
		if err := e.expiring.writeChangelogs(ctx, holders); err != nil {
			return err
		}
	}
	err := e.removeHolders(ctx, holders)
	cutShort := errors.Is(err, errChanged)
	if err != nil && e.policy.family == meta.Snapshots {
		// A failure may have kept a rollback from being noticed.
		reviveErr := reviveRolledBack(ctx, e.branch, holders)
		if cutShort && reviveErr != nil {
			return reviveErr
		}
	}
	if err != nil && !cutShort {
		return err
	}
	if err := mendHints(ctx, e.branch.Store, e.policy.family); err != nil {
		return err
	}
	if cutShort {
		// Whatever is listed now stays until the next attempt has chosen anew.
		e.expiring.survivors.Exclude(nil)
	}
	if err := e.free(ctx, candidates); err != nil {
		return err
	}
	if cutShort {
		return errChanged
	}
	return nil
}

// free reads the survivors again, now that the holders are gone, and deletes the candidates that none needs.
func (e *expiry) free(ctx context.Context, candidates []*liveness.File) error {
	survivors := e.expiring.survivors
	if err := survivors.Update(ctx); err != nil {
		return err
	}
	unneeded, err := survivors.Deletable(ctx, candidates)
	if err != nil {
		return err
	}
	files, err := e.deleter.resolve(ctx, &e.result.Freed, unneeded)
	if err != nil {
		return err
	}
	e.outside.among(ctx, files)
	return e.deleter.delete(ctx, &e.result.Freed, files)
}

// checkConsumers returns errChanged if a consumer has come to hold an id up to last.
func (e *expiry) checkConsumers(ctx context.Context, last int64) error {
	holds, err := consumerHolds(ctx, e.branch.Store, e.policy)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(holds, func(hold consumerHold) bool { return hold.from <= last }) {
		return errChanged
	}
	return nil
}

func (e *expiry) checkOldestKept(ctx context.Context) error {
	unchanged, err := e.oldestKept.Unchanged(ctx)
	if err == nil && !unchanged {
		return errChanged
	}
	return err
}
