package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/internal/erasure"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/predicate"
)

// EraseOptions say what Erase does. The zero value previews.
type EraseOptions struct {
	// Erase turns the preview into the real thing.
	Erase bool `json:"erase"`
	// OlderThan is as in OrphanOptions: a younger orphan may be a running writer's, and stays.
	OlderThan *string `json:"older_than"`
	// ExternalPaths vouches that no other table uses data-file.external-paths, so that orphans there can go too.
	ExternalPaths bool `json:"external_paths"`
}

// Erasure is what Erase did, or in a preview would do. It holds no value of any row.
type Erasure struct {
	DryRun bool `json:"dry_run"`
	// Rows counts the current rows that go. RowsByHistory are those of them of which only another version matches.
	Rows          int64 `json:"rows"`
	RowsByHistory int64 `json:"rows_by_history"`
	// Snapshots and Changelogs are the history that goes, ascending. The erasure's own commits are not among them.
	Snapshots  []int64 `json:"snapshots"`
	Changelogs []int64 `json:"changelogs"`
	// Orphans counts the files that go although no snapshot that goes needs them.
	Orphans int64 `json:"orphans"`
	// BlockedBy is all that still holds a trace.
	BlockedBy []Blocker `json:"blocked_by"`
	// Complete says that a reading of all that is left found no trace or, in a preview, that nothing would block.
	Complete bool `json:"complete"`
	// Commits are the erasure's own.
	Commits []*commit.Result `json:"-"`
}

// Erase removes every stored version of the rows that a condition has ever matched; package internal/erasure says
// exactly which those are, and what counts as a trace of them. It takes three steps, and surveys the table anew after
// each that changed anything:
//
//  1. Commit a snapshot without the rows, and then one whose manifests describe only live files.
//  2. Expire the history up to the last snapshot or changelog that holds a trace, as far as consumers allow.
//  3. Delete the orphans that hold a trace and cannot be a running writer's, and then empty partition directories.
//
// The steps repeat while other writers bring new traces. The result is what the last survey found. Each step leaves a
// whole table, and first notes what a later run needs to go on from there.
func Erase(ctx context.Context, store *meta.Store, where *predicate.Filter, options EraseOptions) (*Erasure, error) {
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	discretion := erasure.NewDiscretion(b.Latest)
	ctx = discretion.Warnings(ctx)
	if options.ExternalPaths {
		ctx = WithExternalPaths(ctx)
	}
	r := &eraseRun{branch: b, options: options, discretion: discretion, result: &Erasure{
		DryRun: !options.Erase, Snapshots: []int64{}, Changelogs: []int64{}, BlockedBy: []Blocker{},
	}}
	if err := r.run(ctx, where); err != nil {
		return nil, discretion.Error(err)
	}
	return r.result, nil
}

// eraseRun is one call of Erase.
type eraseRun struct {
	branch     *liveness.Branch
	options    EraseOptions
	discretion erasure.Discretion
	eraser     *erasure.Eraser
	result     *Erasure

	// Each look at the table sets these anew.
	survey  *erasure.Survey
	listing *everyFile
	holds   []consumerHold
}

func (r *eraseRun) run(ctx context.Context, where *predicate.Filter) (err error) {
	if _, err := orphanCutoff(r.options.OlderThan); err != nil {
		return err
	}
	r.eraser, err = erasure.New(ctx, r.branch, where)
	if err != nil {
		return err
	}
	err = retryWhileChanged(r.branch.Store, func() (err error) {
		if err := r.look(ctx); err != nil {
			return err
		}
		r.result.Rows, r.result.RowsByHistory, err = r.survey.CurrentRows(ctx)
		return changedIfMoved(err)
	})
	if err != nil {
		return err
	}
	if !r.options.Erase {
		return r.preview(ctx)
	}
	err = r.takeSteps(ctx)
	if err == nil {
		r.judge(ctx)
	}
	closing, cancel := parallel.WithGrace(ctx)
	defer cancel()
	closeErr := r.eraser.Notes.Close(closing, r.result.Complete)
	if err != nil {
		return err
	}
	return closeErr
}

func changedIfMoved(err error) error {
	if errors.Is(err, erasure.ErrMoved) {
		return errChanged
	}
	return err
}

// look surveys the table. The listing comes first, so that a file which is committed meanwhile counts as needed.
func (r *eraseRun) look(ctx context.Context) (err error) {
	r.listing, err = listEveryFile(ctx, r.branch, r.options)
	if err != nil {
		return err
	}
	survivors := liveness.NewSurvivors(r.branch)
	if err := survivors.Update(ctx); err != nil {
		return err
	}
	if err := survivors.CheckSchemas(ctx); err != nil {
		return err
	}
	if err := r.listing.keepUnneeded(ctx, survivors); err != nil {
		return err
	}
	holders, err := survivors.List(ctx)
	if err != nil {
		return err
	}
	r.survey, err = r.eraser.Survey(ctx, holders, r.listing.strays())
	if err != nil {
		return changedIfMoved(err)
	}
	r.holds, err = consumerHolds(ctx, r.branch.Store, policy{family: meta.Snapshots, heedsConsumers: true})
	return err
}

