package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/deletions"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/internal/rowid"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

const repairOperation = "REPAIR"

// dropLostFiles commits a snapshot that needs no file with a problem, as far as that is possible. It is an OVERWRITE,
// as in Java, since it changes rows.
func (r *repairRun) dropLostFiles(ctx context.Context) (err error) {
	if !r.latestHasProblem() || r.options.OnlyManifests && len(r.lostManifests) == 0 {
		return nil
	}
	b := r.branch
	committer, err := commit.New(b.Store, b.Latest)
	if err != nil {
		return err
	}
	committer = committer.WithoutManifests(r.lostManifests)
	state, err := committer.At(ctx, commit.Scope{All: true}, r.latest.ID)
	if err != nil {
		return changedIfVanished(ctx, r.latest, err)
	}
	if len(r.lostManifests) > 0 {
		missing, err := r.findMissingFiles(ctx, state)
		if err != nil {
			return err
		}
		outOfReach, err := r.findOutOfReach(ctx, missing)
		if outOfReach || err != nil {
			return err
		}
	}
	plan, err := r.planDrop(state)
	if err != nil || plan.isEmpty() {
		return err
	}
	if r.options.Repair {
		if err := r.commitDrop(ctx, committer, plan); err != nil {
			return err
		}
	}
	r.hasCommitted = true
	r.say("commit a snapshot without %s", strings.Join(plan.dropped(), ", "))
	for _, loss := range plan.losses {
		r.giveUp(loss)
	}
	return nil
}

func (r *repairRun) latestHasProblem() bool {
	for _, p := range r.problems {
		if slices.ContainsFunc(p.holders, func(h *liveness.Holder) bool { return h.Path() == r.latest.Path() }) {
			return true
		}
	}
	return false
}

func (r *repairRun) isLost(name string) bool {
	_, has := r.byName[name]
	return has
}

// lostAt returns the path at which a data file is lost or damaged, or "".
func (r *repairRun) lostAt(entry *manifest.Entry) string {
	paths, _ := r.branch.Paths.DataPaths(entry.Bucket, &entry.File)
	for _, at := range paths {
		if p, has := r.problems[at]; has && (p.Kind == "missing" || !r.isOnlyOfMissing()) {
			return at
		}
	}
	return ""
}

// drop is what a repair's commit leaves out.
type drop struct {
	// files go. bare stay, without those of their sidecars that are lost.
	files, bare []manifest.Entry
	indexes     []manifest.IndexEntry
	hashes      []lostHashIndex
	manifests   []manifest.Meta
	// statistics and changelog say that the parent has lost those. Its successor need not have either.
	statistics, changelog bool
	losses                []Loss
}

func (d *drop) isEmpty() bool { return len(d.dropped()) == 0 }

func (d *drop) dropped() (what []string) {
	counts := []int{len(d.manifests), len(d.files), len(d.bare), len(d.indexes)}
	for i, kind := range []string{"manifests", "data files", "file indexes", "index files"} {
		if counts[i] > 0 {
			what = append(what, fmt.Sprintf("%d of its %s", counts[i], kind))
		}
	}
	if len(d.hashes) > 0 {
		what = append(what, fmt.Sprintf("%d of its hash indexes, which are built anew", len(d.hashes)))
	}
	if d.statistics {
		what = append(what, "its statistics")
	}
	if d.changelog {
		what = append(what, "the last one's changelog")
	}
	return what
}

func (r *repairRun) planDrop(state *commit.State) (*drop, error) {
	d := &drop{manifests: r.lostManifests}
	for _, m := range d.manifests {
		d.losses = append(d.losses, r.lossOfManifest(m))
	}
	for _, p := range state.Partitions {
		lost := r.lostAmong(p.Files)
		for _, file := range p.Files {
			if lost[file.File.Name] {
				loss, err := r.lossOf(&file, p.Files, lost)
				if err != nil {
					return nil, err
				}
				d.files, d.losses = append(d.files, file), append(d.losses, loss)
			} else if !r.isOnlyOfMissing() && slices.ContainsFunc(file.File.ExtraFiles, r.isLost) {
				d.bare = append(d.bare, file)
			}
		}
		for _, index := range p.Indexes {
			switch {
			case r.isOnlyOfMissing() || !r.isLost(index.Name):
			case index.Type == manifest.DeletionVectorIndex:
				d.indexes, d.losses = append(d.indexes, index), append(d.losses, r.lossOfVectors(&index))
			case index.Type == manifest.HashIndex:
				isOther := func(file manifest.Entry) bool { return file.Bucket != index.Bucket || lost[file.File.Name] }
				d.hashes = append(d.hashes, lostHashIndex{index, slices.DeleteFunc(slices.Clone(p.Files), isOther)})
			}
		}
	}
	slices.SortFunc(d.losses, func(a, b Loss) int { return strings.Compare(a.Path, b.Path) })
	if !r.isOnlyOfMissing() {
		d.statistics = r.isLost(state.Snapshot.Statistics)
		d.changelog = r.isLost(state.Snapshot.ChangelogManifestList)
	}
	return d, nil
}

