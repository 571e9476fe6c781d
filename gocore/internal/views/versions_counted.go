package views

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Counted finds the versions of rows that only their values tell apart. Of equal rows, the oldest ends first.
//
// It reads the ends, keeps their digests, and then reads the beginnings and looks each one up. If the ends do not fit
// its budget, it does that in rounds, each for as wide a range of digests as fits.
type Counted struct {
	// Ends gives at least the changes that retract, and Changes all of them, those of equal rows in commit order.
	Ends, Changes func() (column.Stream, error)
	// Fields are those of the changes: as many of the table's own as Columns says, which are all, and then VersionInputs.
	Fields  []types.Field
	Columns int
	// Budget is the bytes that it may hold.
	Budget int
}

// Versions returns a stream of the Fields, and then VersionFields.
func (c Counted) Versions() column.Stream { return &countedStream{Counted: c} }

// ending is some equal rows that one commit ended.
type ending struct {
	digest change.Digest
	end
	count int64
}

func compareDigests(a, b change.Digest) int {
	return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo))
}

type countedStream struct {
	Counted
	digester change.Digester
	// The round takes the digests whose upper half is between first and last, both included.
	first, last uint64
	endings     []ending
	round       column.Stream
	done        bool
}

func (s *countedStream) Next() (*column.Batch, error) {
	for !s.done {
		if s.round == nil {
			if err := s.beginRound(); err != nil {
				return nil, err
			}
		}
		if batch, err := s.round.Next(); batch != nil || err != nil {
			return batch, err
		}
		s.round.Close()
		s.round, s.first, s.done = nil, s.last+1, s.last == math.MaxUint64
	}
	return nil, nil
}

func (s *countedStream) Close() {
	s.done, s.endings = true, nil
	if s.round != nil {
		s.round.Close()
	}
}

func (s *countedStream) beginRound() error {
	// An ending takes this much, with the slack of a growing slice.
	const bytesPerEnding, leastEndings = 64, 256
	s.last, s.endings = math.MaxUint64, s.endings[:0]
	room := max(s.Budget/bytesPerEnding, leastEndings)
	ends, err := s.Ends()
	if err != nil {
		return err
	}
	err = column.Drain(ends, func(batch *column.Batch) error {
		changes := rows{batch, s.Fields}
		for row, digest := range s.inRound(changes, true) {
			s.endings = append(s.endings, ending{digest, changes.commitAt(row), 1})
			if len(s.endings) >= room {
				s.shrink(room / 2)
				room = max(room, 3*len(s.endings)/2)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.shrink(len(s.endings))
	changes, err := s.Changes()
	if err == nil {
		s.round = column.Transform(changes, s.convert)
	}
	return err
}

// inRound yields the rows of this round that retract, or those that do not, with their digests.
func (s *countedStream) inRound(changes rows, retracts bool) func(func(int, change.Digest) bool) {
	return func(yield func(int, change.Digest) bool) {
		for row, kind := range changes.kinds() {
			if kind.Retracts() != retracts {
				continue
			}
			digest := s.digester.Of(changes.Columns[:s.Columns], row)
			if digest.Hi >= s.first && digest.Hi <= s.last && !yield(row, digest) {
				return
			}
		}
	}
}

// shrink sorts the endings and joins equal ones. If too many are left, it leaves the upper digests to a later round.
func (s *countedStream) shrink(most int) {
	slices.SortFunc(s.endings, func(a, b ending) int {
		return cmp.Or(compareDigests(a.digest, b.digest), cmp.Compare(a.snapshot, b.snapshot))
	})
	joined := s.endings[:0]
	for _, e := range s.endings {
		if last := len(joined) - 1; last >= 0 && joined[last].digest == e.digest && joined[last].end == e.end {
			joined[last].count += e.count
		} else {
			joined = append(joined, e)
		}
	}
	if len(joined) > most {
		s.last = joined[most].digest.Hi
	}
	s.endings = slices.DeleteFunc(joined, func(e ending) bool { return e.digest.Hi > s.last })
}

func (s *countedStream) convert(batch *column.Batch) error {
	var begins []int32
	var ends []end
	changes := rows{batch, s.Fields}
	for row, digest := range s.inRound(changes, false) {
		begins, ends = append(begins, int32(row)), append(ends, s.takeEnd(digest))
	}
	changes.becomeVersions(begins, ends)
	return nil
}

// takeEnd uses up the earliest end that is left for a digest.
func (s *countedStream) takeEnd(digest change.Digest) end {
	at := sort.Search(len(s.endings), func(i int) bool {
		order := compareDigests(s.endings[i].digest, digest)
		return order > 0 || (order == 0 && s.endings[i].count > 0)
	})
	if at == len(s.endings) || s.endings[at].digest != digest {
		return end{}
	}
	s.endings[at].count--
	return s.endings[at].end
}
