// Package idle keeps connections between their uses, and closes those that nobody comes back for. So no client needs
// closing.
package idle

import (
	"slices"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Pool has the idle connections, each under the key of those that can stand in for it. It is safe for concurrent use.
type Pool[K comparable, C any] struct {
	// Lifetime is how long a connection is kept.
	Lifetime time.Duration
	// Most bounds all connections, and MostEach those of one key. Zero is no bound.
	Most, MostEach int
	Close          func(C)
	// MustStayOpen may be nil. It gives a connection another lifetime.
	MustStayOpen func(C) bool

	mu sync.Mutex
	// kept has the most recently used last.
	kept []*kept[K, C]
}

type kept[K comparable, C any] struct {
	key    K
	conn   C
	expiry *time.Timer
}

// Take returns the connection of a key that was used last.
func (p *Pool[K, C]) Take(key K) (conn C, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, k := range slices.Backward(p.kept) {
		if k.key == key {
			k.expiry.Stop()
			p.kept = slices.Delete(p.kept, i, i+1)
			return k.conn, true
		}
	}
	return conn, false
}

// Put keeps a connection, or closes it if there is no room.
func (p *Pool[K, C]) Put(key K, conn C) {
	isKept := p.add(&kept[K, C]{key: key, conn: conn})
	if !isKept {
		p.Close(conn)
	}
}

// CloseAll closes the connections of a key.
func (p *Pool[K, C]) CloseAll(key K) {
	for conn, found := p.Take(key); found; conn, found = p.Take(key) {
		p.Close(conn)
	}
}

func (p *Pool[K, C]) add(k *kept[K, C]) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	alike := 0
	for _, other := range p.kept {
		if other.key == k.key {
			alike++
		}
	}
	if (p.Most > 0 && len(p.kept) >= p.Most) || (p.MostEach > 0 && alike >= p.MostEach) {
		return false
	}
	k.expiry = time.AfterFunc(p.Lifetime, func() { _ = p.expire(k) })
	p.kept = append(p.kept, k)
	return true
}

// expire runs on a timer's goroutine, where a driver's panic would end the process.
func (p *Pool[K, C]) expire(k *kept[K, C]) (err error) {
	defer fault.Recover(&err)
	isRemoved := p.removeIfClosable(k)
	if isRemoved {
		p.Close(k.conn)
	}
	return nil
}

func (p *Pool[K, C]) removeIfClosable(k *kept[K, C]) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.Index(p.kept, k)
	if at < 0 {
		return false
	}
	if p.MustStayOpen != nil && p.MustStayOpen(k.conn) {
		k.expiry.Reset(p.Lifetime)
		return false
	}
	p.kept = slices.Delete(p.kept, at, at+1)
	return true
}
