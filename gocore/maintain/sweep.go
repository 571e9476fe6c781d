package maintain

import (
	"context"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

// Bounds trade round trips against memory, and against the orphans that a crash leaves.
type Bounds struct {
	// StepHolders and StepFiles end a step. StepFiles also bounds the manifest entries that are read ahead.
	StepHolders, StepFiles int
	// RememberedFiles is how many dead files are kept from the first look through the range. The rest are
	// found again.
	RememberedFiles int
}

var defaultBounds = Bounds{StepHolders: 1000, StepFiles: 1 << 15, RememberedFiles: 1 << 17}

type boundsKey struct{}

// WithBounds returns a context under which expiry works in steps of another size.
func WithBounds(ctx context.Context, bounds Bounds) context.Context {
	return context.WithValue(ctx, boundsKey{}, bounds)
}

func boundsOf(ctx context.Context) Bounds {
	if bounds, ok := ctx.Value(boundsKey{}).(Bounds); ok {
		return bounds
	}
	return defaultBounds
}

// death is an expiring holder, and the files for which it is the last that needs them.
type death struct {
	holder *holder
	files  []*need
}

// sweep finds what dies with each of a run of expiring holders.
type sweep struct {
	holders []*holder
	census  *census
	// heirs are the long-lived changelogs that expiring snapshots become, by id.
	heirs map[int64]*holder

	// returns says at which holder a file that an earlier one released was last gained again.
	returns map[fingerprint]int
	// remembered are the first deaths.
	remembered []death
}

// newSweep reads every survivor, and then looks through the whole range. It changes nothing.
func (b *branch) newSweep(ctx context.Context, p policy, holders []*holder) (*sweep, error) {
	s := &sweep{holders: holders, census: newCensus(b), returns: map[fingerprint]int{}}
	s.census.except = func(h *holder) bool {
		return len(holders) > 0 && h.branch == b && h.family == p.family && h.id <= holders[len(holders)-1].id
	}
	if err := s.census.update(ctx); err != nil {
		return nil, err
	}
	for _, h := range holders {
		h.leaving = true
	}
	if p.keepsChangelogs {
		if err := s.countHeirs(ctx); err != nil {
			return nil, err
		}
	}
	return s, s.survey(ctx)
}

// countHeirs adds what the changelogs-to-be need to the census.
func (s *sweep) countHeirs(ctx context.Context) error {
	s.heirs = map[int64]*holder{}
	var heirs []*holder
	for _, h := range s.holders {
		heir := *h
		heir.family, heir.leaving = meta.Changelogs, false
		heirs = append(heirs, &heir)
	}
	return walker{}.walk(ctx, heirs, func(v *visit) error {
		for _, file := range v.gained {
			s.census.needed.add(file.name)
		}
		for _, d := range v.damage {
			if !errors.Is(d.err, fault.NotFound) {
				return s.holders[v.index].unreadable(d.err)
			}
		}
		if len(v.damage) == 0 {
			s.heirs[v.holder.id] = v.holder
			return nil
		}
		// A changelog that is broken from birth would stop every later expiry.
		vanished, err := s.holders[v.index].vanished(ctx)
		if err == nil && !vanished {
			fault.Warn(ctx, "%s leaves no long-lived changelog: %v", s.holders[v.index], v.damage[0].err)
		}
		return err
	})
}

// survey finds the files that come back after a holder has released them, as after a restore. Past the
// first deaths it keeps only a fingerprint of each dead file.
func (s *sweep) survey(ctx context.Context) error {
	released, room := nameSet{}, boundsOf(ctx).RememberedFiles
	var damaged []damage
	err := walker{stage: "reading what expires"}.walk(ctx, s.holders, func(v *visit) error {
		for _, d := range v.damage {
			if errors.Is(d.err, fault.Corrupt) {
				damaged = append(damaged, d)
			}
		}
		for _, file := range v.gained {
			if released.has(file.name) {
				s.returns[fingerprintOf(file.name)] = v.index
			}
		}
		files, err := s.census.deadOf(v)
		for _, file := range files {
			released.add(file.name)
		}
		if room > 0 {
			s.remembered, room = append(s.remembered, death{v.holder, files}), room-len(files)
		}
		return err
	})
	if err == nil && len(damaged) > 0 {
		fault.Warn(ctx, "some files of what expires cannot be found, and are left for remove_orphan_files: %v",
			damaged[0].err)
	}
	return err
}

// deadOf returns the files that a leaving holder releases and no survivor needs. A metadata file that is
// missing or damaged only hides files; any other failure may pass, and is an error.
func (c *census) deadOf(v *visit) ([]*need, error) {
	for _, d := range v.damage {
		if !errors.Is(d.err, fault.NotFound) && !errors.Is(d.err, fault.Corrupt) {
			return nil, d.err
		}
	}
	files := c.doomed(v.released)
	for _, file := range files {
		if scheme := storage.Scheme(file.dirs[0]); scheme != "" && scheme != "s3" {
			return nil, fault.Unsupported.Errorf("%s needs %s, and the scheme %s:// is not supported; "+
				"maintain this table with Java Paimon", v.holder, file.path(), scheme)
		}
	}
	return files, nil
}

// deaths passes on each holder's death, oldest first. A file dies once, with the last holder that needs it.
func (s *sweep) deaths(ctx context.Context, each func(death) error) error {
	index := 0
	pass := func(d death) error {
		last := d.files[:0]
		for _, file := range d.files {
			if len(s.returns) == 0 || s.returns[fingerprintOf(file.name)] <= index {
				last = append(last, file)
			}
		}
		index++
		return each(death{d.holder, last})
	}
	for i, d := range s.remembered {
		if err := pass(d); err != nil {
			return err
		}
		s.remembered[i] = death{}
	}
	return walker{}.walk(ctx, s.holders[index:], func(v *visit) error {
		files, err := s.census.deadOf(v)
		if err != nil {
			return err
		}
		return pass(death{v.holder, files})
	})
}

// steps groups the deaths into bounded steps.
func (s *sweep) steps(ctx context.Context, each func(holders []*holder, files []*need) error) error {
	// Every step lists all the holders, so a long range takes larger steps, not more.
	const mostSteps = 10
	bounds := boundsOf(ctx)
	bounds.StepHolders *= 1 + len(s.holders)/(mostSteps*defaultBounds.StepHolders)
	var holders []*holder
	var files []*need
	return s.deaths(ctx, func(d death) error {
		holders, files = append(holders, d.holder), append(files, d.files...)
		if len(holders) < bounds.StepHolders && len(files) < bounds.StepFiles && d.holder != s.holders[len(s.holders)-1] {
			return nil
		}
		err := each(holders, files)
		holders, files = nil, nil
		return err
	})
}
