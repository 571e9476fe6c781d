package change

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
)

// Side is the rows that left a table without a key, or those that came to it.
type Side struct {
	// Open gives the same rows in the same order each time.
	Open func() (column.Stream, error)
	// Rows is at least their number.
	Rows int64
}

// Cancel compares two sides as multisets, by their first columns, and returns how to read what is left of each.
// release frees what has not been read.
//
// It holds about budget bytes, and a bit for each row. Rows are compared by digests of 128 bits, which go to disk if
// they are too many. A side that fits is kept, and a larger one is read again, unless nothing is left of it.
func Cancel(ctx context.Context, went, came Side, columns, budget int) (_ [2]Side, release func(), err error) {
	sides := [2]*side{{Side: went}, {Side: came}}
	freeBatches := func() {
		sides[0].drop()
		sides[1].drop()
	}
	defer func() {
		if err != nil {
			freeBatches()
		}
	}()
	counted := newTally(went.Rows+came.Rows, budget/2)
	defer counted.close()
	for i, s := range sides {
		if err := s.digest(counted, i, columns, budget/4); err != nil {
			return [2]Side{}, nil, err
		}
	}
	err = counted.match(ctx, func(side int, row int64) { sides[side].cancel(row) })
	return [2]Side{{sides[0].open, sides[0].left}, {sides[1].open, sides[1].left}}, freeBatches, err
}

// Releasing returns a stream of what Cancel left, which calls its release on being closed.
func Releasing(stream column.Stream, release func()) column.Stream { return releasing{stream, release} }

type releasing struct {
	column.Stream
	release func()
}

func (r releasing) Close() {
	r.Stream.Close()
	r.release()
}

type side struct {
	Side
	// held is all of the side's batches, unless tooLarge.
	held     []*column.Batch
	tooLarge bool
	// cancelled has a bit for each row, and left counts those that are not set.
	cancelled []uint64
	left      int64
}

func (s *side) digest(counted *tally, which, columns, budget int) error {
	stream, err := s.Open()
	if err != nil {
		return err
	}
	defer stream.Close()
	var encoded []byte
	for {
		batch, err := stream.Next()
		if batch == nil {
			s.cancelled = make([]uint64, s.left/64+1)
			return err
		}
		for row := range batch.Rows {
			encoded = appendCanonicalRow(encoded[:0], batch.Columns[:columns], row)
			counted.add(which, xxh3.Hash128(encoded), s.left+int64(row))
		}
		s.left += int64(batch.Rows)
		budget -= batch.Arena.Size()
		s.held, s.tooLarge = append(s.held, batch), budget < 0
		if s.tooLarge {
			s.drop()
		}
		if err := counted.spillIfFull(); err != nil {
			return err
		}
	}
}

func (s *side) drop() {
	for _, batch := range s.held {
		batch.Free()
	}
	s.held = nil
}

func (s *side) cancel(row int64) {
	s.cancelled[row/64] |= 1 << (row % 64)
	s.left--
}

// open gives the rows that are not cancelled. It can be called once.
func (s *side) open() (column.Stream, error) {
	var stream column.Stream = heldBatches{s}
	if s.left == 0 {
		s.drop()
	} else if s.tooLarge {
		var err error
		stream, err = s.Open()
		if err != nil {
			return nil, err
		}
	}
	var position int64
	var kept []int32
	return column.Transform(stream, func(batch *column.Batch) error {
		kept = kept[:0]
		for row := range int32(batch.Rows) {
			if s.cancelled[position/64]>>(position%64)&1 == 0 {
				kept = append(kept, row)
			}
			position++
		}
		if len(kept) < batch.Rows {
			batch.Keep(kept)
		}
		return nil
	}), nil
}

// heldBatches hands a side's batches over.
type heldBatches struct{ side *side }

func (h heldBatches) Next() (*column.Batch, error) {
	if len(h.side.held) == 0 {
		return nil, nil
	}
	batch := h.side.held[0]
	h.side.held = h.side.held[1:]
	return batch, nil
}

func (h heldBatches) Close() { h.side.drop() }
