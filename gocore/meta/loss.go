package meta

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// A table that has lost its newest snapshots, or its schemas, looks like a younger table or like none. A commit would
// then reuse an id, and orphan removal would take the files of what was lost. So whatever shows that there once was
// more is believed: the hints never decide which snapshot is the latest, but they may say that it is missing.

// Hint returns the id in a family's EARLIEST or LATEST, or 0 if the file is absent or holds no id.
func (s *Store) Hint(ctx context.Context, family Family, hint string) (int64, error) {
	data, err := s.read(ctx, storage.Join(s.Dir(family), hint))
	if errors.Is(err, fault.NotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	id, err := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
	if err != nil || id < 0 {
		return 0, nil
	}
	return id, nil
}

// CheckNewest fails with fault.Corrupt if the branch has lost the snapshots after newest, which is the highest id
// that the caller found, or 0 if it found none, if a commit has noted such a loss, or if the history has two ends.
// It is for those who delete.
func (s *Store) CheckNewest(ctx context.Context, newest int64) error {
	if err := s.checkNoneAfter(ctx, newest); err != nil {
		return err
	}
	if err := s.CheckOneEnd(ctx, newest); err != nil {
		return err
	}
	return s.checkNoLossIsNoted(ctx)
}

// checkNoneAfter fails with fault.Corrupt if there is a sign of a snapshot after newest.
//
// Every writer creates a snapshot before it names it in LATEST, and a rollback lowers LATEST before it removes any.
// So a sign of a later snapshot is innocent only if the table moved while we looked, and looking again shows that.
//
// Under a catalog's server nothing is checked: the server says which snapshot is the latest, whatever the files say.
func (s *Store) checkNoneAfter(ctx context.Context, newest int64) error {
	if s.Server() != nil {
		return nil
	}
	sign, err := s.signOfSnapshotAfter(ctx, newest)
	if sign == "" || err != nil {
		return err
	}
	look.End(ctx)
	if hasMovedOn, err := s.hasSnapshot(ctx, newest+1); hasMovedOn && err == nil {
		return nil
	}
	for range 2 {
		listed, err := s.newestListed(ctx)
		if err != nil || listed != newest {
			return err
		}
		again, err := s.signOfSnapshotAfter(ctx, newest)
		if err != nil || again != sign {
			return err
		}
	}
	if newest > 0 {
		return fault.Corrupt.Errorf("%s has lost snapshots: its newest is %d, but %s; finish the copy or restore them, "+
			"or remove that file to give up the later commits", s, newest, sign)
	}
	return fault.Corrupt.Errorf("%s has lost its snapshots: it has none, but %s; finish the copy or restore %s, or %s",
		s, sign, s.Dir(Snapshots), s.lastResort())
}

// CheckNewestToRead is CheckNewest for a reader. The newest snapshot that is left is still a true state of the table,
// and the way to save its rows, so that is only warned of. An empty table in the place of a full one is refused.
func (s *Store) CheckNewestToRead(ctx context.Context, newest int64) error {
	err := s.checkNoneAfter(ctx, newest)
	if newest == 0 || err == nil || ctx.Err() != nil {
		return err
	}
	if errors.Is(err, fault.Corrupt) {
		fault.Warn(ctx, "these rows may be out of date: %v", err)
	}
	return nil
}

// LatestToRead is LatestSnapshot, and then CheckNewestToRead.
func (s *Store) LatestToRead(ctx context.Context) (*spec.Snapshot, error) {
	ctx = s.OneLook(ctx)
	latest, err := s.LatestSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.CheckNewestToRead(ctx, idOf(latest)); err != nil {
		return nil, err
	}
	return latest, nil
}

func idOf(snapshot *spec.Snapshot) int64 {
	if snapshot == nil {
		return 0
	}
	return snapshot.ID
}

// checkBuildsOn refuses to build on a parent, which may be nil, if the branch has lost the parent's schema or all of
// its snapshots. If only later snapshots are gone, someone may have rolled back by hand, so the commit notes that.
func (s *Store) checkBuildsOn(ctx context.Context, parent *spec.Snapshot, schemaID int64) error {
	if err := s.checkHasSchemaOf(parent, schemaID); err != nil {
		return err
	}
	err := s.checkNoneAfter(ctx, idOf(parent))
	switch {
	case parent != nil && errors.Is(err, fault.Corrupt):
		return s.noteLoss(ctx, parent.ID)
	case parent == nil && err == nil:
		return s.warnOfOldManifests(ctx)
	default:
		return err
	}
}

// checkAlterable is checkBuildsOn for a new schema, which depends only on whether there are snapshots, and on which
// schema the newest has. One that cannot be read is no obstacle: an option may need changing to get past it.
func (s *Store) checkAlterable(ctx context.Context) error {
	latest, err := s.LatestSnapshot(ctx)
	switch {
	case errors.Is(err, fault.Corrupt):
		return nil
	case err != nil:
		return err
	case latest == nil:
		return s.checkNoneAfter(ctx, 0)
	}
	schema, err := s.LatestSchema(ctx)
	if err != nil {
		return err
	}
	return s.checkHasSchemaOf(latest, schema.ID)
}

func (s *Store) checkHasSchemaOf(snapshot *spec.Snapshot, newestSchema int64) error {
	if snapshot == nil || snapshot.SchemaID <= newestSchema {
		return nil
	}
	return fault.Corrupt.Errorf("%s has lost schemas: its newest is %d, but snapshot %d has the schema %d; "+
		"finish the copy or restore %s", s, newestSchema, snapshot.ID, snapshot.SchemaID, s.Path(Schemas, snapshot.SchemaID))
}

func (s *Store) lastResort() string {
	if s.Branch == MainBranch {
		return "drop the table to give up its rows"
	}
	return "delete the branch to give up its rows"
}

// CheckVacant fails with fault.Corrupt if a table's directory, in which the caller found no schema, holds the rest
// of a table.
func (s *Store) CheckVacant(ctx context.Context) error {
	present, err := s.FS.ListNames(ctx, s.Root)
	if err != nil {
		return err
	}
	isOurs := func(name string) bool {
		return slices.Contains([]string{string(Snapshots), string(Tags), "branch", "manifest"}, name)
	}
	if !slices.ContainsFunc(present, isOurs) {
		return nil
	}
	sign, err := s.signOfTable(ctx)
	if sign == "" || err != nil {
		return err
	}
	// Another client may have made the table since the caller looked.
	schemas, err := s.IDs(ctx, Schemas)
	if len(schemas) > 0 || err != nil {
		return err
	}
	return fault.Corrupt.Errorf("%s has lost its schemas: it has none, but %s; finish the copy or restore %s, or %s",
		s, sign, s.Dir(Schemas), s.lastResort())
}
