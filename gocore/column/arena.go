package column

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Arena owns buffers outside Go's heap and frees them together. Whatever was allocated in it, views
// included, must not be touched after Free. It is safe for concurrent use.
//
// A nil *Arena allocates on Go's heap, which suits metadata and tests.
type Arena struct {
	mu      sync.Mutex
	buffers [][]byte
	// limit, unless 0, is the most that size may become.
	size, limit int
}

// ErrTooLarge is the panic of a vector that would outgrow its arena's limit, or Arrow's 32-bit offsets. Whoever can
// do so tries again with fewer rows, so its message speaks of what cannot be cut.
var ErrTooLarge = fault.Unsupported.Errorf("values that must be in memory together, such as those of one row or one " +
	"key, take more than 2 GiB in one column; store such values as blobs")

// NewArena returns an empty arena.
func NewArena() *Arena { return &Arena{} }

// Free gives back every buffer. The arena can be used again.
func (a *Arena) Free() {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	pool.give(a.buffers...)
	a.buffers, a.size = a.buffers[:0], 0
}

// Limit has the arena panic with ErrTooLarge, rather than hold more than some bytes. 0 lifts the limit. The vector that
// was growing keeps the values that it had before the call that panicked, but can take no more.
func (a *Arena) Limit(bytes int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.limit = bytes
}

// LimitLike gives the arena the limit of another, which may be nil.
func (a *Arena) LimitLike(other *Arena) {
	bytes := 0
	if other != nil {
		other.mu.Lock()
		bytes = other.limit
		other.mu.Unlock()
	}
	a.Limit(bytes)
}

// Size is the memory that the arena holds, in bytes.
func (a *Arena) Size() int {
	if a == nil {
		return 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.size
}

// Make returns n values of unspecified content. T must hold no pointer.
func Make[T any](a *Arena, n int) []T {
	if a == nil {
		return make([]T, n)
	}
	return Cast[T](a.take(n * sizeOf[T]()))[:n]
}

func (a *Arena) take(size int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.limit > 0 && a.size+size > a.limit {
		panic(ErrTooLarge)
	}
	buffer := pool.take(size)
	a.buffers = append(a.buffers, buffer)
	a.size += len(buffer)
	return buffer
}

// Release gives back, ahead of Free, a slice that Make or Grow returned.
func Release[T any](a *Arena, values []T) {
	if a == nil || cap(values) == 0 {
		return
	}
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	a.mu.Lock()
	defer a.mu.Unlock()
	// What is released early is mostly young.
	for i, buffer := range slices.Backward(a.buffers) {
		if &buffer[0] == start {
			a.buffers, a.size = slices.Delete(a.buffers, i, i+1), a.size-len(buffer)
			pool.give(buffer)
			return
		}
	}
}

// Grow returns values with room for n more. If it had to move them, the old slice is released.
func Grow[T any](a *Arena, values []T, n int) []T {
	if len(values)+n <= cap(values) {
		return values
	}
	moved := Make[T](a, max(len(values)+n, cap(values)+cap(values)/2))[:len(values)]
	if a != nil && len(values)*sizeOf[T]() > hugeBuffer {
		move(Cast[byte](moved), Cast[byte](values))
	} else {
		copy(moved, values)
	}
	Release(a, values)
	return moved
}

// Resize returns a scratch slice of n values of unspecified content, reusing values if it is large enough.
func Resize[T any](a *Arena, values []T, n int) []T { return Grow(a, values[:0], n)[:n] }

// Cast views a slice's memory as values of another pointer-free type.
func Cast[To, From any](values []From) []To {
	start := (*To)(unsafe.Pointer(unsafe.SliceData(values)))
	return unsafe.Slice(start, cap(values)*sizeOf[From]()/sizeOf[To]())[:len(values)*sizeOf[From]()/sizeOf[To]()]
}

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}
