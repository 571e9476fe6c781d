package table

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/activity"
	"github.com/paimon-go/paimon_go/gocore/maintain"
)

// ExpireSnapshots removes the snapshots that retention lets go, and every file that only they need.
func (t *Table) ExpireSnapshots(ctx context.Context, retention maintain.Retention) (*maintain.Expiry, error) {
	event := t.begin(ctx, "expire_snapshots", retention)
	return event.expired(maintain.ExpireSnapshots(ctx, t.store, retention))
}

// PlanExpiry says what ExpireSnapshots would do and what holds it back, and changes nothing.
func (t *Table) PlanExpiry(ctx context.Context, retention maintain.Retention) (*maintain.Plan, error) {
	return maintain.PlanExpiry(ctx, t.store, retention)
}

// ExpireChangelogs removes the long-lived changelogs that retention lets go, and the files that only they need.
func (t *Table) ExpireChangelogs(ctx context.Context, retention maintain.Retention) (*maintain.Expiry, error) {
	event := t.begin(ctx, "expire_changelogs", retention)
	return event.expired(maintain.ExpireChangelogs(ctx, t.store, retention))
}

// PlanChangelogExpiry says what ExpireChangelogs would do, and changes nothing.
func (t *Table) PlanChangelogExpiry(ctx context.Context, retention maintain.Retention) (*maintain.Plan, error) {
	return maintain.PlanChangelogExpiry(ctx, t.store, retention)
}

// CreateTag tags a snapshot, and returns its id.
func (t *Table) CreateTag(ctx context.Context, name string, options maintain.TagOptions) (int64, error) {
	event := t.begin(ctx, "create_tag", activity.Fields{
		"name": name, "snapshot": options.Snapshot, "time_retained": options.TimeRetained,
	})
	return event.tagged(maintain.CreateTag(ctx, t.store, name, options))
}

// DeleteTag removes a tag, and the files that nothing else needs.
func (t *Table) DeleteTag(ctx context.Context, name string, dryRun bool) (*maintain.Removal, error) {
	event := t.beginRemoval(ctx, "delete_tag", activity.Fields{"name": name}, dryRun)
	return event.removed(maintain.DeleteTag(ctx, t.store, name, dryRun))
}

// ExpireTags removes the tags whose lifetime is over, and those made before olderThan if it is not nil.
func (t *Table) ExpireTags(ctx context.Context, olderThan *string, dryRun bool) (*maintain.Removal, error) {
	event := t.beginRemoval(ctx, "expire_tags", activity.Fields{"older_than": olderThan}, dryRun)
	return event.removed(maintain.ExpireTags(ctx, t.store, olderThan, dryRun))
}

// CreateBranch starts a branch from a tag, or an empty one if tag is nil.
func (t *Table) CreateBranch(ctx context.Context, name string, tag *string) error {
	event := t.begin(ctx, "create_branch", activity.Fields{"name": name, "tag": tag})
	return event.done(maintain.CreateBranch(ctx, t.store, name, tag))
}

// DeleteBranch removes a branch, and the files that nothing else needs.
func (t *Table) DeleteBranch(ctx context.Context, name string, dryRun bool) (*maintain.Removal, error) {
	event := t.beginRemoval(ctx, "delete_branch", activity.Fields{"name": name}, dryRun)
	return event.removed(maintain.DeleteBranch(ctx, t.store, name, dryRun))
}

// ResetConsumer creates or moves a consumer.
func (t *Table) ResetConsumer(ctx context.Context, name string, nextSnapshot int64) error {
	event := t.begin(ctx, "reset_consumer", activity.Fields{"name": name, "next_snapshot": nextSnapshot})
	return event.done(maintain.ResetConsumer(ctx, t.store, name, nextSnapshot))
}

// DeleteConsumer removes a consumer.
func (t *Table) DeleteConsumer(ctx context.Context, name string, dryRun bool) (*maintain.Removal, error) {
	event := t.beginRemoval(ctx, "delete_consumer", activity.Fields{"name": name}, dryRun)
	return event.removed(maintain.DeleteConsumer(ctx, t.store, name, dryRun))
}

// ExpireConsumers removes the consumers that have not moved for consumer.expiration-time.
func (t *Table) ExpireConsumers(ctx context.Context, dryRun bool) (*maintain.Removal, error) {
	event := t.beginRemoval(ctx, "expire_consumers", nil, dryRun)
	return event.removed(maintain.ExpireConsumers(ctx, t.store, dryRun))
}

// RemoveOrphanFiles finds the files that nothing needs, and deletes them if the options say so.
func (t *Table) RemoveOrphanFiles(ctx context.Context, options maintain.OrphanOptions) (*maintain.Removal, error) {
	event := t.beginRemoval(ctx, "remove_orphan_files", options, !options.Delete)
	return event.removed(maintain.RemoveOrphanFiles(ctx, t.store, options))
}

// Verify checks that every snapshot, tag and changelog has its files. With deep it decodes them too.
func (t *Table) Verify(ctx context.Context, deep bool) (*maintain.Verification, error) {
	if err := t.refuseIfRestricted(ctx, "verifying the files"); err != nil {
		return nil, err
	}
	return maintain.Verify(ctx, t.store, deep)
}

// StorageUsage accounts for every file under the table's directory, once.
func (t *Table) StorageUsage(ctx context.Context) ([]maintain.Usage, error) {
	if err := t.refuseIfRestricted(ctx, "measuring the files"); err != nil {
		return nil, err
	}
	return maintain.StorageUsage(ctx, t.store)
}
