package change

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/spill"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// tally matches the digests of two sides. It deals them out to piles, so that equal ones meet in one pile, and the
// distinct digests of a pile fit in memory.
type tally struct {
	piles [][2]pile
	// inMemory counts the entries that are not on disk, of which there should be no more than limit.
	inMemory, limit int
	disk            *spill.File
}

// entry is a digest and the row that it stands for.
type entry struct {
	digest xxh3.Uint128
	row    int64
}

const wordsPerEntry = 3

// pile is some entries of one side: those that were spilled, and then those in memory.
type pile struct {
	spilled      *spill.Column
	spilledCount int64
	entries      []entry
}

func newTally(rows int64, budget int) *tally {
	// An entry takes this much while it waits and in the table that counts it, with the slack of both.
	const bytesPerEntry, leastEntries = 128, 1024
	limit := max(budget/bytesPerEntry, leastEntries)
	return &tally{piles: make([][2]pile, rows/int64(limit)+1), limit: limit}
}

func (t *tally) close() { t.disk.Close() }

func (t *tally) add(side int, digest xxh3.Uint128, row int64) {
	at, _ := bits.Mul64(digest.Hi, uint64(len(t.piles)))
	t.addTo(&t.piles[at][side], entry{digest, row})
}

func (t *tally) addTo(p *pile, e entry) {
	p.entries = append(p.entries, e)
	t.inMemory++
}

func (t *tally) spillIfFull() (err error) {
	if t.inMemory <= t.limit {
		return nil
	}
	if t.disk == nil {
		t.disk, err = spill.Create()
		if err != nil {
			return err
		}
	}
	t.inMemory = 0
	for i := range t.piles {
		if err := cmp.Or(t.piles[i][0].spillTo(t.disk), t.piles[i][1].spillTo(t.disk)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pile) spillTo(disk *spill.File) error {
	if len(p.entries) == 0 {
		return nil
	}
	if p.spilled == nil {
		p.spilled = disk.Column()
	}
	words := &column.Vector{
		Type: types.Of(types.BigInt), Len: wordsPerEntry * len(p.entries), Data: column.Cast[byte](p.entries),
	}
	p.spilledCount += int64(len(p.entries))
	p.entries = nil
	return p.spilled.Write(words)
}

// each visits the pile's entries. It takes few at a time, since a row that repeats can make a pile of any size.
func (p *pile) each(visit func(entry)) error {
	const atOnce = 1 << 14
	words := column.New(nil, types.Of(types.BigInt))
	for start := int64(0); start < p.spilledCount; start += atOnce {
		words.Reset()
		end := min(start+atOnce, p.spilledCount)
		if err := p.spilled.Append(words, column.Span(wordsPerEntry*start, wordsPerEntry*end)); err != nil {
			return err
		}
		for _, e := range column.Values[entry](words) {
			visit(e)
		}
	}
	for _, e := range p.entries {
		visit(e)
	}
	return nil
}

// match names, on each side, as many rows of each digest as the other side can cancel.
func (t *tally) match(ctx context.Context, cancel func(side int, row int64)) error {
	// counts has, for each digest of the first side, its rows there and how many of them the second has matched.
	type count struct{ rows, matched int64 }
	var counts []count
	positions := map[xxh3.Uint128]int32{}
	for i := range t.piles {
		first, second := &t.piles[i][0], &t.piles[i][1]
		clear(positions)
		counts = counts[:0]
		countFirst := first.each(func(e entry) {
			at, seen := positions[e.digest]
			if !seen {
				at, counts = int32(len(counts)), append(counts, count{})
				positions[e.digest] = at
			}
			counts[at].rows++
		})
		cancelSecond := second.each(func(e entry) {
			if at, seen := positions[e.digest]; seen && counts[at].matched < counts[at].rows {
				counts[at].matched++
				cancel(1, e.row)
			}
		})
		cancelFirst := first.each(func(e entry) {
			if at, seen := positions[e.digest]; seen && counts[at].matched > 0 {
				counts[at].matched--
				cancel(0, e.row)
			}
		})
		if err := cmp.Or(countFirst, cancelSecond, cancelFirst, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
