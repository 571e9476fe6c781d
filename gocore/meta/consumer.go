package meta

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/spec"
)

// MoveConsumer is SaveConsumer that also moves a place which a catalog's server keeps apart from the file. Left
// behind, that would hold back expiry for good.
func (s *Store) MoveConsumer(ctx context.Context, name string, place spec.Consumer) error {
	if err := s.SaveConsumer(ctx, name, place); err != nil || s.Server() == nil {
		return err
	}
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
