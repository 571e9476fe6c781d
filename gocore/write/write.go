// Package write turns rows into one commit.
//
// Rows are converted a step at a time, routed to the bucket of their partition, and buffered there. When the buffers
// are full, the largest become files: for a primary-key table sorted by key, and merged by the table's engine.
// Nothing is visible until the commit, before which the files are brought up to date with what others have
// committed meanwhile.
package write

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/bucket"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Operation says what a write's rows mean.
type Operation string

// The operations.
const (
	// Append adds rows. In a primary-key table it is Upsert.
	Append Operation = "append"
	// Upsert writes +I rows, or the kinds that rowkind.field gives, to a primary-key table.
	Upsert Operation = "upsert"
	// Delete writes -D rows to a primary-key table.
	Delete Operation = "delete"
	// Overwrite replaces partitions.
	Overwrite Operation = "overwrite"
	// Changes writes rows with the kinds in their column rowkind, as the audit log returns them.
	Changes Operation = "write_changes"
)

// Request describes a write.
type Request struct {
	Operation Operation `json:"operation"`
	// Replace, a condition on partition columns, chooses what Overwrite replaces; every row must pass it.
	// Nil means the partitions that get rows, or all of them if dynamic-partition-overwrite is false.
	Replace *predicate.Filter `json:"replace"`
	// OnlyAfter fails the write with fault.CommitConflict unless this snapshot, or 0 for none, is still the latest.
	OnlyAfter *int64 `json:"only_after"`
	// ReadAt fails an overwrite likewise if what it replaces has changed since this snapshot, which gave its rows.
	ReadAt *int64 `json:"-"`
	// Sorted promises that the rows come in strictly rising order of their keys. With OnlyAfter, under which no row is
	// routed twice, they then go straight to rolling files, as one sorted run however many they are.
	Sorted bool `json:"-"`
}

// Result describes a write's commit.
type Result struct {
	*commit.Result
	// Compaction is the commit that followed it, or nil.
	Compaction *commit.Result
	// CompactionErr is why that failed, if it did, and CompactionStarted when it began.
	CompactionErr     error
	CompactionStarted time.Time
}

// The buffers stay well below the 2 GiB that one column can hold.
const (
	maxBufferBytes = 1 << 30
	maxStepBytes   = 16 << 20
)

// writer is one write, from its first row to its commit.
type writer struct {
	store     *meta.Store
	schema    *spec.Schema
	request   Request
	committer *commit.Committer
	compactor *compact.Compactor
	factory   *filewrite.Factory
	// engine is nil for an append table, and function unless the buckets are fixed.
	engine   *merge.Engine
	function *bucket.Function

	// totalBuckets is -1 for dynamic buckets, and for an append table without any.
	totalBuckets           int32
	keysPerBucket          int64
	maxBuckets             int
	bufferBytes, stepBytes int64
	logsChanges            bool
	commitsNothing         bool
	upgrades               bool
	// streams says that rows can go to a file as they come, since they need no sorting or merging.
	streams bool

	// scope has the partitions that got rows, and replaced those that an overwrite names.
	scope, replaced commit.Scope
	partitions      []*partition
	byKey           map[string]*partition
	// state is the last that was read of the table.
	state *commit.State
	// holding has the targets whose rows take memory, and held how much that is.
	holding   map[*target]struct{}
	held      int64
	openFiles int
	// change is what would be committed, or nil if that has to be worked out again.
	change *commit.Change
	// redone counts the times that files had to be written again.
	redone int
}

func newWriter(store *meta.Store, schema *spec.Schema, request Request) (w *writer, err error) {
	r := store.Options(schema).Reader()
	w = &writer{
		store: store, schema: schema, request: request,
		totalBuckets:   int32(r.Int("bucket", -1)),
		keysPerBucket:  r.Positive("dynamic-bucket.target-row-num", 2_000_000),
		maxBuckets:     int(r.Int("dynamic-bucket.max-buckets", -1)),
		bufferBytes:    min(r.Size("write-buffer-size", 256<<20), maxBufferBytes),
		commitsNothing: !r.Bool("snapshot.ignore-empty-commit", !r.Bool("commit.force-create-snapshot", false)),
		upgrades:       r.Bool("overwrite-upgrade", true),
		scope:          commit.Scope{Partitions: map[binaryrow.Row][]types.Value{}},
		byKey:          map[string]*partition{},
		holding:        map[*target]struct{}{},
	}
	w.stepBytes = min(w.bufferBytes/4, maxStepBytes)
	// Readers go by the stored option, so it counts even if ours says otherwise.
	for _, options := range []*spec.OptionReader{schema.Options.Reader(), r} {
		w.logsChanges = w.logsChanges || options.Choice("changelog-producer", "none", "input") == "input"
	}
	w.logsChanges = w.logsChanges && schema.HasPrimaryKey() && request.Operation != Overwrite
	w.committer, err = commit.New(store, schema)
	if err != nil {
		return nil, err
	}
	w.compactor, err = compact.New(store, schema)
	if err != nil {
		return nil, err
	}
	w.factory, err = filewrite.NewFactory(store, schema)
	if err != nil {
		return nil, err
	}
	if schema.HasPrimaryKey() {
		w.engine, err = merge.NewEngine(schema, store.Options(schema))
		if err != nil {
			return nil, err
		}
	}
	w.streams = w.engine == nil ||
		(request.Sorted && request.OnlyAfter != nil && w.engine.Name() == merge.Deduplicate && !w.logsChanges)
	if w.totalBuckets > 0 {
		w.function, err = bucket.NewFunction(schema)
		if err != nil {
			return nil, err
		}
	}
	if err := w.checkRequest(r); err != nil {
		return nil, err
	}
	return w, r.Err()
}

