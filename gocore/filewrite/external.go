package filewrite

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// externalRoots spreads data files over directories outside the table. Without roots they stay inside it.
type externalRoots struct {
	roots []string
	// shares has, for each root, its weight plus those of the roots before it.
	shares  []int64
	entropy bool
	turn    *atomic.Int64
}

func newExternalRoots(r *spec.OptionReader) (externalRoots, error) {
	strategy := option.ExternalStrategy.Get(r)
	e := externalRoots{
		roots: option.ExternalPaths.Get(r), entropy: strategy == "entropy-inject", turn: new(atomic.Int64),
	}
	if strategy == "none" || len(e.roots) == 0 {
		return externalRoots{}, r.Err()
	}
	if strategy == "specific-fs" {
		scheme := strings.ToLower(option.ExternalScheme.Get(r)) + ":"
		e.roots = slices.DeleteFunc(e.roots, func(root string) bool {
			return !strings.HasPrefix(strings.ToLower(root), scheme)
		})
	}
	if len(e.roots) == 0 || slices.ContainsFunc(e.roots, func(root string) bool { return !strings.Contains(root, ":/") }) {
		return e, fault.InvalidArgument.Errorf(
			"the option %s must list URLs, such as file:///data, and one at least of any specific-fs", option.ExternalPaths)
	}
	weights := option.ExternalWeights.Get(r)
	if strategy != "weight-robin" || len(weights) == 0 {
		weights = slices.Repeat([]string{"1"}, len(e.roots))
	}
	var total int64
	for _, text := range weights {
		weight, err := strconv.ParseInt(text, 10, 32)
		if err != nil || weight < 1 || len(weights) != len(e.roots) {
			return e, fault.InvalidArgument.Errorf(
				"the option %s needs a number above 0 for each path", option.ExternalWeights)
		}
		total += weight
		e.shares = append(e.shares, total)
	}
	e.turn.Store(rand.Int64N(total))
	return e, nil
}

// next returns the URL of the directory for a new file that would otherwise lie in the table's directory relative.
func (e externalRoots) next(relative string) string {
	at, _ := slices.BinarySearch(e.shares, e.turn.Add(1)%e.shares[len(e.shares)-1]+1)
	dir := storage.Join(e.roots[at], relative)
	if e.entropy {
		// Object stores share their load out by prefix.
		dir += fmt.Sprintf("/%04b/%04b/%04b/%08b", rand.IntN(16), rand.IntN(16), rand.IntN(16), rand.IntN(256))
	}
	return dir
}
