// Package sorting orders a stream of rows of any length within a memory budget, by some columns or along a Z-order
// curve.
//
// Rows are gathered until the budget is used, sorted, and spilled to a temporary file as a run. The runs are then
// merged, a window of each at a time. Rows that fit the budget never reach the disk.
package sorting

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/merge"
)

const (
	// sorterBytes is what a merge.Sorter needs for each row.
	sorterBytes = 24
	// mostHeld keeps a column's offsets within 32 bits.
	mostHeld = 1 << 30
)

// Write takes the next rows. It must not keep the batch.
type Write func(*column.Batch) error

type sorter struct {
	keys []int
	// room is the number of bytes of rows that may be held. It is half the budget, since vectors grow by moving.
	room    int
	held    *column.Batch
	spilled Runs
}

// Sort passes on the rows of a stream, which it closes, in ascending order of the columns at some positions. Nulls come
// first, and equal rows keep their order.
func Sort(ctx context.Context, rows column.Stream, keys []int, budget int, write Write) error {
	s := &sorter{keys: keys, room: min(budget/2, mostHeld)}
	s.spilled = Runs{Keys: keys, Room: s.room / 2}
	defer s.close()
	if err := column.Drain(rows, func(batch *column.Batch) error { return s.add(ctx, batch) }); err != nil {
		return err
	}
	pass := func(batch *column.Batch, order merge.Groups) error {
		return inPieces(ctx, batch.Columns, order.Rows, s.spilled.Room, write)
	}
	if s.held != nil && s.spilled.Size() == 0 {
		return pass(s.held, s.order())
	}
	if err := s.spill(ctx); err != nil {
		return err
	}
	return s.spilled.Merge(ctx, pass)
}

func (s *sorter) close() {
	s.held.Free()
	s.spilled.Close()
}

func (s *sorter) add(ctx context.Context, batch *column.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	if s.held == nil {
		s.held = emptyLike(batch.Columns)
	}
	for i, v := range batch.Columns {
		s.held.Columns[i].AppendAll(v)
	}
	s.held.Rows += batch.Rows
	if s.held.Size()+sorterBytes*s.held.Rows < s.room {
		return nil
	}
	return s.spill(ctx)
}

func (s *sorter) order() merge.Groups {
	return (&merge.Sorter{Arena: s.held.Arena}).Sort(columnsAt(s.held, s.keys))
}

// spill turns the rows that are held into a run.
func (s *sorter) spill(ctx context.Context) error {
	if s.held == nil {
		return nil
	}
	err := s.spilled.Add(ctx, s.held.Columns, s.order().Rows)
	s.held.Free()
	s.held = nil
	return err
}

func emptyLike(columns []*column.Vector) *column.Batch {
	batch := column.NewBatch(nil)
	for _, v := range columns {
		batch.Columns = append(batch.Columns, column.New(batch.Arena, v.Type))
	}
	return batch
}

func columnsAt(batch *column.Batch, positions []int) []*column.Vector {
	columns := make([]*column.Vector, len(positions))
	for i, at := range positions {
		columns[i] = batch.Columns[at]
	}
	return columns
}

// inPieces passes on some rows of some columns in the given order, in pieces that are small beside a room in bytes.
func inPieces(ctx context.Context, from []*column.Vector, order []int32, room int, write Write) error {
	const mostRows, piecesInRoom = 1 << 16, 4
	rowBytes := 1
	for _, v := range from {
		rowBytes += v.Size() / v.Len
	}
	for rows := range slices.Chunk(order, min(room/piecesInRoom/rowBytes+1, mostRows)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := passPiece(from, rows, write); err != nil {
			return err
		}
	}
	return nil
}

func passPiece(from []*column.Vector, rows []int32, write Write) error {
	piece := emptyLike(from)
	defer piece.Free()
	for i, v := range piece.Columns {
		v.AppendTaken(from[i], rows)
	}
	piece.Rows = len(rows)
	return write(piece)
}
