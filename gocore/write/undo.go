package write

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/dml"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Undo describes a restore or a revert, or in a dry run what it would do.
type Undo struct {
	// Result is nil in a dry run, and has no snapshot if nothing had to change.
	Result *Result `json:"-"`
	// Target is the snapshot that is restored, or the commit that is taken back.
	Target int64 `json:"target"`
	// Inserted, Updated and Deleted count rows. A restore that reuses files counts them only in a dry run.
	Inserted int64 `json:"inserted"`
	Updated  int64 `json:"updated"`
	Deleted  int64 `json:"deleted"`
	// ReusesFiles says that no row is written to a data file.
	ReusesFiles bool `json:"reuses_files"`
	// Conflicts counts the keys, or in an append table the rows, that a revert finds changed again. ConflictKeys
	// names the first few, each as a filter.
	Conflicts    int64    `json:"conflicts"`
	ConflictKeys []string `json:"conflict_keys"`
	// DroppedColumns are those that the target had and the table lacks. They do not come back.
	DroppedColumns []string `json:"dropped_columns"`
}

// Restore commits what makes the table read as a scan of a snapshot does, in the columns that it has now. With a
// condition it does so only for the rows that pass it then or now.
//
// After any error but fault.CommitStateUnknown, nothing was committed.
func Restore(
	ctx context.Context, store *meta.Store, target *spec.Snapshot, where Condition, dryRun bool,
) (_ *Undo, err error) {
	defer fault.Recover(&err)
	isWhole := where == Condition{}
	if isWhole {
		undo, err := restoreFiles(ctx, store, target, dryRun)
		if !errors.Is(err, errMustCopy) {
			return undo, err
		}
	}
	return undoRows(ctx, store, operation.Restore, dryRun, func(ctx context.Context, u *rowUndo) (err error) {
		u.where, err = dml.SelectorOf(ctx, where, u.schema.Fields)
		if err != nil {
			return err
		}
		u.wanted, err = u.shownBy(ctx, target, u.undo)
		u.unwanted = u.now
		if isWhole {
			u.record(operation.RestoredSnapshot)
		}
		return err
	})
}

// ConflictPolicy says what a revert does about a key that was changed again after its commit.
type ConflictPolicy string

// The policies.
const (
	RefuseConflicts ConflictPolicy = "error"
	SkipConflicts   ConflictPolicy = "skip"
)

// Revert commits what takes back one commit, and keeps the later ones. id may also be that of the compaction which
// made a single write show. A dry run reports the conflicts under either policy.
//
// After any error but fault.CommitStateUnknown, nothing was committed.
func Revert(ctx context.Context, store *meta.Store, id int64, onConflict ConflictPolicy, dryRun bool) (*Undo, error) {
	if onConflict != RefuseConflicts && onConflict != SkipConflicts {
		return nil, fault.InvalidArgument.Errorf("on_conflict is %q; it must be error or skip", onConflict)
	}
	undo, err := undoRows(ctx, store, operation.Revert, dryRun, func(ctx context.Context, u *rowUndo) error {
		u.reverts, u.refusesConflicts = true, onConflict == RefuseConflicts && !dryRun
		return u.aimAtCommit(ctx, id)
	})
	if err == nil && undo.Conflicts > 0 && !dryRun {
		fault.Warn(ctx, "what has changed again since snapshot %d was left alone: %s", undo.Target, undo.spellConflicts())
	}
	return undo, err
}

// mostNamedConflicts bounds Undo.ConflictKeys.
const mostNamedConflicts = 20

func (u *Undo) spellConflicts() string {
	text := strings.Join(u.ConflictKeys, "; ")
	if more := u.Conflicts - int64(len(u.ConflictKeys)); more > 0 {
		text += "; and " + strconv.FormatInt(more, 10) + " more"
	}
	return text
}

func newUndo() *Undo { return &Undo{ConflictKeys: []string{}, DroppedColumns: []string{}} }

