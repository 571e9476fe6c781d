package write

import (
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/datafile"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// Java keeps a dynamic bucket's number in 16 bits.
const mostDynamicBuckets = math.MaxInt16

const hashSize = 4

// hashIndex says which dynamic bucket each key of a partition is in. It knows keys by their hashes.
type hashIndex struct {
	// loaded is the index files that it was read from.
	loaded  []manifest.IndexEntry
	buckets []indexedBucket
	// bucketOf has every hash that was assigned, and some that are only stored: all of them once it is whole.
	bucketOf hashTable
	whole    bool
	searches int
	// open is the first bucket that may have room.
	open          int
	keysPerBucket int64
	maxBuckets    int
}

type indexedBucket struct {
	// stored is the bucket's index file: its hashes, big-endian, in no order. added has our new ones in the same form.
	stored, added []byte
	// file is the new index file, once it is written.
	file *manifest.IndexEntry
}

func (b *indexedBucket) keys() int64 { return int64(len(b.stored)+len(b.added)) / hashSize }

func hashesIn(file []byte) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for rest := file; len(rest) > 0 && yield(int32(binary.BigEndian.Uint32(rest))); {
			rest = rest[hashSize:]
		}
	}
}

func hashIndexes(existing *commit.Partition) []manifest.IndexEntry {
	return slices.DeleteFunc(slices.Clone(existing.Indexes), func(e manifest.IndexEntry) bool {
		return e.Type != manifest.HashIndex
	})
}

func (w *writer) loadIndex(ctx context.Context, existing *commit.Partition) (*hashIndex, error) {
	x := &hashIndex{loaded: hashIndexes(existing), keysPerBucket: w.keysPerBucket, maxBuckets: w.maxBuckets}
	files, err := parallel.Map(ctx, x.loaded, w.store.FS.Concurrency(), w.readIndexFile)
	if err != nil {
		return nil, err
	}
	for i, e := range x.loaded {
		if b := x.bucket(int(e.Bucket.Number)); b.stored == nil {
			b.stored = files[i]
		} else {
			b.stored = slices.Concat(b.stored, files[i])
		}
	}
	for i := range existing.Files {
		number := existing.Files[i].Bucket.Number
		if number < 0 || int(number) >= len(x.buckets) || x.buckets[number].keys() == 0 {
			return nil, fault.Unsupported.Errorf("the dynamic bucket %d of %s has rows but no hash index, so a write "+
				"could repeat their keys; overwrite the partition", number, w.store)
		}
	}
	return x, nil
}

func (w *writer) readIndexFile(ctx context.Context, e manifest.IndexEntry) ([]byte, error) {
	paths, err := w.factory.Layout().IndexPaths(&e)
	if err != nil {
		return nil, err
	}
	data, err := datafile.FirstFound(paths, func(path string) ([]byte, error) { return w.store.FS.ReadFile(ctx, path) })
	if err == nil && (len(data)%hashSize != 0 || int64(len(data)/hashSize) != e.Rows ||
		e.Bucket.Number < 0 || e.Bucket.Number >= mostDynamicBuckets) {
		return nil, fault.Damaged(paths[0], fault.Corrupt.Errorf(
			"it has %d bytes, but its manifest says %d keys of bucket %d", len(data), e.Rows, e.Bucket.Number))
	}
	return data, err
}

func (x *hashIndex) bucket(number int) *indexedBucket {
	for number >= len(x.buckets) {
		x.buckets = append(x.buckets, indexedBucket{})
	}
	return &x.buckets[number]
}

// search adds to bucketOf whichever of some hashes are stored. Looking through the files for a few of them costs a
// small part of putting every stored one in the table, so that waits until the write has proved large.
func (x *hashIndex) search(ctx context.Context, hashes []int32) error {
	const mostSearches, mostHashes = 8, 1 << 13
	x.searches++
	x.whole = len(x.loaded) == 0 || x.searches > mostSearches || len(hashes) > mostHashes
	var keys int64
	for i := 0; x.whole && i < len(x.buckets); i++ {
		keys += x.buckets[i].keys()
	}
	x.bucketOf.reserve(int(keys))
	var wanted [1 << 16]bool
	for _, hash := range hashes {
		wanted[uint16(hash)] = true
	}
	for number, b := range x.buckets {
		for some := range slices.Chunk(b.stored, prefetchHashes*hashSize) {
			if err := ctx.Err(); err != nil {
				return err
			}
			found := make([]int32, 0, prefetchHashes)
			for hash := range hashesIn(some) {
				if x.whole || wanted[uint16(hash)] {
					found = append(found, hash)
				}
			}
			x.bucketOf.putAll(found, int32(number))
		}
	}
	return nil
}

// assign replaces each hash by its bucket. A new key goes to the first bucket that is not full, or once there may be
// no more buckets, to any.
func (x *hashIndex) assign(ctx context.Context, hashes []int32) error {
	if !x.whole {
		if err := x.search(ctx, hashes); err != nil {
			return err
		}
	}
	for i, hash := range hashes {
		if i%prefetchHashes == 0 {
			x.bucketOf.prefetch(hashes[i:min(i+prefetchHashes, len(hashes))])
		}
		number, known := x.bucketOf.get(hash)
		if !known {
			for x.bucket(x.open).keys() >= x.keysPerBucket {
				x.open++
			}
			number = int32(x.open)
			if x.maxBuckets > 0 && x.open >= x.maxBuckets {
				number = int32(uint32(hash) % uint32(x.maxBuckets))
			}
			if number >= mostDynamicBuckets {
				return fault.InvalidArgument.Errorf(
					"a partition would need more than %d buckets; raise dynamic-bucket.target-row-num", mostDynamicBuckets)
			}
			x.add(hash, number)
		}
		hashes[i] = number
	}
	return nil
}

// add records a new key, for whose hash bucketOf must have room.
func (x *hashIndex) add(hash, number int32) {
	b := x.bucket(int(number))
	b.added = binary.BigEndian.AppendUint32(b.added, uint32(hash))
	x.bucketOf.put(hash, number)
}

// indexChanges writes the index files of the buckets that got new keys, and returns the entries that put them in
// place of the old ones.
func (w *writer) indexChanges(ctx context.Context, p *partition) (changes []manifest.IndexEntry, err error) {
	if p.index == nil {
		return nil, nil
	}
	for _, old := range p.index.loaded {
		old.Kind = manifest.Delete
		if len(p.index.buckets[old.Bucket.Number].added) > 0 {
			changes = append(changes, old)
		}
	}
	err = parallel.ForEach(ctx, len(p.index.buckets), w.store.FS.Concurrency(), func(ctx context.Context, i int) error {
		b := &p.index.buckets[i]
		if len(b.added) == 0 || b.file != nil {
			return nil
		}
		bucket := manifest.Bucket{Partition: p.layout.stored, Number: int32(i)}
		file, err := w.factory.WriteIndex(ctx, bucket, slices.Concat(b.stored, b.added))
		file.Type, file.Rows, b.file = manifest.HashIndex, b.keys(), &file
		return err
	})
	return append(changes, p.index.written()...), err
}

func (x *hashIndex) written() (files []manifest.IndexEntry) {
	for i := 0; x != nil && i < len(x.buckets); i++ {
		if file := x.buckets[i].file; file != nil {
			files = append(files, *file)
		}
	}
	return files
}
