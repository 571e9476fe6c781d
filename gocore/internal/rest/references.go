package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/api"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// This file has the tags and consumers that a server knows. Like Java we create ours as files, which a server may or
// may not look at; these calls find those that were made through the server.

func (m managed) TagNames(ctx context.Context, branch string) ([]string, error) {
	names, _, err := listOptional(ctx, m, branch, m.client.Tags)
	return names, err
}

func (m managed) Tag(ctx context.Context, branch, name string) (*spec.Tag, error) {
	answer, err := m.client.Tag(ctx, m.on(branch), name)
	switch {
	case api.IsMissing(err, api.TagResource):
		err = cmp.Or(m.confirm(ctx), m.noTag(name))
	case isAbsent(err), api.MayBeUnserved(err):
		answer.Snapshot, err = m.listedTag(ctx, branch, name)
	}
	if err != nil {
		return nil, err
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

func (m managed) noTag(name string) error {
	return fault.Missing(fault.Tag, name, "%s has no tag %s", m.name, name)
}

// listedTag returns a tag's snapshot from a server that does not describe tags, but may list them.
func (m managed) listedTag(ctx context.Context, branch, name string) (json.RawMessage, error) {
	names, err := m.TagNames(ctx, branch)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, m.noTag(name)
	}
	const unknown = "the catalog lists the tag %s of %s, but does not say which snapshot it holds"
	if namesASnapshot.MatchString(name) {
		return nil, fault.Unsupported.Errorf(unknown, name, m.name)
	}
	snapshot, err := m.client.Snapshot(ctx, m.on(branch), name)
	if isAbsent(err) || api.MayBeUnserved(err) {
		return nil, fault.Unsupported.Errorf(unknown, name, m.name)
	}
	return snapshot, err
}

// namesASnapshot matches the versions that a server does not take for the name of a tag.
var namesASnapshot = regexp.MustCompile(`(?i)^(earliest|latest|[+-]?\d+)$`)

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
	listed, _, err := listOptional(ctx, m, branch, m.client.Consumers)
	if err != nil {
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
