package table

import (
	"cmp"
	"context"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// Compact merges each bucket of a primary-key table into one sorted run, or an append table's small files. If there is
// nothing to do, the result has no snapshot.
func (t *Table) Compact(ctx context.Context) (result *commit.Result, err error) {
	return t.CompactWith(ctx, compact.Options{})
}

// CompactWith is Compact for chosen partitions, or one that rewrites or sorts.
func (t *Table) CompactWith(ctx context.Context, options compact.Options) (result *commit.Result, err error) {
	// The condition is left out, since it may hold values that are not to be recorded.
	recorded := options
	recorded.Where = nil
	event := t.activity.Begin(ctx, activity.TableService, "compact", recorded)
	defer func() { t.recordCompaction(ctx, event, result, err) }()
	compactor, err := t.compactor(ctx)
	if err != nil {
		return nil, err
	}
	placed, err := t.placePostponed(ctx, compactor, options)
	if err != nil {
		return nil, err
	}
	result, err = compactor.Run(ctx, options)
	if err == nil && result.Snapshot == nil && placed != nil {
		return placed, nil
	}
	return result, err
}

// placePostponed gives real buckets to the postponed rows that a compaction would take. It returns its last commit,
// or nil.
func (t *Table) placePostponed(
	ctx context.Context, compactor *compact.Compactor, options compact.Options,
) (*commit.Result, error) {
	scope, err := compactor.Postponed(ctx, options)
	if err != nil || len(scope.Partitions) == 0 {
		return nil, err
	}
	result, err := write.PlacePostponed(ctx, t.store, scope)
	if err != nil || result.Snapshot == nil {
		return nil, err
	}
	return cmp.Or(result.Compaction, result.Result), nil
}

// StageCompactionPart writes the files of one part that a compact.Spread was given, and returns its report.
func (t *Table) StageCompactionPart(ctx context.Context, part string) (string, error) {
	if err := t.refuseIfRestricted(ctx, "a compaction"); err != nil {
		return "", err
	}
	return compact.StagePart(ctx, t.store, part)
}

// PlanCompaction says what CompactWith would do, and changes nothing.
func (t *Table) PlanCompaction(ctx context.Context, options compact.Options) (*compact.Plan, error) {
	compactor, err := t.compactor(ctx)
	if err != nil {
		return nil, err
	}
	return compactor.Plan(ctx, options)
}

func (t *Table) compactor(ctx context.Context) (*compact.Compactor, error) {
	if err := t.refuseIfRestricted(ctx, "a compaction"); err != nil {
		return nil, err
	}
	schema, err := t.Schema(ctx)
	if err != nil {
		return nil, err
	}
	return compact.New(t.store, schema)
}

// CompactManifests commits a snapshot of the same files, in manifests that are few and name no other file. If there is
// nothing to do, the result has no snapshot.
func (t *Table) CompactManifests(ctx context.Context) (result *commit.Result, err error) {
	event := t.activity.Begin(ctx, activity.TableService, "compact_manifests", nil)
	defer func() { t.recordCompaction(ctx, event, result, err) }()
	committer, err := t.manifestCommitter(ctx)
	if err != nil {
		return nil, err
	}
	return committer.CompactManifests(ctx)
}

// PlanManifestCompaction says what CompactManifests would do, and changes nothing.
func (t *Table) PlanManifestCompaction(ctx context.Context) (*commit.ManifestPlan, error) {
	committer, err := t.manifestCommitter(ctx)
	if err != nil {
		return nil, err
	}
	return committer.PlanManifestCompaction(ctx)
}

func (t *Table) manifestCommitter(ctx context.Context) (*commit.Committer, error) {
	if err := t.refuseIfRestricted(ctx, "a compaction of the manifests"); err != nil {
		return nil, err
	}
	schema, err := t.Schema(ctx)
	if err != nil {
		return nil, err
	}
	return commit.New(t.store, schema)
}
