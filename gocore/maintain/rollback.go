package maintain

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/versions"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// HistoryChange is what a rollback or a fast-forward did to a branch, or in a dry run would do.
type HistoryChange struct {
	// Previous and Current are the latest snapshot before and after, or 0 for none.
	Previous int64 `json:"previous_snapshot_id"`
	Current  int64 `json:"snapshot_id"`
	// Published are the snapshots that came from another branch.
	Published []int64 `json:"published"`
	// Snapshots, Changelogs, Schemas and Tags are those that went.
	Snapshots  []int64  `json:"snapshots"`
	Changelogs []int64  `json:"changelogs"`
	Schemas    []int64  `json:"schemas"`
	Tags       []string `json:"tags"`
	// Consumers have read snapshots that went. Our followers refuse them until they are reset.
	Consumers []string `json:"consumers"`
	// Removal has the files that went.
	Removal *Removal `json:"removal"`
}

func newHistoryChange(previous, current int64, dryRun bool) *HistoryChange {
	return &HistoryChange{
		Previous: previous, Current: current, Published: []int64{}, Snapshots: []int64{}, Changelogs: []int64{},
		Schemas: []int64{}, Tags: []string{}, Consumers: []string{}, Removal: newRemoval(dryRun),
	}
}

// RollBack makes a snapshot the latest again. It removes the later snapshots, their changelogs and tags, and the files
// that nothing else needs. The target may have expired if a tag holds it. Schemas stay as they are.
//
// After a failure the branch is at the target or at one of the later snapshots, and another call finishes the job.
func RollBack(ctx context.Context, store *meta.Store, target *spec.Snapshot, dryRun bool) (*HistoryChange, error) {
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	var later *laterHolders
	err = retryWhileChanged(store, func() (err error) {
		later, err = listLater(ctx, b, target.ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := later.checkLeadsTo(ctx, target); err != nil {
		return nil, err
	}
	if err := checkTarget(ctx, b, target); err != nil {
		return nil, err
	}
	result := newHistoryChange(later.newest, target.ID, dryRun)
	return result, later.remove(ctx, result, func() error { return later.rollBack(ctx, target) })
}

// checkTarget refuses a snapshot that would give wrong rows under the latest schema, and warns of what may surprise. It
// also fails if the target's manifests cannot be read, before the snapshots that can are given up for it.
func checkTarget(ctx context.Context, b *liveness.Branch, target *spec.Snapshot) error {
	if err := ddl.CheckOlderLevels(ctx, b.Store, target, b.Latest); err != nil {
		return err
	}
	if err := ddl.CheckOlderValues(ctx, b.Store, target, b.Latest); err != nil {
		return err
	}
	if err := ddl.CheckOlderNulls(ctx, b.Store, target, b.Latest); err != nil {
		return err
	}
	metas, err := b.DataManifests(ctx, target)
	if err != nil {
		return err
	}
	files, err := b.LiveFiles(ctx, metas, func(*manifest.Entry) bool { return true })
	isOnLevel0 := func(e manifest.Entry) bool { return e.File.Level == 0 }
	if option.HidesWrites(b.Latest.Options, b.Latest.HasPrimaryKey()) && slices.ContainsFunc(files, isOnLevel0) {
		fault.Warn(ctx, "snapshot %d of %s has committed rows that scans show only after the next compaction; to be rid "+
			"of them, go back to a snapshot before their write", target.ID, b)
	}
	buckets := option.Bucket.In(b.Latest.Options)
	hasOtherBuckets := func(e manifest.Entry) bool { return int64(e.TotalBuckets) != buckets }
	if buckets > 0 && slices.ContainsFunc(files, hasOtherBuckets) {
		fault.Warn(ctx, "snapshot %d of %s has another number of buckets than its option %s, so Flink and Spark will not "+
			"write to it; rescale it after the rollback", target.ID, b, option.Bucket)
	}
	return err
}

// laterHolders is what a branch has after some snapshot.
type laterHolders struct {
	branch *liveness.Branch
	// last is the id of the last snapshot that stays, and newest that of the latest. Either may be 0.
	last, newest                int64
	snapshots, changelogs, tags []*liveness.Holder
	// consumers have read some of those snapshots.
	consumers map[string]spec.Consumer
}

func listLater(ctx context.Context, b *liveness.Branch, last int64) (l *laterHolders, err error) {
	l = &laterHolders{branch: b, last: last}
	stays := func(h *liveness.Holder) bool { return h.ID <= last }
	l.snapshots, err = b.List(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	if err := checkNoBatchIsCutShort(b, l.snapshots, last); err != nil {
		return nil, err
	}
	l.newest = liveness.NewestID(l.snapshots)
	l.changelogs, err = b.List(ctx, meta.Changelogs)
	if err != nil {
		return nil, err
	}
	l.snapshots, l.changelogs = slices.DeleteFunc(l.snapshots, stays), slices.DeleteFunc(l.changelogs, stays)
	l.tags, err = loadFamily(ctx, b, meta.Tags)
	if err != nil {
		return nil, err
	}
	l.consumers, err = consumersPast(ctx, b.Store, last)
	if err != nil {
		return nil, err
	}
	// A pin goes with the restore that it is for.
	l.tags = slices.DeleteFunc(l.tags, func(h *liveness.Holder) bool { return stays(h) && commitOfPin(h.Name) <= last })
	return l, liveness.Load(ctx, slices.Concat(l.snapshots, l.changelogs)...)
}

// checkLeadsTo refuses a tag that is left from commits which an earlier rollback has removed.
func (l *laterHolders) checkLeadsTo(ctx context.Context, target *spec.Snapshot) error {
	stored, err := l.branch.Numbered(meta.Snapshots, target.ID).Read(ctx)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	if err == nil && !liveness.SameCommit(stored, target) || l.newest > 0 && l.newest < target.ID {
		return fault.InvalidArgument.Errorf("the tag holds a snapshot %d that is not in the history of %s, so there is no "+
			"way back to it; restore it instead", target.ID, l.branch)
	}
	return nil
}

// remove follows the deletion protocol, in which unlist removes the holders' own files. It describes all in result.
func (l *laterHolders) remove(ctx context.Context, result *HistoryChange, unlist func() error) error {
	removal := result.Removal
	for _, h := range l.snapshots {
		result.Snapshots = append(result.Snapshots, h.ID)
	}
	for _, h := range l.changelogs {
		result.Changelogs = append(result.Changelogs, h.ID)
	}
	for _, h := range l.tags {
		if !IsPin(h.Name) {
			result.Tags = append(result.Tags, h.Name)
		}
	}
	removal.Names = []string{"the snapshots after " + strconv.FormatInt(l.last, 10)}
	result.Consumers = append(result.Consumers, slices.Sorted(maps.Keys(l.consumers))...)
	if err := dropIcebergRefs(ctx, l.branch, result.Tags, true); err != nil {
		return err
	}
	leaving := slices.Concat(l.snapshots, l.changelogs, l.tags)
	return removal.removeHolders(ctx, l.branch, leaving, func() error {
		for _, h := range leaving {
			removal.record([]File{ownFile(h)})
		}
		if removal.dryRun {
			return nil
		}
		return mirrored(ctx, l.branch.Store, unlist)
	})
}

// rollBack removes the holders' own files. The pin keeps the target's files from an expiry that chose it earlier.
func (l *laterHolders) rollBack(ctx context.Context, target *spec.Snapshot) error {
	request, err := l.request(ctx, target)
	if err != nil {
		return err
	}
	pin, err := Pin(ctx, l.branch.Store, target, max(l.newest, target.ID)+1)
	if err != nil {
		return err
	}
	// An interrupt waits, so that it does not leave the branch half way.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if err := l.branch.Versions().RollBack(ctx, l.branch.Name(), request); err != nil {
		return err
	}
	if err := l.unlistOthers(ctx); err != nil {
		return err
	}
	return newRemoval(false, pin).unlistTags(ctx, l.branch, []File{{Path: l.branch.NamedPath(meta.Tags, pin)}})
}

func (l *laterHolders) request(ctx context.Context, target *spec.Snapshot) (versions.Rollback, error) {
	request := versions.Rollback{From: l.newest}
	source, err := holderOf(ctx, l.branch, target)
	if err != nil {
		return request, err
	}
	if source.Family == meta.Tags {
		request.Tag = source.Name
	}
	request.Target = source.Snapshot
	request.Revived, err = withoutChangelog(source.Snapshot)
	return request, err
}

// withoutChangelog returns the snapshot file that a tag's snapshot becomes again. Its changelog may have expired.
func withoutChangelog(tagged *spec.Snapshot) ([]byte, error) {
	s := *tagged
	if s.ChangelogManifestList == "" {
		return (&spec.Tag{Snapshot: tagged}).Marshal()
	}
	s.ChangelogManifestList, s.ChangelogManifestListSize, s.ChangelogRecordCount = "", 0, nil
	return s.Marshal()
}

// unlistOthers stops the consumers, and removes the own files of the changelogs, newest first, and of the tags. It must
// come before any id is used again, since from then on nothing tells which consumers have read the old one.
func (l *laterHolders) unlistOthers(ctx context.Context) error {
	b := l.branch
	if err := stopConsumers(ctx, b.Store, l.consumers); err != nil {
		return err
	}
	warnOfConsumersPast(ctx, b.Store, l.consumers)
	for _, h := range slices.Backward(l.changelogs) {
		if err := new(Freed).delete(ctx, b.FS, ownFile(h)); err != nil {
			return err
		}
	}
	if len(l.changelogs) > 0 {
		// The hints would name changelogs that are gone. Java does without them.
		if err := b.RemoveHints(ctx, meta.Changelogs); err != nil {
			return err
		}
	}
	if err := mendHints(ctx, b.Store, meta.Changelogs); err != nil {
		return err
	}
	tags := newRemoval(false)
	var files []File
	for _, h := range l.tags {
		tags.Names, files = append(tags.Names, h.Name), append(files, ownFile(h))
	}
	return tags.unlistTags(ctx, b, files)
}

// reviveRolledBack writes again the snapshot, among some that an expiry has just removed, to which a rollback went
// meanwhile. None of its files has been deleted yet.
func reviveRolledBack(ctx context.Context, b *liveness.Branch, removed []*liveness.Holder) error {
	inFiles, err := b.Files().IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	latest, err := b.Hint(ctx, meta.Snapshots, meta.LatestHint)
	if b.Server() != nil {
		var ids []int64
		ids, err = b.IDs(ctx, meta.Snapshots)
		latest = slices.Max(append(ids, 0))
	}
	at := slices.IndexFunc(removed, func(h *liveness.Holder) bool { return h.ID == latest && h.Err == nil })
	if err != nil || at < 0 || slices.Max(append(inFiles, 0)) >= latest {
		return err
	}
	data, err := removed[at].Snapshot.Marshal()
	if err != nil {
		return err
	}
	err = b.CreateFile(ctx, removed[at].Path(), data)
	if errors.Is(err, fault.AlreadyExists) {
		return nil
	}
	return err
}
