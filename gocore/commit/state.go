package commit

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Scope chooses the partitions that a change depends on. Its zero value chooses none.
type Scope struct {
	// Partitions has the values of each partition, under the row that binaryrow.Encode makes of them.
	Partitions map[binaryrow.Row][]types.Value
	// Where adds the partitions that pass a condition, and All every partition.
	Where *predicate.Predicate
	All   bool
	// Recent allows a State that is Partial, if only Partitions chooses any.
	Recent bool
}

// Holds reports whether the scope has the partition with that row and those values of the fields.
func (s Scope) Holds(fields []types.Field, row binaryrow.Row, values []types.Value) (bool, error) {
	if _, listed := s.Partitions[row]; listed || s.All || s.Where == nil {
		return listed || s.All, nil
	}
	return s.Where.Matches(func(id int) types.Value { return values[types.IndexOfID(fields, id)] })
}

func (s Scope) allowsPartial() bool { return s.Recent && !s.All && s.Where == nil }

// covers reports whether a state has all that a scope asks for.
func (s *State) covers(scope Scope) bool {
	if s.scope.All {
		return true
	}
	for row := range scope.Partitions {
		if _, listed := s.scope.Partitions[row]; !listed {
			return false
		}
	}
	return !scope.All && scope.Where == nil && (!s.Partial || scope.Recent)
}

// mayMeet reports whether a manifest with these statistics may have entries in scope.
func (s Scope) mayMeet(fields []types.Field, stats manifest.Stats) bool {
	low, lowErr := stats.Min.Decode(fields)
	high, highErr := stats.Max.Decode(fields)
	if s.All || lowErr != nil || highErr != nil || len(stats.NullCounts) != len(fields) {
		return s.All || s.Where != nil || len(s.Partitions) > 0
	}
	within := func(values []types.Value) bool {
		for i, value := range values {
			switch {
			case value == nil && stats.NullCounts[i] == 0:
				return false
			case value == nil, low[i] == nil, high[i] == nil:
			case types.Compare(value, low[i]) < 0, types.Compare(value, high[i]) > 0:
				return false
			}
		}
		return true
	}
	for _, values := range s.Partitions {
		if within(values) {
			return true
		}
	}
	return s.Where != nil && s.Where.MayMatch(func(id int) types.Bounds {
		i := types.IndexOfID(fields, id)
		return types.Bounds{Min: low[i], Max: high[i], NoNulls: stats.NullCounts[i] == 0}
	})
}

// State is what one snapshot holds of some partitions.
type State struct {
	// Snapshot is nil before the first commit.
	Snapshot *spec.Snapshot
	// Partitions is keyed as in Scope, whatever bytes another client chose for the same values. It lacks those
	// that are empty, and may have more than was asked for.
	Partitions map[binaryrow.Row]*Partition
	// Partial says that a partition has only its recent files, and at least one. Only then is NextSequence set, which
	// lies above the sequence numbers of the others too.
	Partial      bool
	NextSequence int64

	scope     Scope
	manifests []manifest.Meta
	indexes   []manifest.IndexEntry
	// nextSequence lies above every sequence number in the snapshot, or is nil if no such number is known.
	nextSequence *int64
}

// Partition is the live files of one partition.
type Partition struct {
	Values  []types.Value
	Files   []manifest.Entry
	Indexes []manifest.IndexEntry
}

// ID returns the snapshot's id, or 0.
func (s *State) ID() int64 {
	if s.Snapshot == nil {
		return 0
	}
	return s.Snapshot.ID
}

// Partition returns a partition that is in scope, even an empty one.
func (s *State) Partition(row binaryrow.Row) *Partition {
	if p := s.Partitions[row]; p != nil {
		return p
	}
	return &Partition{}
}

// Latest returns the newest snapshot's state. If known, which may be nil, is still that, it reads no manifest.
func (c *Committer) Latest(ctx context.Context, scope Scope, known *State) (*State, error) {
	var notFound error
	for failed := int64(-1); ; {
		snapshot, err := c.store.LatestSnapshot(ctx)
		if err != nil {
			return nil, err
		}
		switch {
		case snapshot == nil:
			return c.Of(ctx, scope, nil)
		case snapshot.ID == failed:
			return nil, notFound
		case known != nil && known.ID() == snapshot.ID && bytes.Equal(known.Snapshot.Raw, snapshot.Raw) &&
			known.covers(scope):
			return known, nil
		}
		state, err := c.Of(ctx, scope, snapshot)
		if !errors.Is(err, fault.NotFound) {
			return state, err
		}
		// Others may commit, and expire this snapshot, while it is read.
		failed, notFound = snapshot.ID, err
		look.End(ctx)
	}
}

