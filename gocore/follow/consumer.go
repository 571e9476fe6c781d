package follow

import (
	"context"
	"errors"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// refreshInterval keeps the file of an idle follower younger than any sensible consumer.expiration-time.
const refreshInterval = time.Minute

// consumer is the file that holds a follower's place. A nil *consumer holds nothing.
type consumer struct {
	store *meta.Store
	name  string
	move  func(context.Context, spec.Consumer) error
	// saved is what the file is known to say.
	saved   *spec.Consumer
	savedAt time.Time
}

func (c *consumer) load(ctx context.Context) (*spec.Consumer, error) {
	if c == nil {
		return nil, nil
	}
	saved, err := c.store.Consumer(ctx, c.name)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	c.saved = saved
	return saved, err
}

func (c *consumer) exists() bool { return c != nil && c.saved != nil }

func (c *consumer) save(ctx context.Context, place spec.Consumer) error {
	if c == nil {
		return nil
	}
	if c.exists() && *c.saved == place && time.Since(c.savedAt) < refreshInterval {
		return nil
	}
	if err := c.move(ctx, place); err != nil {
		return err
	}
	c.saved, c.savedAt = &place, time.Now()
	return nil
}
