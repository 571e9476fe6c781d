package objectstore

import (
	"context"
	"errors"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// ErrUnconditional is the refusal of a bucket that would let two writers create one object. Nothing was stored.
var ErrUnconditional = errors.New("the store cannot create a file only if it is absent")

// trial is what was found out about a bucket, and when.
type trial struct {
	honours bool
	at      time.Time
}

// refusalLasts is how long a bucket that failed its trial is not tried again. Its owner may be mending it.
const refusalLasts = time.Minute

func (s *Store) holds(t trial) bool {
	age := time.Since(t.at)
	if !t.honours && age >= refusalLasts {
		return false
	}
	return s.vendor.RetestAfter == 0 || age < s.vendor.RetestAfter
}

// RequireConditions fails with ErrUnconditional for a bucket that would let two writers create one object. To find out,
// it creates an empty one at probe twice, and deletes it. That should be the name of a temporary file, so that orphan
// removal finds it if the process dies in between.
func (s *Store) RequireConditions(ctx context.Context, probe string) error {
	if s.vendor.Unconditional == "" {
		return nil
	}
	select {
	case s.trying <- struct{}{}:
		defer func() { <-s.trying }()
	case <-ctx.Done():
		return ctx.Err()
	}
	bucket := KeyOf(probe).Bucket
	last, ok := s.trials[bucket]
	if !ok || !s.holds(last) {
		honours, err := s.tryConditions(ctx, probe)
		if err != nil {
			return err
		}
		last = trial{honours: honours, at: time.Now()}
		s.trials[bucket] = last
	}
	if !last.honours {
		return ErrUnconditional
	}
	return nil
}

func (s *Store) tryConditions(ctx context.Context, probe string) (honours bool, err error) {
	var known bool
	err = s.do(ctx, "write", probe, func(r *request) (err error) {
		if teller, ok := r.client.(ConditionClient); ok {
			honours, known, err = teller.HonoursConditions(ctx, r.Bucket)
		}
		return err
	})
	if err != nil || known {
		return honours, err
	}
	defer s.discard(ctx, probe)
	for range 2 {
		_, err := s.putConditionally(ctx, probe, nil, "probe")
		switch {
		case errors.Is(err, fault.AlreadyExists):
			return true, nil
		case errors.Is(err, ErrUnconditional):
			return false, nil
		case err != nil:
			return false, err
		}
	}
	return false, nil
}