// At returns the state of one snapshot, or for 0 that before the first.
func (c *Committer) At(ctx context.Context, scope Scope, id int64) (state *State, err error) {
	if id == 0 {
		return c.Of(ctx, scope, nil)
	}
	snapshot, err := c.store.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	return c.Of(ctx, scope, snapshot)
}

// Of returns the state of a snapshot that may be known only from a tag, or for nil that before the first.
func (c *Committer) Of(ctx context.Context, scope Scope, snapshot *spec.Snapshot) (*State, error) {
	state := &State{Snapshot: snapshot, Partitions: map[binaryrow.Row]*Partition{}, scope: scope}
	if snapshot == nil {
		state.nextSequence = new(int64)
		return state, nil
	}
	return state, c.load(ctx, state)
}

func (c *Committer) load(ctx context.Context, s *State) (err error) {
	s.manifests, err = c.store.DataManifests(ctx, s.Snapshot)
	if err != nil {
		return err
	}
	s.manifests = slices.DeleteFunc(s.manifests, c.isLost)
	s.indexes, err = c.store.IndexManifest(ctx, s.Snapshot.IndexManifest)
	if err != nil {
		return err
	}
	if err := checkIndexes(c.schema, s.indexes); err != nil {
		return err
	}
	if next, isRecorded := operation.Count(s.Snapshot, operation.NextSequence); isRecorded && c.lost == nil {
		s.nextSequence = &next
	}
	fields := c.schema.PartitionFields()
	wanted := slices.DeleteFunc(slices.Clone(s.manifests), func(m manifest.Meta) bool {
		return !s.scope.mayMeet(fields, m.PartitionStats)
	})
	if s.scope.allowsPartial() {
		suffices, err := c.loadRecent(ctx, s, wanted)
		if suffices || err != nil {
			return err
		}
	}
	return c.loadFiles(ctx, s, wanted)
}

// loadFiles gives a state the live files in scope of some of its manifests, and the indexes.
func (c *Committer) loadFiles(ctx context.Context, s *State, metas []manifest.Meta) error {
	fields := c.schema.PartitionFields()
	found := map[binaryrow.Row]*Partition{}
	var damage error
	find := func(stored binaryrow.Row) *Partition {
		p, seen := found[stored]
		if !seen && damage == nil {
			p, damage = s.partitionFor(fields, stored)
			found[stored] = p
		}
		return p
	}
	var nextSequence int64
	files, err := c.store.LiveFiles(ctx, metas, func(e *manifest.Entry) bool {
		nextSequence = max(nextSequence, e.File.MaxSequence+1)
		return find(e.Bucket.Partition) != nil
	})
	if err != nil {
		return err
	}
	if len(metas) == len(s.manifests) {
		s.nextSequence = &nextSequence
	}
	for _, file := range files {
		p := find(file.Bucket.Partition)
		p.Files = append(p.Files, file)
	}
	for _, index := range s.indexes {
		if p := find(index.Bucket.Partition); p != nil {
			p.Indexes = append(p.Indexes, index)
		}
	}
	return fault.Damaged("a manifest of "+c.store.String(), damage)
}

// partitionFor returns the partition that a manifest spells so, or nil if it is out of scope.
func (s *State) partitionFor(fields []types.Field, stored binaryrow.Row) (*Partition, error) {
	values, err := stored.Decode(fields)
	if err != nil {
		return nil, err
	}
	row, err := binaryrow.Encode(fields, values)
	if err != nil {
		return nil, err
	}
	if holds, err := s.scope.Holds(fields, row, values); !holds || err != nil {
		return nil, err
	}
	if s.Partitions[row] == nil {
		s.Partitions[row] = &Partition{Values: values}
	}
	return s.Partitions[row], nil
}
