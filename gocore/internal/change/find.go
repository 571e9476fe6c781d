package change

import (
	"cmp"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Versions is some stored rows, among which are all versions of their keys. Its slices are by row.
type Versions struct {
	// Groups has each key's versions in the order of their sequence numbers. Find reorders them.
	Groups merge.Groups
	Lives  []Life
	// Kinds is nil if all are +I.
	Kinds []types.RowKind
	// Buckets tells apart the buckets that the rows lie in. It is nil if there is only one.
	Buckets []int32
	// Control gives the engine's ControlFields.
	Control func(fieldID int) *column.Vector
}

// Finder finds the old and the new row of each change. What it finds lasts until its next call, or its arena's Free.
type Finder struct {
	Engine *merge.Engine
	// ShowsKeptRows asks for an update even where a commit's version loses to the row that was there.
	ShowsKeptRows bool

	// Rows has, for each row to show, the stored row that gives its key and all that the engine does not fold.
	Rows    []int32
	Kinds   []types.RowKind
	Moments []Moment
	// Updates has the position of each -U.
	Updates []int32

	in          Versions
	transitions []transition
	// failure is the first error of the engine, which the inner loops do not stop for.
	failure error
	sweep   sweep
	folds   folds
}

// A state is what a key's versions add up to at some moment. It is a stored row if the engine picks one, and
// otherwise a position among the folds.
type state = int32

const noRow state = -1

// transition is what one commit did to one key in one bucket.
type transition struct {
	key      int32
	moment   Moment
	old, new state
}

// Find fills in the changes that commits made to some keys. An update may still be between equal rows.
func (f *Finder) Find(arena *column.Arena, in Versions) error {
	f.in, f.failure = in, nil
	// A version comes once and goes once.
	f.transitions = column.Make[transition](arena, 2*len(in.Groups.Rows))[:0]
	f.folds.reset(f.Engine.Folds(), in.Groups.Level)
	f.Engine.Order(in.Groups, in.Control)
	rows, starts := in.Groups.Rows, in.Groups.Starts
	for key := range int32(in.Groups.Len()) {
		switch versions := rows[starts[key]:starts[key+1]]; {
		case len(versions) == 1 && !in.Lives[versions[0]].IsTouched():
		case in.Buckets != nil:
			f.followInBuckets(key, versions)
		default:
			f.follow(key, versions)
		}
	}
	if f.failure != nil {
		return f.failure
	}
	if f.folds.active {
		if err := f.folds.resolve(f.Engine, in, f.transitions); err != nil {
			return err
		}
	}
	if in.Buckets != nil {
		joinMoves(f.transitions)
	}
	f.list(arena)
	return nil
}

// followInBuckets follows a key in each bucket apart, as a read never merges the rows of two.
func (f *Finder) followInBuckets(key int32, versions []int32) {
	buckets := f.in.Buckets
	slices.SortStableFunc(versions, func(a, b int32) int { return cmp.Compare(buckets[a], buckets[b]) })
	for len(versions) > 0 {
		end := 1
		for end < len(versions) && buckets[versions[end]] == buckets[versions[0]] {
			end++
		}
		f.follow(key, versions[:end])
		versions = versions[end:]
	}
}

// follow adds the transitions of one key. Mostly its versions only pile up, each on top of those before it, so that
// every state is a prefix of them.
func (f *Finder) follow(key int32, versions []int32) {
	lives, born := f.in.Lives, Start
	for _, row := range versions {
		life := lives[row]
		if life.To != Never || life.From < born || (life.From != Start && !life.From.IsCommit()) {
			f.followEvents(key, versions)
			return
		}
		born = life.From
	}
	if born == Start {
		return
	}
	old, known := noRow, 0
	for i, row := range versions {
		moment := lives[row].From
		if i+1 < len(versions) && lives[versions[i+1]].From == moment {
			continue
		}
		next := f.stateOf(versions[:i+1], known)
		if moment != Start {
			f.transitions = append(f.transitions, transition{key, moment, old, next})
		}
		old, known = next, i+1
	}
}

// stateOf returns what some versions add up to. The first known of them are those of the call before.
func (f *Finder) stateOf(versions []int32, known int) state {
	if len(versions) == 0 {
		return noRow
	}
	if f.folds.active {
		return f.folds.add(versions, known)
	}
	row, err := f.Engine.Winner(versions, f.in.Kinds)
	if err != nil {
		f.failure = err
	}
	return row
}

// joinMoves puts each key's transitions in commit order, and makes an update of a row that left one bucket and
// came to another in the same commit.
func joinMoves(transitions []transition) {
	slices.SortStableFunc(transitions, func(a, b transition) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.moment, b.moment))
	})
	for i := range transitions {
		for j := i + 1; j < len(transitions); j++ {
			a, b := &transitions[i], &transitions[j]
			if a.key != b.key || a.moment != b.moment {
				break
			}
			if a.old == noRow {
				a, b = b, a
			}
			if a.old != noRow && a.new == noRow && b.old == noRow && b.new != noRow {
				a.new, b.new = b.new, noRow
			}
		}
	}
}

// list spells the transitions out as rows.
func (f *Finder) list(arena *column.Arena) {
	most := 2 * len(f.transitions)
	states, kinds := column.Make[state](arena, most), column.Make[types.RowKind](arena, most)
	moments, updates := column.Make[Moment](arena, most), column.Make[int32](arena, most/2)[:0]
	count := 0
	for _, t := range f.transitions {
		switch {
		case t.old == t.new && (t.old == noRow || !f.ShowsKeptRows):
			continue
		case t.old == noRow:
			states[count], kinds[count] = t.new, types.Insert
		case t.new == noRow:
			states[count], kinds[count] = t.old, types.Delete
		default:
			updates = append(updates, int32(count))
			states[count], kinds[count], moments[count] = t.old, types.UpdateBefore, t.moment
			count++
			states[count], kinds[count] = t.new, types.UpdateAfter
		}
		moments[count] = t.moment
		count++
	}
	f.Rows, f.Kinds, f.Moments, f.Updates = states[:count], kinds[:count], moments[:count], updates
	if f.folds.active {
		f.folds.shown, f.Rows = f.Rows, column.Make[int32](arena, count)
		column.Gather(f.Rows, f.folds.result.Rows, f.folds.shown)
	}
}

// AppendColumn adds one field's values in the rows to show to dst. src has every stored row. Calls for different
// fields may run concurrently.
func (f *Finder) AppendColumn(scratch *column.Arena, dst, src *column.Vector, field types.Field) error {
	if f.Engine.Picks(field.ID) {
		dst.AppendTaken(src, f.Rows)
		return nil
	}
	states := column.New(scratch, field.Type)
	defer states.Release()
	if err := f.folds.result.AppendColumn(states, src, field); err != nil {
		return err
	}
	dst.AppendTaken(states, f.folds.shown)
	return nil
}
