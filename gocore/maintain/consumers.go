package maintain

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Consumer is a streaming reader's position. Expiry keeps its next snapshot and all later ones.
type Consumer struct {
	Name         string `json:"name"`
	NextSnapshot int64  `json:"next_snapshot"`
}

// Consumers returns the branch's consumers by name. It fails if one cannot be read.
func Consumers(ctx context.Context, store *meta.Store) ([]Consumer, error) {
	names, err := store.Names(ctx, meta.Consumers)
	if err != nil {
		return nil, err
	}
	read := func(ctx context.Context, name string) (Consumer, error) {
		consumer, err := store.Consumer(ctx, name)
		if errors.Is(err, fault.NotFound) {
			return Consumer{}, nil
		}
		if err != nil {
			return Consumer{}, err
		}
		return Consumer{name, consumer.NextSnapshot}, nil
	}
	consumers, err := parallel.Map(ctx, names, store.FS.Concurrency(), read)
	return slices.DeleteFunc(consumers, func(c Consumer) bool { return c.Name == "" }), err
}

// ResetConsumer creates or moves a consumer. Its next snapshot must be one that can still be read, or the
// one that will be committed next.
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
	ids, err := store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return err
	}
	changelogs, err := store.IDs(ctx, meta.Changelogs)
	if err != nil {
		return err
	}
	oldest, newest := int64(1), int64(0)
	if ids = append(ids, changelogs...); len(ids) > 0 {
		oldest, newest = slices.Min(ids), slices.Max(ids)
	}
	if nextSnapshot < oldest || nextSnapshot > newest+1 {
		return fault.Missing(fault.Snapshot, strconv.FormatInt(nextSnapshot, 10),
			"%s has no snapshot %d for the consumer %s to read next; choose one from %d to %d",
			store, nextSnapshot, name, oldest, newest+1)
	}
	return store.SaveConsumer(ctx, name, spec.Consumer{NextSnapshot: nextSnapshot})
}

// DeleteConsumer removes a consumer, even a damaged one. The next expiry frees what it held.
func DeleteConsumer(ctx context.Context, store *meta.Store, name string, dryRun bool) (*Removal, error) {
	file, err := namedFile(ctx, store, meta.Consumers, name)
	if err != nil {
		return nil, err
	}
	result := newRemoval(dryRun, name)
	return result, result.remove(ctx, store.FS, file)
}

// ExpireConsumers removes the consumers that have not moved for consumer.expiration-time, as Java's writers
// do when they commit. Snapshot expiry never does so by itself.
func ExpireConsumers(ctx context.Context, store *meta.Store, dryRun bool) (*Removal, error) {
	const key = "consumer.expiration-time"
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	options, result := store.Options(schema).Reader(), newRemoval(dryRun)
	cutoff := time.Now().Add(-options.Duration(key, 0))
	if !options.Has(key) || options.Err() != nil {
		return result, options.Err()
	}
	names, err := store.Names(ctx, meta.Consumers)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		path := store.NamedPath(meta.Consumers, name)
		entry, err := store.FS.Stat(ctx, path)
		if err == nil && entry.ModTime.Before(cutoff) {
			result.Names = append(result.Names, name)
			err = result.remove(ctx, store.FS, File{path, Kind(meta.Consumers), entry.Size})
		}
		if err != nil && !errors.Is(err, fault.NotFound) {
			return result, err
		}
	}
	return result, nil
}
