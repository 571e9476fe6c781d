package write

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/scan"
)

// anyKeyChanged reports whether a key of some staged files has another row in one state than in the other.
//
// It compares rows, not commits. So a compaction changes nothing, nor does an overwrite that keeps the row, and the
// snapshots between the two states may have expired.
func (w *writer) anyKeyChanged(
	ctx context.Context, files []manifest.Entry, earlier, later *commit.State,
) (bool, error) {
	// What changed may be a column that was added meanwhile.
	schema, err := w.store.LatestSchema(ctx)
	if err != nil {
		return false, err
	}
	r := keyReader{w.store, schema}
	for _, staged := range byPartition(files) {
		row, _, err := w.decodePartition(staged[0].Bucket.Partition)
		if err != nil {
			return false, err
		}
		before, after := earlier.Partition(row), later.Partition(row)
		if slices.ContainsFunc(after.Files, isPostponed) {
			// Any of the keys may be among those rows.
			return true, nil
		}
		found, err := r.neighbourhoods(staged, before, after)
		if err != nil {
			return false, err
		}
		for _, n := range found {
			changed, err := r.differs(ctx, n.staged,
				commit.Partition{Files: n.stored[0], Indexes: before.Indexes},
				commit.Partition{Files: n.stored[1], Indexes: after.Indexes})
			if changed || err != nil {
				return changed, err
			}
		}
	}
	return false, nil
}

// differs reports whether two sets of files give different rows for a key of some staged files.
func (r keyReader) differs(ctx context.Context, staged []manifest.Entry, before, after commit.Partition) (bool, error) {
	added, removed := onlyIn(after, before), onlyIn(before, after)
	if len(added) == 0 && len(removed) == 0 {
		return false, nil
	}
	keys, err := r.keysIn(ctx, staged)
	if err != nil {
		return false, err
	}
	if len(removed) == 0 {
		// Most commits add a few small files, whose keys are enough to tell that they do not matter.
		if count, err := r.countIn(ctx, keys, added, nil, true); count == 0 || err != nil {
			return false, err
		}
	}
	// A row that is the same on both sides cancels itself out.
	var encoded []byte
	toggle := func(key xxh3.Uint128, batch *column.Batch, row int) {
		if digest, wanted := keys[key]; wanted {
			encoded = column.AppendIdentity(encoded[:0], batch.Columns, row)
			keys[key] = digest ^ xxh3.Hash(encoded)
		}
	}
	for _, side := range []commit.Partition{before, after} {
		if err := r.eachKey(ctx, side.Files, side.Indexes, scan.Query{Fields: r.schema.Fields}, toggle); err != nil {
			return false, err
		}
	}
	for _, digest := range keys {
		if digest != 0 {
			return true, nil
		}
	}
	return false, nil
}

// fileVersion is a file together with its deletion vector.
type fileVersion struct {
	manifest.Identity
	vector vectorPlace
}

type vectorPlace struct {
	indexFile string
	offset    int32
}

// onlyIn returns the files of a that b lacks, or has with another deletion vector.
func onlyIn(a, b commit.Partition) []manifest.Entry {
	vectorsOfA, vectorsOfB := vectorPlaces(a), vectorPlaces(b)
	inB := map[fileVersion]bool{}
	for _, e := range b.Files {
		inB[fileVersion{e.Identity(), vectorsOfB[e.File.Name]}] = true
	}
	return slices.DeleteFunc(slices.Clone(a.Files), func(e manifest.Entry) bool {
		return inB[fileVersion{e.Identity(), vectorsOfA[e.File.Name]}]
	})
}

func sameFiles(a, b commit.Partition) bool { return len(onlyIn(a, b))+len(onlyIn(b, a)) == 0 }

// vectorPlaces says, by the name of its data file, where each deletion vector lies.
func vectorPlaces(p commit.Partition) map[string]vectorPlace {
	places := map[string]vectorPlace{}
	for _, index := range p.Indexes {
		for _, vector := range index.Vectors {
			places[vector.DataFile] = vectorPlace{index.Name, vector.Offset}
		}
	}
	return places
}
