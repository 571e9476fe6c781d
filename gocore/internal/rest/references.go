package rest

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// This file has the tags and consumers that a server knows. Like Java we create ours as files, which a server may or
// may not look at; these calls find those that were made through the server.

// checkListing returns the error, if any, of a listing on a branch. A server without the call lists nothing, and so
// does a branch that it does not know.
func (m managed) checkListing(ctx context.Context, branch string, err error) error {
	if err := m.confirm(ctx); err != nil {
		return err
	}
	if errors.Is(err, fault.Unsupported) {
		return nil
	}
	if isAbsent(err) && branch != meta.MainBranch {
		if _, err := m.describe(ctx, branch); errors.Is(err, fault.NotFound) {
			return nil
		}
	}
	return neverNotFound(err)
}

func (m managed) TagNames(ctx context.Context, branch string) ([]string, error) {
	names, err := m.client.Tags(ctx, m.on(branch))
	return names, m.checkListing(ctx, branch, err)
}

func (m managed) Tag(ctx context.Context, branch, name string) (*spec.Tag, error) {
	answer, err := m.client.Tag(ctx, m.on(branch), name)
	if err != nil {
		if err := m.checkTagIsAbsent(ctx, branch, err); err != nil {
			return nil, err
		}
		return nil, fault.Missing(fault.Tag, name, "%s has no tag %s", m.name, name)
	}
	if err := m.confirm(ctx); err != nil {
		return nil, err
	}
	snapshot, err := spec.ParseSnapshot(answer.Snapshot)
	if err != nil {
		return nil, m.unusable("tag "+name, err)
	}
	tag := &spec.Tag{Snapshot: snapshot}
	if answer.CreateTime != nil && answer.TimeRetained != nil {
		tag.Created, tag.Retained = clockReading(*answer.CreateTime), parseLifetime(*answer.TimeRetained)
	}
	return tag, nil
}

// checkTagIsAbsent returns nil if a call about a tag failed only because the server has no such tag.
func (m managed) checkTagIsAbsent(ctx context.Context, branch string, err error) error {
	if api.IsMissing(err, api.TagResource) {
		return m.confirm(ctx)
	}
	return m.checkListing(ctx, branch, err)
}

// clockReading gives an instant as a tag file holds it: the local clock's reading, as if that were UTC.
func clockReading(millis int64) time.Time {
	instant := time.UnixMilli(millis)
	_, offset := instant.Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// parseLifetime reads "PT36H" or "1 d". What it cannot read is nil, under which a tag is kept for ever.
func parseLifetime(text string) *time.Duration {
	if clock, isISO := strings.CutPrefix(text, "PT"); isISO {
		lifetime, err := time.ParseDuration(strings.ToLower(clock))
		if err != nil {
			return nil
		}
		return &lifetime
	}
	lifetime, ok := option.ParseDuration(text)
	if !ok {
		return nil
	}
	return &lifetime
}

func (m managed) CreateTag(ctx context.Context, branch, name string, snapshot int64, retained *time.Duration) error {
	if err := m.confirm(ctx); err != nil {
		return err
	}
	return settle(ctx, m.client.CreateTag(ctx, m.on(branch), name, snapshot, retained), func(ctx context.Context) bool {
		tag, err := m.Tag(ctx, branch, name)
		return err == nil && tag.ID == snapshot
	})
}

func (m managed) DeleteTag(ctx context.Context, branch, name string) error {
	_, err := m.Tag(ctx, branch, name)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	err = m.client.DropTag(ctx, m.on(branch), name)
	if api.IsMissing(err, api.TagResource) {
		return nil
	}
	return settle(ctx, err, func(ctx context.Context) bool {
		_, err := m.Tag(ctx, branch, name)
		return errors.Is(err, fault.NotFound)
	})
}

func (m managed) Consumers(ctx context.Context, branch string) (map[string]int64, error) {
	listed, err := m.client.Consumers(ctx, m.on(branch))
	if api.IsMissing(err, api.NoResource) {
		// This call is a late one in the protocol, and servers from before it have no such path.
		err = nil
	}
	if err := m.checkListing(ctx, branch, err); err != nil {
		return nil, err
	}
	consumers := make(map[string]int64, len(listed))
	for _, consumer := range listed {
		consumers[consumer.ID] = consumer.NextSnapshot
	}
	return consumers, nil
}

func (m managed) ResetConsumer(ctx context.Context, branch, name string, nextSnapshot *int64) error {
	// isDone holds at once for a server that reads the consumer's file.
	isDone := func(ctx context.Context) (bool, error) {
		consumers, err := m.Consumers(ctx, branch)
		next, known := consumers[name]
		return !known || (nextSnapshot != nil && next == *nextSnapshot), err
	}
	if done, err := isDone(ctx); err != nil || done {
		return err
	}
	return settle(ctx, m.client.ResetConsumer(ctx, m.on(branch), name, nextSnapshot), func(ctx context.Context) bool {
		done, err := isDone(ctx)
		return err == nil && done
	})
}
