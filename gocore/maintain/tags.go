package maintain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/instant"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// TagOptions say what a new tag holds, and for how long.
type TagOptions struct {
	// Snapshot is nil for the latest. It may have expired, if another tag still holds it.
	Snapshot *int64 `json:"snapshot"`
	// TimeRetained is an age that instant.ParseAge reads, after which ExpireTags removes the tag. Nil falls
	// back to tag.default-time-retained, and then to for ever.
	TimeRetained *string `json:"time_retained"`
}

// CreateTag tags a snapshot, and returns its id.
func CreateTag(ctx context.Context, store *meta.Store, name string, options TagOptions) (id int64, err error) {
	if err := meta.CheckName("tag", name); err != nil {
		return 0, err
	}
	b, err := openOwnBranch(ctx, store)
	if err != nil {
		return 0, err
	}
	retained, err := b.tagLifetime(options.TimeRetained)
	if err != nil {
		return 0, err
	}
	err = untilUnchanged(store, func() error {
		source, err := b.tagSource(ctx, options.Snapshot)
		if err != nil {
			return err
		}
		id = source.id
		return b.writeTag(ctx, name, source, retained)
	})
	return id, err
}

func (b *branch) tagLifetime(argument *string) (*time.Duration, error) {
	const key = "tag.default-time-retained"
	if argument != nil {
		retained, err := instant.ParseAge(*argument)
		return &retained, err
	}
	if options := b.options.Reader(); options.Has(key) {
		retained := options.Duration(key, 0)
		return &retained, options.Err()
	}
	return nil, nil
}

// tagSource returns the holder of a snapshot, with its file's bytes.
func (b *branch) tagSource(ctx context.Context, id *int64) (*holder, error) {
	source := &holder{branch: b, family: meta.Snapshots}
	var err error
	if id == nil {
		if source.snapshot, err = b.LatestSnapshot(ctx); err == nil && source.snapshot == nil {
			err = fault.Missing(fault.Snapshot, "", "%s has no snapshot to tag; write to it first", b)
		}
	} else if source.snapshot, err = b.Snapshot(ctx, *id); errors.Is(err, fault.NotFound) {
		return b.tagOn(ctx, *id, err)
	}
	if err != nil {
		return nil, err
	}
	source.id, source.name = source.snapshot.ID, strconv.FormatInt(source.snapshot.ID, 10)
	return source, nil
}

func (b *branch) tagOn(ctx context.Context, id int64, otherwise error) (*holder, error) {
	tags, err := b.list(ctx, meta.Tags)
	if err == nil {
		err = load(ctx, tags...)
	}
	if err != nil {
		return nil, err
	}
	for _, tag := range tags {
		if errors.Is(tag.err, fault.Storage) {
			otherwise = tag.err
		}
		if tag.err == nil && tag.id == id {
			if tag.snapshot, err = tag.read(ctx); errors.Is(err, fault.NotFound) || err == nil && tag.snapshot.ID != id {
				err = errChanged
			}
			return tag, err
		}
	}
	return nil, otherwise
}

// writeTag writes first and checks its source second, while whatever deletes removes the source first and
// looks for tags second. So one of the two always sees the other.
func (b *branch) writeTag(ctx context.Context, name string, source *holder, retained *time.Duration) error {
	taken := fault.AlreadyExists.Errorf("%s already has a tag %s; delete it or choose another name", b, name)
	if _, err := namedFile(ctx, b.Store, meta.Tags, name); err == nil {
		return taken
	} else if !errors.Is(err, fault.NotFound) {
		return err
	}
	data, err := (&spec.Tag{Snapshot: source.snapshot, Created: clockReading(time.Now()), Retained: retained}).Marshal()
	if err != nil {
		return err
	}
	tag := &holder{branch: b, family: meta.Tags, name: name, snapshot: source.snapshot}
	failure := b.FS.PutIfAbsent(ctx, tag.path(), data)
	if errors.Is(failure, fault.AlreadyExists) {
		// It is another client's, even if it holds the same snapshot, and so is not ours to take back.
		return taken
	}
	// Once the tag may be there, it must be either checked or taken back.
	ctx, cancel := parallel.WithGrace(ctx)
	defer cancel()
	if failure != nil {
		if ours, _ := tag.unchanged(ctx); !ours {
			return failure
		}
	}
	held, err := source.unchanged(ctx)
	if held {
		return nil
	}
	if _, undoErr := DeleteTag(fault.WithWarnings(ctx, func(string) {}), b.Store, name, false); undoErr != nil {
		return fmt.Errorf("the new tag %s may have lost its files, and could not be taken back; delete it: %w", name, undoErr)
	}
	if err != nil {
		return err
	}
	return errChanged
}

