package maintain

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// RepairOptions say what Repair does. The zero value previews.
type RepairOptions struct {
	// Repair turns the preview into the real thing.
	Repair bool `json:"repair"`
	// Deep is as in Verify.
	Deep bool `json:"deep"`
	// OnlyFiles does no more than Java's remove_unexisting_files: it drops the entries of data files that are missing.
	OnlyFiles bool `json:"only_files"`
	// OnlyManifests does no more than Java's remove_unexisting_manifests: it commits a snapshot without the manifests
	// that are missing, and without the missing files that those had deleted.
	OnlyManifests bool `json:"only_manifests"`
	// Earliest, unless nil, does no more than Java's repair_earliest_snapshot: the history before that snapshot, which
	// must follow a gap, is set aside.
	Earliest *int64 `json:"earliest"`
}

// Repairs is what Repair did, or in a preview would do.
type Repairs struct {
	DryRun bool `json:"dry_run"`
	// Actions describe the steps, in order.
	Actions []string `json:"actions"`
	// GivenUp are the commits and files whose rows leave the table.
	GivenUp []Loss `json:"given_up"`
	// Remaining are the problems that are not mended.
	Remaining []Problem `json:"remaining"`
	// Commit is the one that dropped entries, or nil.
	Commit *commit.Result `json:"-"`
}

// Loss is some rows that a repair gives up.
type Loss struct {
	// Kind is "snapshot", "manifest", "data" or "deletion-vector".
	Kind string `json:"kind"`
	Path string `json:"path"`
	// Rows counts the stored rows, or the deletions in a deletion vector. It is nil if nothing says.
	Rows *int64 `json:"rows"`
	// Partition, FirstKey and LastKey say which rows those of a file were.
	Partition string `json:"partition"`
	FirstKey  string `json:"first_key"`
	LastKey   string `json:"last_key"`
	// OldRowsReturn says that rows which these replaced or deleted may be current again.
	OldRowsReturn bool `json:"old_rows_return"`
}

// setAsideDir is where a repair moves what it takes out of a table. No client reads it, and none deletes from it.
const setAsideDir = "set-aside"

