package main

import (
	"context"

	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/table"
)

// freeing is the arguments of every operation that frees what a tag or branch held.
type freeing struct {
	DryRun        bool `json:"dry_run"`
	ExternalPaths bool `json:"external_paths"`
}

func (f freeing) context(c *call) context.Context {
	if f.ExternalPaths {
		return maintain.WithExternalPaths(c.ctx)
	}
	return c.ctx
}

// deletion names a tag, branch or consumer to delete.
type deletion struct {
	Name string `json:"name"`
	freeing
}

func init() {
	changes("table.expire_snapshots", func(c *call, t *table.Table, retention maintain.Retention) (any, error) {
		return t.ExpireSnapshots(c.ctx, retention)
	})
	reads("table.plan_snapshots_expiry", func(c *call, t *table.Table, retention maintain.Retention) (any, error) {
		return t.PlanExpiry(c.ctx, retention)
	})
	changes("table.expire_changelogs", func(c *call, t *table.Table, retention maintain.Retention) (any, error) {
		return t.ExpireChangelogs(c.ctx, retention)
	})
	reads("table.plan_changelogs_expiry", func(c *call, t *table.Table, retention maintain.Retention) (any, error) {
		return t.PlanChangelogExpiry(c.ctx, retention)
	})

	changes("table.create_tag", func(c *call, t *table.Table, arguments struct {
		Name string `json:"name"`
		maintain.TagOptions
	}) (any, error) {
		return t.CreateTag(c.ctx, arguments.Name, arguments.TagOptions)
	})
	changes("table.delete_tag", func(c *call, t *table.Table, d deletion) (any, error) {
		return t.DeleteTag(d.context(c), d.Name, d.DryRun)
	})
	changes("table.expire_tags", func(c *call, t *table.Table, arguments struct {
		OlderThan *string `json:"older_than"`
		freeing
	}) (any, error) {
		return t.ExpireTags(arguments.context(c), arguments.OlderThan, arguments.DryRun)
	})

	changes("table.create_branch", func(c *call, t *table.Table, arguments struct {
		Name string  `json:"name"`
		Tag  *string `json:"tag"`
	}) (any, error) {
		return nil, t.CreateBranch(c.ctx, arguments.Name, arguments.Tag)
	})
	changes("table.delete_branch", func(c *call, t *table.Table, d deletion) (any, error) {
		return t.DeleteBranch(d.context(c), d.Name, d.DryRun)
	})

	changes("table.reset_consumer", func(c *call, t *table.Table, consumer maintain.Consumer) (any, error) {
		return nil, t.ResetConsumer(c.ctx, consumer.Name, consumer.NextSnapshot)
	})
	changes("table.delete_consumer", func(c *call, t *table.Table, d deletion) (any, error) {
		return t.DeleteConsumer(c.ctx, d.Name, d.DryRun)
	})
	changes("table.expire_consumers", func(c *call, t *table.Table, arguments struct {
		DryRun bool `json:"dry_run"`
	}) (any, error) {
		return t.ExpireConsumers(c.ctx, arguments.DryRun)
	})

	changes("table.remove_orphan_files", func(c *call, t *table.Table, options maintain.OrphanOptions) (any, error) {
		return t.RemoveOrphanFiles(c.ctx, options)
	})
	reads("table.verify", func(c *call, t *table.Table, arguments struct {
		Deep bool `json:"deep"`
	}) (any, error) {
		return t.Verify(c.ctx, arguments.Deep)
	})
	reads("table.storage_usage", func(c *call, t *table.Table, _ none) (any, error) {
		return t.StorageUsage(c.ctx)
	})
}
