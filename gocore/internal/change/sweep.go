package change

import "slices"

// sweep is the memory of followEvents.
type sweep struct {
	// An event is a moment in the high half, and in the low one the position of a version that comes or goes then.
	events []uint64
	// positions are those of the versions that are alive, ascending, and alive are their rows.
	positions, alive []int32
}

// followEvents adds the transitions of a key whose versions come and go in any order.
func (f *Finder) followEvents(key int32, versions []int32) {
	s := &f.sweep
	s.events, s.positions, s.alive = s.events[:0], s.positions[:0], s.alive[:0]
	for position, row := range versions {
		life := f.in.Lives[row]
		s.events = append(s.events, uint64(life.From)<<32|uint64(position))
		if life.To != Never {
			s.events = append(s.events, uint64(life.To)<<32|uint64(position))
		}
	}
	slices.Sort(s.events)
	// current is the state of the versions that are alive, unless it is stale.
	current, stale := noRow, false
	for events := s.events; len(events) > 0; {
		moment := Moment(events[0] >> 32)
		if moment.IsCommit() && stale {
			current = f.stateOf(s.alive, 0)
		}
		known := len(s.alive)
		for ; len(events) > 0 && Moment(events[0]>>32) == moment; events = events[1:] {
			if s.toggle(versions, int32(events[0])) < known {
				known = 0
			}
		}
		stale = !moment.IsCommit()
		if !stale {
			next := f.stateOf(s.alive, known)
			f.transitions = append(f.transitions, transition{key, moment, current, next})
			current = next
		}
	}
}

// toggle brings a version to life, or ends its life, and returns its place among those that are alive.
func (s *sweep) toggle(versions []int32, position int32) int {
	at, isAlive := slices.BinarySearch(s.positions, position)
	if isAlive {
		s.positions, s.alive = slices.Delete(s.positions, at, at+1), slices.Delete(s.alive, at, at+1)
	} else {
		s.positions, s.alive = slices.Insert(s.positions, at, position), slices.Insert(s.alive, at, versions[position])
	}
	return at
}
