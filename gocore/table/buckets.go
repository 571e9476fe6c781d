package table

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// Rescale writes some partitions, or all, again in another number of buckets. No row changes, and what other writers
// commit meanwhile is kept.
func (t *Table) Rescale(ctx context.Context, options write.RescaleOptions) (result *write.Rescaling, err error) {
	if !options.DryRun {
		// The condition is left out, since it may hold values that are not to be recorded.
		event := t.activity.Begin(ctx, activity.TableService, "rescale", write.RescaleOptions{Buckets: options.Buckets})
		defer func() { event.End(nil, err) }()
	}
	if err := t.refuseIfRestricted(ctx, "a rescale"); err != nil {
		return nil, err
	}
	return write.Rescale(ctx, t.store, options)
}
