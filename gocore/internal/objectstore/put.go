package objectstore

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Put stores a whole object, in place of any that is there.
func (s *Store) Put(ctx context.Context, path string, data []byte) error {
	return s.do(ctx, "write", path, func(r *request) error { return r.client.Put(ctx, r.Key, Put{Data: data}) })
}

// PutIfAbsent fails with fault.AlreadyExists if the object is another call's. With any other error it also reports
// whether the object may have been stored all the same.
func (s *Store) PutIfAbsent(ctx context.Context, path string, data []byte) (inDoubt bool, err error) {
	mark := rand.Text()
	inDoubt, err = s.putConditionally(ctx, path, data, mark)
	if inDoubt && errors.Is(err, fault.AlreadyExists) {
		return true, s.requireMark(ctx, path, mark, err)
	}
	return inDoubt, err
}

// requireMark returns nil if an object has this mark, and taken if it is another call's.
func (s *Store) requireMark(ctx context.Context, path, mark string, taken error) error {
	info, err := s.Head(ctx, path)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fault.Storage.Errorf("cannot tell whether %s was written: %s", path, err.Error())
	case info.Mark == mark:
		return nil
	default:
		return taken
	}
}

// putConditionally also reports whether any attempt that failed may have stored the object all the same.
func (s *Store) putConditionally(ctx context.Context, path string, data []byte, mark string) (inDoubt bool, err error) {
	var last error
	err = s.do(ctx, "write", path, func(r *request) error {
		last = r.client.Put(ctx, r.Key, Put{Data: data, IfAbsent: true, Mark: mark})
		inDoubt = inDoubt || mayHaveHadEffect(last)
		return last
	})
	if ReasonOf(last) == NotImplemented && s.vendor.Unconditional != "" && !inDoubt {
		return false, ErrUnconditional
	}
	return inDoubt, err
}

func mayHaveHadEffect(err error) bool { return err != nil && !failureOf(err).hadNoEffect() }
