package maintain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/meta"
)

// problems leaves out what is only missing because another client has removed its holders meanwhile.
func (v *verifier) problems(ctx context.Context) ([]Problem, error) {
	problems, vanished, named := []Problem{}, map[*holder]bool{}, map[string][]string{}
	for _, f := range v.findings {
		// The files of one commit tend to have the same holders.
		key := fmt.Sprint(f.needers)
		if _, known := named[key]; !known {
			holders, err := v.remaining(ctx, f.needers, vanished)
			if err != nil {
				return nil, err
			}
			named[key] = namesOf(holders)
		}
		if f.NeededBy == nil {
			f.NeededBy = named[key]
		}
		if len(f.NeededBy) > 0 {
			problems = append(problems, f.Problem)
		}
	}
	slices.SortFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Path, b.Path) })
	return problems, nil
}

// remaining lists, once each, those of some holders that are still there. vanished remembers the answers.
func (v *verifier) remaining(ctx context.Context, n needers, vanished map[*holder]bool) (found []*holder, err error) {
	among := make([]bool, len(v.holders))
	for run := range slices.Chunk(n.runs, 2) {
		for i := run[0]; i < run[1]; i++ {
			among[i] = true
		}
	}
	for i, h := range v.holders {
		if !among[i] || v.broken[h] && (n.kind == Data || n.kind == Sidecar) || h.forked && n.kind == ChangelogData {
			continue
		}
		if _, asked := vanished[h]; !asked {
			if vanished[h], err = h.vanished(ctx); err != nil {
				return nil, err
			}
		}
		if !vanished[h] {
			found = append(found, h)
		}
	}
	return found, nil
}

// namesOf names holders that are in the order of a walk, and reorders them.
func namesOf(holders []*holder) (names []string) {
	const mostInARow = 10
	slices.SortStableFunc(holders, func(a, b *holder) int {
		return cmp.Or(cmp.Compare(a.branch.Branch, b.branch.Branch), cmp.Compare(a.family, b.family))
	})
	for len(holders) > 0 {
		first, count := holders[0], 1
		for ; count < len(holders) && first.family != meta.Tags; count++ {
			if h := holders[count]; h.branch != first.branch || h.family != first.family || h.id != first.id+int64(count) {
				break
			}
		}
		if count > mostInARow {
			names = append(names, first.branch.qualify(fmt.Sprintf("%ss %d to %d", first.family, first.id, holders[count-1].id)))
		} else {
			names, count = append(names, first.String()), 1
		}
		holders = holders[count:]
	}
	return names
}
