package column

// Stream is a sequence of batches. It is used by one goroutine at a time.
type Stream interface {
	// Next returns a batch for the caller to free, or nil at the end.
	Next() (*Batch, error)
	// Close frees what the stream holds. It may be called early, and more than once.
	Close()
}

// Chain gives the batches of n streams one after another, and opens each when its turn comes.
func Chain(n int, open func(i int) (Stream, error)) Stream { return &chain{n: n, open: open} }

type chain struct {
	next, n int
	open    func(int) (Stream, error)
	current Stream
}

func (c *chain) Next() (*Batch, error) {
	for c.current != nil || c.next < c.n {
		if c.current == nil {
			opened, err := c.open(c.next)
			if err != nil {
				return nil, err
			}
			c.current, c.next = opened, c.next+1
		}
		batch, err := c.current.Next()
		if batch != nil || err != nil {
			return batch, err
		}
		c.current.Close()
		c.current = nil
	}
	return nil, nil
}

func (c *chain) Close() {
	c.next = c.n
	if c.current != nil {
		c.current.Close()
		c.current = nil
	}
}

// Transform changes each batch of a stream in place, and drops those that are left empty.
func Transform(stream Stream, change func(*Batch) error) Stream { return &transformed{stream, change} }

type transformed struct {
	Stream
	change func(*Batch) error
}

func (t *transformed) Next() (*Batch, error) {
	for {
		batch, err := t.Stream.Next()
		if batch == nil {
			return nil, err
		}
		err = t.change(batch)
		if err == nil && batch.Rows > 0 {
			return batch, nil
		}
		batch.Free()
		if err != nil {
			return nil, err
		}
	}
}

// Coalesce joins a batch of fewer than least rows with those after it, because whoever takes a batch pays for it
// as well as for its rows. Its columns must not be views.
func Coalesce(stream Stream, least int) Stream { return &coalesced{Stream: stream, least: least} }

type coalesced struct {
	Stream
	least int
	// err waits until the rows before it have been taken.
	err error
}

func (c *coalesced) Next() (*Batch, error) {
	const mostBytes = 1 << 20
	if c.err != nil {
		return nil, c.err
	}
	batch, err := c.Stream.Next()
	for batch != nil && batch.Rows < c.least && batch.Arena.Size() < mostBytes {
		var next *Batch
		next, c.err = c.Stream.Next()
		if next == nil {
			break
		}
		for i, v := range batch.Columns {
			v.AppendAll(next.Columns[i])
		}
		batch.Rows += next.Rows
		next.Free()
	}
	return batch, err
}

// Limit ends a stream, and closes it, after some rows.
func Limit(stream Stream, rows int64) Stream { return &limited{stream, rows} }

type limited struct {
	Stream
	left int64
}

func (l *limited) Next() (*Batch, error) {
	if l.left == 0 {
		return nil, nil
	}
	batch, err := l.Stream.Next()
	if batch == nil {
		return nil, err
	}
	if int64(batch.Rows) > l.left {
		first := make([]int32, l.left)
		for row := range first {
			first[row] = int32(row)
		}
		batch.Keep(first)
	}
	l.left -= int64(batch.Rows)
	if l.left == 0 {
		l.Close()
	}
	return batch, nil
}

// Drain hands each batch of a stream to visit and frees it, and then closes the stream.
func Drain(stream Stream, visit func(*Batch) error) error {
	defer stream.Close()
	for {
		batch, err := stream.Next()
		if batch == nil {
			return err
		}
		err = visit(batch)
		batch.Free()
		if err != nil {
			return err
		}
	}
}
