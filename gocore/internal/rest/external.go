package rest

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// external is the versions.Versions of an external table. The server keeps its name and its main branch's schema, and
// files keep everything else, for Java too.
type external struct{ *table }

// LatestSchema takes the files' schema where it is the newer, since clients that know nothing of the catalog may
// change an external table too.
func (e external) LatestSchema(ctx context.Context, branch string) (*spec.Schema, error) {
	stored, err := e.files.Versions().LatestSchema(ctx, branch)
	if branch != meta.MainBranch {
		if err := e.confirm(ctx); err != nil {
			return nil, err
		}
		return stored, err
	}
	if err != nil && !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	known, err := e.serverSchema(ctx, branch)
	if err == nil && stored != nil && stored.ID > known.ID {
		return stored, nil
	}
	return known, err
}

func (e external) LatestSnapshot(ctx context.Context, branch string) (*spec.Snapshot, error) {
	return e.files.Versions().LatestSnapshot(ctx, branch)
}

func (e external) Publish(ctx context.Context, branch string, proposal *versions.Proposal) (bool, error) {
	return e.files.Versions().Publish(ctx, branch, proposal)
}

func (e external) Branches(ctx context.Context) ([]string, error) { return e.files.Branches(ctx) }

func (e external) Alter(ctx context.Context, branch string, alteration versions.Alteration) error {
	if branch == meta.MainBranch {
		return e.alter(ctx, e, branch, alteration)
	}
	if err := e.confirm(ctx); err != nil {
		return err
	}
	return e.files.Versions().Alter(ctx, branch, alteration)
}
