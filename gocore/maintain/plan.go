package maintain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Plan is what an expiry would do.
type Plan struct {
	// IDs are the snapshots or changelogs that would go, ascending.
	IDs []int64 `json:"ids"`
	// Files are all that would go, the snapshots' own included, and Bytes is their size.
	Files    []File   `json:"files"`
	Bytes    int64    `json:"bytes"`
	Settings Settings `json:"settings"`
	HeldBack []Hold   `json:"held_back"`
	// External are those of the Files that lie outside the table's directory, where a copy of the table shares them.
	External []File `json:"external"`
}

// Hold is a reason for which an expiry frees less than retention alone would. Holds overlap: two tags on one snapshot
// each show all of its bytes.
type Hold struct {
	// Kind is "consumer", "limit", "tag", "branch" or "changelog".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Snapshots counts those that a consumer or the limit keeps from expiring.
	Snapshots int64 `json:"snapshots"`
	// Bytes is what expiring those would free. For the other kinds, it is the size of the files that they need and no
	// retained snapshot does.
	Bytes int64 `json:"bytes"`
}

// PlanExpiry says what ExpireSnapshots would do, and changes nothing.
func PlanExpiry(ctx context.Context, store *meta.Store, retention Retention) (*Plan, error) {
	return planExpiry(ctx, store, meta.Snapshots, retention)
}

// PlanChangelogExpiry says what ExpireChangelogs would do, and changes nothing.
func PlanChangelogExpiry(ctx context.Context, store *meta.Store, retention Retention) (*Plan, error) {
	return planExpiry(ctx, store, meta.Changelogs, retention)
}

func planExpiry(ctx context.Context, store *meta.Store, family meta.Family, retention Retention) (*Plan, error) {
	ctx = retention.applyTo(ctx)
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	p, err := newPolicy(ctx, b, family, retention)
	if err != nil {
		return nil, err
	}
	var plan *Plan
	err = retryWhileChanged(store, func() error {
		plan = &Plan{IDs: []int64{}, Files: []File{}, Settings: p.Settings, HeldBack: []Hold{}}
		return plan.attempt(ctx, b, p)
	})
	if err != nil {
		return plan, err
	}
	outside := newOutsideFiles(store)
	plan.External = outside.among(ctx, plan.Files)
	outside.warn(ctx, true)
	return plan, nil
}

func (plan *Plan) attempt(ctx context.Context, b *liveness.Branch, p policy) error {
	c, err := choose(ctx, b, p, 0)
	if err != nil {
		return err
	}
	if err := warnOfStrayLatest(ctx, b, p, c); err != nil {
		return err
	}
	err = plan.fill(ctx, b, p, c)
	if c.taken == 0 && (errors.Is(err, fault.Corrupt) || errors.Is(err, fault.NotFound)) {
		// An expiry with nothing to do reads no survivor, and succeeds.
		fault.Warn(ctx, "held_back is incomplete: %v", err)
		return nil
	}
	return err
}

