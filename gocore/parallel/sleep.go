package parallel

import (
	"context"
	"time"
)

// Sleep waits for some time, or fails as soon as ctx ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
