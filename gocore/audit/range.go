package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/advice"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Mode is where a range finds its changes.
type Mode string

// The modes.
const (
	// Auto is Diff between two tags, else Changelog if the table produces one, else Delta.
	Auto Mode = "auto"
	// Delta is the rows that each commit wrote.
	Delta Mode = "delta"
	// Changelog is the changelog that each commit produced.
	Changelog Mode = "changelog"
	// Diff compares the two ends.
	Diff Mode = "diff"
	// Exact is, for each commit, the difference between the table before it and after it, with whole old and new rows.
	Exact Mode = "exact"
	// Net is the same difference between the two ends.
	Net Mode = "net"
	// Whole is the table's rows at the end, as inserts. It is where a follower begins, and cannot be asked for.
	Whole Mode = "whole"
)

// ComparesStates reports whether the mode is Exact or Net, whose rows are merged already.
func (m Mode) ComparesStates() bool { return m == Exact || m == Net }

// ComparesEnds reports whether the mode's rows belong to the whole range, and to no one commit.
func (m Mode) ComparesEnds() bool { return m == Diff || m == Net }

// Range is the commits after Start, up to and including End. It survives JSON.
type Range struct {
	Mode       Mode
	Start, End int64
	// Commits are those with changes to show. SkippedOverwrites are those whose changes only a diff shows.
	Commits           []*spec.Snapshot
	SkippedOverwrites []int64
	// Before and After are the ends, in the modes that compare. Nil is the table before its first commit.
	Before, After *spec.Snapshot
	// ComparesVectors has the diff of a primary-key table show the keys that only a deletion vector removed. Java's
	// leaves them out.
	ComparesVectors bool `json:",omitempty"`
	// ComparesRows has that diff also read the files that both ends share, where those may have a key of one that they do
	// not. Java's shows a key as deleted when only its newest version was taken away, as by a restore.
	ComparesRows bool `json:",omitempty"`
}

// history is the commits that a table still knows of.
type history struct {
	store     *meta.Store
	snapshots []int64
	// kept is the snapshots, and any long-lived changelogs that can serve the mode in the place of others.
	kept []int64
	// newest is the table's latest snapshot, if this is only a span of its history.
	newest int64
}

