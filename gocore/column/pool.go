package column

import (
	"math/bits"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

const (
	smallestBuffer = 64
	// maxIdleBytes and idleTime bound what the pool keeps for reuse. Fresh memory costs page faults,
	// which can be a third of the time of a scan.
	maxIdleBytes = 1 << 30
	idleTime     = time.Second
	// reserveBytes of it stay until nothing was asked for in reserveTrims, since a person's next read comes in seconds.
	reserveBytes = 256 << 20
	reserveTrims = 10
)

// bufferPool hands out memory that lies outside Go's heap, so that another runtime can hold it.
type bufferPool struct {
	mu                   sync.Mutex
	system               systemMemory
	shelves              map[int]*shelf
	idleBytes, usedBytes int
	trimming             bool
	// quietTrims counts the trims since a buffer was last taken.
	quietTrims int
}

// shelf is a stack of idle buffers of one size. Its lowest untouched ones have not been needed since the last trim.
type shelf struct {
	buffers   [][]byte
	untouched int
}

var pool = bufferPool{shelves: map[int]*shelf{}}

// BytesInUse is the memory held by all arenas that are not yet freed.
func BytesInUse() int {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return pool.usedBytes
}

// FreeIdle returns to the system the buffers that are kept for reuse, without waiting for their time to pass.
func FreeIdle() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.freeIdle()
}

// sizeClass rounds a size up to one of four steps between powers of two.
func sizeClass(size int) int {
	step := max(smallestBuffer, 1<<bits.Len(uint(size))>>3)
	return max(smallestBuffer, (size+step-1)&^(step-1))
}

func (p *bufferPool) take(size int) (buffer []byte) {
	size = sizeClass(size)
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.shelves[size]; s != nil && len(s.buffers) > 0 {
		top := len(s.buffers) - 1
		buffer, s.buffers, s.untouched = s.buffers[top], s.buffers[:top], min(s.untouched, top)
		p.idleBytes -= size
	} else {
		p.makeWayFor(size)
		buffer = p.allocate(size)
	}
	p.usedBytes, p.quietTrims = p.usedBytes+size, 0
	return buffer
}

// makeWayFor frees as much in large idle buffers as a new large one will take. Large sizes seldom recur, so a few of
// each would otherwise add up to several times what is in use.
func (p *bufferPool) makeWayFor(size int) {
	if size <= largeBuffer {
		return
	}
	keep := max(p.idleBytes-size, hugeBuffer)
	for class, s := range p.shelves {
		for class > largeBuffer && len(s.buffers) > 0 && p.idleBytes > keep {
			p.system.free(s.buffers[0])
			s.buffers, s.untouched = s.buffers[1:], max(s.untouched-1, 0)
			p.idleBytes -= class
		}
	}
}

// allocate gives up the idle buffers before it fails, since they count towards a limit on the process too.
func (p *bufferPool) allocate(size int) []byte {
	buffer, err := p.system.allocate(size)
	if err != nil {
		p.freeIdle()
		buffer, err = p.system.allocate(size)
	}
	if err != nil {
		panic(fault.Storage.Errorf("cannot get %d bytes of memory: %w; stream the rows, or read fewer", size, err))
	}
	return buffer
}

func (p *bufferPool) freeIdle() {
	for _, s := range p.shelves {
		for _, buffer := range s.buffers {
			p.system.free(buffer)
		}
	}
	clear(p.shelves)
	p.idleBytes = 0
}

func (p *bufferPool) give(buffers ...[]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, buffer := range buffers {
		p.shelve(buffer)
	}
}

func (p *bufferPool) shelve(buffer []byte) {
	p.usedBytes -= len(buffer)
	if p.idleBytes+len(buffer) > maxIdleBytes {
		p.system.free(buffer)
		return
	}
	s := p.shelves[len(buffer)]
	if s == nil {
		s = &shelf{}
		p.shelves[len(buffer)] = s
	}
	s.buffers, p.idleBytes = append(s.buffers, buffer), p.idleBytes+len(buffer)
	if !p.trimming {
		p.trimming = true
		time.AfterFunc(idleTime, p.trim)
	}
}

// trim returns to the system the buffers that nobody has needed since the last time.
func (p *bufferPool) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	reserve := reserveBytes
	p.quietTrims++
	if p.quietTrims > reserveTrims {
		reserve = 0
	}
	for size, s := range p.shelves {
		for ; s.untouched > 0 && p.idleBytes > reserve; s.untouched-- {
			p.system.free(s.buffers[0])
			s.buffers, p.idleBytes = s.buffers[1:], p.idleBytes-size
		}
		s.untouched = len(s.buffers)
	}
	p.trimming = p.idleBytes > 0
	if p.trimming {
		time.AfterFunc(idleTime, p.trim)
	}
}
