package change

import (
	"cmp"
	"context"

	"github.com/zeebo/xxh3"
)

// Lifetimes tells which commit took each row away, where only their values tell rows apart. Of equal rows, the one
// that came first goes first. Call Went for all rows that went, then Match, then End for each row that came. Equal
// rows must be given in commit order.
//
// If the rows that went fit the budget, End looks each row up among them. If not, Match goes through the rows that
// came as well, pairs the two a pile at a time, and files the answers by position, for End to take in turn.
type Lifetimes struct {
	digests *tally
	queues  queues
	// answers is nil unless the rows that went are on disk. Its entries have a commit in place of a digest.
	answers *tally
	// current has the answers of one pile, and next is the position of the next row.
	current []int64
	next    int64
}

const wentSide, cameSide = 0, 1

// NewLifetimes holds about budget bytes, unless many more rows go than expected.
func NewLifetimes(expected int64, budget int) *Lifetimes {
	return &Lifetimes{digests: newTally(expected, budget)}
}

// Close removes the temporary files.
func (l *Lifetimes) Close() {
	l.digests.close()
	if l.answers != nil {
		l.answers.close()
	}
}

// Went notes that a commit, whose id is not 0, took a row away.
func (l *Lifetimes) Went(row Digest, commit int64) error {
	l.digests.add(wentSide, row, commit)
	return l.digests.spillIfFull()
}

// Match prepares for End. It calls eachThatCame at most once, which must visit the rows as End will be given them.
func (l *Lifetimes) Match(ctx context.Context, eachThatCame func(visit func(Digest) error) error) error {
	if l.digests.disk == nil {
		for _, sides := range l.digests.piles {
			for _, went := range sides[wentSide].entries {
				l.queues.push(went)
			}
		}
		l.digests.piles = nil
		return nil
	}
	var count int64
	err := eachThatCame(func(row Digest) error {
		l.digests.add(cameSide, row, count)
		count++
		return l.digests.spillIfFull()
	})
	if err != nil {
		return err
	}
	limit := l.digests.limit
	l.answers = &tally{piles: make([][2]pile, count/int64(limit)+1), limit: limit}
	for i := range l.digests.piles {
		if err := cmp.Or(ctx.Err(), l.matchPile(&l.digests.piles[i])); err != nil {
			return err
		}
	}
	l.digests.piles, l.queues, l.current = nil, queues{}, make([]int64, limit)
	return nil
}

func (l *Lifetimes) matchPile(sides *[2]pile) error {
	l.queues.reset()
	if err := sides[wentSide].each(l.queues.push); err != nil {
		return err
	}
	var failure error
	err := sides[cameSide].each(func(came entry) {
		commit := l.queues.pop(came.digest)
		if commit != 0 && failure == nil {
			answer := entry{xxh3.Uint128{Lo: uint64(commit)}, came.row}
			l.answers.addTo(&l.answers.piles[came.row/int64(l.answers.limit)][cameSide], answer)
			failure = l.answers.spillIfFull()
		}
	})
	return cmp.Or(err, failure)
}

// End returns the commit that took away the next of the rows that came, or 0 if none did.
func (l *Lifetimes) End(row Digest) (commit int64, err error) {
	if l.answers == nil {
		return l.queues.pop(row), nil
	}
	size := int64(len(l.current))
	if l.next%size == 0 {
		clear(l.current)
		err = l.answers.piles[l.next/size][cameSide].each(func(answer entry) {
			l.current[answer.row%size] = int64(answer.digest.Lo)
		})
	}
	commit = l.current[l.next%size]
	l.next++
	return commit, err
}

// queues has, for each digest, the commits that took such rows away and have yet to be paired with one.
type queues struct {
	byDigest map[Digest]queue
	links    []link
}

// queue is the positions of a first and a last link.
type queue struct{ first, last int32 }

// link is the equal rows that one commit took away.
type link struct {
	commit, rows int64
	next         int32
}

func (q *queues) reset() {
	clear(q.byDigest)
	q.links = q.links[:0]
}

// push takes an entry that has a commit in place of a row.
func (q *queues) push(went entry) {
	if q.byDigest == nil {
		q.byDigest = map[Digest]queue{}
	}
	ends, seen := q.byDigest[went.digest]
	added := int32(len(q.links))
	switch {
	case !seen:
		ends.first = added
	case q.links[ends.last].commit == went.row:
		q.links[ends.last].rows++
		return
	default:
		q.links[ends.last].next = added
	}
	q.links = append(q.links, link{commit: went.row, rows: 1})
	q.byDigest[went.digest] = queue{ends.first, added}
}

// pop returns the earliest commit that is left for a digest, or 0.
func (q *queues) pop(digest Digest) int64 {
	ends, seen := q.byDigest[digest]
	if !seen {
		return 0
	}
	first := &q.links[ends.first]
	first.rows--
	switch {
	case first.rows > 0:
	case ends.first == ends.last:
		delete(q.byDigest, digest)
	default:
		q.byDigest[digest] = queue{first.next, ends.last}
	}
	return first.commit
}