// Resolve pins a range. One that reaches into expired commits is NotFound, never shorter.
func Resolve(
	ctx context.Context, store *meta.Store, options spec.Options, between [2]scan.Bound, mode string,
) (*Range, error) {
	chosen, err := chooseMode(ctx, options, between, mode)
	if err != nil {
		return nil, err
	}
	h, err := spanOf(ctx, store, between)
	if err != nil {
		return nil, err
	}
	if h != nil {
		// What is missing may be a long-lived changelog, and a refusal says which snapshots are left.
		r, err := h.resolve(ctx, between, chosen)
		if err == nil {
			return r, store.CheckNewestToRead(ctx, h.newest)
		}
		if !errors.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	h, err = listHistory(ctx, store, chosen == Changelog || (chosen == Delta && !options.ProducesChangelog()))
	if err != nil {
		return nil, err
	}
	return h.resolve(ctx, between, chosen)
}

func (h *history) resolve(ctx context.Context, between [2]scan.Bound, mode Mode) (r *Range, err error) {
	r = &Range{Mode: mode}
	if from, to := between[0].TimestampMillis, between[1].TimestampMillis; from != nil && to != nil && *from > *to {
		return nil, fault.InvalidArgument.Errorf("the range starts at %s, after its end", scan.SpellMillis(*from))
	}
	r.Start, r.Before, err = h.locate(ctx, between[0], h.oldestStart(r.Mode))
	if err != nil {
		return nil, err
	}
	r.End, r.After, err = h.locate(ctx, between[1], h.latest())
	if err != nil {
		return nil, err
	}
	switch {
	case r.Start > r.End && !between[0].IsOpen() && !between[1].IsOpen():
		return nil, fault.InvalidArgument.Errorf("the range starts at snapshot %d, after its end at %d", r.Start, r.End)
	case len(h.kept) == 0 && r.After == nil:
		return &Range{Mode: r.Mode}, nil
	case r.Start > h.latest() && r.Before == nil:
		return nil, h.missing(r.Start)
	case r.Start > r.End, r.End > h.latest() && r.After == nil:
		return nil, h.missing(r.End)
	case r.Start == r.End:
		return &Range{Mode: r.Mode, Start: r.Start, End: r.End}, nil
	case r.Mode == Diff:
		return r, h.pinEnds(ctx, r)
	case r.Mode.ComparesStates():
		return r, h.pinStates(ctx, r, between)
	default:
		r.Before, r.After = nil, nil
		return r, h.pinCommits(ctx, r)
	}
}

// ModeOption is Java's option for the mode.
const ModeOption = "incremental-between-scan-mode"

// AskedMode returns the mode that an argument, which may be empty, and the options ask for. It may be Auto.
func AskedMode(options spec.Options, argument string) (Mode, error) {
	read := options.Reader()
	mode := Mode(read.Choice(ModeOption, string(Auto), string(Delta), string(Changelog), string(Diff)))
	switch given := Mode(cmp.Or(strings.ToLower(argument), string(Auto))); {
	case !slices.Contains([]Mode{Auto, Delta, Changelog, Diff, Exact, Net}, given):
		return "", fault.InvalidArgument.Errorf(
			"mode is %q; it must be auto, delta, changelog, diff, exact or net", argument)
	case given != Auto && mode != Auto && given != mode:
		return "", fault.InvalidArgument.Errorf(
			"%s and the option %s=%s contradict each other; give only one", advice.Mode(given), ModeOption, mode)
	case given != Auto:
		mode = given
	}
	return mode, read.Err()
}

func chooseMode(ctx context.Context, options spec.Options, between [2]scan.Bound, argument string) (Mode, error) {
	mode, err := AskedMode(options, argument)
	if err != nil {
		return "", err
	}
	read := options.Reader()
	switch {
	case mode == Changelog && !options.ProducesChangelog():
		fault.Warn(ctx, "the table has no changelog-producer, so %s may show nothing; try %s",
			advice.Mode(Changelog), advice.Mode(Delta))
	case mode != Auto:
	case between[0].Tag != nil && between[1].Tag != nil && !option.BetweenTagsAsIDs.Get(read):
		mode = Diff
	case options.ProducesChangelog():
		mode = Changelog
	default:
		mode = Delta
	}
	return mode, read.Err()
}

func listHistory(ctx context.Context, store *meta.Store, withChangelogs bool) (h *history, err error) {
	h = &history{store: store}
	h.snapshots, err = store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	latest := slices.Max(append([]int64{0}, h.snapshots...))
	if err := store.CheckNewestToRead(ctx, latest); err != nil {
		return nil, err
	}
	if withChangelogs && int64(len(h.snapshots)) < latest {
		h.kept, err = store.IDs(ctx, meta.Changelogs)
		if err != nil {
			return nil, err
		}
		h.kept = slices.DeleteFunc(h.kept, func(id int64) bool { return id > latest })
	}
	h.kept = append(h.kept, h.snapshots...)
	slices.Sort(h.kept)
	h.kept = slices.Compact(h.kept)
	return h, nil
}

func (h *history) latest() int64 {
	if len(h.kept) == 0 {
		return 0
	}
	return h.kept[len(h.kept)-1]
}

// oldestStart is where an open range begins. A diff needs the table as it was there, not just what came after.
func (h *history) oldestStart(mode Mode) int64 {
	switch {
	case len(h.kept) == 0 || h.kept[0] == 1:
		return 0
	case mode == Diff, mode.ComparesStates():
		return h.kept[0]
	default:
		return h.kept[0] - 1
	}
}

func (h *history) missing(id int64) error {
	return fault.Missing(fault.Snapshot, strconv.FormatInt(id, 10),
		"the range needs snapshot %d, which %s does not have; %s",
		id, h.store, scan.SpellKept(h.snapshots))
}

// load reads a commit from its snapshot, or from the long-lived changelog that it has become.
func (h *history) load(ctx context.Context, id int64) (*spec.Snapshot, error) {
	snapshot, err := h.store.Snapshot(ctx, id)
	_, isKept := slices.BinarySearch(h.kept, id)
	_, isSnapshot := slices.BinarySearch(h.snapshots, id)
	if errors.Is(err, fault.NotFound) && isKept && !isSnapshot {
		snapshot, err = h.store.Changelog(ctx, id)
	}
	if errors.Is(err, fault.NotFound) {
		return nil, h.missing(id)
	}
	return snapshot, err
}

// locate returns a bound's snapshot id and, where it had to be read, the snapshot.
func (h *history) locate(ctx context.Context, bound scan.Bound, ifOpen int64) (int64, *spec.Snapshot, error) {
	var snapshot *spec.Snapshot
	var err error
	switch {
	case bound.IsOpen():
		return ifOpen, nil, nil
	case bound.Snapshot != nil && *bound.Snapshot < 0:
		return 0, nil, fault.InvalidArgument.Errorf("a range cannot hold the snapshot id %d; ids start at 1", *bound.Snapshot)
	case bound.Snapshot != nil:
		return *bound.Snapshot, nil, nil
	case bound.TimestampMillis == nil:
		snapshot, err = scan.Travel(ctx, h.store, bound)
	default:
		snapshot, err = scan.CurrentAt(ctx, h.kept, *bound.TimestampMillis, h.load)
		if snapshot == nil && err == nil && h.oldestStart(Delta) > 0 {
			err = fault.Missing(fault.Snapshot, "",
				"the range reaches back to %s, into commits of %s that have expired; %s",
				scan.SpellMillis(*bound.TimestampMillis), h.store, scan.SpellKept(h.snapshots))
		}
	}
	if snapshot == nil {
		return 0, nil, err
	}
	return snapshot.ID, snapshot, nil
}

func (h *history) pinEnds(ctx context.Context, r *Range) (err error) {
	if r.Before == nil && r.Start > 0 {
		r.Before, err = h.load(ctx, r.Start)
	}
	if r.After == nil && err == nil {
		r.After, err = h.load(ctx, r.End)
	}
	return err
}

// loadAfter reads every commit after start, up to and including end.
func (h *history) loadAfter(ctx context.Context, start, end int64) ([]*spec.Snapshot, error) {
	first, _ := slices.BinarySearch(h.kept, start+1)
	for id := start + 1; id <= end; id++ {
		if at := first + int(id-start-1); at >= len(h.kept) || h.kept[at] != id {
			return nil, h.missing(id)
		}
	}
	return parallel.Map(ctx, h.kept[first:first+int(end-start)], h.store.FS.Concurrency(), h.load)
}

// pinStates pins the ends, and the commits that lead from one to the other. A net change can do without those, but
// they tell which files only a compaction replaced. It leaves them alone after a tag, which may outlive them.
func (h *history) pinStates(ctx context.Context, r *Range, between [2]scan.Bound) error {
	// Beyond this, the commits' manifests cost more than a listing of each end.
	const mostCommitsForNet = 100
	if err := h.pinEnds(ctx, r); err != nil {
		return err
	}
	hasTag := between[0].Tag != nil || between[1].Tag != nil
	var err error
	if r.Mode == Exact || (!hasTag && r.Start > 0 && r.End-r.Start <= mostCommitsForNet) {
		r.Commits, err = h.loadAfter(ctx, r.Start, r.End-1)
	}
	if r.Mode == Net && errors.Is(err, fault.NotFound) {
		r.Commits, err = nil, nil
	}
	r.Commits = append(r.Commits, r.After)
	return err
}

func (h *history) pinCommits(ctx context.Context, r *Range) error {
	commits, err := h.loadAfter(ctx, r.Start, r.End)
	if err != nil {
		return err
	}
	for _, commit := range commits {
		switch {
		case commit.CommitKind == spec.Overwrite && (r.Mode != Changelog || commit.ChangelogManifestList == ""):
			r.SkippedOverwrites = append(r.SkippedOverwrites, commit.ID)
		case r.Mode == Delta && commit.CommitKind == spec.Append, r.Mode == Changelog && commit.ChangelogManifestList != "":
			r.Commits = append(r.Commits, commit)
		}
	}
	if skipped := r.SkippedOverwrites; len(skipped) > 0 {
		fault.Warn(ctx, "the range holds %d overwrite(s), the first being snapshot %d, whose changes are not shown; "+
			"use %s or %s to see them", len(skipped), skipped[0], advice.Mode(Diff), advice.Mode(Exact))
	}
	return nil
}
