package maintain

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/liveness"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// A pin is a tag that a restore leaves. Java's expiry deletes each file that an expiring commit removed, even if a
// later one has added it again, unless the nearest earlier tag holds it. So a restore tags the snapshot whose files it
// reuses.
//
// A pin is named as Java names its own: rollback-to-as-latest-<snapshot>-<UUID>. Ours has a UUID of version 8, whose
// last twelve digits are the id of the commit that it is for. Until that id is taken, the pin may be all that keeps the
// files of a restore which is under way.
var pinName = regexp.MustCompile(
	`^rollback-to-as-latest-\d+-[0-9a-f]{8}-[0-9a-f]{4}-([0-9a-f])[0-9a-f]{3}-[0-9a-f]{4}-([0-9a-f]{12})$`)

// longestRestore is the age at which a pin whose commit never came counts as left behind.
const longestRestore = 24 * time.Hour

// IsPin reports whether a tag is one that a restore made, here or in Java, and not a user's.
func IsPin(tag string) bool { return pinName.MatchString(tag) }

// commitOfPin returns the id of the commit that one of our pins is for, or 0 for any other tag.
func commitOfPin(tag string) int64 {
	parts := pinName.FindStringSubmatch(tag)
	if parts == nil || parts[1] != "8" {
		return 0
	}
	id, _ := strconv.ParseInt(parts[2], 16, 64)
	return id
}

// Pin keeps the files of a snapshot, which may have expired if a tag holds it, for the commit that is to get some id.
// It returns the tag's name.
func Pin(ctx context.Context, store *meta.Store, snapshot *spec.Snapshot, forCommit int64) (name string, err error) {
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return "", err
	}
	err = retryWhileChanged(store, func() error {
		source, err := holderOf(ctx, b, snapshot)
		if err != nil {
			return err
		}
		random := uuid.NewString()
		name = fmt.Sprintf("rollback-to-as-latest-%d-%s8%s%012x", snapshot.ID, random[:14], random[15:24], forCommit)
		return writeTag(ctx, name, source, &spec.Tag{Snapshot: source.Snapshot})
	})
	return name, err
}

// holderOf is Branch.HolderOf for a commit that must still be there.
func holderOf(ctx context.Context, b *liveness.Branch, commit *spec.Snapshot) (*liveness.Holder, error) {
	h, err := b.HolderOf(ctx, commit)
	if h != nil || err != nil {
		return h, err
	}
	return nil, fault.Missing(fault.Snapshot, strconv.FormatInt(commit.ID, 10),
		"snapshot %d of %s was removed meanwhile, so nothing was changed", commit.ID, b)
}

