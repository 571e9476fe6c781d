package column

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory/mallocator"
	"golang.org/x/sys/unix"
)

const (
	slabSize = 32 << 20
	// warmUp is how much is mapped before huge pages are asked for: a small read should not pay to clear them.
	warmUp = 4 << 20
	// A buffer of more than largeBuffer has a slab to itself. One of more than hugeBuffer is not held twice as it grows.
	largeBuffer = slabSize / 4
	hugeBuffer  = 64 << 20
)

var (
	malloc = mallocator.NewMallocator()
	// leastMapped is a size from which every size class is whole pages.
	leastMapped = max(64<<10, 4*unix.Getpagesize())
)

// systemMemory gets buffers from the operating system. Large ones are cut from slabs of huge pages, where one
// fault does the work of 512.
type systemMemory struct {
	current *slab
	owners  map[*byte]*slab
	mapped  int
}

type slab struct {
	memory []byte
	// next is where the unused part starts, and buffers how many are not yet freed.
	next, buffers int
}

func (m *systemMemory) allocate(size int) (_ []byte, err error) {
	if size < leastMapped {
		return malloc.Allocate(size), nil
	}
	s := m.current
	if s == nil || s.next+size > len(s.memory) {
		s, err = m.newSlab(size)
		if err != nil {
			return nil, err
		}
	}
	buffer := s.memory[s.next : s.next+size : s.next+size]
	s.next, s.buffers, m.owners[&buffer[0]] = s.next+size, s.buffers+1, s
	return buffer, nil
}

// newSlab maps a slab for one very large buffer, or one that replaces the current slab.
func (m *systemMemory) newSlab(size int) (*slab, error) {
	shared, huge := size <= largeBuffer, m.mapped+size >= warmUp
	if shared && huge {
		size = slabSize
	} else if shared {
		size = warmUp
	}
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	if huge {
		preferHugePages(memory)
	}
	if m.owners == nil {
		m.owners = map[*byte]*slab{}
	}
	s := &slab{memory: memory}
	m.mapped += size
	if shared {
		m.current = s
	}
	return s, nil
}

// move copies a large buffer, and gives its pages back as it goes. What src then holds is unspecified.
func move(dst, src []byte) {
	for len(src) > 0 {
		n := copy(dst, src[:min(len(src), largeBuffer)])
		_ = unix.Madvise(src[:n], discardAdvice)
		dst, src = dst[n:], src[n:]
	}
}

func (m *systemMemory) free(buffer []byte) {
	if len(buffer) < leastMapped {
		malloc.Free(buffer)
		return
	}
	s := m.owners[unsafe.SliceData(buffer)]
	delete(m.owners, unsafe.SliceData(buffer))
	s.buffers--
	if s.buffers > 0 {
		_ = unix.Madvise(buffer, discardAdvice)
		return
	}
	m.mapped -= len(s.memory)
	if s == m.current {
		m.current = nil
	}
	_ = unix.Munmap(s.memory)
}
