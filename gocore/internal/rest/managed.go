package rest

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// managed is the history of a table that the server keeps.
type managed struct{ *table }

var _ versions.Server = managed{}

func (m managed) LatestSchema(ctx context.Context, branch string) (*spec.Schema, error) {
	return m.serverSchema(ctx, branch)
}

func (m managed) Alter(ctx context.Context, branch string, alteration versions.Alteration) error {
	return m.alter(ctx, m, branch, alteration)
}

func (m managed) LatestSnapshot(ctx context.Context, branch string) (*spec.Snapshot, error) {
	data, err := m.client.LatestSnapshot(ctx, m.on(branch))
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	if _, err := m.describe(ctx, branch); err != nil {
		return nil, err
	}
	if err != nil {
		// The branch is there, so this must not pass for its absence.
		return nil, fault.Storage.Errorf("%v", err)
	}
	if data == nil {
		return nil, nil
	}
	snapshot, err := spec.ParseSnapshot(data)
	return snapshot, m.unusable("latest snapshot", err)
}

// Snapshot is for one that has no file. Expiry gives the server no notice, so it may remember snapshots whose files
// are gone. Those are older than a snapshot that still has its file, and do not count.
func (m managed) Snapshot(ctx context.Context, branch string, id int64) (*spec.Snapshot, error) {
	snapshot, err := m.recorded(ctx, branch, id)
	if err != nil {
		return nil, err
	}
	files := m.files.OnBranch(branch)
	stored, err := files.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	if len(stored) > 0 && stored[len(stored)-1] > id && !slices.Contains(stored, id) {
		return nil, m.noSnapshot(id)
	}
	return snapshot, nil
}

// recorded returns a snapshot that the server knows to have been committed.
func (m managed) recorded(ctx context.Context, branch string, id int64) (*spec.Snapshot, error) {
	data, err := m.client.Snapshot(ctx, m.on(branch), strconv.FormatInt(id, 10))
	if isAbsent(err) || errors.Is(err, fault.Unsupported) {
		return m.latestIfItIs(ctx, branch, id)
	}
	if err != nil {
		return nil, err
	}
	if err := m.confirm(ctx); err != nil {
		return nil, err
	}
	snapshot, err := spec.ParseSnapshot(data)
	if err == nil && snapshot.ID != id {
		return nil, m.unusable("snapshot", errors.New("it is not the one that was asked for"))
	}
	return snapshot, m.unusable("snapshot", err)
}

// latestIfItIs serves a server that can give no snapshot but the latest.
func (m managed) latestIfItIs(ctx context.Context, branch string, id int64) (*spec.Snapshot, error) {
	latest, err := m.LatestSnapshot(ctx, branch)
	if errors.Is(err, fault.NotFound) && branch == meta.MainBranch {
		return nil, fault.Storage.Errorf("%v", err)
	}
	if err == nil && (latest == nil || latest.ID != id) {
		return nil, m.noSnapshot(id)
	}
	return latest, err
}

func (m managed) noSnapshot(id int64) error {
	return fault.Missing(fault.Snapshot, strconv.FormatInt(id, 10), "%s has no snapshot %d", m.name, id)
}

func (m managed) Branches(ctx context.Context) ([]string, error) {
	names, isServed, err := listOptional(ctx, m, meta.MainBranch, m.client.Branches)
	if err != nil {
		return nil, err
	}
	if !isServed {
		return m.files.Branches(ctx)
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == meta.MainBranch }), nil
}

func (m managed) CreateBranch(ctx context.Context, from, name string, tag *string) error {
	exists, err := m.hasBranch(ctx, name)
	if err != nil {
		return err
	}
	if exists {
		return fault.AlreadyExists.Errorf("%s has a branch %s already; delete it or choose another name", m.name, name)
	}
	return settle(ctx, m.client.CreateBranch(ctx, m.on(from), name, tag), func(ctx context.Context) bool {
		exists, err := m.hasBranch(ctx, name)
		return err == nil && exists
	})
}

func (m managed) DeleteBranch(ctx context.Context, name string) error {
	if err := m.confirm(ctx); err != nil {
		return err
	}
	return settle(ctx, m.client.DropBranch(ctx, wireName(m.name), name), func(ctx context.Context) bool {
		exists, err := m.hasBranch(ctx, name)
		return err == nil && !exists
	})
}

func (m managed) hasBranch(ctx context.Context, name string) (bool, error) {
	names, err := m.Branches(ctx)
	return slices.Contains(names, name), err
}

func (m managed) Authorize(ctx context.Context, branch string, columns []string) (*versions.Authorization, error) {
	answer, err := m.client.AuthorizeQuery(ctx, m.on(branch), columns)
	if err != nil {
		return nil, err
	}
	// A new table of this name may have laxer rules than the one whose files would be read.
	if _, err := m.describeMain(ctx); err != nil {
		return nil, err
	}
	return &versions.Authorization{Filters: answer.Filter, Masks: answer.ColumnMasking}, nil
}
