package follow

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// commit is a snapshot, and how its changes are found.
type commit struct {
	*spec.Snapshot
	mode audit.Mode
	// empty says that it has no changes, and overwrites that only a diff shows them.
	empty, overwrites bool
}

// naturalMode is where the commits that were made under a schema have their changes.
func naturalMode(schema *spec.Schema) audit.Mode {
	switch {
	case schema.Options.ProducesChangelog():
		return audit.Changelog
	case isPostponed(schema):
		return audit.Diff
	case rowid.Evolves(schema):
		// An update writes some columns of whole files, which says little about its rows.
		return audit.Exact
	default:
		return audit.Delta
	}
}

// isPostponed reports whether rows become readable only when a compaction gives them a bucket.
func isPostponed(schema *spec.Schema) bool {
	return option.Bucket.In(schema.Options) == manifest.PostponeBucket
}

// plan passes over the commits that give nothing, and returns the step after them, if there is one.
// diffing says that the next step, whenever it comes, needs the table as of f.done.
func (f *Follower) plan(ctx context.Context) (step *audit.Range, diffing bool, err error) {
	latest, err := f.store.LatestID(ctx)
	if err != nil {
		return nil, false, err
	}
	schema, err := f.store.LatestSchema(ctx)
	if err != nil {
		return nil, false, err
	}
	diffing = f.mode == audit.Diff || f.mode.ComparesStates() ||
		(f.mode == audit.Auto && naturalMode(schema) == audit.Diff)
	err = f.checkHistory(ctx, latest)
	f.isRolledBack = errors.Is(err, fault.NotFound)
	if err != nil {
		return nil, diffing, err
	}
	if f.loading {
		step, err = f.wholeTable(ctx)
		return step, diffing, f.explain(err, "the table as of snapshot %d", f.done+1)
	}
	for ; f.done < latest; f.done++ {
		first, err := f.inspect(ctx, f.done+1)
		if err != nil {
			return nil, diffing, err
		}
		skipped := first.overwrites && f.request.OnOverwrite == SkipOverwrites
		if !first.empty && !skipped {
			step, err = f.planFrom(ctx, first, latest)
			return step, diffing || (first.overwrites && f.request.OnOverwrite == DiffOverwrites), err
		}
		f.last = first.Snapshot
	}
	return nil, diffing, nil
}

// wholeTable returns the step that a follower without a place begins with.
func (f *Follower) wholeTable(ctx context.Context) (*audit.Range, error) {
	if f.mode.ComparesStates() {
		// The next changes start from the state, which also has the rows that a changelog has yet to bring.
		return f.stepTo(ctx, 0, f.done+1, audit.Net)
	}
	step, err := f.stepTo(ctx, 0, f.done+1, audit.Diff)
	if err == nil {
		step.Mode = audit.Whole
	}
	return step, err
}

// planFrom adds to a commit with changes those after it that can be read in the same way.
func (f *Follower) planFrom(ctx context.Context, first commit, latest int64) (*audit.Range, error) {
	if first.overwrites && f.request.OnOverwrite == RefuseOverwrites {
		return nil, fault.InvalidArgument.Errorf(`snapshot %d of %s is an overwrite, and on_overwrite is "error"; `+
			`use "diff" to get its changes, or "skip" to pass over it`, first.ID, f.store)
	}
	if first.overwrites {
		first.mode = audit.Diff
	}
	alone := first.overwrites || (first.mode == audit.Diff && f.request.CommitInfo)
	end := first.ID
	for !alone && end-f.done < f.request.MaxCommits && end < latest {
		// A commit that cannot be read fails the step that starts with it.
		next, err := f.inspect(ctx, end+1)
		if err != nil || next.overwrites || next.mode != first.mode {
			break
		}
		end++
	}
	step, err := f.stepTo(ctx, f.done, end, first.mode)
	if err == nil && first.overwrites {
		step.ComparesRows = true
	}
	return step, f.explain(err, "the changes after snapshot %d, in the mode %s", f.done, first.mode)
}

func (f *Follower) stepTo(ctx context.Context, start, end int64, mode audit.Mode) (*audit.Range, error) {
	step, err := f.resolve(ctx, scan.Bound{Snapshot: &start}, scan.Bound{Snapshot: &end}, mode)
	if errors.Is(err, fault.NotFound) && f.request.Start.Tag != nil {
		// The tag keeps the state that the first step starts from, even if its snapshot has expired.
		tagged, tagErr := f.resolve(ctx, f.request.Start, scan.Bound{Snapshot: &end}, mode)
		if tagErr == nil && tagged.Start == start {
			step, err = tagged, nil
		}
	}
	if err != nil {
		return nil, err
	}
	f.last = step.After
	if len(step.Commits) > 0 {
		f.last = step.Commits[len(step.Commits)-1]
	}
	return step, nil
}

