package write

import (
	"context"
	"errors"
	"maps"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
)

// requirementsOf states what must still hold for a request to be committed. replaced is what it overwrites, or nil,
// and files has its rows.
func (w *writer) requirementsOf(request Request, replaced *replacement, files []manifest.Entry) []commit.Requirement {
	var requirements []commit.Requirement
	if request.OnlyAfter != nil {
		requirements = append(requirements, w.requireLatest(*request.OnlyAfter))
	}
	switch {
	case request.ReadAt == nil:
	case replaced != nil:
		requirements = append(requirements, w.requireSameFiles(*request.ReadAt, replaced))
	case w.engine != nil && len(files) > 0:
		requirements = append(requirements, w.requireSameKeys(*request.ReadAt, files))
	}
	return requirements
}

// requireLatest requires that a snapshot, or 0 for none, is still the latest.
func (w *writer) requireLatest(id int64) commit.Requirement {
	return func(_ context.Context, latest *commit.State) error {
		if latest.ID() != id {
			return w.overtaken(id, latest)
		}
		return nil
	}
}

// requireSameFiles requires that the partitions that an overwrite replaces have just the files of a snapshot.
func (w *writer) requireSameFiles(id int64, replaced *replacement) commit.Requirement {
	return func(ctx context.Context, latest *commit.State) error {
		if latest.ID() == id || !replaced.mayReplace() {
			return nil
		}
		read, err := w.committer.At(ctx, w.scope, id)
		if errors.Is(err, fault.NotFound) {
			return w.overtaken(id, latest)
		}
		if err != nil {
			return err
		}
		then, thenErr := replacedIn(read, replaced)
		now, nowErr := replacedIn(latest, replaced)
		if err := errors.Join(thenErr, nowErr); err != nil {
			return err
		}
		if !maps.Equal(identities(then), identities(now)) {
			return w.overtaken(id, latest)
		}
		return nil
	}
}

func identities(p commit.Partition) map[manifest.Identity]bool {
	set := map[manifest.Identity]bool{}
	for i := range p.Files {
		set[p.Files[i].Identity()] = true
	}
	for _, index := range p.Indexes {
		set[manifest.Identity{Bucket: index.Bucket, Name: index.Name}] = true
	}
	return set
}

// requireSameKeys requires that each key in some staged files has the row that it had in a snapshot, or still none.
func (w *writer) requireSameKeys(id int64, files []manifest.Entry) commit.Requirement {
	// Any attempt may need the files, even after their rows have been written again.
	for _, e := range files {
		w.needed[e.File.Name] = true
	}
	// checked is the last state in which the keys were found unchanged, so each attempt compares only what is new.
	var checked *commit.State
	return func(ctx context.Context, latest *commit.State) (err error) {
		if checked == nil && latest.ID() != id {
			checked, err = w.committer.At(ctx, w.scope, id)
		}
		var changed bool
		if err == nil && checked != nil && checked != latest {
			changed, err = w.anyKeyChanged(ctx, files, checked, latest)
		}
		switch {
		case errors.Is(err, fault.NotFound):
			// What was read has expired, so nobody can tell.
			return w.overtaken(id, latest)
		case err != nil:
			return err
		case changed:
			return fault.CommitConflict.Errorf("a row of %s that was read from snapshot %d has changed by snapshot %d, "+
				"so nothing was committed; scan again", w.store, id, latest.ID())
		}
		checked = latest
		return nil
	}
}

func (w *writer) overtaken(id int64, latest *commit.State) error {
	return fault.CommitConflict.Errorf("%s has moved from snapshot %d to %d, so nothing was committed; "+
		"work the rows out again", w.store, id, latest.ID())
}
