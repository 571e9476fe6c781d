package scan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/internal/timeline"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// rangeChanges plans a table with data evolution, a commit and a partition at a time. The rows that a commit kept are
// compared by id, in Paired splits. Those that went and came are compared by value, as in any append table, so a row
// that only got another id is no change.
func (p *Planner) rangeChanges(ctx context.Context, commits timeline.Range) ([]*Split, error) {
	var failure error
	buckets, err := p.timelineOf(ctx, &failure).FollowRanges(ctx, commits)
	if err := cmp.Or(err, p.source.damagedManifest(failure)); err != nil {
		return nil, err
	}
	slices.SortFunc(buckets, func(a, b *timeline.RangeBucket) int { return p.compareBuckets(a.Bucket, b.Bucket) })
	byCommit := map[int][]*Split{}
	for _, bucket := range buckets {
		for _, step := range bucket.Steps {
			snapshot := commits.Commits[step.Commit]
			if commits.Net {
				snapshot = commits.Commits[len(commits.Commits)-1]
			}
			splits, err := p.splitsOfStep(ctx, []byte(bucket.Partition), snapshot, &step)
			if err != nil {
				return nil, err
			}
			byCommit[step.Commit] = append(byCommit[step.Commit], splits...)
		}
	}
	var splits []*Split
	for _, commit := range slices.Sorted(maps.Keys(byCommit)) {
		splits = append(splits, byCommit[commit]...)
	}
	return splits, nil
}

func (p *Planner) splitsOfStep(
	ctx context.Context, partition []byte, snapshot *spec.Snapshot, step *timeline.RangeStep,
) (splits []*Split, failure error) {
	describe := func(rows timeline.Rows) (*File, bool) {
		file, mayMatch, err := p.describeRows(ctx, rows)
		if err != nil {
			failure = cmp.Or(failure, err)
			return &File{}, false
		}
		if !mayMatch {
			p.report.FilesSkipped.Statistics += int64(len(rows.Files))
		}
		return file, mayMatch
	}
	var went, came Run
	for _, rows := range step.Went {
		file, mayMatch := describe(rows)
		if mayMatch {
			went = append(went, file)
		}
	}
	for _, kept := range step.Kept {
		before, beforeMayMatch := describe(kept.Old)
		after, afterMayMatch := describe(kept.New)
		if kept.VectorChanged() && beforeMayMatch && after.Deletions != nil {
			went = append(went, before.hiddenBy(after))
		}
		if kept.VectorChanged() && afterMayMatch && before.Deletions != nil {
			came = append(came, after.hiddenBy(before))
		}
		if kept.FilesChanged() && (beforeMayMatch || afterMayMatch) {
			before.AlsoHidden, after.AlsoHidden = after.Deletions, before.Deletions
			splits = append(splits, &Split{
				Partition: partition, Commit: CommitOf(snapshot), Diff: true, Paired: true,
				Before: []Run{{before}}, Runs: []Run{{after}},
			})
		}
	}
	for _, rows := range step.Came {
		file, mayMatch := describe(rows)
		if mayMatch {
			came = append(came, file)
		}
	}
	others := &Split{Partition: partition, Commit: CommitOf(snapshot), Diff: true, Before: []Run{went}, Runs: []Run{came}}
	return append(splits, divide(others)...), failure
}

// hiddenBy returns the rows that a file shows and another, with the same ids, hides.
func (f *File) hiddenBy(other *File) *File {
	only := *f
	only.Among = other.Deletions
	return &only
}

func (p *Planner) describeRows(ctx context.Context, rows timeline.Rows) (_ *File, mayMatch bool, err error) {
	deletions, err := p.describeVector(rows.Vector)
	if err != nil {
		return nil, false, err
	}
	candidate := candidateOf(rows.Range, deletions)
	mayMatch, err = p.prune.valuesMayMatch(ctx, candidate, false)
	if err != nil {
		return nil, false, err
	}
	runs, err := p.describe([][]Candidate{{candidate}})
	if err != nil {
		return nil, false, err
	}
	file := runs[0][0]
	if rows.Shift != 0 {
		for _, one := range append([]*File{file}, file.Pieces...) {
			one.FirstRowID = new(*one.FirstRowID + rows.Shift)
		}
	}
	return file, mayMatch, nil
}
