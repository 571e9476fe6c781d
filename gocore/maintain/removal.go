package maintain

import (
	"context"
	"errors"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Removal is what deleting tags, a branch, consumers or orphans did, or in a dry run would do.
type Removal struct {
	// Names are the tags, branches or consumers.
	Names []string `json:"names"`
	// Files are all that went, their own included, and Bytes is their size.
	Files []File `json:"files"`
	Bytes int64  `json:"bytes"`
	// Incomplete says why files that may be unused were left. Each reason is also a warning.
	Incomplete []string `json:"incomplete"`

	dryRun bool
}

func newRemoval(dryRun bool, names ...string) *Removal {
	return &Removal{Names: append([]string{}, names...), Files: []File{}, Incomplete: []string{}, dryRun: dryRun}
}

func (r *Removal) record(files []File) {
	r.Files, r.Bytes = append(r.Files, files...), r.Bytes+totalSize(files)
}

// remove deletes holders' own files and the like.
func (r *Removal) remove(ctx context.Context, fs storage.FS, files ...File) error {
	if !r.dryRun {
		if err := new(Freed).delete(ctx, fs, files...); err != nil {
			return err
		}
	}
	r.record(files)
	return nil
}

// free deletes files that nobody needs.
func (r *Removal) free(ctx context.Context, b *branch, files []File) error {
	if !r.dryRun {
		if err := b.deleteByDir(ctx, new(Freed), addByDir(map[string][]File{}, files)); err != nil {
			return err
		}
	}
	r.record(files)
	return nil
}

func (r *Removal) leave(ctx context.Context, reason string) {
	r.Incomplete = append(r.Incomplete, reason)
	fault.Warn(ctx, "%s", reason)
}

func (r *Removal) leaveAll(ctx context.Context, cause error) {
	r.leave(ctx, "removing "+strings.Join(r.Names, ", ")+" frees nothing, and leaves its files for remove_orphan_files: "+
		cause.Error())
}

// freeAfter runs unlist, which removes the own files of some holders, and then deletes what only they
// needed. If they or any survivor cannot be read, they go all the same, so that one broken tag or branch
// cannot block upkeep for good, and nothing else does.
func (r *Removal) freeAfter(ctx context.Context, own *branch, leaving []*holder, unlist func() error) error {
	census := newCensus(own)
	candidates, unreadable := census.needsOfLeaving(ctx, leaving)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := unlist(); err != nil {
		return err
	}
	if r.dryRun {
		paths := map[string]bool{}
		for _, h := range leaving {
			paths[h.path()] = true
		}
		census.except = func(h *holder) bool { return paths[h.path()] }
	}
	if unreadable == nil && len(candidates) > 0 {
		unreadable = census.update(ctx)
	}
	if unreadable != nil {
		if ctx.Err() == nil {
			r.leaveAll(ctx, unreadable)
		}
		return ctx.Err()
	}
	files, err := existing(ctx, own.FS, census.doomed(candidates))
	if err != nil {
		return err
	}
	return r.free(ctx, own, files)
}

func (c *census) needsOfLeaving(ctx context.Context, leaving []*holder) (needs []*need, err error) {
	if err := load(ctx, leaving...); err != nil {
		return nil, err
	}
	for _, h := range leaving {
		h.leaving = true
	}
	sortForWalk(leaving)
	seen := map[fileKey]bool{}
	err = walker{}.walk(ctx, leaving, func(v *visit) error {
		if len(v.damage) > 0 {
			return v.damage[0].err
		}
		files, err := c.deadOf(v)
		for _, file := range files {
			if key := file.key(); !seen[key] {
				seen[key], needs = true, append(needs, file)
			}
		}
		return err
	})
	return needs, err
}

// namedFile returns the file of a tag or consumer, which must exist.
func namedFile(ctx context.Context, store *meta.Store, family meta.Family, name string) (File, error) {
	if err := meta.CheckName(string(family), name); err != nil {
		return File{}, err
	}
	path := store.NamedPath(family, name)
	entry, err := store.FS.Stat(ctx, path)
	if errors.Is(err, fault.NotFound) || entry.IsDir {
		err = fault.Missing(fault.Thing(family), name, "%s has no %s %s", store, family, name)
	}
	return File{path, Kind(family), entry.Size}, err
}
