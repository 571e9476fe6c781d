package change

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/merge"
)

// folds collects the states that a folding engine must work out, each as if it were a key of its own.
type folds struct {
	active bool
	groups merge.Groups
	// extends is the groups' Extends.
	extends []bool
	result  merge.Result
	// shown has the state of each row to show.
	shown []state
}

func (f *folds) reset(active bool, level func(row int32) int32) {
	f.active, f.extends = active, f.extends[:0]
	f.groups = merge.Groups{Rows: f.groups.Rows[:0], Starts: append(f.groups.Starts[:0], 0), Level: level}
}

// add returns a new state. Its first known versions are those of the state before.
func (f *folds) add(versions []int32, known int) state {
	// A few versions are folded again sooner than the engine's slower way goes on from them.
	const few = 8
	isCompacted := func(row int32) bool { return f.groups.Level != nil && f.groups.Level(row) > 0 }
	extends := known > few && !slices.ContainsFunc(versions[known:], isCompacted)
	if extends {
		versions = versions[known:]
	}
	f.groups.Rows, f.extends = append(f.groups.Rows, versions...), append(f.extends, extends)
	f.groups.Starts = append(f.groups.Starts, int32(len(f.groups.Rows)))
	return state(f.groups.Len() - 1)
}

// resolve runs the engine, and takes the states that turn out to be retractions out of the transitions.
func (f *folds) resolve(engine *merge.Engine, in Versions, transitions []transition) error {
	if slices.Contains(f.extends, true) {
		f.groups.Extends = f.extends
	}
	if err := engine.Resolve(&f.result, f.groups, in.Kinds, in.Control, true); err != nil {
		return err
	}
	unlessRetracted := func(s state) state {
		if s != noRow && f.result.Kinds[s].Retracts() {
			return noRow
		}
		return s
	}
	for i := range transitions {
		t := &transitions[i]
		t.old, t.new = unlessRetracted(t.old), unlessRetracted(t.new)
	}
	return nil
}
