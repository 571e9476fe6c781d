package meta

import (
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// IsOverwrite reports whether a commit replaced rows without recording the changes, so that only its difference from
// the snapshot before shows them.
func (s *Store) IsOverwrite(ctx context.Context, snapshot *spec.Snapshot) (bool, error) {
	if snapshot.CommitKind != spec.Append {
		return snapshot.CommitKind == spec.Overwrite, nil
	}
	written, err := s.DeltaManifests(ctx, snapshot)
	return ReplacesFiles(written), err
}

// ReplacesFiles reports whether an APPEND commit with these delta manifests is an overwrite all the same. Older
// releases record a DELETE that rewrites files as an append.
func ReplacesFiles(delta []manifest.Meta) bool {
	return slices.ContainsFunc(delta, func(m manifest.Meta) bool { return m.Deleted > 0 })
}
