package hadoop

import (
	"context"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/idle"
)

// Concurrency is how many calls a client has under way at once, and how many reads of blocks.
const Concurrency = 16

// pool bounds the connections in use, and keeps idle ones for less time than their servers do.
type pool struct {
	turns chan struct{}
	// idle has them by address.
	idle idle.Pool[string, *connection]
}

func newPool(keep time.Duration) *pool {
	return &pool{
		turns: make(chan struct{}, Concurrency),
		idle:  idle.Pool[string, *connection]{Lifetime: keep, Most: 2 * Concurrency, Close: (*connection).close},
	}
}

// use runs an exchange on a connection to an address. It reports whether that had lain idle, since the server may have
// closed such a one for no fault of its own.
func (p *pool) use(
	ctx context.Context, address string, connect func() (*connection, error), exchange func(*connection) error,
) (reused bool, err error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	c, reused := p.idle.Take(address)
	if !reused {
		c, err = connect()
		if err != nil {
			return false, err
		}
	}
	if err := c.use(ctx, func() error { return exchange(c) }); err != nil {
		p.idle.CloseAll(address)
		return reused, err
	}
	p.idle.Put(address, c)
	return reused, nil
}
