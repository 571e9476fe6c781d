package write

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/look"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// crossPartition is what a writer needs where the buckets are dynamic, and a partition column is outside the primary
// key. No index says where a key lies there. So rows wait in the backlog, and are placed a round at a time: the round's
// keys are looked up in the table, and then each row goes where Java would send it.
//
// The rows are kept as they came until the commit. If another writer has meanwhile added, moved or removed one of their
// keys, all are placed again. So no key ends in two buckets.
type crossPartition struct {
	// placed has the backlogs whose rows are in the writer's files, and placedOn the state for which that is right.
	placed   []*backlog
	placedOn *commit.State
	// draft, unless nil, is the files of a transaction, which stand in for those of the writer's state.
	draft partitions
	// forgetsBefore is the time, in milliseconds, before which a bucket's keys are not looked up.
	forgetsBefore int64
	readers       int
}

// keysCrossPartitions reports whether a key has one row in the whole table, whatever its partition.
func keysCrossPartitions(schema *spec.Schema) bool {
	isOutside := func(name string) bool { return !slices.Contains(schema.PrimaryKeys, name) }
	return schema.HasPrimaryKey() && option.Bucket.In(schema.Options) == -1 &&
		slices.ContainsFunc(schema.PartitionKeys, isOutside)
}

// identityNames returns the columns that tell the rows of a primary-key table apart.
func (w *writer) identityNames() []string {
	names := slices.Clone(w.schema.PrimaryKeys)
	for _, name := range w.schema.PartitionKeys {
		if w.cross == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// movesRow reports whether a row has to leave its place when the column at a position changes.
func (w *writer) movesRow(at int) bool {
	name := w.schema.Fields[at].Name
	return slices.Contains(w.schema.PrimaryKeys, name) || slices.Contains(w.schema.PartitionKeys, name)
}

func (w *writer) startCrossPartition(r *spec.OptionReader) {
	w.cross = &crossPartition{readers: min(max(int(option.KeyIndexParallelism.Get(r)), 1), parallel.CPUs())}
	w.backlog, w.scope.All = &backlog{}, true
	if option.KeyIndexLifetime.IsSet(w.store.Options(w.schema)) && w.request.Operation != Delete {
		w.cross.forgetsBefore = time.Now().Add(-option.KeyIndexLifetime.Get(r)).UnixMilli()
	}
}

// placeBacklog gives buckets to the rows that wait for them.
func (w *writer) placeBacklog(ctx context.Context) error {
	waiting := w.backlog
	if waiting.isEmpty() {
		return nil
	}
	if w.state == nil {
		if err := w.refresh(ctx, true); err != nil {
			return err
		}
	}
	waiting.moveToHeap()
	w.backlog, w.cross.placed = &backlog{}, append(w.cross.placed, waiting)
	w.cross.placedOn = w.state
	if err := w.placeAgainIfExpired(ctx, w.placeRows(ctx, waiting)); err != nil {
		return err
	}
	var memory int64
	for _, b := range slices.Backward(w.cross.placed) {
		memory += b.memory()
		if memory <= w.backlogBytes() {
			continue
		}
		if err := w.spill(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

// placeAgainIfExpired deals with the error of placing rows, if it says that w.state expired while it was read.
func (w *writer) placeAgainIfExpired(ctx context.Context, err error) error {
	for errors.Is(err, fault.NotFound) {
		read := w.state.ID()
		look.End(ctx)
		refreshErr := w.refresh(ctx, true)
		if refreshErr != nil || w.state.ID() == read {
			break
		}
		err = w.placeAgain(ctx)
	}
	return err
}

// placeAgain drops the writer's files, and places all its rows on top of w.state.
func (w *writer) placeAgain(ctx context.Context) error {
	w.release()
	for _, p := range w.partitions {
		w.dropFiles(ctx, p.inOrder())
		p.targets = nil
	}
	w.change, w.cross.placedOn = nil, w.state
	for _, b := range w.cross.placed {
		if err := w.placeRows(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

// catchUpPlaces places the rows again if w.state has one of their keys elsewhere than the state that they were put on.
func (w *writer) catchUpPlaces(ctx context.Context) error {
	moved, err := w.anyKeyMoved(ctx, w.state)
	switch {
	case err != nil || !moved:
		return err
	case w.request.ReadAt != nil && w.replaced == nil:
		return w.overtaken(*w.request.ReadAt, w.state)
	default:
		return w.placeAgainIfExpired(ctx, w.placeAgain(ctx))
	}
}

// requireSamePlaces is the commit.Requirement of a transaction, which runs again where a write would place again.
func (w *writer) requireSamePlaces(ctx context.Context, latest *commit.State) error {
	moved, err := w.anyKeyMoved(ctx, latest)
	if moved {
		return errOvertaken
	}
	return err
}

// anyKeyMoved reports whether a later state may have one of the placed keys in other buckets. It reads only the buckets
// that have changed. If none has moved, the rows count as placed on that state.
func (w *writer) anyKeyMoved(ctx context.Context, later *commit.State) (bool, error) {
	if w.cross == nil || w.cross.placedOn == nil || w.cross.placedOn == later {
		return false, nil
	}
	before, beforeErr := w.outsideOverwrites(w.cross.placedOn.Partitions)
	after, afterErr := w.outsideOverwrites(later.Partitions)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return false, err
	}
	changed := map[manifest.Bucket]bool{}
	for _, e := range slices.Concat(onlyIn(before, after), onlyIn(after, before)) {
		changed[e.Bucket] = true
	}
	isUnchanged := func(e manifest.Entry) bool { return !changed[e.Bucket] }
	before.Files, after.Files = slices.DeleteFunc(before.Files, isUnchanged), slices.DeleteFunc(after.Files, isUnchanged)
	for i := 0; len(changed) > 0 && i < len(w.cross.placed); i++ {
		err := w.compareHomes(ctx, w.cross.placed[i], before, after)
		if errors.Is(err, errKeyMoved) || errors.Is(err, fault.NotFound) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	w.cross.placedOn = later
	return false, nil
}

// outsideOverwrites returns copies of the entries of the partitions that the commit does not replace.
func (w *writer) outsideOverwrites(all partitions) (commit.Partition, error) {
	kept := partitions{}
	for row, p := range all {
		isReplaced, err := anyHolds(w.replacements, row, p.Values)
		if err != nil {
			return commit.Partition{}, err
		}
		if !isReplaced {
			kept[row] = p
		}
	}
	return kept.all(), nil
}

// placedView returns the files that the table would have with what the writer has written so far.
func (w *writer) placedView() (view commit.Partition, err error) {
	if w.cross.draft != nil {
		view = w.cross.draft.all()
	} else {
		view, err = w.outsideOverwrites(w.state.Partitions)
	}
	written, _ := w.files()
	view.Files = append(view.Files, written...)
	return view, err
}

// endCrossPartition deletes the files in which rows have waited.
func (w *writer) endCrossPartition(ctx context.Context) {
	if w.cross != nil {
		w.removeSpilled(ctx, w.cross.placed...)
	}
}
