package write

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// CommitOptions are what any write may say about its commit. The zero value says nothing.
type CommitOptions struct {
	// ID makes the write safe to repeat: if a snapshot has it, nothing is committed, and the result has that snapshot's
	// id. A user's identifiers must rise. The promise lasts for as long as the snapshot is kept.
	ID *commit.ID `json:"id,omitempty"`
	// Properties are stored in the snapshot.
	Properties map[string]string `json:"properties,omitempty"`
	// IfSnapshot fails the write with fault.CommitConflict unless the table still has just the rows that a scan of this
	// snapshot gives, or for 0 none.
	IfSnapshot *int64 `json:"if_snapshot,omitempty"`
}

// ownProperties starts the names of the snapshot properties that this client sets.
const ownProperties = "paimon_go."

// check refuses options, which may be nil, that make no sense.
func (o *CommitOptions) check() error {
	switch {
	case o == nil:
		return nil
	case o.ID != nil && (strings.TrimSpace(o.ID.User) == "" || o.ID.Identifier < 0):
		return fault.InvalidArgument.Errorf("commit_id needs a name that is not blank, and a number that is 0 or more")
	case o.IfSnapshot != nil && *o.IfSnapshot < 0:
		return fault.InvalidArgument.Errorf("if_snapshot is %d; it must be a snapshot's id, or 0 for none", *o.IfSnapshot)
	}
	for name := range o.Properties {
		if name == "" || strings.HasPrefix(name, ownProperties) || strings.HasPrefix(name, "sequence.generation.") {
			return fault.InvalidArgument.Errorf("the name %q is empty or reserved; give the property another", name)
		}
	}
	return nil
}

// stamp gives a change what the options, which may be nil, put in its snapshot.
func (o *CommitOptions) stamp(change *commit.Change) {
	if o == nil {
		return
	}
	change.ID = o.ID
	if len(o.Properties) > 0 {
		own := change.Properties
		change.Properties = maps.Clone(o.Properties)
		maps.Copy(change.Properties, own)
	}
}

// requireOptions returns what the request's options require. A repeat is noticed first, since it has changed the rows.
func (w *writer) requireOptions() commit.Requirement {
	var requirements []commit.Requirement
	if o := w.request.Commit; o != nil && o.ID != nil {
		requirements = append(requirements, w.requireNewID(*o.ID))
	}
	if o := w.request.Commit; o != nil && o.IfSnapshot != nil {
		requirements = append(requirements, w.requireRowsOf(*o.IfSnapshot, nil, w.compactor.HidesLevel0()))
	}
	return func(ctx context.Context, latest *commit.State) error {
		_, err := commit.Fixed(nil).Requiring(requirements...)(ctx, latest)
		return err
	}
}

// requireNewID requires that no snapshot has an id, or a higher one of the same user.
func (w *writer) requireNewID(id commit.ID) commit.Requirement {
	var searched int64
	return func(ctx context.Context, latest *commit.State) error {
		var first, higher *spec.Snapshot
		err := w.eachSnapshotBack(ctx, latest.ID(), searched, func(s *spec.Snapshot) bool {
			switch {
			case s.CommitUser != id.User:
				return true
			case s.CommitIdentifier > id.Identifier:
				higher = s
				return true
			case s.CommitIdentifier == id.Identifier:
				// Java gives the compaction after a write the same id.
				first = s
				return s.CommitKind == spec.Compact
			default:
				return false
			}
		})
		switch {
		case err != nil:
			return err
		case first != nil:
			return &publishedBefore{first.ID}
		case higher != nil:
			return fault.InvalidArgument.Errorf("no snapshot of %s has the commit_id (%q, %d), and snapshot %d has the "+
				"higher number %d, so it is unknown whether this is a repeat; nothing was committed, so look at the table, "+
				"and give a higher number if its rows are missing",
				w.store, id.User, id.Identifier, higher.ID, higher.CommitIdentifier)
		}
		searched = latest.ID()
		return nil
	}
}

// requireRowsOf requires that the committed rows that pass a filter, which may be nil, are those that were read from a
// snapshot. withoutLevel0 says that the read did not see that level.
func (w *writer) requireRowsOf(id int64, filter *predicate.Filter, withoutLevel0 bool) commit.Requirement {
	// checked is the last snapshot that was found to have those rows, once there is one.
	checked, isChecked := id, false
	return func(ctx context.Context, latest *commit.State) error {
		hidesRows := !isChecked && withoutLevel0
		mayLackRows := hidesRows || (!isChecked && w.totalBuckets == manifest.PostponeBucket)
		if latest.ID() == checked && !mayLackRows {
			return nil
		}
		differ, err := w.snapshotsDiffer(ctx, checked, latest.ID(), filter, hidesRows)
		switch {
		case errors.Is(err, fault.NotFound):
			return fault.CommitConflict.Errorf("%s does not have snapshot %d, whose rows the write depends on, so nothing "+
				"was committed; read the table again", w.store, id)
		case err != nil:
			return err
		case differ && latest.ID() == id:
			return fault.CommitConflict.Errorf("snapshot %d of %s has committed rows that scans do not show before %s, so "+
				"nothing was committed; read the table again after that", id, w.store, advice.Compact)
		case differ:
			return fault.CommitConflict.Errorf("the rows of %s in snapshot %d are not those of snapshot %d, so nothing was "+
				"committed; read the table again", w.store, latest.ID(), id)
		}
		checked, isChecked = latest.ID(), true
		return nil
	}
}

// snapshotsDiffer reports whether two snapshots have different rows, the earlier perhaps without those of level 0.
func (w *writer) snapshotsDiffer(
	ctx context.Context, earlier, later int64, filter *predicate.Filter, withoutLevel0 bool,
) (bool, error) {
	var sides [2]commit.Partition
	for i, id := range []int64{earlier, later} {
		state, err := w.committer.At(ctx, commit.Scope{All: true}, id)
		if err != nil {
			return false, err
		}
		sides[i] = partitions(state.Partitions).all()
	}
	if withoutLevel0 {
		sides[0].Files = slices.DeleteFunc(sides[0].Files, isOnLevel0)
	}
	// What changed may be a column that was added meanwhile.
	schema, err := w.store.LatestSchema(ctx)
	if err != nil {
		return false, err
	}
	bound, err := predicate.Bind(filter, schema.Fields)
	if err != nil {
		// It names a column that the table does not have, so any row may be one that it passed.
		bound = nil
	}
	r := keyReader{w.store, schema}
	// No read has seen a postponed row.
	if waits, err := r.hasPostponed(ctx, sides[1].Files, bound); waits || err != nil {
		return waits, err
	}
	sides[0].Files = withoutPostponed(sides[0].Files)
	return r.rowsDiffer(ctx, bound, sides[0], sides[1])
}