func (w *writer) checkRequest(options *spec.OptionReader) (err error) {
	switch operation := w.request.Operation; {
	case !slices.Contains([]Operation{Append, Upsert, Delete, Overwrite, Changes}, operation):
		return fault.InvalidArgument.Errorf("%q is not a way to write", operation)
	case (operation == Upsert || operation == Delete) && w.engine == nil:
		return fault.InvalidArgument.Errorf(
			"%s needs a primary key, which %s lacks; use append or overwrite", operation, w.store)
	case operation != Overwrite && w.request.Replace != nil:
		return fault.InvalidArgument.Errorf("only an overwrite replaces partitions; %s does not", operation)
	case operation != Overwrite:
		return nil
	case w.request.Replace == nil:
		w.replaced.All = len(w.schema.PartitionKeys) == 0 || !options.Bool("dynamic-partition-overwrite", true)
	default:
		w.replaced.Where, err = predicate.Bind(w.request.Replace, w.schema.PartitionFields())
		if err != nil {
			return fault.InvalidArgument.Errorf("the partition to overwrite is wrong (the partition columns are %q): %w",
				w.schema.PartitionKeys, err)
		}
		w.replaced.All = w.replaced.Where == nil
	}
	w.scope.All, w.scope.Where = w.replaced.All, w.replaced.Where
	return nil
}

// Write commits a source's rows under the table's latest schema, and then compacts what needs it. If there is
// nothing to commit, the result has no snapshot.
//
// After any error but fault.CommitStateUnknown, nothing was committed and the new files are gone again.
func Write(ctx context.Context, store *meta.Store, source array.RecordReader, request Request) (*Result, error) {
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	w, err := newWriter(store, schema, request)
	if err != nil {
		return nil, err
	}
	committed, err := w.run(ctx, source)
	w.release()
	w.factory.Settle(ctx, err)
	if err != nil {
		return nil, err
	}
	result := &Result{Result: committed}
	if committed.Snapshot != nil {
		result.CompactionStarted = time.Now()
		result.Compaction, result.CompactionErr = w.compactAfter(ctx)
		w.warnOfCompaction(ctx, committed.SnapshotID, result.CompactionErr)
	}
	return result, nil
}

func (w *writer) run(ctx context.Context, source array.RecordReader) (_ *commit.Result, err error) {
	defer fault.Recover(&err)
	in, err := w.newInput(source)
	if err != nil {
		return nil, err
	}
	meter := progress.Start(ctx, "writing rows", 0)
	for {
		batch, err := in.next(ctx)
		if err != nil {
			return nil, err
		}
		if batch == nil {
			break
		}
		meter.Add(int64(batch.Rows))
		if err := w.add(ctx, batch); err != nil {
			return nil, err
		}
	}
	if err := w.flushAll(ctx); err != nil {
		return nil, err
	}
	return w.committer.Commit(ctx, w.scope, w.state, w.prepare)
}

// compactAfter cannot fail the write, which is committed: not even by a panic.
func (w *writer) compactAfter(ctx context.Context) (_ *commit.Result, err error) {
	defer fault.Recover(&err)
	return w.compactor.AfterWrite(ctx, w.scope, w.state, w.change.Files)
}

func (w *writer) warnOfCompaction(ctx context.Context, id int64, err error) {
	switch {
	case err == nil:
	case w.compactor.HidesLevel0():
		fault.Warn(ctx, "snapshot %d is committed, but scans will not show its rows until compact() has run: %v", id, err)
	case !errors.Is(err, context.Canceled):
		fault.Warn(ctx, "snapshot %d is committed, but the compaction after it failed: %v", id, err)
	}
}
