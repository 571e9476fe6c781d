package maintain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// maxAttempts bounds every loop that starts again because another client changed the table.
const maxAttempts = 20

func errRestless(store *meta.Store) error {
	return fault.Storage.Errorf("%s changed %d times in a row while it was being read, or lists a file that "+
		"cannot be opened; try again when fewer jobs maintain it", store, maxAttempts)
}

// census gathers what the holders on all branches need, while other clients change them.
//
// A file passes from holder to holder: from a snapshot to a tag or a changelog, from a tag to a branch. The
// new holder is written before the old one goes, so a listing that takes the givers first sees at least one.
// And the census ends only after a round in which no holder vanished and no tag or branch was new.
type census struct {
	own *branch
	// except picks holders that do not count. It sees them before they are loaded.
	except func(*holder) bool

	// needed only grows.
	needed  nameSet
	holders []*holder

	branches map[string]*branch
	counted  map[countedKey]bool
	seen     map[seenKey]bool
}

type countedKey struct {
	branch string
	family meta.Family
	commit commit
}

type seenKey struct {
	branch string
	family meta.Family
	id     int64
}

func newCensus(own *branch) *census {
	return &census{
		own: own, except: func(*holder) bool { return false }, needed: nameSet{},
		branches: map[string]*branch{}, counted: map[countedKey]bool{}, seen: map[seenKey]bool{},
	}
}

// update takes in the holders that are new. It fails if one cannot be read.
func (c *census) update(ctx context.Context) error {
	for range maxAttempts {
		branches := len(c.branches)
		holders, err := c.list(ctx)
		if err != nil {
			return err
		}
		settled, err := c.take(ctx, holders)
		if err != nil || settled && len(c.branches) == branches {
			return err
		}
	}
	return errRestless(c.own.Store)
}

// list returns every holder of the table, not yet loaded.
func (c *census) list(ctx context.Context) ([]*holder, error) {
	holders, err := c.listBranches(ctx, []string{meta.MainBranch})
	if err != nil {
		return nil, err
	}
	names, err := c.own.Branches(ctx)
	if err != nil {
		return nil, err
	}
	others, err := c.listBranches(ctx, slices.DeleteFunc(names, func(name string) bool { return name == meta.MainBranch }))
	return append(holders, others...), err
}

func (c *census) listBranches(ctx context.Context, names []string) ([]*holder, error) {
	branches := make([]*branch, len(names))
	holders := make([][]*holder, len(names))
	err := parallel.ForEach(ctx, len(names), c.own.FS.Concurrency(), func(ctx context.Context, i int) (err error) {
		if branches[i], err = c.branch(ctx, names[i]); err == nil {
			holders[i], err = branches[i].listAll(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, b := range branches {
		c.branches[b.Branch] = b
	}
	return slices.Concat(holders...), nil
}

func (c *census) branch(ctx context.Context, name string) (*branch, error) {
	if name == c.own.Branch {
		return c.own, nil
	}
	if b := c.branches[name]; b != nil {
		return b, nil
	}
	return openBranch(ctx, c.own.OnBranch(name))
}

func (b *branch) listAll(ctx context.Context) ([]*holder, error) {
	var all []*holder
	for _, family := range []meta.Family{meta.Snapshots, meta.Tags, meta.Changelogs} {
		holders, err := b.list(ctx, family)
		if err == nil && len(holders) == 0 && family == meta.Snapshots {
			holders, err = b.confirmNoSnapshots(ctx)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, holders...)
	}
	return all, nil
}

// confirmNoSnapshots keeps a branch that has lost its snapshots from passing for one that needs nothing.
func (b *branch) confirmNoSnapshots(ctx context.Context) ([]*holder, error) {
	hint := storage.Join(b.Dir(meta.Snapshots), meta.LatestHint)
	if _, err := b.FS.Stat(ctx, hint); errors.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	holders, err := b.list(ctx, meta.Snapshots)
	if err == nil && len(holders) == 0 {
		err = fault.Corrupt.Errorf("%s has no snapshot, though %s shows that it had one; restore the snapshots, "+
			"or remove that file to give them up", b, hint)
	}
	return holders, err
}

// unseen leaves out the numbered holders that an earlier round has read. A branch's first and last are
// always read again, since a rollback or a new branch of the same name puts other commits under old ids.
func (c *census) unseen(holders []*holder) []*holder {
	var unseen []*holder
	for i, h := range holders {
		among := func(j int) bool {
			return j >= 0 && j < len(holders) && holders[j].branch == h.branch && holders[j].family == h.family
		}
		again := h.family == meta.Tags || !among(i-1) || !among(i+1)
		if !c.except(h) && (again || !c.seen[seenKey{h.branch.Branch, h.family, h.id}]) {
			unseen = append(unseen, h)
		}
	}
	return unseen
}

// take counts the holders of one round.
func (c *census) take(ctx context.Context, listed []*holder) (settled bool, err error) {
	holders := c.unseen(listed)
	if err := load(ctx, holders...); err != nil {
		return false, err
	}
	holders = slices.DeleteFunc(holders, func(h *holder) bool { return h.err == nil && c.counted[h.countedKey()] })
	sortForWalk(holders)
	settled = true
	err = walker{}.walk(ctx, holders, func(v *visit) error {
		h := v.holder
		for _, file := range v.gained {
			c.needed.add(file.name)
		}
		if len(v.damage) > 0 {
			settled = false
			return h.unlessVanished(ctx, v.damage[0].err)
		}
		settled = settled && h.family != meta.Tags
		c.counted[h.countedKey()], c.seen[seenKey{h.branch.Branch, h.family, h.id}] = true, true
		c.holders = append(c.holders, h)
		return nil
	})
	return settled, err
}

func (h *holder) countedKey() countedKey {
	return countedKey{h.branch.Branch, h.family, commitOf(h.snapshot)}
}

// sortForWalk puts holders that share the most manifests next to each other.
func sortForWalk(holders []*holder) {
	rank := map[meta.Family]int{meta.Tags: 1, meta.Snapshots: 1}
	slices.SortStableFunc(holders, func(a, b *holder) int {
		return cmp.Or(
			cmp.Compare(a.branch.Branch, b.branch.Branch), cmp.Compare(rank[a.family], rank[b.family]), cmp.Compare(a.id, b.id),
		)
	})
}

// vanished reports whether another client has removed the holder since it was listed.
func (h *holder) vanished(ctx context.Context) (bool, error) {
	if h.err != nil {
		return errors.Is(h.err, fault.NotFound), nil
	}
	unchanged, err := h.unchanged(ctx)
	return !unchanged && err == nil, err
}

// unlessVanished explains why a holder cannot be read, unless that is because it is no more.
func (h *holder) unlessVanished(ctx context.Context, cause error) error {
	// A tag or branch that was written a moment too late is about to be taken back by its maker.
	const longestPause = 200 * time.Millisecond
	mayBeTakenBack := errors.Is(cause, fault.NotFound) && (h.family == meta.Tags || h.forked)
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		if vanished, err := h.vanished(ctx); vanished || err != nil {
			return err
		}
		if !mayBeTakenBack || pause > longestPause {
			return h.unreadable(cause)
		}
		if err := parallel.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (h *holder) unreadable(cause error) error {
	return fmt.Errorf("cannot tell which files %s needs, so none can be deleted until it is repaired or removed: %w",
		h, cause)
}

// doomed filters files down to those that may be deleted.
func (c *census) doomed(files []*need) []*need {
	return slices.DeleteFunc(files, func(file *need) bool { return file.foreign || c.needed.has(file.name) })
}
