package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Bounds trade round trips against memory, and against the orphans that a crash leaves.
type Bounds struct {
	// StepHolders and StepFiles end a step. StepFiles also bounds the manifest entries that are read ahead.
	StepHolders, StepFiles int
	// RememberedFiles is how many unneeded files are kept from the first look through the range, at about 60 bytes
	// each. The rest are found again.
	RememberedFiles int
}

var defaultBounds = Bounds{StepHolders: 1000, StepFiles: 1 << 15, RememberedFiles: 1 << 20}

type boundsKey struct{}

// WithBounds returns a context under which expiry works in steps of another size.
func WithBounds(ctx context.Context, bounds Bounds) context.Context {
	return context.WithValue(liveness.WithEntriesAhead(ctx, bounds.StepFiles), boundsKey{}, bounds)
}

func boundsOf(ctx context.Context) Bounds {
	if bounds, ok := ctx.Value(boundsKey{}).(Bounds); ok {
		return bounds
	}
	return defaultBounds
}

// lastUse is an expiring holder, and the files for which it is the last that needs them.
type lastUse struct {
	holder *liveness.Holder
	files  []*liveness.File
}

// expiringRange is the oldest holders of a family, which are to expire. It finds the files that go with each.
type expiringRange struct {
	branch    *liveness.Branch
	holders   []*liveness.Holder
	survivors *liveness.Survivors
	// changelogs are the long-lived changelogs that expiring snapshots become, by id.
	changelogs map[int64]*liveness.Holder

	// addedAgainAt has, for a file that one holder released, the index of the last that gained it again.
	addedAgainAt map[liveness.Fingerprint]int
	// remembered is what the first holders release, so that all but the longest ranges are read only once.
	remembered rememberedFiles
}

// newExpiringRange reads every survivor, and then looks through the whole range. It changes nothing.
func newExpiringRange(
	ctx context.Context, b *liveness.Branch, p policy, holders []*liveness.Holder,
) (*expiringRange, error) {
	r := &expiringRange{
		branch: b, holders: holders, survivors: liveness.NewSurvivors(b), addedAgainAt: map[liveness.Fingerprint]int{},
		remembered: rememberedFiles{templateOf: map[templateKey]int{}},
	}
	r.survivors.Exclude(func(h *liveness.Holder) bool {
		return len(holders) > 0 && h.Branch == b && h.Family == p.family && h.ID <= liveness.NewestID(holders)
	})
	if err := r.survivors.Update(ctx); err != nil {
		return nil, err
	}
	for _, h := range holders {
		h.Removing = true
	}
	if p.keepsChangelogs {
		if err := r.prepareChangelogs(ctx); err != nil {
			return nil, err
		}
	}
	return r, r.lookThrough(ctx)
}

func (r *expiringRange) isLast(h *liveness.Holder) bool { return h == r.holders[len(r.holders)-1] }

// lookThrough finds the files that come back after a holder has released them, as after a restore. Past the remembered
// ones it keeps only a fingerprint of each file.
func (r *expiringRange) lookThrough(ctx context.Context) error {
	released, room := liveness.NameSet{}, boundsOf(ctx).RememberedFiles
	var firstDamage error
	options := liveness.WalkOptions{Stage: "reading what expires"}
	err := liveness.Walk(ctx, r.holders, options, func(v *liveness.Visit) error {
		for _, u := range v.Unreadable {
			if firstDamage == nil && errors.Is(u.Err, fault.Corrupt) {
				firstDamage = u.Err
			}
		}
		for _, file := range v.Gained {
			if released.Has(file.Name) {
				r.addedAgainAt[liveness.FingerprintOf(file.Name)] = v.Index
			}
		}
		files, err := candidatesOf(ctx, v, r.survivors)
		if err != nil {
			return err
		}
		released.Add(files...)
		if r.remembered.count < room {
			r.remembered.add(files)
		}
		return nil
	})
	if err == nil && firstDamage != nil {
		fault.Warn(ctx, "some files of what expires cannot be found, and are left for remove_orphan_files: %v", firstDamage)
	}
	return err
}

// candidatesOf returns the files that a leaving holder releases, and that no survivor is known to need. A metadata file
// that is missing or damaged only hides files; any other failure may pass, and is an error.
func candidatesOf(ctx context.Context, v *liveness.Visit, survivors *liveness.Survivors) ([]*liveness.File, error) {
	for _, u := range v.Unreadable {
		if !errors.Is(u.Err, fault.NotFound) && !errors.Is(u.Err, fault.Corrupt) {
			return nil, u.Err
		}
	}
	files, err := survivors.Deletable(ctx, v.Released)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := storage.CheckSupported(file.Dirs[0]); err != nil {
			return nil, fmt.Errorf("%s needs %s, so maintain this table with Java Paimon: %w", v.Holder, file.Path(), err)
		}
	}
	return files, nil
}

// eachLastUse passes on every holder, oldest first. A file comes once, with the last holder that needs it. It can be
// called only once.
func (r *expiringRange) eachLastUse(ctx context.Context, each func(lastUse) error) error {
	first := len(r.remembered.byHolder)
	for i, h := range r.holders[:first] {
		if err := each(lastUse{h, r.withoutAddedAgain(r.remembered.take(i), i)}); err != nil {
			return err
		}
	}
	return liveness.Walk(ctx, r.holders[first:], liveness.WalkOptions{}, func(v *liveness.Visit) error {
		files, err := candidatesOf(ctx, v, r.survivors)
		if err != nil {
			return err
		}
		return each(lastUse{v.Holder, r.withoutAddedAgain(files, first+v.Index)})
	})
}

// withoutAddedAgain drops, from what the holder at an index releases, the files that a later one gains again.
func (r *expiringRange) withoutAddedAgain(files []*liveness.File, index int) []*liveness.File {
	if len(r.addedAgainAt) == 0 {
		return files
	}
	return slices.DeleteFunc(files, func(file *liveness.File) bool {
		return r.addedAgainAt[liveness.FingerprintOf(file.Name)] > index
	})
}

// inSteps is eachLastUse for a bounded number of holders and files at a time.
func (r *expiringRange) inSteps(
	ctx context.Context, step func(context.Context, []*liveness.Holder, []*liveness.File) error,
) error {
	// Every step lists all the holders, so a long range takes larger steps, not more.
	const mostSteps = 10
	bounds := boundsOf(ctx)
	bounds.StepHolders *= 1 + len(r.holders)/(mostSteps*defaultBounds.StepHolders)
	var holders []*liveness.Holder
	var files []*liveness.File
	return r.eachLastUse(ctx, func(use lastUse) error {
		holders = append(holders, use.holder)
		files = append(files, use.files...)
		if len(holders) < bounds.StepHolders && len(files) < bounds.StepFiles && !r.isLast(use.holder) {
			return nil
		}
		err := step(ctx, holders, files)
		holders, files = nil, nil
		return err
	})
}
