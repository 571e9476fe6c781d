package meta

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// SaveConsumer creates or moves a consumer.
func (s *Store) SaveConsumer(ctx context.Context, name string, place spec.Consumer) error {
	_, err := s.saveConsumer(ctx, name, nil, place)
	return err
}

// saveConsumer keeps the unknown fields of the file, which it reads unless previous has it, and returns what it wrote.
func (s *Store) saveConsumer(
	ctx context.Context, name string, previous []byte, place spec.Consumer,
) (written []byte, err error) {
	if err := CheckName(string(Consumers), name); err != nil {
		return nil, err
	}
	path := s.NamedPath(Consumers, name)
	if previous == nil {
		previous, err = s.FS.ReadFile(ctx, path)
	}
	if err != nil && !errors.Is(err, fault.NotFound) && !errors.Is(err, fault.Corrupt) {
		return nil, err
	}
	written, err = place.MarshalOver(previous)
	if err != nil {
		return nil, err
	}
	return written, s.FS.Put(ctx, path, written)
}

// ConsumerMover returns MoveConsumer for the one follower that a consumer has. Nobody else writes the file while that
// runs, so it is read only once. The function is for one goroutine at a time.
func (s *Store) ConsumerMover(name string) func(context.Context, spec.Consumer) error {
	var written []byte
	return func(ctx context.Context, place spec.Consumer) (err error) {
		written, err = s.saveConsumer(ctx, name, written, place)
		if err != nil || s.Server() == nil {
			return err
		}
		return s.moveOnServer(ctx, name, place)
	}
}

// MoveConsumer is SaveConsumer that also moves a place which a catalog's server keeps apart from the file. Left
// behind, that would hold back expiry for good.
func (s *Store) MoveConsumer(ctx context.Context, name string, place spec.Consumer) error {
	return s.ConsumerMover(name)(ctx, place)
}

func (s *Store) moveOnServer(ctx context.Context, name string, place spec.Consumer) error {
	onServer, err := s.Server().Consumers(ctx, s.Branch)
	// A server that only reads the file agrees by now. Asked to move, it would write the file anew without its stage.
	if next, known := onServer[name]; !known || next == place.NextSnapshot {
		return err
	}
	if err := s.Server().ResetConsumer(ctx, s.Branch, name, &place.NextSnapshot); err != nil {
		return err
	}
	return s.SaveConsumer(ctx, name, place)
}
