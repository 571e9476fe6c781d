package scan

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/merge"
)

// levelsThatCount returns the level of each row's file, or 0 if levels did not count then; or nil if all are 0.
func (w *window) levelsThatCount() func(row int32) int32 {
	counts := func(p part) bool { return p.file.Stay.LevelsCount && p.file.Level > 0 }
	if !slices.ContainsFunc(w.parts, counts) {
		return nil
	}
	levels := w.ofParts(func(p part) int32 {
		if counts(p) {
			return p.file.Level
		}
		return 0
	})
	return func(row int32) int32 { return levels[row] }
}

// ofParts returns, for each row, a number that its part has.
func (w *window) ofParts(number func(part) int32) []int32 {
	numbers := column.Make[int32](w.arena, w.size)
	for i, end := range w.ends() {
		column.Fill(numbers[end-w.parts[i].count:end], number(w.parts[i]))
	}
	return numbers
}

// keepTouched reduces the window to the keys that a commit touched, if those are few, and regroups its rows.
func (w *window) keepTouched(groups merge.Groups, lives []change.Life) merge.Groups {
	touched := 0
	for _, life := range lives {
		if life.IsTouched() {
			touched++
		}
	}
	if touched*maxGap > w.size {
		return groups
	}
	// The groups shrink in place.
	kept := merge.Groups{Rows: groups.Rows[:0], Starts: groups.Starts[:1]}
	var start int32
	for _, end := range groups.Starts[1:] {
		versions := groups.Rows[start:end]
		start = end
		if slices.ContainsFunc(versions, func(row int32) bool { return lives[row].IsTouched() }) {
			kept.Rows = append(kept.Rows, versions...)
			kept.Starts = append(kept.Starts, int32(len(kept.Rows)))
		}
	}
	w.narrowTo(kept)
	return kept
}

// narrowTo reduces the window to the rows of some groups, and renumbers those in place.
func (w *window) narrowTo(kept merge.Groups) {
	wanted, renumbered := column.Make[bool](w.arena, w.size), column.Make[int32](w.arena, w.size)
	clear(wanted)
	for _, row := range kept.Rows {
		wanted[row] = true
	}
	rows := column.Selected(column.Make[int32](w.arena, w.size)[:0], wanted)
	for rank, row := range rows {
		renumbered[row] = int32(rank)
	}
	for i, row := range kept.Rows {
		kept.Rows[i] = renumbered[row]
	}
	for id, input := range w.inputs {
		w.inputs[id] = column.Take(w.arena, input, rows)
	}
	parts := w.parts
	w.parts, w.size = w.parts[:0], 0
	for _, p := range parts {
		positions := column.Selected(column.Make[int32](w.arena, p.count)[:0], wanted[:p.count])
		wanted = wanted[p.count:]
		w.add(p.file, p.rows.Pick(positions))
	}
}
