package maintain

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Usage is the share of a table's directory that one holder accounts for.
type Usage struct {
	// Holder is "live", "snapshots", "tag", "branch", "changelog" or "orphan".
	Holder string `json:"holder"`
	// Name is that of the tag or branch. For orphans it is "unused" if RemoveOrphanFiles would take them once they are
	// old enough, and "unrecognized" if it would never.
	Name  string `json:"name"`
	Files int64  `json:"files"`
	Bytes int64  `json:"bytes"`
}

// StorageUsage accounts for every file under the table's directory once, to the first holder that needs it in this
// order: the latest snapshot (with the schemas, hints and consumers), the other snapshots, each tag from the oldest on,
// each other branch, the long-lived changelogs. What is left is orphaned.
func StorageUsage(ctx context.Context, store *meta.Store) ([]Usage, error) {
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	places, err := newPlaces(ctx, b, false)
	if err != nil {
		return nil, err
	}
	// As for orphans, the listing comes first, so that a commit in between makes nothing look unused.
	listing := map[string][]storage.Entry{}
	everywhere := func(string) bool { return true }
	err = listTree(ctx, b.FS, []string{b.Root}, everywhere, func(dir string, entries []storage.Entry, err error) error {
		listing[dir] = slices.DeleteFunc(entries, func(entry storage.Entry) bool { return entry.IsDir })
		return err
	})
	if err != nil {
		return nil, err
	}
	charges, err := newCharges(ctx, b)
	if err != nil {
		return nil, err
	}
	sums := map[account]Usage{}
	for dir, entries := range listing {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		kindOf, ofMetadata := places.kindsIn(dir), metadataAccount(b, dir)
		for _, entry := range entries {
			a := charges.accountOf(dir, entry.Name, kindOf(entry), ofMetadata)
			sums[a] = Usage{Holder: a.kind, Name: a.name, Files: sums[a].Files + 1, Bytes: sums[a].Bytes + entry.Size}
		}
	}
	rows := make([]Usage, 0, len(sums))
	for _, a := range slices.SortedFunc(maps.Keys(sums), account.compare) {
		rows = append(rows, sums[a])
	}
	return rows, nil
}

// charges says which account each file is charged to.
type charges struct {
	// accounts has one for each holder, in the order in which they are charged.
	accounts []account
	// byName and byPath index accounts: for the files that holders need, and for the holders' own.
	byName map[liveness.Fingerprint]int
	byPath map[string]int
}

func newCharges(ctx context.Context, b *liveness.Branch) (*charges, error) {
	holders, err := liveness.NewSurvivors(b).List(ctx)
	if err != nil {
		return nil, err
	}
	if err := liveness.Load(ctx, holders...); err != nil {
		return nil, err
	}
	sortByAccount(b, holders)
	snapshots := 0
	for snapshots < len(holders) && accountOf(b, holders[snapshots]).kind == "snapshots" {
		snapshots++
	}
	slices.Reverse(holders[:snapshots])
	c := &charges{byName: map[liveness.Fingerprint]int{}, byPath: map[string]int{}}
	for _, h := range holders {
		c.accounts = append(c.accounts, accountOf(b, h))
	}
	if snapshots > 0 {
		c.accounts[0].kind = "live"
	}
	return c, c.chargeToFirst(ctx, holders)
}

// chargeToFirst charges each file to the first of the holders that needs it.
func (c *charges) chargeToFirst(ctx context.Context, holders []*liveness.Holder) error {
	warned := false
	return liveness.Walk(ctx, holders, liveness.WalkOptions{Stage: "reading metadata"}, func(v *liveness.Visit) error {
		c.byPath[v.Holder.Path()] = v.Index
		for _, file := range v.Gained {
			name := liveness.FingerprintOf(file.Name)
			if _, ok := c.byName[name]; !ok {
				c.byName[name] = v.Index
			}
		}
		if err := v.StorageError(); err != nil || len(v.Unreadable) == 0 || warned {
			return err
		}
		vanished, err := v.Holder.Vanished(ctx)
		if !vanished {
			fault.Warn(ctx, "some files of %s may be counted as orphans: %v", v.Holder, v.Unreadable[0].Err)
			warned = true
		}
		return err
	})
}

// metadataAccount returns the account of the schemas, hints and consumers in a directory, or nil if it can have none.
func metadataAccount(own *liveness.Branch, dir string) *account {
	parts := metadataDir.FindStringSubmatch(strings.TrimPrefix(dir, own.Root))
	if parts == nil {
		return nil
	}
	branch := meta.MainBranch
	if parts[1] != "" {
		branch = strings.TrimPrefix(parts[1], "/branch/branch-")
	}
	switch {
	case branch != own.Name():
		return &account{"branch", branch}
	case meta.Family(parts[2]) == meta.Changelogs:
		return &account{"changelog", branch}
	default:
		return &account{"live", branch}
	}
}

// accountOf takes a listed file, the kind that it would have as an orphan, and its directory's metadataAccount.
func (c *charges) accountOf(dir, name string, orphanKind Kind, ofMetadata *account) account {
	index, needed := c.byName[liveness.FingerprintOf(name)]
	if ofMetadata != nil {
		index, needed = c.byPath[storage.Join(dir, name)]
	}
	_, family := storage.Split(dir)
	switch {
	case needed:
		return c.accounts[index]
	case orphanKind != "":
		return account{"orphan", "unused"}
	case ofMetadata != nil && (isHint(name) || isOfFamily(meta.Family(family), name)):
		return *ofMetadata
	default:
		return account{"orphan", "unrecognized"}
	}
}
