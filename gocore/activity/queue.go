package activity

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// maxQueueBytes bounds the text in a queue, whatever the number of its rows.
const maxQueueBytes = 32 << 20

// entry is a row that waits to be committed. Once queued, it may be changed only under the queue's flush lock.
type entry struct {
	table  *definition
	values row
	from   *Recorder
	// commit is that of a report whose totals are still to be added up.
	commit *commit.Result
}

// queue has the rows that this process has yet to commit to one warehouse.
type queue struct {
	// flushing is a lock, full while the queue is being flushed. Waiting for it can be cancelled.
	flushing chan struct{}

	mu      sync.Mutex
	entries []*entry
	bytes   int
	// timer, unless nil, starts a flush at due.
	timer  *time.Timer
	due    time.Time
	reads  map[*Read]struct{}
	status Status
}

// Status counts this process's events for one warehouse. Each row of an activity table is one event.
type Status struct {
	Pending int64 `json:"pending"`
	Written int64 `json:"written"`
	Dropped int64 `json:"dropped"`
	// LastError says why events were last dropped.
	LastError string `json:"last_error,omitempty"`
}

// destination tells which clients share a queue. A flush commits all rows with the store and the locks of one of them.
type destination struct {
	root   string
	access [sha256.Size]byte
	locks  string
}

// process has the queues, which outlive the catalogs and tables that fill them.
var process struct {
	sync.Mutex
	queues      map[destination]*queue
	onRecording func()
}

// OnRecording has start called as soon as this process has recorded anything, which may be at once.
func OnRecording(start func()) {
	process.Lock()
	defer process.Unlock()
	process.onRecording = start
	if process.queues != nil {
		start()
	}
}

func (c *client) queue() *queue {
	process.Lock()
	defer process.Unlock()
	if process.queues == nil {
		process.queues = map[destination]*queue{}
		if process.onRecording != nil {
			process.onRecording()
		}
	}
	to := destination{c.Root, c.settings.access, c.Locks.Identity()}
	if process.queues[to] == nil {
		process.queues[to] = &queue{flushing: make(chan struct{}, 1), reads: map[*Read]struct{}{}}
	}
	return process.queues[to]
}

// queuesOf returns the queues of a warehouse, or all if root is "".
func queuesOf(root string) (queues []*queue) {
	process.Lock()
	defer process.Unlock()
	for to, q := range process.queues {
		if root == "" || to.root == root {
			queues = append(queues, q)
		}
	}
	return queues
}

func (q *queue) add(e entry) {
	settings, size := &e.from.settings, e.values.textBytes()
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) >= settings.bufferEvents || q.bytes+size > maxQueueBytes {
		q.status.Dropped++
		q.status.LastError = "the buffer was full; raise " + option.ActivityBufferEvents.Key + ", or flush more often"
		return
	}
	q.entries, q.bytes = append(q.entries, &e), q.bytes+size
	q.status.Pending++
	if 2*len(q.entries) > settings.bufferEvents || 2*q.bytes > maxQueueBytes {
		q.flushWithin(0)
	} else {
		q.flushWithin(settings.flushInterval)
	}
}

// flushWithin needs q.mu. A timer that has fired stays in place until its flush takes the entries, so that at most one
// flush waits behind a stalled one.
func (q *queue) flushWithin(wait time.Duration) {
	due := time.Now().Add(wait)
	if q.timer != nil {
		if !due.Before(q.due) {
			return
		}
		stopped := q.timer.Stop()
		if !stopped {
			return
		}
	}
	q.due, q.timer = due, time.AfterFunc(wait, func() {
		parallel.Go(func() error { return q.flush(context.Background()) })
	})
}

func (q *queue) lockFlush(ctx context.Context) error {
	select {
	case q.flushing <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue) unlockFlush() { <-q.flushing }

// take empties the queue. The outcome of each entry must then be counted.
func (q *queue) take() []*entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.timer != nil {
		q.timer.Stop()
	}
	entries := q.entries
	q.entries, q.bytes, q.timer = nil, 0, nil
	return entries
}

func (q *queue) waiting(chosen func(*entry) bool) []*entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(q.entries), func(e *entry) bool { return !chosen(e) })
}

// countOutcome counts pending events as written, or as dropped for a reason.
func (q *queue) countOutcome(events int, reason error) {
	q.mu.Lock()
	q.status.Pending -= int64(events)
	if reason == nil {
		q.status.Written += int64(events)
	}
	q.mu.Unlock()
	if reason != nil {
		q.drop(events, reason)
	}
}

func (q *queue) drop(events int, reason error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.status.Dropped += int64(events)
	q.status.LastError = string(fault.KindOf(reason)) + ": " + reason.Error()
}

func (q *queue) watch(r *Read) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reads[r] = struct{}{}
}

func (q *queue) forget(r *Read) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.reads, r)
}

func (q *queue) openReads() []*Read {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Collect(maps.Keys(q.reads))
}

// Status counts what this process has recorded for the warehouse, through any catalog or table.
func (w Warehouse) Status() (sum Status) {
	for _, q := range queuesOf(w.Root) {
		q.mu.Lock()
		status := q.status
		q.mu.Unlock()
		sum.Pending += status.Pending
		sum.Written += status.Written
		sum.Dropped += status.Dropped
		if status.LastError != "" {
			sum.LastError = status.LastError
		}
	}
	return sum
}