func (u *Undo) warnOfDroppedColumns(ctx context.Context) {
	if len(u.DroppedColumns) > 0 {
		fault.Warn(ctx, "the columns %q have been dropped since snapshot %d, and stay so; a scan of that snapshot has them",
			u.DroppedColumns, u.Target)
	}
}

// rowUndo is one run of a restore or a revert that writes rows. Where the unwanted version differs from the wanted one,
// it gives the table the wanted rows. In a restore, the unwanted version is the table as it is now.
type rowUndo struct {
	*draft
	undo                  *Undo
	now, unwanted, wanted version
	// where narrows a restore.
	where dml.Selector
	// reverted is the commit that changed the rows, and later are those after it.
	reverted                          *spec.Snapshot
	later                             []*spec.Snapshot
	reverts, refusesConflicts, dryRun bool
}

// undoRows runs a rowUndo as the only statement of a transaction. aim chooses its versions.
func undoRows(
	ctx context.Context, store *meta.Store, name string, dryRun bool, aim func(context.Context, *rowUndo) error,
) (*Undo, error) {
	var undo *Undo
	run := func(ctx context.Context, d *draft) error {
		undo = newUndo()
		u := &rowUndo{draft: d, undo: undo, now: version{d.schema, d.kept.clone()}, dryRun: dryRun}
		if err := aim(ctx, u); err != nil {
			return err
		}
		var err error
		if d.engine == nil {
			err = u.undoAppended(ctx)
		} else {
			err = u.undoKeyed(ctx)
		}
		d.counts.inserted, d.counts.updated, d.counts.deleted = undo.Inserted, undo.Updated, undo.Deleted
		return err
	}
	if dryRun {
		if err := checkNothingPostponed(ctx, store); err != nil {
			return nil, err
		}
	}
	tx := &Transaction{store: store}
	defer tx.Abandon(ctx)
	if err := tx.add(ctx, statement{name: name, run: run}); err != nil || dryRun {
		return undo, err
	}
	result, err := tx.Commit(ctx)
	if err != nil {
		return nil, err
	}
	undo.Result = result
	undo.warnOfDroppedColumns(ctx)
	return undo, nil
}

// checkNothingPostponed keeps a dry run from committing: a draft begins by placing the rows of postponed buckets.
func checkNothingPostponed(ctx context.Context, store *meta.Store) error {
	w, err := open(ctx, store, Request{Operation: Append})
	if err != nil || w.totalBuckets != manifest.PostponeBucket {
		return err
	}
	latest, err := w.committer.Latest(ctx, commit.Scope{All: true}, nil)
	if err != nil || !hasAny(latest, isPostponed) {
		return err
	}
	return fault.Unsupported.Errorf("%s has rows in postponed buckets, which a dry run cannot read; run %s first",
		store, advice.Compact)
}

// record has the commit name the undo's target in a property.
func (u *rowUndo) record(property string) {
	u.request.Commit = &CommitOptions{Properties: map[string]string{property: strconv.FormatInt(u.undo.Target, 10)}}
}

// checkConflicts is called once they have been counted, and before anything is written.
func (u *rowUndo) checkConflicts() error {
	if u.undo.Conflicts == 0 || !u.refusesConflicts {
		return nil
	}
	return fault.CommitConflict.Errorf("rows that snapshot %d of %s wrote have changed again since, so nothing was "+
		`reverted: %s. To take back the rest, set on_conflict to "skip"`, u.undo.Target, u.store, u.undo.spellConflicts())
}

// droppedSince returns the columns of an older schema that the writer's lacks.
func (w *writer) droppedSince(old *spec.Schema) []types.Field {
	return slices.DeleteFunc(slices.Clone(old.Fields), func(field types.Field) bool {
		return types.IndexOfID(w.schema.Fields, field.ID) >= 0
	})
}

// requireSamePartitions requires that some partitions have just the files that they had in the base.
func (d *draft) requireSamePartitions(touched partitions) commit.Requirement {
	return func(_ context.Context, latest *commit.State) error {
		for row := range touched {
			if !sameFiles(*d.base.Partition(row), *latest.Partition(row)) {
				return errOvertaken
			}
		}
		return nil
	}
}
