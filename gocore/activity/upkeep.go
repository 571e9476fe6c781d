package activity

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

const (
	defaultRetentionDays = 30
	maxRetentionDays     = 36_500
	upkeepSnapshots      = 16
)

// isUpkeepDue goes by the table alone, so that processes which each commit only once share the work too: it falls
// to whoever makes every sixteenth snapshot, and the first of a day.
func isUpkeepDue(ctx context.Context, store *meta.Store, made *spec.Snapshot) bool {
	if made.ID == 1 {
		return false
	}
	if made.ID%upkeepSnapshots == 0 {
		return true
	}
	before, err := store.Snapshot(ctx, made.ID-1)
	return err == nil && dayOf(time.UnixMilli(before.TimeMillis)) < dayOf(time.UnixMilli(made.TimeMillis))
}

// runUpkeep removes the days that are past retention, merges small files, and expires snapshots.
func runUpkeep(ctx context.Context, store *meta.Store) (err error) {
	defer fault.Recover(&err)
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	removal := removeOldDays(ctx, store, schema)
	compactor, compaction := compact.New(store, schema)
	if compaction == nil {
		_, compaction = compactor.All(ctx)
	}
	_, expiry := maintain.ExpireSnapshots(ctx, store, maintain.Retention{})
	return errors.Join(removal, compaction, expiry)
}

func removeOldDays(ctx context.Context, store *meta.Store, schema *spec.Schema) error {
	options := schema.Options.Reader()
	days := min(option.ActivityRetentionDays.Or(options, defaultRetentionDays), maxRetentionDays)
	if err := options.Err(); err != nil {
		return err
	}
	oldestKept := time.Now().UTC().AddDate(0, 0, -int(days)).Format(time.DateOnly)
	old := predicate.SQL(fmt.Sprintf("%s < DATE '%s'", dayColumn, oldestKept))
	where, err := predicate.Bind(old, schema.PartitionFields())
	if err != nil {
		return err
	}
	committer, err := commit.New(store, schema)
	if err != nil {
		return err
	}
	// An overwrite of nothing would still be a snapshot.
	state, err := committer.Latest(ctx, commit.Scope{Where: where}, nil)
	if err != nil || len(state.Partitions) == 0 {
		return err
	}
	none := column.Records(types.ArrowSchema(nil), column.StreamOf())
	defer none.Release()
	_, err = write.Write(ctx, store, none, write.Request{Operation: write.Overwrite, Replace: old})
	return err
}
