package meta

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Versions returns whoever decides the table's latest snapshot and schema: its catalog, or else its files.
func (s *Store) Versions() versions.Versions {
	if s.Catalog != nil {
		return s.Catalog.Versions
	}
	return fileVersions{s}
}

// Server returns the catalog's server that keeps the table's snapshots, or nil if files do.
func (s *Store) Server() versions.Server {
	server, _ := s.Versions().(versions.Server)
	return server
}

// hasRemoteSchema reports whether a catalog may know of a schema that has no file.
func (s *Store) hasRemoteSchema() bool { return s.Catalog != nil && s.Catalog.Warehouse == "" }

// Files returns the branch as its files alone show it, whatever its catalog knows.
func (s *Store) Files() *Store {
	other := *s
	other.Catalog = nil
	return &other
}

// LatestSchema reads the newest schema. A table or branch without one does not exist.
func (s *Store) LatestSchema(ctx context.Context) (*spec.Schema, error) {
	schema, err := s.Versions().LatestSchema(ctx, s.Branch)
	if errors.Is(err, fault.NotFound) && s.Branch == MainBranch && !s.hasRemoteSchema() {
		if lost := s.CheckVacant(ctx); errors.Is(lost, fault.Corrupt) {
			return nil, fault.Missing(fault.Table, s.Root, "%v", lost)
		}
	}
	return schema, err
}

// LatestSnapshot reads the newest snapshot, or returns nil if there is none.
func (s *Store) LatestSnapshot(ctx context.Context) (*spec.Snapshot, error) {
	if s.Server() != nil {
		return s.Server().LatestSnapshot(ctx, s.Branch)
	}
	// Any other catalog leaves this to the files, but through a store of its own, which is not Direct when this one is.
	return s.Files().Versions().LatestSnapshot(ctx, s.Branch)
}

// Branches lists the branches other than main, sorted.
func (s *Store) Branches(ctx context.Context) ([]string, error) { return s.Versions().Branches(ctx) }

// withServerNames adds to the names of a family's files those that only the server knows.
func (s *Store) withServerNames(ctx context.Context, family Family, names []string) ([]string, error) {
	server := s.Server()
	switch {
	case server != nil && family == Tags:
		tags, err := server.TagNames(ctx, s.Branch)
		if err != nil {
			return nil, err
		}
		names = append(names, tags...)
	case server != nil && family == Consumers:
		consumers, err := server.Consumers(ctx, s.Branch)
		if err != nil {
			return nil, err
		}
		names = slices.AppendSeq(names, maps.Keys(consumers))
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// upToServerLatest makes a listing of snapshot files end at the server's latest snapshot. The server is asked after
// the listing, so a file above its answer was not committed through it, and an id that the listing lacks is new.
func (s *Store) upToServerLatest(ctx context.Context, listed []int64) ([]int64, error) {
	latest, err := s.LatestSnapshot(ctx)
	if err != nil || latest == nil {
		return nil, err
	}
	ids := slices.DeleteFunc(listed, func(id int64) bool { return id > latest.ID })
	if len(ids) == 0 {
		return []int64{latest.ID}, nil
	}
	for id := ids[len(ids)-1] + 1; id <= latest.ID; id++ {
		ids = append(ids, id)
	}
	return ids, nil
}
