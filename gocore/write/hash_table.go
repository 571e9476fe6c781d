package write

import "math/bits"

// hashTable gives the buckets of key hashes. With millions of them every look-up misses the cache, and a Go map waits
// for each miss in turn, which took most of a large write. Here prefetch has many under way at once.
type hashTable struct {
	// slots are open-addressed. Each is empty, or a hash above its bucket plus one.
	slots []uint64
	used  int
	// prefetched only keeps the reads of prefetch from being optimized away.
	prefetched uint64
}

// prefetchHashes is how many hashes are worth prefetching at once.
const prefetchHashes = 256

// home keeps the order of the scrambled hashes at every size, so growing goes through both tables from end to end.
func (t *hashTable) home(hash int32) int {
	const golden = 0x9E3779B97F4A7C15
	at, _ := bits.Mul64(uint64(uint32(hash))*golden, uint64(len(t.slots)))
	return int(at)
}

func (t *hashTable) slot(hash int32) *uint64 {
	at := t.home(hash)
	for t.slots[at] != 0 && int32(t.slots[at]>>32) != hash {
		at++
		if at == len(t.slots) {
			at = 0
		}
	}
	return &t.slots[at]
}

// reserve makes room for n more hashes, with a quarter of the slots left empty.
func (t *hashTable) reserve(n int) {
	if 4*(t.used+n) < 3*len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]uint64, max(2*len(old), 3*(t.used+n)/2+2))
	for _, entry := range old {
		if entry != 0 {
			*t.slot(int32(entry >> 32)) = entry
		}
	}
}

// prefetch makes room for some hashes, and brings their slots into the cache.
func (t *hashTable) prefetch(hashes []int32) {
	t.reserve(len(hashes))
	var sum uint64
	for _, hash := range hashes {
		sum += t.slots[t.home(hash)]
	}
	t.prefetched = sum
}

func (t *hashTable) get(hash int32) (bucket int32, known bool) {
	if t.used == 0 {
		return 0, false
	}
	entry := *t.slot(hash)
	return int32(entry) - 1, entry != 0
}

// put needs room for the hash.
func (t *hashTable) put(hash, bucket int32) {
	slot := t.slot(hash)
	if *slot == 0 {
		t.used++
	}
	*slot = uint64(hash)<<32 | uint64(bucket+1)
}

func (t *hashTable) putAll(hashes []int32, bucket int32) {
	t.prefetch(hashes)
	for _, hash := range hashes {
		t.put(hash, bucket)
	}
}
