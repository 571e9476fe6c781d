package maintain

import (
	"cmp"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
)

// account is a line of a report, to which files are charged: one tag, one other branch, all the snapshots, and so on.
type account struct{ kind, name string }

// accountKinds are in the order of a report.
var accountKinds = []string{"live", "snapshots", "tag", "branch", "changelog", "orphan"}

func (a account) rank() int { return slices.Index(accountKinds, a.kind) }

func (a account) compare(other account) int {
	return cmp.Or(a.rank()-other.rank(), cmp.Compare(a.name, other.name))
}

// accountOf says how a holder is reported to a user of the branch own.
func accountOf(own *liveness.Branch, h *liveness.Holder) account {
	switch {
	case h.Branch != own:
		return account{"branch", h.Branch.Name()}
	case h.Family == meta.Tags:
		return account{"tag", h.Name}
	case h.Family == meta.Changelogs:
		return account{"changelog", own.Name()}
	default:
		return account{"snapshots", own.Name()}
	}
}

// sortByAccount puts loaded holders in an order fit for a walk, in which those of one account come together.
func sortByAccount(own *liveness.Branch, holders []*liveness.Holder) {
	liveness.SortForWalk(holders)
	slices.SortStableFunc(holders, func(a, b *liveness.Holder) int {
		return accountOf(own, a).rank() - accountOf(own, b).rank()
	})
}

// bytesByAccount returns the size of all that each account's holders need, other than the files in except. It takes
// one walk, so a year of daily tags costs little more than one tag.
func bytesByAccount(
	ctx context.Context, own *liveness.Branch, holders []*liveness.Holder, except liveness.NameSet,
) (map[account]int64, error) {
	// Each file gets a number, which is its place in files.
	var files []*liveness.File
	numbers := map[liveness.Key]int{}
	numbersOf := func(some []*liveness.File) (found []int) {
		for _, file := range some {
			if except.Has(file.Name) {
				continue
			}
			if _, ok := numbers[file.Key()]; !ok {
				numbers[file.Key()] = len(files)
				files = append(files, file)
			}
			found = append(found, numbers[file.Key()])
		}
		return found
	}
	sortByAccount(own, holders)
	gained, released := make([][]int, len(holders)), make([][]int, len(holders))
	err := liveness.Walk(ctx, holders, liveness.WalkOptions{}, func(v *liveness.Visit) error {
		gained[v.Index] = numbersOf(v.Gained)
		released[v.Index] = numbersOf(v.Released)
		return v.StorageError()
	})
	if err != nil {
		return nil, err
	}
	locations, err := liveness.Locate(ctx, own.FS, files)
	if err != nil {
		return nil, err
	}
	// An account has what its first holder takes over, and then whatever is gained that it has not had before.
	bytes, releasedBy := map[account]int64{}, make([]account, len(files))
	var held int64
	for i, h := range holders {
		a := accountOf(own, h)
		if _, ok := bytes[a]; !ok {
			bytes[a] = held
		}
		for _, file := range gained[i] {
			held += locations[file].Size
			if releasedBy[file] != a {
				bytes[a] += locations[file].Size
			}
		}
		for _, file := range released[i] {
			held -= locations[file].Size
			releasedBy[file] = a
		}
	}
	return bytes, nil
}
