package maintain

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Consumer is a streaming reader's position. Expiry keeps its next snapshot and all later ones, and the one before if
// the next is an overwrite.
type Consumer struct {
	Name         string `json:"name"`
	NextSnapshot int64  `json:"next_snapshot"`
}

// Consumers returns the branch's consumers by name. It fails if one cannot be read. Where a catalog's server and a file
// disagree, the one that is further behind counts.
func Consumers(ctx context.Context, store *meta.Store) ([]Consumer, error) {
	positions, err := readConsumers(ctx, store)
	if err != nil {
		return nil, err
	}
	consumers := make([]Consumer, 0, len(positions))
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		consumers = append(consumers, Consumer{name, positions[name].NextSnapshot})
	}
	return consumers, nil
}

func readConsumers(ctx context.Context, store *meta.Store) (map[string]spec.Consumer, error) {
	files := store.Files()
	names, err := files.Names(ctx, meta.Consumers)
	if err != nil {
		return nil, err
	}
	read := func(ctx context.Context, name string) (*spec.Consumer, error) {
		position, err := files.Consumer(ctx, name)
		if errors.Is(err, fault.NotFound) {
			return nil, nil
		}
		return position, err
	}
	inFiles, err := parallel.Map(ctx, names, store.FS.Concurrency(), read)
	if err != nil {
		return nil, err
	}
	positions := map[string]spec.Consumer{}
	for i, position := range inFiles {
		if position != nil {
			positions[names[i]] = *position
		}
	}
	onServer, err := serverConsumers(ctx, store)
	for name, next := range onServer {
		if inFile, ok := positions[name]; !ok || next < inFile.NextSnapshot {
			positions[name] = spec.Consumer{NextSnapshot: next}
		}
	}
	return positions, err
}

func serverConsumers(ctx context.Context, store *meta.Store) (map[string]int64, error) {
	if store.Server() == nil {
		return nil, nil
	}
	return store.Server().Consumers(ctx, store.Branch)
}

// consumerHold says that a consumer needs every snapshot or changelog from an id on.
type consumerHold struct {
	consumer string
	from     int64
}

// consumerHolds returns what the consumers keep from an expiry, by name.
func consumerHolds(ctx context.Context, store *meta.Store, p policy) ([]consumerHold, error) {
	if !p.heedsConsumers {
		return nil, nil
	}
	positions, err := readConsumers(ctx, store)
	if err != nil {
		return nil, err
	}
	holdOf := func(ctx context.Context, name string) (consumerHold, error) {
		position := positions[name]
		hold := consumerHold{name, position.NextSnapshot}
		// At any other stage, the consumer wants that snapshot's rows and not its changes.
		if p.family != meta.Snapshots || position.Stage != "" {
			return hold, nil
		}
		// An overwrite records no changes: they are its difference from the snapshot before.
		overwrites, err := isOverwrite(ctx, store, position.NextSnapshot)
		if overwrites {
			hold.from--
		}
		return hold, err
	}
	return parallel.Map(ctx, slices.Sorted(maps.Keys(positions)), store.FS.Concurrency(), holdOf)
}

// isOverwrite is false for a snapshot that is absent. Either it has expired, and the one before with it, or it is yet
// to come, and the one before is the latest. Damage is left to be reported when the survivors are read.
func isOverwrite(ctx context.Context, store *meta.Store, id int64) (bool, error) {
	var overwrites bool
	snapshot, err := store.Snapshot(ctx, id)
	if err == nil {
		overwrites, err = store.IsOverwrite(ctx, snapshot)
	}
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Corrupt) {
		return false, nil
	}
	return overwrites, err
}

// ResetConsumer creates or moves a consumer. Its next snapshot must be one that can still be read, or the one that will
// be committed next.
func ResetConsumer(ctx context.Context, store *meta.Store, name string, nextSnapshot int64) error {
	if err := meta.CheckName("consumer", name); err != nil {
		return err
	}
	if nextSnapshot < 1 {
		return fault.InvalidArgument.Errorf("next_snapshot is %d, but snapshot ids start at 1", nextSnapshot)
	}
	if _, err := store.LatestSchema(ctx); err != nil {
		return err
	}
	readable, err := readableIDs(ctx, store)
	if err != nil {
		return err
	}
	// The one that will be committed next can be read too.
	readable = append(readable, slices.Max(append(readable, 0))+1)
	if !slices.Contains(readable, nextSnapshot) {
		return fault.Missing(fault.Snapshot, strconv.FormatInt(nextSnapshot, 10),
			"%s has no snapshot %d for the consumer %s to read next; choose one from %d to %d",
			store, nextSnapshot, name, slices.Min(readable), slices.Max(readable))
	}
	return store.MoveConsumer(ctx, name, spec.Consumer{NextSnapshot: nextSnapshot})
}

// readableIDs returns the ids of the snapshots and changelogs.
func readableIDs(ctx context.Context, store *meta.Store) ([]int64, error) {
	snapshots, err := store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	changelogs, err := store.IDs(ctx, meta.Changelogs)
	return slices.Concat(snapshots, changelogs), err
}

// DeleteConsumer removes a consumer, even a damaged one. The next expiry frees what it held.
func DeleteConsumer(ctx context.Context, store *meta.Store, name string, dryRun bool) (*Removal, error) {
	files, err := findConsumer(ctx, store, name)
	if err != nil {
		return nil, err
	}
	result := newRemoval(dryRun, name)
	return result, result.removeConsumer(ctx, store, name, files...)
}

// findConsumer returns a consumer's file, or none if only the catalog's server knows the consumer. It fails with
// fault.NotFound if neither does.
func findConsumer(ctx context.Context, store *meta.Store, name string) ([]File, error) {
	file, absent := namedFile(ctx, store, meta.Consumers, name)
	if !errors.Is(absent, fault.NotFound) {
		return []File{file}, absent
	}
	onServer, err := serverConsumers(ctx, store)
	if _, known := onServer[name]; known || err != nil {
		return nil, err
	}
	return nil, absent
}

func (r *Removal) removeConsumer(ctx context.Context, store *meta.Store, name string, files ...File) error {
	if err := r.remove(ctx, store.FS, files...); err != nil {
		return err
	}
	if store.Server() == nil || r.dryRun {
		return nil
	}
	return store.Server().ResetConsumer(ctx, store.Branch, name, nil)
}

// ExpireConsumers removes the consumers whose files have not changed for consumer.expiration-time, as Java's writers do
// when they commit. Snapshot expiry never does so by itself. A consumer that only a catalog's server knows has no age,
// and stays.
func ExpireConsumers(ctx context.Context, store *meta.Store, dryRun bool) (*Removal, error) {
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	options, result := store.Options(schema).Reader(), newRemoval(dryRun)
	cutoff := time.Now().Add(-option.ConsumerLifetime.Get(options))
	if !option.ConsumerLifetime.IsSet(store.Options(schema)) || options.Err() != nil {
		return result, options.Err()
	}
	names, err := store.Files().Names(ctx, meta.Consumers)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		path := store.NamedPath(meta.Consumers, name)
		entry, err := store.FS.Stat(ctx, path)
		if errors.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return result, err
		}
		if !entry.ModTime.Before(cutoff) {
			continue
		}
		result.Names = append(result.Names, name)
		if err := result.removeConsumer(ctx, store, name, File{path, Kind(meta.Consumers), entry.Size}); err != nil {
			return result, err
		}
	}
	return result, nil
}
