package views

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Counted finds the versions of rows that only their values tell apart. Of equal rows, the oldest ends first.
//
// It reads the ends, and then the beginnings: once if the ends' digests fit its budget, and otherwise twice.
type Counted struct {
	// Ends gives at least the changes that retract, and Changes all of them, in the same order each time. Both give
	// those of equal rows in commit order.
	Ends, Changes func() (column.Stream, error)
	// StoredRows are the rows in the files that Ends reads.
	StoredRows int64
	// Fields are those of the changes: as many of the table's own as Columns says, which are all, and then VersionInputs.
	Fields  []types.Field
	Columns int
	// Budget is the bytes that it may hold.
	Budget int
}

// Versions returns a stream of the Fields, and then VersionFields.
func (c Counted) Versions(ctx context.Context) column.Stream {
	s := &countedStream{Counted: c, lifetimes: change.NewLifetimes(c.StoredRows, c.Budget/2), ends: map[int64]end{}}
	s.Stream = column.Chain(1, func(int) (column.Stream, error) { return s.open(ctx) })
	return s
}

type countedStream struct {
	Counted
	column.Stream
	digester  change.Digester
	lifetimes *change.Lifetimes
	// ends has the commits that ended a version, by their snapshots.
	ends map[int64]end
}

func (s *countedStream) Close() {
	s.Stream.Close()
	s.lifetimes.Close()
}

func (s *countedStream) open(ctx context.Context) (column.Stream, error) {
	err := s.eachChange(s.Ends, true, func(changes rows, row int) error {
		commit := changes.commitAt(row)
		s.ends[commit.snapshot] = commit
		return s.lifetimes.Went(s.digest(changes, row), commit.snapshot)
	})
	if err != nil {
		return nil, err
	}
	err = s.lifetimes.Match(ctx, func(visit func(change.Digest) error) error {
		return s.eachChange(s.Changes, false, func(changes rows, row int) error { return visit(s.digest(changes, row)) })
	})
	if err != nil {
		return nil, err
	}
	changes, err := s.Changes()
	if err != nil {
		return nil, err
	}
	return column.Transform(changes, s.convert), nil
}

// eachChange reads some changes, and visits those that retract, or those that do not.
func (s *countedStream) eachChange(
	open func() (column.Stream, error), retracts bool, visit func(changes rows, row int) error,
) error {
	stream, err := open()
	if err != nil {
		return err
	}
	return column.Drain(stream, func(batch *column.Batch) error {
		changes := rows{batch, s.Fields}
		for row, kind := range changes.kinds() {
			if kind.Retracts() != retracts {
				continue
			}
			if err := visit(changes, row); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *countedStream) digest(changes rows, row int) change.Digest {
	return s.digester.Of(changes.Columns[:s.Columns], row)
}

func (s *countedStream) convert(batch *column.Batch) error {
	var begins []int32
	var ends []end
	changes := rows{batch, s.Fields}
	for row, kind := range changes.kinds() {
		if kind.Retracts() {
			continue
		}
		snapshot, err := s.lifetimes.End(s.digest(changes, row))
		if err != nil {
			return err
		}
		begins, ends = append(begins, int32(row)), append(ends, s.ends[snapshot])
	}
	changes.becomeVersions(begins, ends)
	return nil
}
