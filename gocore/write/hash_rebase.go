package write

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
)

// catchUpIndex brings any hash index of a partition up to date, and reports whether our rows can stay in their buckets.
func (w *writer) catchUpIndex(ctx context.Context, p *partition, existing *commit.Partition) (bool, error) {
	if p.index.isCurrent(existing) {
		return true, nil
	}
	later, err := w.loadIndex(ctx, existing)
	if errors.Is(err, fault.NotFound) {
		// It may have expired, which starting the partition again copes with.
		return false, nil
	}
	if err != nil {
		return false, err
	}
	outdated, ok := p.index.rebase(later)
	w.change = nil
	w.factory.Remove(ctx, outdated...)
	return ok, nil
}

// isCurrent reports whether the partition's index is still the one that was loaded.
func (x *hashIndex) isCurrent(existing *commit.Partition) bool {
	names := func(entries []manifest.IndexEntry) (names []string) {
		for _, e := range entries {
			names = append(names, e.Name)
		}
		return slices.Sorted(slices.Values(names))
	}
	return x == nil || slices.Equal(names(x.loaded), names(hashIndexes(existing)))
}

// rebase puts our new hashes on top of a later index of the partition, and returns the names of our index files that
// are now out of date. It reports false, and changes nothing, if a key of ours may belong in another bucket there.
func (x *hashIndex) rebase(later *hashIndex) (outdated []string, ok bool) {
	shared := map[int32]bool{}
	for number := range max(len(x.buckets), len(later.buckets)) {
		gained, lostNone := gainedHashes(x.bucket(number).stored, later.bucket(number).stored)
		if !lostNone {
			return nil, false
		}
		for hash := range hashesIn(gained) {
			if ours, known := x.bucketOf.get(hash); known && int(ours) != number {
				return nil, false
			} else if known {
				shared[hash] = true
			}
		}
	}
	for number := range x.buckets {
		b, stored := &x.buckets[number], later.buckets[number].stored
		if len(stored) == len(b.stored) {
			continue
		}
		if b.file != nil {
			outdated = append(outdated, b.file.Name)
		}
		*b = indexedBucket{stored: stored, added: without(b.added, shared)}
	}
	x.loaded = later.loaded
	return outdated, true
}

// gainedHashes returns what an index file has that an earlier one lacked, and whether it has all of that one's.
func gainedHashes(earlier, later []byte) (gained []byte, lostNone bool) {
	// We add to the end, and Java writes them in a new order.
	gained, lostNone = bytes.CutPrefix(later, earlier)
	if lostNone {
		return gained, true
	}
	had := make(map[int32]bool, len(earlier)/hashSize)
	for hash := range hashesIn(earlier) {
		had[hash] = true
	}
	gained = without(later, had)
	for hash := range hashesIn(later) {
		delete(had, hash)
	}
	return gained, len(had) == 0
}

func without(file []byte, unwanted map[int32]bool) (kept []byte) {
	if len(unwanted) == 0 {
		return file
	}
	for hash := range hashesIn(file) {
		if !unwanted[hash] {
			kept = binary.BigEndian.AppendUint32(kept, uint32(hash))
		}
	}
	return kept
}
