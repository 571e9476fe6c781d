package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/paimon-go/paimon_go/gocore/parallel"
)

// closeWait is how long releasing a stream waits for its files and memory to be freed. After that they are
// freed in the background, so that stalled storage cannot hold up an interrupt.
const closeWait = 30 * time.Millisecond

func init() {
	// stream.fetch makes the next get_next return at once. It gives false at the end. Cancelling it ends the stream.
	reads("stream.fetch", func(c *call, s *stream, _ none) (any, error) {
		defer context.AfterFunc(c.ctx, s.cancel)()
		s.mu.Lock()
		defer s.mu.Unlock()
		err := s.fetch()
		for _, message := range s.warned.take() {
			c.warned.add(message)
		}
		return len(s.ready) > 0, err
	})
}

// stream is Arrow batches on their way to the host.
type stream struct {
	schema  *arrow.Schema
	cancel  context.CancelFunc
	warned  warnings
	holders atomic.Int64

	mu    sync.Mutex
	ready []arrow.RecordBatch
	// source is nil once it has ended, with err if it failed.
	source array.RecordReader
	err    error
}

// stream returns a handle to batches that are read on demand. The context given to open lasts as long as the stream.
func (c *call) stream(open func(context.Context) (array.RecordReader, error)) (handle, error) {
	s := &stream{}
	ctx, cancel := context.WithCancel(s.warned.catch(context.Background()))
	defer context.AfterFunc(c.ctx, cancel)()
	source, err := open(ctx)
	if err != nil {
		cancel()
		return 0, err
	}
	s.schema, s.source, s.cancel = source.Schema(), source, cancel
	return c.keep(s), nil
}

// collect reads source to its end, releases it, and returns a handle to a stream that never blocks. An error is passed
// on.
func (c *call) collect(source array.RecordReader, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	s := &stream{schema: source.Schema(), source: source, cancel: func() {}}
	id := c.keep(s)
	for s.source != nil {
		if err := c.ctx.Err(); err != nil {
			return 0, err
		}
		s.pull()
	}
	return id, s.err
}

// schema returns a handle to a stream that has no batches.
func (c *call) schema(schema *arrow.Schema) handle {
	return c.keep(&stream{schema: schema, cancel: func() {}})
}

// pull moves one batch from the source to ready, or ends the source.
func (s *stream) pull() {
	more := false
	s.err = guarded(func() error {
		more = s.source.Next()
		if !more {
			return s.source.Err()
		}
		batch := s.source.RecordBatch()
		batch.Retain()
		s.ready = append(s.ready, batch)
		return nil
	})
	if !more || s.err != nil {
		s.endSource()
	}
}

func (s *stream) endSource() {
	if source := s.source; source != nil {
		s.source = nil
		quietly(func() error {
			source.Release()
			return nil
		})
	}
}

func (s *stream) fetch() error {
	if len(s.ready) == 0 && s.source != nil {
		s.pull()
	}
	return s.err
}

// next exports the next batch, or leaves out untouched at the end. A failed stream never looks finished.
func (s *stream) next(out *cdata.CArrowArray) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.fetch(); err != nil || len(s.ready) == 0 {
		return err
	}
	batch := s.ready[0]
	s.ready[0], s.ready = nil, s.ready[1:]
	defer batch.Release()
	s.err = guarded(func() error {
		cdata.ExportArrowRecordBatch(batch, out, nil)
		return nil
	})
	if s.err != nil {
		s.endSource()
	}
	return s.err
}

// share returns one more handle to the stream, which stays open until all are released.
func (s *stream) share() handle {
	s.holders.Add(1)
	return newHandle(s)
}

// isDrained reports whether nothing is left to free. It does not wait for a read that is under way.
func (s *stream) isDrained() bool {
	locked := s.mu.TryLock()
	if !locked {
		return false
	}
	defer s.mu.Unlock()
	return s.source == nil && len(s.ready) == 0
}

func (s *stream) close() {
	// holders counts the handles beyond the first.
	others := s.holders.Add(-1)
	if others >= 0 {
		return
	}
	s.cancel()
	if s.isDrained() {
		return
	}
	freed := make(chan struct{})
	parallel.Go(func() error {
		defer close(freed)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.endSource()
		for _, batch := range s.ready {
			batch.Release()
		}
		s.ready, s.err = nil, context.Canceled
		return nil
	})
	select {
	case <-freed:
	case <-time.After(closeWait):
	}
}