// clockReading returns what local clocks show at an instant, as a tag records it.
func clockReading(at time.Time) time.Time {
	_, offset := at.In(instant.Local()).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// DeleteTag removes a tag, and the files that nothing else needs.
func DeleteTag(ctx context.Context, store *meta.Store, name string, dryRun bool) (*Removal, error) {
	b, err := openOwnBranch(ctx, store)
	if err != nil {
		return nil, err
	}
	file, err := namedFile(ctx, store, meta.Tags, name)
	if err != nil {
		return nil, err
	}
	result := newRemoval(dryRun, name)
	leaving := []*holder{{branch: b, family: meta.Tags, name: name}}
	return result, result.freeAfter(ctx, b, leaving, func() error { return result.remove(ctx, b.FS, file) })
}

// ExpireTags removes the tags whose lifetime is over, and the files that nothing else needs. If olderThan,
// a time or an age, is not nil, the tags made before it go too, whatever their lifetime.
func ExpireTags(ctx context.Context, store *meta.Store, olderThan *string, dryRun bool) (*Removal, error) {
	b, err := openOwnBranch(ctx, store)
	if err != nil {
		return nil, err
	}
	options := b.options.Reader()
	rule := tagRule{now: time.Now(), heedsLifetimes: options.Bool("tag.time-expire-enabled", true)}
	if err = options.Err(); err == nil && olderThan != nil {
		rule.cutoff, err = instant.Parse(*olderThan, rule.now, instant.Local())
	}
	if err != nil {
		return nil, err
	}
	tags, err := b.list(ctx, meta.Tags)
	if err != nil {
		return nil, err
	}
	if _, err := parallel.Map(ctx, tags, b.FS.Concurrency(), rule.mark); err != nil {
		return nil, err
	}
	tags = slices.DeleteFunc(tags, func(h *holder) bool { return !h.leaving })
	result := newRemoval(dryRun)
	var files []File
	for _, tag := range tags {
		result.Names, files = append(result.Names, tag.name), append(files, tag.file())
	}
	return result, result.freeAfter(ctx, b, tags, func() error { return result.remove(ctx, b.FS, files...) })
}

type tagRule struct {
	now, cutoff    time.Time
	heedsLifetimes bool
}

// mark loads a tag, and sets leaving if its time is over.
func (r tagRule) mark(ctx context.Context, h *holder) (*holder, error) {
	tag, err := h.branch.Tag(ctx, h.name)
	if err != nil {
		return h, skipUnreadable(ctx, h, err)
	}
	h.snapshot, h.id, h.size = tag.Snapshot, tag.ID, int64(len(tag.Raw))
	switch {
	case !tag.Created.IsZero():
		over := tag.Retained != nil && clockReading(r.now).After(tag.Created.Add(*tag.Retained))
		h.leaving = over && r.heedsLifetimes || instant.InZone(tag.Created, instant.Local()).Before(r.cutoff)
	case !r.cutoff.IsZero():
		entry, err := h.branch.FS.Stat(ctx, h.path())
		if err != nil {
			return h, skipUnreadable(ctx, h, err)
		}
		h.leaving = entry.ModTime.Before(r.cutoff)
	}
	return h, nil
}

func skipUnreadable(ctx context.Context, h *holder, err error) error {
	if errors.Is(err, fault.Corrupt) {
		fault.Warn(ctx, "%s stays, since its lifetime cannot be read: %v", h, err)
	} else if !errors.Is(err, fault.NotFound) {
		return err
	}
	return nil
}