// lostAmong names the files of a partition that go. Under data evolution, a range goes with its first file.
func (r *repairRun) lostAmong(files []manifest.Entry) map[string]bool {
	lost := map[string]bool{}
	for _, file := range files {
		lost[file.File.Name] = r.lostAt(&file) != ""
	}
	if !rowid.Evolves(r.branch.Latest) {
		return lost
	}
	for _, rows := range rowid.RangesOf(files) {
		if anchor := rows.Anchor(); anchor != nil && lost[anchor.File.Name] {
			for _, file := range rows.Files {
				lost[file.File.Name] = true
			}
		}
	}
	return lost
}

// commitDrop keeps a copy of each file that is damaged and not lost, since orphan removal will take the original.
func (r *repairRun) commitDrop(ctx context.Context, committer *commit.Committer, d *drop) (err error) {
	b := r.branch
	for _, loss := range d.losses {
		_, err := b.FS.Stat(ctx, loss.Path)
		if err == nil && r.problems[loss.Path].Kind == "missing" {
			// It is back.
			return errChanged
		}
		if err == nil {
			err = r.copyAside(ctx, loss.Path)
		}
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
	}
	factory, err := filewrite.NewFactory(b.Store, b.Latest)
	if err != nil {
		return err
	}
	defer func() { factory.Settle(ctx, err) }()
	vectors, err := deletions.NewWriter(b.Store, b.Latest, factory)
	if err != nil {
		return err
	}
	var rebuilt []manifest.IndexEntry
	for _, lost := range d.hashes {
		entries, err := r.rebuildHashIndex(ctx, factory, lost)
		if err != nil {
			return err
		}
		rebuilt = append(rebuilt, entries...)
	}
	prepare := func(ctx context.Context, state *commit.State) (*commit.Change, error) {
		// What was verified, and is reported, is one snapshot.
		if state.ID() != r.latest.ID {
			return nil, errChanged
		}
		change, err := r.changeOf(ctx, d, state, vectors)
		change.Indexes = append(change.Indexes, rebuilt...)
		return change, err
	}
	r.result.Commit, err = committer.Commit(ctx, commit.Scope{All: true}, nil, prepare)
	return err
}

func (r *repairRun) changeOf(
	ctx context.Context, d *drop, state *commit.State, vectors *deletions.Writer,
) (_ *commit.Change, err error) {
	change := &commit.Change{Kind: spec.Overwrite, Operation: repairOperation, DropsStatistics: d.statistics}
	var edit deletions.Edit
	for i, file := range slices.Concat(d.files, d.bare) {
		file.Kind = manifest.Delete
		change.Files = append(change.Files, file)
		if i < len(d.files) {
			edit.Drop(&file)
		}
	}
	for _, file := range d.bare {
		file.File.ExtraFiles = slices.DeleteFunc(slices.Clone(file.File.ExtraFiles), r.isLost)
		change.Files = append(change.Files, file)
	}
	// The vectors are written as if the lost ones were gone already.
	rest := &commit.State{Snapshot: state.Snapshot, Partitions: map[binaryrow.Row]*commit.Partition{}}
	for row, p := range state.Partitions {
		indexes := slices.DeleteFunc(slices.Clone(p.Indexes), func(index manifest.IndexEntry) bool {
			return slices.ContainsFunc(d.indexes, func(lost manifest.IndexEntry) bool { return lost.Name == index.Name })
		})
		rest.Partitions[row] = &commit.Partition{Values: p.Values, Files: p.Files, Indexes: indexes}
		for _, file := range unlistedFiles(rest.Partitions[row]) {
			edit.Drop(&file)
		}
	}
	change.Indexes, err = vectors.Write(ctx, rest, &edit)
	for _, index := range d.indexes {
		index.Kind = manifest.Delete
		change.Indexes = append(change.Indexes, index)
	}
	return change, err
}
