// Package lru keeps the values that were used last, up to a number of bytes.
package lru

import (
	"container/list"
	"sync"
)

// Cache is safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	room  int64
	limit int64
	byKey map[string]*list.Element
	// order has the most recently used first.
	order list.List
}

type item struct {
	key   string
	value any
	bytes int64
}

// New returns an empty cache.
func New(limit int64) *Cache {
	return &Cache{room: limit, limit: limit, byKey: map[string]*list.Element{}}
}

// Get returns the value under a key, or nil.
func (c *Cache) Get(key string) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.byKey[key]
	if element == nil {
		return nil
	}
	c.order.MoveToFront(element)
	return element.Value.(item).value
}

// Put replaces the value under a key. One that is larger than the cache is not kept, and pushes no other out.
func (c *Cache) Put(key string, value any, bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byKey[key]; old != nil {
		c.remove(old)
	}
	if bytes > c.limit {
		return
	}
	for c.room < bytes {
		c.remove(c.order.Back())
	}
	c.byKey[key] = c.order.PushFront(item{key, value, bytes})
	c.room -= bytes
}

func (c *Cache) remove(element *list.Element) {
	removed := c.order.Remove(element).(item)
	delete(c.byKey, removed.key)
	c.room += removed.bytes
}
