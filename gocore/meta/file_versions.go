package meta

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// fileVersions is the history that a table's own files tell: the newest of them is the latest, whatever the hints say.
// A file is only ever created if it is absent, so of two changes at once, one is made again on top of the other.
type fileVersions struct {
	// table has no Catalog, so its methods look at files alone.
	table *Store
}

func (v fileVersions) LatestSchema(ctx context.Context, branch string) (*spec.Schema, error) {
	s := v.table.OnBranch(branch)
	ctx = s.OneLook(ctx)
	if _, err := s.glance(ctx); err != nil {
		return nil, err
	}
	ids, err := s.IDs(ctx, Schemas)
	switch {
	case err != nil:
		return nil, err
	case len(ids) > 0:
		return s.Schema(ctx, ids[len(ids)-1])
	case branch != MainBranch:
		return nil, fault.Missing(fault.Branch, branch, "%s has no branch %s", s.Root, branch)
	default:
		return nil, fault.Missing(fault.Table, s.Root,
			"there is no Paimon table at %s; give the directory that holds schema/", s.Root)
	}
}

func (v fileVersions) LatestSnapshot(ctx context.Context, branch string) (*spec.Snapshot, error) {
	s := v.table.OnBranch(branch)
	ctx = s.OneLook(ctx)
	var vanished int64
	for {
		id, err := s.newestFile(ctx)
		if err != nil || id == 0 {
			return nil, err
		}
		// Before it is read, others may commit and then expire this one.
		snapshot, err := s.Snapshot(ctx, id)
		if !errors.Is(err, fault.NotFound) || id == vanished {
			return snapshot, err
		}
		vanished = id
		look.End(ctx)
	}
}

func (v fileVersions) Publish(ctx context.Context, branch string, proposal *versions.Proposal) (bool, error) {
	s := v.table.OnBranch(branch)
	if err := s.checkBuildsOn(ctx, proposal.Parent, proposal.Snapshot.SchemaID); err != nil {
		return false, err
	}
	won := false
	err := s.Locked(ctx, func(ctx context.Context) (err error) {
		won, err = filePublisher{Proposal: proposal, store: s}.publish(ctx)
		return err
	})
	return won, err
}

func (v fileVersions) Branches(ctx context.Context) ([]string, error) {
	return v.table.branchDirs(ctx)
}

func (v fileVersions) Alter(ctx context.Context, branch string, alteration versions.Alteration) error {
	s := v.table.OnBranch(branch)
	look.End(ctx)
	if err := s.checkAlterable(ctx); err != nil {
		return err
	}
	taken := int64(-1)
	for {
		latest, err := s.LatestSchema(ctx)
		if err != nil {
			return err
		}
		if latest.ID < taken {
			return fault.Storage.Errorf("%s is taken but is not listed; try again", s.Path(Schemas, taken))
		}
		next, err := alteration.Next(ctx, latest)
		if err != nil || next == nil {
			return err
		}
		if err := s.CreateSchema(ctx, next); !errors.Is(err, fault.AlreadyExists) {
			return err
		}
		taken = next.ID
	}
}

// CreateSchema stamps a schema with the time and creates its file, or fails with fault.AlreadyExists. It does not
// validate the schema, and asks no catalog: package ddl does both. It refuses to start a table over the rest of one.
func (s *Store) CreateSchema(ctx context.Context, schema *spec.Schema) error {
	if schema.ID == 0 && s.Branch == MainBranch {
		if err := s.CheckVacant(ctx); err != nil {
			return err
		}
	}
	schema.TimeMillis = time.Now().UnixMilli()
	data, err := schema.Marshal()
	if err != nil {
		return err
	}
	path := s.Path(Schemas, schema.ID)
	err = s.CreateFile(ctx, path, data)
	if err == nil || errors.Is(err, fault.AlreadyExists) {
		return err
	}
	// A store may report a failure after it has saved the file.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	stored, readErr := s.FS.ReadFile(ctx, path)
	if readErr == nil && bytes.Equal(stored, data) {
		return nil
	}
	return err
}
