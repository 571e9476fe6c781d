package write

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"iter"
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
	var shared hashTable
	for number := range max(len(x.buckets), len(later.buckets)) {
		gained, lostNone := gainedHashes(x.bucket(number).stored, later.bucket(number).stored)
		if !lostNone {
			return nil, false
		}
		for hash := range hashesIn(gained) {
			ours, known := x.bucketOf.get(hash)
			if known && int(ours) != number {
				return nil, false
			}
			if known {
				shared.reserve(1)
				shared.put(hash, ours)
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
		*b = indexedBucket{stored: stored, added: without(b.added, &shared)}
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
	had := hashSetOf(earlier)
	kept := hashSetOf(later)
	return without(later, had), len(without(earlier, kept)) == 0
}

// hashSetOf returns a table of an index file's hashes.
func hashSetOf(file []byte) *hashTable {
	set := &hashTable{}
	set.reserve(len(file) / hashSize)
	for hashes := range chunksOf(file) {
		set.putAll(hashes, 0)
	}
	return set
}

func without(file []byte, unwanted *hashTable) (kept []byte) {
	if unwanted.used == 0 {
		return file
	}
	for hashes := range chunksOf(file) {
		unwanted.prefetch(hashes)
		for _, hash := range hashes {
			if _, isUnwanted := unwanted.get(hash); !isUnwanted {
				kept = binary.BigEndian.AppendUint32(kept, uint32(hash))
			}
		}
	}
	return kept
}

// chunksOf yields an index file's hashes, as many at a time as are worth prefetching. Each slice lasts until the next.
func chunksOf(file []byte) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		hashes := make([]int32, 0, prefetchHashes)
		for chunk := range slices.Chunk(file, prefetchHashes*hashSize) {
			if !yield(slices.AppendSeq(hashes, hashesIn(chunk))) {
				return
			}
		}
	}
}