// Repair mends what Verify finds on one branch, where that can be done. It deletes no file without keeping a copy.
//
//  1. It sets aside the newest snapshots while their rows cannot even be listed, and gives up those that are lost.
//  2. It commits a snapshot without the entries of files that are lost or damaged. Where that costs less than
//     the first step, it leaves out lost manifests too.
//  3. It sets aside the older snapshots that are left broken.
//  4. It makes the hints true.
//
// Each step leaves a table that is no worse, so a repair that is killed is run again. If part of the storage seems
// merely out of reach, nothing is given up.
func Repair(ctx context.Context, store *meta.Store, options RepairOptions) (*Repairs, error) {
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	result := &Repairs{DryRun: !options.Repair, Actions: []string{}, GivenUp: []Loss{}}
	r := &repairRun{branch: b, options: options, result: result}
	run := func() error { return retryWhileChanged(store, func() error { return r.attempt(ctx) }) }
	if options.Repair {
		err = mirrored(ctx, store, run)
	} else {
		err = run()
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// repairRun is one call of Repair.
type repairRun struct {
	branch  *liveness.Branch
	options RepairOptions
	result  *Repairs

	// problems are by path. byName is not for data files, whose names repeat in a table from Hive.
	problems map[string]heldProblem
	byName   map[string]Problem
	// history is the branch's changelogs and snapshots, loaded, and latest the snapshot that is built on.
	history []*liveness.Holder
	latest  *liveness.Holder
	// lostManifests are those of latest that are given up.
	lostManifests []manifest.Meta
	// gone has the holders and the paths that no longer count, or in a preview would not.
	gone map[string]bool
	// hasCommitted says that a snapshot follows latest, or in a preview would.
	hasCommitted bool
}

// heldProblem is a problem, with the holders that have it.
type heldProblem struct {
	Problem
	holders []*liveness.Holder
}

func (r *repairRun) attempt(ctx context.Context) error {
	v, err := verify(ctx, r.branch.Store, r.options.Deep)
	if err != nil {
		return err
	}
	found := &v.result
	r.hasCommitted, r.lostManifests, r.byName = false, nil, map[string]Problem{}
	r.problems, r.gone, r.result.Remaining = map[string]heldProblem{}, map[string]bool{}, found.Problems
	for _, p := range found.Problems {
		r.problems[p.Path], r.byName[path.Base(p.Path)] = heldProblem{p, v.holdersOf[p.Path]}, p
	}
	outOfReach, err := r.findOutOfReach(ctx, found.Problems)
	if outOfReach || err != nil {
		return err
	}
	if err := r.loadHistory(ctx); err != nil || r.latest == nil {
		return err
	}
	steps := []func(context.Context) error{
		r.findWrongHints, r.giveUpNewest, r.dropLostFiles, r.setAsideOlder, r.mendHints,
	}
	switch {
	case r.options.Earliest != nil:
		steps = []func(context.Context) error{r.startAtEarliest}
	case r.isOnlyOfMissing():
		steps = []func(context.Context) error{r.dropLostFiles}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return r.findRemaining(ctx, found.Problems)
}

// isOnlyOfMissing reports whether one of Java's procedures is asked for, which leave damaged files and history alone.
func (r *repairRun) isOnlyOfMissing() bool { return r.options.OnlyFiles || r.options.OnlyManifests }

// findOutOfReach looks for the signs of a volume that is not mounted or a copy that is not finished: a link that leads
// nowhere, a lost schema, or an external path with nothing in it.
func (r *repairRun) findOutOfReach(ctx context.Context, problems []Problem) (bool, error) {
	b, checked := r.branch, map[string]bool{}
	for _, p := range problems {
		dir, _ := storage.Split(p.Path)
		isOutOfReach := dir == b.Dir(meta.Schemas)
		if !storage.Within(b.Root, p.Path) && !checked[dir] {
			checked[dir] = true
			names, err := b.FS.ListNames(ctx, externalRootOf(b, dir))
			if err != nil {
				return false, err
			}
			isOutOfReach = len(names) == 0
		} else if p.Kind == "damaged" {
			entry, err := b.FS.Stat(ctx, p.Path)
			isOutOfReach = isOutOfReach || (err == nil && entry.IsLink)
		}
		if isOutOfReach {
			r.say("change nothing, since %s may only be out of reach; mount it, or finish the copy", p.Path)
			return true, nil
		}
	}
	return false, nil
}

// externalRootOf returns the directory above the partitions and buckets that lead to one.
func externalRootOf(b *liveness.Branch, dir string) string {
	dir = entropyDirs.ReplaceAllString(dir, "")
	for depth := len(b.Latest.PartitionKeys); depth >= 0 && isDataDir(b.Latest, path.Base(dir), depth); depth-- {
		dir, _ = storage.Split(dir)
	}
	return dir
}

func (r *repairRun) say(format string, args ...any) {
	if action := fmt.Sprintf(format, args...); !slices.Contains(r.result.Actions, action) {
		r.result.Actions = append(r.result.Actions, action)
	}
}

// copyAside keeps a copy of a file, under a name that says when that was.
func (r *repairRun) copyAside(ctx context.Context, original string) error {
	fs := r.branch.FS
	source, err := fs.Open(ctx, original, 0)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	when := time.Now().UTC().Format("20060102T150405.000000")
	copied, err := fs.Create(ctx, storage.Join(r.branch.BranchDir(), setAsideDir, when+"-"+path.Base(original)))
	if err != nil {
		return err
	}
	defer copied.Abort()
	if _, err := io.Copy(copied, io.NewSectionReader(source, 0, source.Size())); err != nil {
		return err
	}
	return copied.Close()
}

func (r *repairRun) moveAside(ctx context.Context, original string) error {
	if err := r.copyAside(ctx, original); err != nil {
		return err
	}
	_, err := r.branch.FS.Delete(ctx, original)
	return err
}

func (r *repairRun) mendHints(ctx context.Context) error {
	if !r.options.Repair {
		return nil
	}
	if err := mendHints(ctx, r.branch.Store, meta.Snapshots); err != nil {
		return err
	}
	return mendHints(ctx, r.branch.Store, meta.Changelogs)
}

// findWrongHints comes first, since the other steps move the truth.
func (r *repairRun) findWrongHints(ctx context.Context) error {
	store := r.branch.Store
	for _, family := range []meta.Family{meta.Snapshots, meta.Changelogs} {
		ids, err := store.Files().IDs(ctx, family)
		if err != nil {
			return err
		}
		if len(ids) == 0 || family == meta.Snapshots && store.Server() != nil {
			continue
		}
		if family == meta.Snapshots {
			if err := store.CheckOneEnd(ctx, ids[len(ids)-1]); err != nil {
				return err
			}
		}
		for i, name := range []string{meta.EarliestHint, meta.LatestHint} {
			hinted, err := store.Hint(ctx, family, name)
			if err != nil {
				return err
			}
			if hinted != ids[i*(len(ids)-1)] {
				r.say("rewrite the hint %s/%s", family, name)
			}
			r.gone[storage.Join(store.Dir(family), name)] = true
		}
	}
	return nil
}

// findRemaining verifies again, or in a preview leaves out the problems of what would be gone.
func (r *repairRun) findRemaining(ctx context.Context, problems []Problem) error {
	if r.options.Repair && len(r.result.Actions) > 0 {
		found, err := Verify(ctx, r.branch.Store, r.options.Deep)
		if err == nil {
			r.result.Remaining = found.Problems
		}
		return err
	}
	r.result.Remaining = []Problem{}
	for _, p := range problems {
		stays := func(h *liveness.Holder) bool { return !r.gone[h.Path()] }
		holders := r.problems[p.Path].holders
		isOursAlone := len(holders) > 0 && !slices.ContainsFunc(holders, stays)
		if !r.gone[p.Path] && !isOursAlone {
			r.result.Remaining = append(r.result.Remaining, p)
		}
	}
	return nil
}
