package resttest

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

func (b *branch) listBranches(request) (any, error) {
	names := slices.Collect(maps.Keys(b.table.branches))
	return object{"branches": slices.DeleteFunc(names, func(name string) bool { return name == meta.MainBranch })}, nil
}

func (b *branch) createBranch(r request) (any, error) {
	var body struct {
		Branch  string
		FromTag *string
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	if b.table.branches[body.Branch] != nil {
		return nil, taken("BRANCH", body.Branch)
	}
	ctx, target := r.Context(), b.files.OnBranch(body.Branch)
	schema, err := b.files.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	lastSchema := schema.ID
	var first *spec.Snapshot
	if body.FromTag != nil {
		first, err = b.copyTag(ctx, *body.FromTag, target)
		if err != nil {
			return nil, err
		}
		lastSchema = first.SchemaID
	}
	for id := range lastSchema + 1 {
		data, err := b.files.FS.ReadFile(ctx, b.files.Path(meta.Schemas, id))
		if err != nil {
			return nil, err
		}
		if err := target.FS.Put(ctx, target.Path(meta.Schemas, id), data); err != nil {
			return nil, err
		}
	}
	b.table.addBranch(target).latest = first
	return nil, nil
}

// copyTag gives a new branch a tag, which may be a file, both as a tag and as its first snapshot.
func (b *branch) copyTag(ctx context.Context, name string, target *meta.Store) (*spec.Snapshot, error) {
	data := b.tags[name].Snapshot
	if stored, err := b.files.Tag(ctx, name); err == nil {
		data = stored.Raw
	}
	snapshot, err := spec.ParseSnapshot(data)
	if err != nil {
		return nil, missing("TAG", name)
	}
	if err := target.FS.Put(ctx, target.NamedPath(meta.Tags, name), data); err != nil {
		return nil, err
	}
	return snapshot, target.FS.Put(ctx, target.Path(meta.Snapshots, snapshot.ID), data)
}

func (b *branch) dropBranch(r request) (any, error) {
	name := r.PathValue("branch")
	if b.table.branches[name] == nil || name == meta.MainBranch {
		return nil, missing("BRANCH", name)
	}
	delete(b.table.branches, name)
	return nil, os.RemoveAll(b.files.OnBranch(name).BranchDir())
}

func (b *branch) listTags(r request) (any, error) {
	return r.page("tags", slices.Collect(maps.Keys(b.tags))), nil
}

func (b *branch) createTag(r request) (any, error) {
	var body struct {
		TagName      string
		SnapshotID   int64
		TimeRetained *string
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	snapshot := b.snapshots[body.SnapshotID]
	if snapshot == nil {
		return nil, missing("SNAPSHOT", body.TagName)
	}
	now := time.Now().UnixMilli()
	b.tags[body.TagName] = api.Tag{Snapshot: snapshot.Raw, CreateTime: &now, TimeRetained: body.TimeRetained}
	return nil, nil
}

func (b *branch) getTag(r request) (any, error) {
	tag, exists := b.tags[r.PathValue("tag")]
	if !exists {
		return nil, missing("TAG", r.PathValue("tag"))
	}
	return tag, nil
}

func (b *branch) dropTag(r request) (any, error) {
	_, err := b.getTag(r)
	delete(b.tags, r.PathValue("tag"))
	return nil, err
}

func (b *branch) listConsumers(request) (any, error) {
	var consumers []api.Consumer
	for name, next := range b.consumers {
		consumers = append(consumers, api.Consumer{ID: name, NextSnapshot: next})
	}
	return object{"consumers": consumers}, nil
}

func (b *branch) resetConsumer(r request) (any, error) {
	var body struct {
		ConsumerID     string
		NextSnapshotID *int64
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	delete(b.consumers, body.ConsumerID)
	if body.NextSnapshotID != nil {
		b.consumers[body.ConsumerID] = *body.NextSnapshotID
	}
	return nil, nil
}
