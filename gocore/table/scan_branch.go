package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Under scan.fallback-branch and scan.primary-branch, each partition comes whole from one of two branches. The other
// branch has a Scan of its own, since its key and options may differ. This file pins it, and scan_branch_read.go reads.

// otherBranch is the part of a pin that belongs to the other branch.
type otherBranch struct {
	Name string
	// IsPrimary says that its partitions hide those of the scan's own branch, and not the reverse.
	IsPrimary                bool `json:",omitempty"`
	SchemaID, LatestSchemaID int64
	Snapshot                 *spec.Snapshot `json:",omitempty"`
	Range                    *audit.Range   `json:",omitempty"`
}

// branchOption returns the option that names the other branch, if the view heeds it, and that name.
func (s *Scan) branchOption() (named option.Of[string], name string) {
	if !s.showsPartitions() {
		return named, ""
	}
	for _, named := range []option.Of[string]{option.FallbackBranch, option.PrimaryBranch} {
		if name := strings.TrimSpace(named.In(s.table.store.Options(s.latest))); name != "" {
			return named, name
		}
	}
	return named, ""
}

// storeOf returns a branch of the scan's table. Its number of buckets is its own.
func (s *Scan) storeOf(branch string) *meta.Store {
	store := s.table.store.OnBranch(branch)
	store.Dynamic = maps.Clone(store.Dynamic)
	delete(store.Dynamic, option.Bucket.Key)
	return store
}

// pinOtherBranch chooses what is read of the other branch, if there is one. The scan's own history is pinned already.
func (s *Scan) pinOtherBranch(ctx context.Context, request scan.Request) error {
	named, name := s.branchOption()
	if name == "" || name == s.table.store.Branch {
		return nil
	}
	if s.comparesStates() {
		fault.Warn(ctx, "these are the changes of the branch %s alone; its scans also take partitions from %s, under %s",
			s.table.store.Branch, name, named.Key)
		return nil
	}
	if err := meta.CheckName("branch", name); err != nil {
		return err
	}
	store := s.storeOf(name)
	latest, err := store.LatestSchema(ctx)
	if errors.Is(err, fault.NotFound) {
		fault.Warn(ctx, "%s has no branch %q, which %s names, so it is read alone", s.table.store, name, named.Key)
		return nil
	}
	if err != nil {
		return err
	}
	s.pin.Other = &otherBranch{Name: name, IsPrimary: named.Key == option.PrimaryBranch.Key, LatestSchemaID: latest.ID}
	err = s.pinOtherHistory(ctx, store, latest, request)
	if err == nil {
		err = s.pinOtherSchema(ctx, store, latest)
	}
	if err != nil {
		return fmt.Errorf("%w; to read without the branch %s, set %s to \"\" for this read", err, name, named.Key)
	}
	return nil
}

// pinOtherHistory applies the scan's selector to the other branch, as Java does. Only a snapshot id is translated.
func (s *Scan) pinOtherHistory(
	ctx context.Context, store *meta.Store, latest *spec.Schema, request scan.Request,
) (err error) {
	other, options := s.pin.Other, store.Options(latest)
	selector, err := scan.Select(ctx, s.table.store, s.latest.Options, request)
	if err != nil {
		return err
	}
	ids, err := store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	switch at := selector.At; {
	case len(ids) == 0 && s.pin.Range != nil:
		other.Range = &audit.Range{Mode: s.pin.Range.Mode}
	case len(ids) == 0:
	case s.pin.Range != nil:
		other.Range, err = audit.Resolve(ctx, store, options, *selector.Between, request.Mode)
	case at.Snapshot != nil:
		other.Snapshot, err = scan.CurrentAt(ctx, ids, s.pin.Snapshot.TimeMillis, store.Snapshot)
		if other.Snapshot == nil && err == nil {
			other.Snapshot, err = scan.Travel(ctx, store, scan.Bound{Snapshot: new(int64(1))})
		}
	case at.IsOpen():
		other.Snapshot, err = scan.Current(ctx, store, options)
	default:
		other.Snapshot, err = scan.Travel(ctx, store, at)
	}
	return err
}

// pinOtherSchema chooses a schema of the other branch that has the scan's columns.
func (s *Scan) pinOtherSchema(ctx context.Context, store *meta.Store, latest *spec.Schema) error {
	own, err := s.table.store.SchemaCache(s.latest)(ctx, s.pin.SchemaID)
	if err != nil {
		return err
	}
	chosen := latest
	if snapshot := s.pin.Other.Snapshot; !haveSameColumns(own, chosen) && !s.pin.Latest && snapshot != nil {
		chosen, err = store.Schema(ctx, snapshot.SchemaID)
		if err != nil {
			return err
		}
	}
	if !haveSameColumns(own, chosen) {
		return fault.InvalidArgument.Errorf("%s and %s differ in their columns or partition keys, so they cannot be read "+
			"as one table", s.table.store, store)
	}
	s.pin.Other.SchemaID = chosen.ID
	return nil
}

func haveSameColumns(a, b *spec.Schema) bool {
	same := func(a, b types.Field) bool { return a.Name == b.Name && a.Type.SameValues(b.Type) }
	return slices.EqualFunc(a.Fields, b.Fields, same) && slices.Equal(a.PartitionKeys, b.PartitionKeys)
}

// prepareOther makes the scan of the other branch, and lets a column be null that may be so there.
func (s *Scan) prepareOther(ctx context.Context) (err error) {
	pinned := s.pin.Other
	store := s.storeOf(pinned.Name)
	s.other = &Scan{table: &Table{store: store, activity: s.table.activity}, pin: pin{
		View: s.pin.View, SchemaID: pinned.SchemaID, LatestSchemaID: pinned.LatestSchemaID,
		Snapshot: pinned.Snapshot, Range: pinned.Range, CommitInfo: s.pin.CommitInfo,
	}}
	s.other.latest, err = store.Schema(ctx, pinned.LatestSchemaID)
	if err != nil {
		return err
	}
	if err := s.other.checkAccess(ctx); err != nil {
		return err
	}
	if s.access != nil || s.other.access != nil {
		return s.refuseTwoBranches(option.QueryAuth.Key)
	}
	if err := s.other.bindView(ctx); err != nil {
		return err
	}
	if !slices.Equal(types.Names(s.fields), types.Names(s.other.fields)) {
		return s.refuseTwoBranches(option.ReadSequence.Key + " on one of them")
	}
	s.fields = slices.Clone(s.fields)
	for i, theirs := range s.other.fields {
		if !theirs.Type.NotNull {
			s.fields[i].Type = s.fields[i].Type.Nullable()
		}
	}
	return s.bind()
}

func (s *Scan) refuseTwoBranches(obstacle string) error {
	named, name := s.branchOption()
	return fault.Unsupported.Errorf("reading two branches as one is not supported with %s; to read without the branch "+
		"%s, set %s to \"\" for this read", obstacle, name, named.Key)
}