func (r *eraseRun) takeSteps(ctx context.Context) error {
	// A writer that keeps adding matching rows would keep an erasure going for ever.
	const mostRounds = 4
	steps := []func(context.Context) (bool, error){r.commitClean, r.expireHistory, r.dropPins, r.sweep}
	for range mostRounds {
		anyChanged := false
		for _, step := range steps {
			changed, err := step(ctx)
			if err == nil && changed {
				err = retryWhileChanged(r.branch.Store, func() error { return r.look(ctx) })
			}
			if err != nil {
				return err
			}
			anyChanged = anyChanged || changed
		}
		if !anyChanged {
			break
		}
	}
	return nil
}

// note comes before each change.
func (r *eraseRun) note(ctx context.Context) error {
	if err := r.eraser.Notes.TakeOver(ctx); err != nil {
		return err
	}
	return r.survey.Note(ctx)
}

func (r *eraseRun) latestID() int64 {
	if r.survey.Latest == nil {
		return 0
	}
	return r.survey.Latest.ID
}

// commitClean makes the latest snapshot one without a trace. A commit is also what fences an earlier run out.
func (r *eraseRun) commitClean(ctx context.Context) (changed bool, err error) {
	rewrites := r.survey.NeedsRewrite()
	fences := r.survey.Latest != nil && r.hasLeftovers() && !r.eraser.Notes.IsPastFence(r.latestID())
	if !rewrites && !r.survey.NeedsMerge() && !fences {
		return false, nil
	}
	if err := r.note(ctx); err != nil {
		return false, err
	}
	if rewrites {
		if err := r.committed(r.eraser.Rewrite(ctx)); err != nil {
			return false, err
		}
	}
	return true, r.committed(r.survey.MergeManifests(ctx, rewrites))
}

func (r *eraseRun) committed(result *commit.Result, err error) error {
	if err == nil && result.Snapshot != nil {
		r.result.Commits = append(r.result.Commits, result)
	}
	return err
}

// lastWith returns the id of our last snapshot or changelog whose trace passes a test, or 0.
func (r *eraseRun) lastWith(test func(erasure.Trace) bool) (last int64) {
	for _, h := range r.survey.Holders {
		if r.isHistory(h) && test(h.Trace) {
			last = max(last, h.ID)
		}
	}
	return last
}

func (r *eraseRun) isHistory(h *erasure.Holding) bool {
	return h.Branch == r.branch && h.Family != meta.Tags
}

func isNotClean(trace erasure.Trace) bool { return trace != erasure.Clean }

// unheld returns the last id, up to a given one, that no consumer holds.
func unheld(last int64, holds []consumerHold) int64 {
	for _, hold := range holds {
		last = min(last, hold.from-1)
	}
	return last
}

func (r *eraseRun) expireHistory(ctx context.Context) (changed bool, err error) {
	last := unheld(min(r.lastWith(isNotClean), r.latestID()-1), r.holds)
	if !slices.ContainsFunc(r.survey.Holders, func(h *erasure.Holding) bool { return r.isHistory(h) && h.ID <= last }) {
		return false, nil
	}
	if err := r.note(ctx); err != nil {
		return false, err
	}
	// Changelogs go first, since they are the older part of one history.
	changelogs, err := expireThrough(ctx, r.branch, meta.Changelogs, last)
	if err != nil {
		return false, err
	}
	if err := dropChangelogHintsOfNothing(ctx, r.branch.Store); err != nil {
		return false, err
	}
	snapshots, err := expireThrough(ctx, r.branch, meta.Snapshots, last)
	r.result.Changelogs = append(r.result.Changelogs, changelogs...)
	for _, id := range snapshots {
		if !slices.ContainsFunc(r.result.Commits, func(own *commit.Result) bool { return own.SnapshotID == id }) {
			r.result.Snapshots = append(r.result.Snapshots, id)
		}
	}
	return true, err
}

// expireThrough expires all of a family up to an id, whatever the table's retention, and makes no changelog of any.
func expireThrough(ctx context.Context, b *liveness.Branch, family meta.Family, last int64) ([]int64, error) {
	p := policy{family: family, heedsConsumers: true, through: last}
	p.RetainMin.Value, p.MaxDeletes.Value = 1, Unlimited
	result := &Expiry{}
	err := expireInto(ctx, result, b, p)
	return result.IDs, err
}

// dropChangelogHintsOfNothing deletes the hints once there is no changelog, since Java would look for the one
// that they name.
func dropChangelogHintsOfNothing(ctx context.Context, store *meta.Store) error {
	ids, err := store.IDs(ctx, meta.Changelogs)
	if err != nil || len(ids) > 0 {
		return err
	}
	return store.RemoveHints(ctx, meta.Changelogs)
}

func (r *eraseRun) isPin(h *erasure.Holding) bool {
	return h.Branch == r.branch && h.Family == meta.Tags && IsPin(h.Name)
}

// dropPins drops the tags that restores left, once the history that they protect is gone.
func (r *eraseRun) dropPins(ctx context.Context) (changed bool, err error) {
	if !slices.ContainsFunc(r.survey.Holders, func(h *erasure.Holding) bool { return r.isPin(h) && isNotClean(h.Trace) }) {
		return false, nil
	}
	if err := r.note(ctx); err != nil {
		return false, err
	}
	dropped, err := DropIdlePins(ctx, r.branch.Store, false)
	return err == nil && len(dropped.Names) > 0, err
}