// DropIdlePins removes the pins that protect nothing any more, and the files that nothing else needs. A pin is idle
// once no commit that removed one of its files is followed by one that has the file again: call this after an expiry.
// It also does what PinReturns does.
func DropIdlePins(ctx context.Context, store *meta.Store, dryRun bool) (*Removal, error) {
	result := newRemoval(dryRun)
	names, err := store.Names(ctx, meta.Tags)
	names = slices.DeleteFunc(names, func(name string) bool { return !IsPin(name) })
	if err != nil || len(names) == 0 {
		return result, err
	}
	b, err := liveness.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	var idle []*liveness.Holder
	err = retryWhileChanged(store, func() (err error) {
		idle, err = idlePins(ctx, b, names, 0)
		if err == nil {
			idle, err = pinReturns(ctx, b, idle, dryRun)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var files []File
	for _, pin := range idle {
		result.Names, files = append(result.Names, pin.Name), append(files, ownFile(pin))
	}
	return result, result.removeTags(ctx, b, idle, files)
}

// idlePins looks at the latest snapshot first and at the history second, so it sees the commit of each settled pin. For
// a preview, it takes the snapshots and changelogs up to the id expired to be gone.
func idlePins(
	ctx context.Context, b *liveness.Branch, names []string, expired int64,
) (idle []*liveness.Holder, err error) {
	latest, err := b.LatestSnapshot(ctx)
	if err != nil || latest == nil {
		return nil, err
	}
	if err := b.CheckNewest(ctx, latest.ID); err != nil {
		return nil, err
	}
	returned, err := returnedFiles(ctx, b, expired)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		pin := b.TagNamed(name)
		needed, err := isNeeded(ctx, pin, latest, returned)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return nil, err
		}
		if err == nil && !needed {
			idle = append(idle, pin)
		}
	}
	return idle, nil
}

func isNeeded(
	ctx context.Context, pin *liveness.Holder, latest *spec.Snapshot, returned map[liveness.Fingerprint]int64,
) (needed bool, err error) {
	entry, err := pin.Branch.FS.Stat(ctx, pin.Path())
	if err != nil {
		return false, err
	}
	isSettled := latest.ID >= commitOfPin(pin.Name)
	if commitOfPin(pin.Name) == 0 {
		isSettled = latest.TimeMillis >= entry.ModTime.UnixMilli()
	}
	if !isSettled && time.Since(entry.ModTime) < longestRestore {
		return true, nil
	}
	if err := liveness.Load(ctx, pin); err != nil {
		return false, err
	}
	err = liveness.Walk(ctx, []*liveness.Holder{pin}, liveness.WalkOptions{}, func(v *liveness.Visit) error {
		if len(v.Unreadable) > 0 {
			return pin.CannotTell(v.Unreadable[0].Err)
		}
		needed = slices.ContainsFunc(v.Gained, func(file *liveness.File) bool {
			return returned[liveness.FingerprintOf(file.Name)] > pin.ID
		})
		return nil
	})
	return needed, err
}

// returnedFiles has each file that may have come back after a commit whose record is still kept had removed it, with
// the id of the last snapshot that brought it. Only an overwrite brings a file back.
func returnedFiles(ctx context.Context, b *liveness.Branch, expired int64) (map[liveness.Fingerprint]int64, error) {
	snapshots, err := loadFamily(ctx, b, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	// Without a producer, a long-lived changelog keeps its commit's list of removed files for Java to act on later.
	var changelogs []*liveness.Holder
	if !b.Latest.Options.ProducesChangelog() {
		changelogs, err = loadFamily(ctx, b, meta.Changelogs)
		if err != nil {
			return nil, err
		}
	}
	isGone := func(h *liveness.Holder) bool { return h.ID <= expired }
	snapshots, changelogs = slices.DeleteFunc(snapshots, isGone), slices.DeleteFunc(changelogs, isGone)
	overwrites := func(h *liveness.Holder) bool { return h.Snapshot.CommitKind == spec.Overwrite }
	returned := map[liveness.Fingerprint]int64{}
	err = liveness.Walk(ctx, snapshots, liveness.WalkOptions{}, func(v *liveness.Visit) error {
		h := v.Holder
		if len(v.Unreadable) > 0 {
			return changedIfVanished(ctx, h, v.Unreadable[0].Err)
		}
		bringsBack := overwrites(h)
		if v.Index == 0 {
			bringsBack = len(changelogs) > 0 && (bringsBack || slices.ContainsFunc(changelogs[1:], overwrites))
		}
		for i := 0; bringsBack && i < len(v.Gained); i++ {
			returned[liveness.FingerprintOf(v.Gained[i].Name)] = h.ID
		}
		return nil
	})
	return returned, err
}

// loadFamily returns a branch's holders of one family, loaded, or errChanged if one is removed meanwhile.
func loadFamily(ctx context.Context, b *liveness.Branch, family meta.Family) ([]*liveness.Holder, error) {
	holders, err := b.List(ctx, family)
	if err != nil {
		return nil, err
	}
	if err := liveness.Load(ctx, holders...); err != nil {
		return nil, err
	}
	for _, h := range holders {
		if h.Err != nil {
			return nil, changedIfVanished(ctx, h, h.Err)
		}
	}
	return holders, nil
}

// changedIfVanished returns errChanged if a holder cannot be read because it has been removed, and else the cause.
func changedIfVanished(ctx context.Context, h *liveness.Holder, cause error) error {
	vanished, err := h.Vanished(ctx)
	switch {
	case err != nil:
		return err
	case vanished:
		return errChanged
	default:
		return cause
	}
}
