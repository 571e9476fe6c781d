package follow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// OverwritePolicy says what becomes of a commit that replaces files instead of recording changes.
type OverwritePolicy string

// The policies.
const (
	DiffOverwrites   OverwritePolicy = "diff"
	SkipOverwrites   OverwritePolicy = "skip"
	RefuseOverwrites OverwritePolicy = "error"
)

// Request says where to begin and how to advance.
type Request struct {
	// Consumer names a place that is saved with the table. Empty means none, or the option consumer-id.
	Consumer string `json:"consumer"`
	// Start is the last commit that is not wanted. If it is open, the first step is the whole table.
	// A consumer's saved place comes before either.
	Start scan.Bound `json:"start"`
	// MaxCommits bounds the snapshots of one step. Zero means 1.
	MaxCommits int64 `json:"max_commits"`
	// OnOverwrite is DiffOverwrites if it is empty.
	OnOverwrite OverwritePolicy `json:"on_overwrite"`
	// Mode is as in scan.Request.
	Mode string `json:"mode"`
	// CommitInfo keeps each diff to one commit, so that its rows can name it.
	CommitInfo bool `json:"commit_info"`
}

// Follower is used by one goroutine at a time.
type Follower struct {
	store    *meta.Store
	request  Request
	consumer *consumer
	// mode is Auto if each commit is read as the options of its time suggest.
	mode audit.Mode

	started bool
	// done is the last snapshot that the caller has finished with.
	done int64
	// loading says that the whole table, as of snapshot done+1, is still to be handed over.
	loading bool
	// current is the step that the caller is working on.
	current *audit.Range
	// last is the newest snapshot that was seen, to notice a rollback that reuses its id.
	last *spec.Snapshot
	// isRolledBack says that the last look found commits gone that had been handed over.
	isRolledBack bool
	// caughtUp is when a whole look last found nothing to do, or zero if the last one did not.
	caughtUp time.Time
}

// New checks a request. It changes nothing, and leaves finding the place to the first Next.
func New(ctx context.Context, store *meta.Store, request Request) (*Follower, error) {
	request.Consumer = cmp.Or(request.Consumer, option.ConsumerID.In(store.Dynamic))
	request.OnOverwrite = cmp.Or(request.OnOverwrite, DiffOverwrites)
	request.MaxCommits = cmp.Or(request.MaxCommits, 1)
	switch {
	case !slices.Contains([]OverwritePolicy{DiffOverwrites, SkipOverwrites, RefuseOverwrites}, request.OnOverwrite):
		return nil, fault.InvalidArgument.Errorf("on_overwrite is %q; it must be diff, skip or error", request.OnOverwrite)
	case request.MaxCommits < 0:
		return nil, fault.InvalidArgument.Errorf("max_commits is %d; it must be at least 1", request.MaxCommits)
	}
	f := &Follower{store: store, request: request}
	if request.Consumer != "" {
		if err := meta.CheckName("consumer", request.Consumer); err != nil {
			return nil, err
		}
		f.consumer = &consumer{store: store, name: request.Consumer, move: store.ConsumerMover(request.Consumer)}
	}
	return f, f.chooseMode(ctx)
}

func (f *Follower) chooseMode(ctx context.Context) error {
	selector, err := scan.Select(ctx, f.store, nil, scan.Request{})
	if err != nil {
		return err
	}
	if selector != (scan.Selector{}) {
		return fault.InvalidArgument.Errorf(
			"this table was opened with an option that fixes its snapshot or range; leave that out, and give start")
	}
	schema, err := f.store.LatestSchema(ctx)
	if err != nil {
		return err
	}
	f.mode, err = audit.AskedMode(f.store.Options(schema), f.request.Mode)
	if err != nil {
		return err
	}
	if f.mode.ComparesEnds() && f.request.CommitInfo {
		return fault.InvalidArgument.Errorf("commit_info cannot go with %s; leave one of them out", advice.Mode(f.mode))
	}
	switch natural := naturalMode(schema); {
	case f.mode == audit.Changelog && natural != audit.Changelog:
		return fault.InvalidArgument.Errorf(
			"the table has no changelog-producer, so %s would pass over every commit; use %s",
			advice.Mode(audit.Changelog), advice.Mode(audit.Auto))
	case f.mode == audit.Delta && isPostponed(schema):
		f.mode = audit.Diff
	case f.mode == audit.Auto && natural == audit.Exact:
		f.mode = natural
	}
	return nil
}

