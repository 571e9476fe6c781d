package compact

import (
	"cmp"
	"context"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// catchingUp brings staged tasks up to date with some commits. doc.go sets out how.
type catchingUp struct {
	*Compactor
	factory *filewrite.Factory
	// merges has what the compactions among those commits did to each bucket, in order.
	merges map[manifest.Bucket][]rivalMerge
	// hasEdits says that some commit was neither an append nor a compaction, and so may have changed any deletion
	// vector. edited has the buckets that lost a file in such a commit or, where files have levels, gained one.
	edited   map[manifest.Bucket]bool
	hasEdits bool
}

// catchUp makes tasks that fit one state fit a later one, and returns those that are still to be committed.
func (c *Compactor) catchUp(
	ctx context.Context, factory *filewrite.Factory, tasks []*staged, earlier, later *commit.State,
) ([]*staged, error) {
	u := &catchingUp{
		Compactor: c, factory: factory, merges: map[manifest.Bucket][]rivalMerge{}, edited: map[manifest.Bucket]bool{},
	}
	if err := u.readHistory(ctx, earlier, later); err != nil {
		return nil, err
	}
	buckets := byBucket(later, nil)
	err := parallel.ForEach(ctx, len(tasks), parallel.CPUs(), func(ctx context.Context, i int) error {
		return u.update(ctx, tasks[i], buckets[tasks[i].bucket.id()])
	})
	return slices.DeleteFunc(tasks, func(s *staged) bool { return s.isDone }), err
}

func (u *catchingUp) readHistory(ctx context.Context, earlier, later *commit.State) error {
	snapshots, err := u.committer.Between(ctx, earlier, later)
	if err != nil {
		return err
	}
	snapshots = slices.DeleteFunc(snapshots, func(s *spec.Snapshot) bool { return s.CommitKind == spec.Append })
	deltas, err := parallel.Map(ctx, snapshots, u.store.FS.Concurrency(), u.committer.Delta)
	if err != nil {
		return err
	}
	for i, snapshot := range snapshots {
		if operation.Of(snapshot) == operation.Erase {
			// Our files may hold the erased rows, and hiding those is not enough.
			return u.conflict()
		}
		isCompaction := snapshot.CommitKind == spec.Compact
		u.hasEdits = u.hasEdits || !isCompaction
		for bucket, m := range mergesIn(deltas[i]) {
			switch {
			case isCompaction:
				u.merges[bucket] = append(u.merges[bucket], m)
			case len(m.inputs) > 0, u.engine != nil:
				u.edited[bucket] = true
			}
		}
	}
	return nil
}

// update makes a task fit its bucket as that is now, which is nil if it is empty.
func (u *catchingUp) update(ctx context.Context, s *staged, now *bucketFiles) (err error) {
	bucket := s.bucket.id()
	merges := u.merges[bucket]
	hasBuckets := u.engine != nil || s.bucket.files[0].TotalBuckets > 0
	switch {
	case len(merges) == 0 && u.fits(s, now):
		s.seen = now
		return nil
	case now == nil, !s.whole, rowid.Evolves(u.schema), u.edited[bucket] && hasBuckets:
		return u.conflict()
	case u.engine == nil && len(merges) == 0:
		err = u.followDeletes(ctx, s, now)
	case len(merges) == 0, !hasBuckets, u.hasEdits && u.hasVectors:
		return u.conflict()
	case u.isOvertaken(s, merges, now):
		return u.giveWay(ctx, s, now)
	default:
		err = u.followMerges(ctx, s, merges, now)
	}
	if err != nil {
		return err
	}
	if len(without(slices.Concat(s.replaced, s.moved), now.files)) > 0 || !u.keepsRowCount(s, now) {
		return u.conflict()
	}
	s.seen = now
	return u.writeVectors(ctx, s)
}

// keepsRowCount reports whether a task's files show as many rows as those that they replace, wherever it takes no merge
// to count them. Otherwise a row was hidden in a way that has not been followed.
func (u *catchingUp) keepsRowCount(s *staged, now *bucketFiles) bool {
	if u.engine != nil && !u.keysAreUnique {
		return true
	}
	var shown, wanted int64
	for _, e := range slices.Concat(s.outputs, s.tail) {
		shown += e.File.Rows - s.hidden[e.File.Name].Count()
	}
	for _, e := range s.replaced {
		wanted += e.File.Rows - now.hiddenIn[e.File.Name]
	}
	return shown == wanted
}

// isOvertaken reports whether a rival has merged all of a bucket's runs, or all of an append table's inputs.
func (u *catchingUp) isOvertaken(s *staged, merges []rivalMerge, now *bucketFiles) bool {
	if u.engine == nil {
		live, _ := split(slices.Concat(s.rewrites...), now.files)
		return len(live) == 0 && !s.rewritesAll
	}
	var oldest int32
	for i := range s.bucket.files {
		oldest = max(oldest, s.bucket.files[i].File.Level)
	}
	isOldest := func(e manifest.Entry) bool { return e.File.Level >= oldest }
	return slices.ContainsFunc(merges, func(m rivalMerge) bool {
		// Unless keys are unique, only a merge of all runs drops retractions, and so only that can leave nothing.
		return slices.ContainsFunc(slices.Concat(m.inputs, m.outputs), isOldest) || (len(m.outputs) == 0 && !u.keysAreUnique)
	})
}

// giveWay drops a task that has been overtaken, if the rival has left none of its work.
func (u *catchingUp) giveWay(ctx context.Context, s *staged, now *bucketFiles) error {
	left, _ := split(s.bucket.files, now.files)
	needsWork := func(e manifest.Entry) bool {
		return e.File.Level != s.level || e.File.MayRetract() || s.bucket.hasVector(e.File.Name)
	}
	if s.rewritesAll || (u.engine != nil && slices.ContainsFunc(left, needsWork)) {
		return u.conflict()
	}
	remove(ctx, u.factory, slices.Concat(s.outputs, s.tail, s.changelog), s.indexes)
	s.isDone = true
	return nil
}

// followMerges takes account of rivals that have merged a bucket's newer files.
func (u *catchingUp) followMerges(ctx context.Context, s *staged, merges []rivalMerge, now *bucketFiles) error {
	isNewer := func(e manifest.Entry) bool { return e.File.SchemaID > u.schema.ID }
	if slices.ContainsFunc(now.files, isNewer) {
		return u.conflict()
	}
	if u.looksUp {
		// The rival must have lifted what we took from level 0, or its lookups have missed that.
		waiting := without(slices.Concat(s.replaced, s.moved), merges[0].inputs)
		if slices.ContainsFunc(waiting, func(e manifest.Entry) bool { return e.File.Level == 0 }) {
			return u.conflict()
		}
	}
	if u.changelog.onLookup {
		// The rival has logged it too.
		remove(ctx, u.factory, s.changelog, nil)
		s.changelog = nil
	}
	switch {
	case u.engine == nil, u.changelog.onFull, u.keysAreUnique && !u.hasVectors, !u.looksUp && !u.engine.NewestWins():
		return u.replaceMerges(ctx, s, merges, now)
	default:
		return u.keepMerges(ctx, s, merges)
	}
}

// keepMerges leaves the rivals' files on top of the outputs, whose versions of the same keys they outrank.
func (u *catchingUp) keepMerges(ctx context.Context, s *staged, merges []rivalMerge) error {
	// superseding has every key whose row is no longer in one of the replaced files.
	var superseding []manifest.Entry
	for _, m := range merges {
		var gone []manifest.Entry
		gone, s.replaced = split(s.replaced, m.inputs)
		if (!u.hasVectors && m.mayHaveDroppedRetractions()) || (s.rewritesAll && m.movesAnyOf(gone)) {
			return u.conflict()
		}
		s.moved = without(s.moved, m.inputs)
		lifted := slices.DeleteFunc(without(m.inputs, gone), func(e manifest.Entry) bool { return e.File.Level > 0 })
		superseding = append(superseding, slices.Concat(gone, lifted)...)
	}
	if !u.hasVectors {
		return nil
	}
	return u.hideKeys(ctx, s, superseding)
}

// replaceMerges makes the task replace those of the rivals' files that hold rows of its inputs. The other rows that
// they hold are written again, as the tail, from the files that they came from.
func (u *catchingUp) replaceMerges(ctx context.Context, s *staged, merges []rivalMerge, now *bucketFiles) error {
	if u.looksUp && s.expiry != nil {
		// The tail's lookups would miss the expired rows that the rivals' have found.
		return u.conflict()
	}
	var sources []manifest.Entry
	for i, m := range merges {
		if moved, _ := split(s.moved, m.inputs); len(moved) > 0 && len(s.changelog) > 0 {
			// Their rows are logged as reaching the top level, and from the tail would be logged again.
			return u.conflict()
		}
		if ours, _ := split(m.inputs, slices.Concat(s.replaced, s.moved)); len(ours) > 0 {
			sources = append(sources, without(m.inputs, s.replaced)...)
			s.replaced, s.moved = append(without(s.replaced, m.inputs), m.outputs...), without(s.moved, m.inputs)
		}
		// A later source may be the result of a lookup, which has an earlier one folded in.
		if len(sources) == 0 || (i < len(merges)-1 && (!u.looksUp || !u.engine.Folds())) {
			continue
		}
		write := u.mergeTail
		if u.engine == nil {
			write = u.extendTail
		}
		if err := write(ctx, s, sources); err != nil {
			return err
		}
		sources = nil
	}
	staying := without(now.files, slices.Concat(s.replaced, s.bucket.files))
	isInTheWay := func(e manifest.Entry) bool { return e.File.Level >= s.level-1 }
	if u.engine != nil && len(s.tail) > 0 && slices.ContainsFunc(staying, isInTheWay) {
		return u.conflict()
	}
	return nil
}

// mergeTail merges some files into the tail, which is the run just below the task's level.
func (u *catchingUp) mergeTail(ctx context.Context, s *staged, sources []manifest.Entry) error {
	sources = slices.Concat(sources, s.tail)
	if !u.mergesInParts([]run{{files: sources}}) {
		return u.conflict()
	}
	untouched := without(s.bucket.files, slices.Concat(slices.Concat(s.rewrites...), s.moves))
	t := &task{
		bucket: &bucketFiles{}, level: s.level - 1, oldFrom: 1, isFinal: u.keysAreUnique,
		older: slices.Concat(untouched, s.outputs, s.afterMoving()),
	}
	var o outcome
	if err := u.rewrite(ctx, u.factory, t, sources, &o); err != nil {
		return err
	}
	remove(ctx, u.factory, s.tail, nil)
	s.tail = o.files
	return nil
}

// extendTail writes some files of an append table's bucket again. Only neighbours are joined, to keep the rows' order.
func (u *catchingUp) extendTail(ctx context.Context, s *staged, sources []manifest.Entry) error {
	slices.SortFunc(sources, func(x, y manifest.Entry) int { return cmp.Compare(x.File.MinSequence, y.File.MinSequence) })
	o, t := outcome{files: s.tail}, &task{bucket: &bucketFiles{}, isFinal: true}
	for len(sources) > 0 {
		count := 1
		for count < len(sources) && sources[count].File.MinSequence == sources[count-1].File.MaxSequence+1 {
			count++
		}
		if err := u.rewrite(ctx, u.factory, t, sources[:count], &o); err != nil {
			return err
		}
		sources = sources[count:]
	}
	s.tail = o.files
	return nil
}
