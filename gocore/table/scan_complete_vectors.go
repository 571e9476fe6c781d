package table

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// This file finds the deletes that a range leaves out because only a deletion vector records them.

// checkDiffHasDeletes refuses a diff that takes a file for unchanged although its deletion vector has changed.
func (s *Scan) checkDiffHasDeletes(ctx context.Context) error {
	if s.pin.Range.ComparesVectors || !s.schema.HasPrimaryKey() {
		return nil
	}
	whole := *s
	whole.pin.Splits = nil
	given, givenErr := whole.skippedFiles(ctx)
	complete, completeErr := whole.Complete().skippedFiles(ctx)
	if err := errors.Join(givenErr, completeErr); err != nil || given.Unchanged == complete.Unchanged {
		return err
	}
	return fault.InvalidArgument.Errorf("the diff of %s leaves out the keys that only a deletion vector removed, and a "+
		"part of a scan cannot take them in, so nothing was written; write the whole scan", s.table.store)
}

// checkCommitsHaveDeletes refuses the changes of some commits if one of them removed rows without writing a change.
func (s *Scan) checkCommitsHaveDeletes(ctx context.Context, operation write.Operation) error {
	id, err := s.firstDeleteByVector(ctx)
	if id == 0 || err != nil {
		return err
	}
	const lacks = "the range has no rows for what snapshot %d of %s removed through deletion vectors"
	if operation != write.Changes {
		fault.Warn(ctx, lacks, id, s.table.store)
		return nil
	}
	return fault.InvalidArgument.Errorf(lacks+", so the copy would keep it; %s", id, s.table.store, startAgain)
}

// firstDeleteByVector returns the first snapshot of the range, other than an overwrite, that deleted rows by marking
// them in deletion vectors, as Spark's DELETE does; or 0.
func (s *Scan) firstDeleteByVector(ctx context.Context) (int64, error) {
	store, r := s.table.store, s.pin.Range
	// before is nil where the snapshot before has expired.
	var before *vectorSizes
	if r.Start == 0 {
		before = &vectorSizes{}
	}
	for id := max(r.Start, 1); id <= r.End; id++ {
		snapshot, err := store.Snapshot(ctx, id)
		if errors.Is(err, fault.NotFound) {
			before = nil
			continue
		}
		if err != nil {
			return 0, err
		}
		after, err := s.vectorsOf(ctx, snapshot, before)
		if err != nil {
			return 0, err
		}
		if id > r.Start && snapshot.CommitKind != spec.Overwrite && after.exceed(before) {
			// Compacting a primary-key table marks the rows that newer ones replace, and always moves files to do so.
			mayBeHarmless := before == nil || (s.schema.HasPrimaryKey() && snapshot.CommitKind == spec.Compact)
			delta, err := store.DeltaManifests(ctx, snapshot)
			if err != nil || !mayBeHarmless || len(delta) == 0 {
				return id, err
			}
		}
		before = after
	}
	return 0, nil
}

// vectorSizes has, by the name of its data file, how large each deletion vector of an index manifest is.
type vectorSizes struct {
	indexManifest string
	byFile        map[string]vectorSize
}

// vectorSize has the length in bytes too, since old releases do not record the rows.
type vectorSize struct{ rows, length int64 }

func (s *Scan) vectorsOf(ctx context.Context, snapshot *spec.Snapshot, known *vectorSizes) (*vectorSizes, error) {
	if known != nil && known.indexManifest == snapshot.IndexManifest {
		return known, nil
	}
	indexes, err := s.table.store.IndexManifest(ctx, snapshot.IndexManifest)
	sizes := &vectorSizes{snapshot.IndexManifest, map[string]vectorSize{}}
	for _, index := range indexes {
		for _, vector := range index.Vectors {
			size := vectorSize{length: int64(vector.Length)}
			if vector.Cardinality != nil {
				size.rows = *vector.Cardinality
			}
			sizes.byFile[vector.DataFile] = size
		}
	}
	return sizes, err
}

// exceed reports whether some vector is new or has changed since before, which may be nil.
func (v *vectorSizes) exceed(before *vectorSizes) bool {
	for file, size := range v.byFile {
		if before == nil || before.byFile[file] != size {
			return true
		}
	}
	return false
}