func (plan *Plan) fill(ctx context.Context, b *liveness.Branch, p policy, c *choice) error {
	r, err := newExpiringRange(ctx, b, p, c.expiring())
	if err != nil {
		return err
	}
	err = r.eachWithFiles(ctx, func(h *liveness.Holder, files []File) {
		plan.IDs = append(plan.IDs, h.ID)
		plan.Files = append(plan.Files, files...)
	})
	if err != nil {
		return err
	}
	slices.SortFunc(plan.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	plan.Bytes = totalSize(plan.Files)
	if c.taken < c.due {
		if err := plan.addHeldSnapshots(ctx, b, p, c); err != nil {
			return err
		}
	}
	if p.family == meta.Snapshots {
		return plan.addHeldFiles(ctx, r, c.holders[c.due:])
	}
	return nil
}

// eachWithFiles passes on each holder with the files that exist and go with it, its own included.
func (r *expiringRange) eachWithFiles(ctx context.Context, each func(*liveness.Holder, []File)) error {
	// Files are located for many holders at once, which lets an object store list a directory only once.
	var uses []lastUse
	var wanted []*liveness.File
	bounds := boundsOf(ctx)
	atOnce := min(bounds.RememberedFiles, 4*bounds.StepFiles)
	return r.eachLastUse(ctx, func(use lastUse) error {
		dir, name := storage.Split(use.holder.Path())
		use.files = append(use.files, &liveness.File{Dirs: []string{dir}, Name: name, Kind: liveness.Kind(use.holder.Family)})
		uses = append(uses, use)
		wanted = append(wanted, use.files...)
		if len(wanted) < atOnce && !r.isLast(use.holder) {
			return nil
		}
		locations, err := liveness.Locate(ctx, r.branch.FS, wanted)
		if err != nil {
			return err
		}
		for _, use := range uses {
			each(use.holder, onlyExisting(use.files, locations[:len(use.files)]))
			locations = locations[len(use.files):]
		}
		uses, wanted = nil, nil
		return nil
	})
}

// addHeldSnapshots accounts for the snapshots that are due but stay, by planning an expiry that takes them too.
func (plan *Plan) addHeldSnapshots(ctx context.Context, b *liveness.Branch, p policy, c *choice) error {
	due := c.holders[:c.due]
	if err := liveness.Load(ctx, due...); err != nil {
		return err
	}
	r, err := newExpiringRange(withoutWarnings(ctx), b, p, due)
	if err != nil {
		return err
	}
	// freedBy[n] is what expiring the first n would free.
	freedBy := []int64{0}
	err = r.eachWithFiles(ctx, func(_ *liveness.Holder, files []File) {
		freedBy = append(freedBy, freedBy[len(freedBy)-1]+totalSize(files))
	})
	if err != nil {
		return err
	}
	addHold := func(kind, name string, from, to int) {
		if from < to {
			plan.HeldBack = append(plan.HeldBack, Hold{kind, name, int64(to - from), freedBy[to] - freedBy[from]})
		}
	}
	for _, hold := range c.holds {
		addHold("consumer", hold.consumer, countBelow(c.holders, hold.from), c.due)
	}
	if p.MaxDeletes.Source == fromArgument {
		addHold("limit", "max_deletes", c.taken, c.unheld)
	} else {
		addHold("limit", option.ExpireLimit.Key, c.taken, c.unheld)
	}
	return nil
}

// addHeldFiles accounts for the files that tags, branches and changelogs need beyond the retained snapshots.
func (plan *Plan) addHeldFiles(ctx context.Context, r *expiringRange, retained []*liveness.Holder) error {
	b := r.branch
	others, err := r.survivors.List(ctx)
	if err != nil {
		return err
	}
	isOwnSnapshot := func(h *liveness.Holder) bool { return h.Branch == b && h.Family == meta.Snapshots }
	others = slices.DeleteFunc(others, isOwnSnapshot)
	others = slices.AppendSeq(others, maps.Values(r.changelogs))
	if len(others) == 0 {
		return nil
	}
	if err := liveness.Load(ctx, slices.Concat(retained, others)...); err != nil {
		return err
	}
	ofRetained := liveness.NameSet{}
	err = liveness.Walk(ctx, retained, liveness.WalkOptions{}, func(v *liveness.Visit) error {
		ofRetained.Add(v.Gained...)
		return v.StorageError()
	})
	if err != nil {
		return err
	}
	bytes, err := bytesByAccount(ctx, b, others, ofRetained)
	if err != nil {
		return err
	}
	for _, a := range slices.SortedFunc(maps.Keys(bytes), account.compare) {
		if bytes[a] > 0 {
			plan.HeldBack = append(plan.HeldBack, Hold{Kind: a.kind, Name: a.name, Bytes: bytes[a]})
		}
	}
	return nil
}

// withoutWarnings is for work of which the caller does not know, and whose warnings would only puzzle.
func withoutWarnings(ctx context.Context) context.Context {
	return fault.WithWarnings(ctx, func(string) {})
}
