package compact

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// A compaction is spread by buckets. Whoever commits it plans it from one snapshot, and sends each bucket away as a
// part. A worker plans that bucket again from the same snapshot, writes its files, and reports the change. All changes
// are then committed together, under the conditions of any compaction. Only one report of a part is ever used, so a
// part that is done twice leaves nothing worse than orphans.

// Spread has StagePart called for each of some parts, in any process, and returns the reports in the same order. A part
// that failed has an empty one. Neither a part nor a report holds a credential.
type Spread func(ctx context.Context, parts []string) (reports []string, err error)

type part struct {
	Options              Options
	SchemaID, SnapshotID int64
	// Partition is as in a commit.Scope, and Stored as in the bucket's entries.
	Partition, Stored []byte
	Bucket            int32
}

// report has a part's entries in the form of manifests, which keep every byte.
type report struct {
	Files, Changelog, Indexes []byte
	Level                     int32
	// Paths are those of the new files.
	Paths []string
}

// stageElsewhere is stage by a request's Spread. The factory is given the new files, to delete if they go uncommitted.
func (c *Compactor) stageElsewhere(
	ctx context.Context, r request, factory *filewrite.Factory, state *commit.State, tasks []*task,
) (*commit.Change, error) {
	parts, err := c.partsOf(r.options, state, tasks)
	if err != nil {
		return nil, err
	}
	reports, err := r.options.Spread(ctx, parts)
	if err != nil {
		return nil, err
	}
	if len(reports) != len(parts) {
		return nil, fault.InvalidArgument.Errorf("%d parts of a compaction gave %d reports", len(parts), len(reports))
	}
	change := &commit.Change{Kind: spec.Compact}
	var failure error
	for i, text := range reports {
		if err := addReport(change, factory, tasks[i], text); err != nil {
			failure = fault.InvalidArgument.Errorf("a part of the compaction gave no report, so nothing was committed")
		}
	}
	return change, failure
}

func (c *Compactor) partsOf(options Options, state *commit.State, tasks []*task) ([]string, error) {
	partitionOf := map[manifest.Bucket]binaryrow.Row{}
	for row, p := range state.Partitions {
		for i := range p.Files {
			partitionOf[p.Files[i].Bucket] = row
		}
	}
	options.Where = nil
	parts := make([]string, len(tasks))
	for i, t := range tasks {
		bucket := t.bucket.id()
		text, err := json.Marshal(part{
			Options: options, SchemaID: c.schema.ID, SnapshotID: state.ID(),
			Partition: []byte(partitionOf[bucket]), Stored: []byte(bucket.Partition), Bucket: bucket.Number,
		})
		if err != nil {
			return nil, err
		}
		parts[i] = string(text)
	}
	return parts, nil
}

func addReport(change *commit.Change, factory *filewrite.Factory, t *task, text string) error {
	var r report
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return err
	}
	factory.TakeOver(r.Paths)
	files, filesErr := manifest.DecodeEntries(r.Files)
	changelog, changelogErr := manifest.DecodeEntries(r.Changelog)
	indexes, indexErr := manifest.DecodeIndex(r.Indexes)
	change.Files, change.Changelog = append(change.Files, files...), append(change.Changelog, changelog...)
	change.Indexes = append(change.Indexes, indexes...)
	// The worker's clock may have made it plan otherwise.
	t.level = min(t.level, r.Level)
	return errors.Join(filesErr, changelogErr, indexErr)
}

// StagePart writes the files of one part that a Spread was given, commits nothing, and returns its report. After an
// error the files are gone again.
func StagePart(ctx context.Context, store *meta.Store, text string) (string, error) {
	var p part
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		return "", fault.InvalidArgument.Errorf("this is not a part of a compaction: %w", err)
	}
	schema, err := store.Schema(ctx, p.SchemaID)
	if err != nil {
		return "", err
	}
	c, err := New(store, schema)
	if err != nil {
		return "", err
	}
	p.Options.Buckets = []manifest.Bucket{{Partition: binaryrow.Row(p.Stored), Number: p.Bucket}}
	r, err := c.requestFor(ctx, p.Options)
	if err != nil {
		return "", err
	}
	values, err := binaryrow.Row(p.Partition).Decode(schema.PartitionFields())
	if err != nil {
		return "", err
	}
	r.scope = commit.Scope{Partitions: map[binaryrow.Row][]types.Value{binaryrow.Row(p.Partition): values}}
	state, err := c.committer.At(ctx, r.scope, p.SnapshotID)
	if err != nil {
		return "", err
	}
	return c.stagePart(ctx, r, state)
}

func (c *Compactor) stagePart(ctx context.Context, r request, state *commit.State) (_ string, err error) {
	factory, err := filewrite.NewFactory(c.store, c.schema)
	if err != nil {
		return "", err
	}
	defer func() { factory.Settle(ctx, err) }()
	tasks, err := c.plan(ctx, state, r)
	if err != nil {
		return "", err
	}
	change, err := c.stage(ctx, factory, state, tasks)
	if err != nil {
		return "", err
	}
	const codec = "zstd"
	files, filesErr := manifest.EncodeEntries(change.Files, codec)
	changelog, changelogErr := manifest.EncodeEntries(change.Changelog, codec)
	indexes, indexErr := manifest.EncodeIndex(change.Indexes, codec)
	done := report{Files: files, Changelog: changelog, Indexes: indexes, Level: c.topLevel, Paths: factory.Paths()}
	for _, t := range tasks {
		done.Level = t.level
	}
	text, err := json.Marshal(done)
	return string(text), errors.Join(filesErr, changelogErr, indexErr, err)
}
