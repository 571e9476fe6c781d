package table

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// warnOfChangelogLag says so if the range has commits whose changelog a compaction has yet to produce.
func (s *Scan) warnOfChangelogLag(ctx context.Context) error {
	r, options := s.pin.Range, s.latest.Options
	// A file's changes are in the changelog once a compaction has brought it to this level.
	var loggedAt int32
	switch option.ChangelogProducer.In(options) {
	case option.LookupChangelog:
		loggedAt = 1
	case option.FullCompactionChangelog:
		loggedAt = option.TraitsOf(options.Reader(), s.latest.HasPrimaryKey()).TopLevel
	}
	if loggedAt == 0 || r.Mode != audit.Changelog || r.Start == r.End {
		return nil
	}
	lags, err := s.changelogLags(ctx, loggedAt)
	if lags {
		fault.Warn(ctx, `the changelog of %s is behind: changes that were committed by snapshot %d are not in it until `+
			"its writer compacts them; %s shows them as they were written", s.table.store, r.End, advice.Mode(audit.Delta))
	}
	// The range does not need these manifests, and they may have expired.
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Corrupt) {
		return nil
	}
	return err
}

// changelogLags reports whether rows that were below a level at the range's end are still below it now.
func (s *Scan) changelogLags(ctx context.Context, level int32) (bool, error) {
	latest, err := s.table.store.LatestSnapshot(ctx)
	if latest == nil || err != nil {
		return false, err
	}
	waiting, err := s.filesBelow(ctx, latest, level)
	if len(waiting) == 0 || latest.ID == s.pin.Range.End {
		return len(waiting) > 0, err
	}
	end, err := s.table.store.Snapshot(ctx, s.pin.Range.End)
	if err != nil {
		return false, err
	}
	waited, err := s.filesBelow(ctx, end, level)
	// Files may have been merged since, but their rows keep their sequence numbers.
	reached := map[manifest.Bucket]int64{}
	for _, e := range waited {
		reached[e.Bucket] = max(reached[e.Bucket], e.File.MaxSequence+1)
	}
	return slices.ContainsFunc(waiting, func(e manifest.Entry) bool { return e.File.MinSequence < reached[e.Bucket] }), err
}

func (s *Scan) filesBelow(ctx context.Context, snapshot *spec.Snapshot, level int32) ([]manifest.Entry, error) {
	metas, err := s.table.store.DataManifests(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	metas = slices.DeleteFunc(metas, func(m manifest.Meta) bool { return m.MinLevel != nil && *m.MinLevel >= level })
	return s.table.store.LiveFiles(ctx, metas, func(e *manifest.Entry) bool { return e.File.Level < level })
}
