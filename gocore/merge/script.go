package merge

import (
	"slices"

	"github.com/paimon-go/paimon_go/gocore/aggregate"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// scripter resolves partial-update and aggregation. It decides from kinds and sequences alone what each
// version does, once for each lane of columns that move together. The columns replay that later.
//
// With the option fields.ts.sequence-group, three versions of a key give these steps:
//
//	version   lane 0   lane of ts
//	+I ts=5   Add      Add
//	+I ts=3   Add      AddLate
//	-U ts=7   Skip     Retract
type scripter struct {
	*Engine
	out    *Result
	input  Groups
	kinds  []types.RowKind
	clocks []groupClock
	key    progress
}

// progress is how far the versions of one key have been scripted, and what they add up to.
type progress struct {
	// next is the position of the first version that is not scripted, and live the liveLevel.
	next, live            int32
	last                  int32
	begun, added, removed bool
}

// groupClock follows a sequence group through the versions of one key.
type groupClock struct {
	removes  bool
	sequence []*column.Vector
	compare  column.Comparer
	// highest is the row whose sequence the group has reached, or -1.
	highest int32
}

func newScripter(e *Engine, out *Result, input Groups, kinds []types.RowKind, retracts bool,
	control func(fieldID int) *column.Vector,
) *scripter {
	s := &scripter{Engine: e, out: out, input: input, kinds: kinds}
	if !e.usesLookup {
		s.input.Level = nil
	}
	for _, group := range e.groups {
		sequence := vectorsOf(group.sequence, control)
		clock := groupClock{removes: group.removes, sequence: sequence, compare: column.CompareBy(sequence...)}
		s.clocks = append(s.clocks, clock)
	}
	// Lanes stay empty where every step would be Add.
	steps := 0
	if retracts || len(e.groups) > 0 || s.input.Level != nil || input.Extends != nil {
		steps = len(input.Rows)
	}
	out.lanes = slices.Grow(out.lanes[:0], 1+len(e.groups))[:1+len(e.groups)]
	for i, lane := range out.lanes {
		out.lanes[i] = column.Resize(out.Arena, lane, steps)
	}
	return s
}

func (s *scripter) kind(row int32) types.RowKind {
	if s.kinds == nil {
		return types.Insert
	}
	return s.kinds[row]
}

func (s *scripter) run(keepRetractions bool) error {
	out := s.out
	if len(out.lanes[0]) == 0 {
		s.listAdditions()
		return nil
	}
	var count, start int32
	for key, end := range s.input.Starts[1:] {
		if s.input.Extends == nil || !s.input.Extends[key] {
			start = s.input.Starts[key]
		}
		row := s.input.Rows[end-1]
		var kind types.RowKind
		var err error
		folds := end-start > 1 || (s.foldsNewRows && s.input.Level(row) == 0)
		switch {
		case !folds:
			kind = s.kind(row)
		case s.name == Aggregation:
			row, kind = s.aggregation(start, end)
		default:
			row, kind, err = s.partialUpdate(start, end)
			if err != nil {
				return err
			}
		}
		if kind.Retracts() && !keepRetractions {
			continue
		}
		if folds {
			out.folded = append(out.folded, aggregate.Key{Output: count, Start: start, End: end})
		}
		out.Rows[count], out.Kinds[count] = row, kind
		count++
	}
	out.Rows, out.Kinds = out.Rows[:count], out.Kinds[:count]
	return nil
}

// listAdditions is run where every version simply adds. Whether a key has several cannot be predicted, so
// there is no branch on it.
func (s *scripter) listAdditions() {
	out, starts := s.out, s.input.Starts
	pickLast(out.Rows, s.input)
	folded, count := column.Resize(out.Arena, out.folded, len(out.Rows)), 0
	for key, end := range starts[1:] {
		folded[count] = aggregate.Key{Output: int32(key), Start: starts[key], End: end}
		count += int(min(end-starts[key]-1, 1))
	}
	out.folded = folded[:count]
	if s.kinds == nil {
		clear(out.Kinds)
		return
	}
	column.Gather(out.Kinds, s.kinds, out.Rows)
	for _, key := range out.folded {
		out.Kinds[key.Output] = types.Insert
	}
}

// liveLevel returns the lowest level above 0 among some versions. A compaction with lookup folds a key's
// higher levels into the row that it writes, and leaves them in place. To count them again would double a sum.
func (s *scripter) liveLevel(start, end int32) int32 {
	var lowest int32
	if s.input.Level != nil {
		for _, row := range s.input.Rows[start:end] {
			if level := s.input.Level(row); level > 0 && (lowest == 0 || level < lowest) {
				lowest = level
			}
		}
	}
	return lowest
}

func (s *scripter) superseded(row, liveLevel int32) bool {
	return liveLevel > 0 && s.input.Level(row) > liveLevel
}

// begin starts on a key, unless it extends the one that was scripted last.
func (s *scripter) begin(start, end int32) {
	if s.key.next > start {
		return
	}
	s.key = progress{next: start, live: s.liveLevel(start, end), last: -1}
	for i := range s.clocks {
		s.clocks[i].highest = -1
	}
}

// aggregation scripts one key. Its row is +I even after retractions, unless the last version removes it.
func (s *scripter) aggregation(start, end int32) (last int32, kind types.RowKind) {
	s.begin(start, end)
	steps, live := s.out.lanes[0], s.key.live
	for at := s.key.next; at < end; at++ {
		row := s.input.Rows[at]
		if s.superseded(row, live) {
			steps[at] = aggregate.Skip
			continue
		}
		last, kind = row, types.Insert
		switch change := s.kind(row); {
		case change == types.Delete && s.removeOnDelete:
			steps[at], kind = aggregate.Restart, types.Delete
		case change.Retracts():
			steps[at] = aggregate.Retract
		default:
			steps[at] = aggregate.Add
		}
	}
	s.key.next = end
	return last, kind
}

// partialUpdate scripts one key. Its row is -D if nothing was ever added, or if the last version removes it.
func (s *scripter) partialUpdate(start, end int32) (last int32, kind types.RowKind, err error) {
	s.begin(start, end)
	key := &s.key
	for at := key.next; at < end; at++ {
		for _, lane := range s.out.lanes {
			lane[at] = aggregate.Skip
		}
		row := s.input.Rows[at]
		if s.superseded(row, key.live) {
			continue
		}
		change := s.kind(row)
		if change.Retracts() && !key.begun {
			// As in Java, a key that begins with a retraction begins with that row's values.
			s.restart(at)
		}
		key.begun = true
		switch {
		case !change.Retracts():
			s.out.lanes[0][at] = aggregate.Add
			s.advanceGroups(at, aggregate.Add, aggregate.AddLate)
			key.added, key.removed = true, false
		case s.ignoreDelete:
			continue
		case len(s.clocks) == 0 && !s.removeOnDelete:
			return 0, 0, fault.InvalidArgument.Errorf("the partial-update merge engine met a %s row; set the option "+
				"ignore-delete or %s to true, or define a sequence-group", change, option.PartialUpdateRemovesOnDelete.Key)
		case change == types.Delete && (s.removeOnDelete || s.groupRemoves(row)):
			s.restart(at)
			key.removed = true
		default:
			s.advanceGroups(at, aggregate.Retract, aggregate.RetractLate)
			key.removed = false
		}
		key.last = row
	}
	key.next, last = end, key.last
	if last < 0 {
		last = s.input.Rows[end-1]
	}
	if key.removed || !key.added {
		return last, types.Delete, nil
	}
	return last, types.Insert, nil
}

// restart makes every column, and so every sequence, take the values of one version.
func (s *scripter) restart(at int32) {
	for _, lane := range s.out.lanes {
		lane[at] = aggregate.Restart
	}
	for i := range s.clocks {
		s.clocks[i].highest = s.input.Rows[at]
	}
}

func (s *scripter) advanceGroups(at int32, inTime, late aggregate.Step) {
	row := s.input.Rows[at]
	for i := range s.clocks {
		switch clock := &s.clocks[i]; {
		case !clock.concerns(row):
		case clock.isLate(row):
			s.out.lanes[1+i][at] |= late
		default:
			s.out.lanes[1+i][at] |= inTime
			clock.highest = row
		}
	}
}

func (s *scripter) groupRemoves(row int32) bool {
	for i := range s.clocks {
		if clock := &s.clocks[i]; clock.removes && clock.concerns(row) && !clock.isLate(row) {
			return true
		}
	}
	return false
}

// concerns reports whether a row has any part of the group's sequence.
func (c *groupClock) concerns(row int32) bool {
	for _, v := range c.sequence {
		if !v.IsNull(int(row)) {
			return true
		}
	}
	return false
}

func (c *groupClock) isLate(row int32) bool { return c.highest >= 0 && c.compare(row, c.highest) < 0 }