func (f *Follower) resolve(ctx context.Context, start, end scan.Bound, mode audit.Mode) (*audit.Range, error) {
	schema, err := f.store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	options := f.store.Options(schema).With(map[string]string{audit.ModeOption: string(audit.Auto)})
	// The warnings of a range are about what it may leave out, which was settled commit by commit.
	quiet := fault.WithWarnings(ctx, func(string) {})
	return audit.Resolve(quiet, f.store, options, [2]scan.Bound{start, end}, string(mode))
}

// inspect reads a commit, and works out how its changes are found.
func (f *Follower) inspect(ctx context.Context, id int64) (c commit, err error) {
	c.Snapshot, err = f.store.Snapshot(ctx, id)
	if errors.Is(err, fault.NotFound) {
		c.Snapshot, err = f.store.Changelog(ctx, id)
	}
	if errors.Is(err, fault.NotFound) {
		err = f.missing(ctx, id)
	}
	if err != nil {
		return c, err
	}
	schema, err := f.store.Schema(ctx, c.SchemaID)
	if err != nil {
		return c, err
	}
	c.mode = f.mode
	if c.mode == audit.Auto {
		c.mode = naturalMode(schema)
	}
	switch {
	case c.mode.ComparesStates() && (c.CommitKind == spec.Compact || f.request.OnOverwrite == DiffOverwrites):
		// Any commit may change the state, and an overwrite needs no other way of reading.
	case c.mode == audit.Changelog && c.ChangelogManifestList != "":
		// An overwrite that has a changelog, as a restore does, is read from that.
	case c.CommitKind == spec.Overwrite:
		c.overwrites = true
	case c.mode == audit.Changelog:
		c.empty = c.ChangelogManifestList == ""
	case isPostponed(schema):
		c.empty = c.CommitKind == spec.Analyze
	case c.CommitKind != spec.Append:
		c.empty = true
	default:
		var written []manifest.Meta
		written, err = f.store.DeltaManifests(ctx, c.Snapshot)
		c.overwrites = meta.ReplacesFiles(written)
		c.empty = len(written) == 0 && c.mode != audit.Diff && !c.mode.ComparesStates()
	}
	return c, f.explain(err, "the changes of snapshot %d", id)
}

// missing returns the error for a commit that the table no longer has.
func (f *Follower) missing(ctx context.Context, id int64) error {
	kept, err := f.store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	err = fault.Missing(fault.Snapshot, strconv.FormatInt(id, 10),
		"%s does not have it; %s", f.store, scan.SpellKept(kept))
	return f.explain(err, "snapshot %d", id)
}

// checkHistory fails if commits that were handed over have been taken back.
func (f *Follower) checkHistory(ctx context.Context, latest int64) error {
	if f.done > latest {
		return f.explain(fault.Missing(fault.Snapshot, strconv.FormatInt(f.done, 10),
			"the latest snapshot of %s is %d, so it may have been rolled back",
			f.store, latest), "the changes after snapshot %d", f.done)
	}
	if f.last == nil {
		return nil
	}
	now, err := f.store.Snapshot(ctx, f.last.ID)
	switch {
	case errors.Is(err, fault.NotFound):
		return nil
	case err == nil && now.DeltaManifestList != f.last.DeltaManifestList:
		return f.explain(fault.Missing(fault.Snapshot, strconv.FormatInt(now.ID, 10),
			"%s has been rolled back, and its snapshot %d is now another commit",
			f.store, now.ID), "the changes after snapshot %d", f.done)
	default:
		return err
	}
}

// explain adds to a NotFound what the follower was after, and how to carry on.
func (f *Follower) explain(err error, format string, args ...any) error {
	if !errors.Is(err, fault.NotFound) {
		return err
	}
	who, remedy := "following", "choose another start, or none to begin with the whole table"
	if f.consumer.exists() {
		who = fmt.Sprintf("the consumer %q", f.consumer.name)
		remedy = "move it with reset_consumer, or delete it to begin again with the whole table"
	}
	return fmt.Errorf("%s needs %s: %w. To carry on, %s", who, fmt.Sprintf(format, args...), err, remedy)
}