// Next takes the step before as finished, and returns the next, or nil if there is none for now.
// After an error, it can be called again.
func (f *Follower) Next(ctx context.Context) (*audit.Range, error) {
	if f.isStillIdle(ctx) {
		return nil, nil
	}
	f.caughtUp = time.Time{}
	ctx = f.store.OneLook(ctx)
	if !f.started {
		if err := f.begin(ctx); err != nil {
			return nil, err
		}
		f.started = true
	}
	if f.current != nil {
		f.done = f.current.End
		f.loading = false
		f.current = nil
	}
	// The place moves only after planning, so that it never lets go of the snapshot that a diff starts from.
	step, diffing, planErr := f.plan(ctx)
	if planErr != nil && !f.consumer.exists() {
		return nil, planErr
	}
	place := f.place(diffing)
	if f.isRolledBack {
		place.Stage = liveness.ConsumerRolledBack
	}
	// The step before is finished even if the next cannot be planned.
	saveErr := f.consumer.save(ctx, place)
	if planErr != nil || saveErr != nil {
		return nil, cmp.Or(planErr, saveErr)
	}
	f.current = step
	if step == nil {
		f.caughtUp = time.Now()
	}
	return step, nil
}

// wholeLookInterval is the longest that an idle follower goes by the absence of the next snapshot alone.
const wholeLookInterval = 10 * time.Second

// isStillIdle spares a follower that has caught up the several requests of a whole look, where it takes several.
func (f *Follower) isStillIdle(ctx context.Context) bool {
	isCostly := storage.CapabilitiesOf(f.store.Root).Remote && !f.store.Glances() && f.store.Server() == nil
	if !isCostly || time.Since(f.caughtUp) > wholeLookInterval {
		return false
	}
	_, err := f.store.FS.Stat(ctx, f.store.Path(meta.Snapshots, f.done+1))
	return errors.Is(err, fault.NotFound)
}

// Retry makes the next call of Next give the last step again, for a caller that could not use it.
func (f *Follower) Retry() { f.current = nil }

// begin finds the place to start from: the consumer's, or else the request's.
func (f *Follower) begin(ctx context.Context) error {
	saved, err := f.consumer.load(ctx)
	if err != nil {
		return err
	}
	switch start := f.request.Start; {
	case saved != nil && saved.Stage == liveness.ConsumerRolledBack:
		return f.explain(fault.Missing(fault.Snapshot, "", "%s has been rolled back to before its place", f.store),
			"commits that are gone")
	case saved != nil && saved.Stage == spec.ConsumerDone:
		f.done = saved.NextSnapshot
	case saved != nil:
		f.done = max(saved.NextSnapshot-1, 0)
		f.loading = saved.Stage == spec.ConsumerLoading
	case start.IsOpen():
		latest, err := f.store.LatestToRead(ctx)
		if latest == nil {
			return err
		}
		f.done = latest.ID - 1
		f.loading = true
	case start.Snapshot != nil && *start.Snapshot >= 0:
		f.done = *start.Snapshot
	default:
		empty, err := f.resolve(ctx, start, start, f.mode)
		if err != nil {
			return err
		}
		f.done = empty.Start
	}
	return nil
}

// place is what the consumer's file should say.
func (f *Follower) place(diffing bool) spec.Consumer {
	switch {
	case f.loading:
		return spec.Consumer{NextSnapshot: f.done + 1, Stage: spec.ConsumerLoading}
	case diffing && f.done > 0:
		return spec.Consumer{NextSnapshot: f.done, Stage: spec.ConsumerDone}
	default:
		return spec.Consumer{NextSnapshot: f.done + 1}
	}
}
