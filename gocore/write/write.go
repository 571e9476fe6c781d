package write

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/predicate"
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
	// RecordAs is what the table's history shows the write as, if that is not its Operation.
	RecordAs string `json:"record_as,omitempty"`
	// Replace, a condition on partition columns, chooses what Overwrite replaces; every row must pass it.
	// Nil means the partitions that get rows, or all of them if dynamic-partition-overwrite is false.
	Replace *predicate.Filter `json:"replace"`
	// OnlyAfter fails the write with fault.CommitConflict unless this snapshot, or 0 for none, is still the latest.
	OnlyAfter *int64 `json:"only_after"`
	// ReadAt is the snapshot that gave the rows. It fails an overwrite likewise if what it replaces has changed since,
	// and any other write to a primary-key table if the row of one of its keys has.
	ReadAt *int64 `json:"-"`
	// Sorted promises that the rows come in strictly rising order of their keys. With OnlyAfter, under which no row is
	// routed twice, they then go straight to rolling files, as one sorted run however many they are.
	Sorted bool `json:"-"`
	// MergeSchema first adds the source's new columns to the table, and widens types where nothing is lost. That is
	// done only once all rows have been found good, and then stays even if the commit fails.
	MergeSchema bool `json:"merge_schema,omitempty"`
	// Commit may be nil, and must be for a write that is staged or part of a transaction.
	Commit *CommitOptions `json:"commit,omitempty"`

	// needsRealBuckets keeps the rows out of postponed buckets, whatever the options say.
	needsRealBuckets bool
}

func (r Request) recorded() string { return cmp.Or(r.RecordAs, string(r.Operation)) }

// Result describes a write's commit.
type Result struct {
	*commit.Result
	// VisibleAt is the first snapshot in which scans show the write. That is SnapshotID, except where scans hide level 0:
	// there it is the compaction that lifted the write's files, unless none did, of which a warning tells.
	VisibleAt int64
	// Compaction is the commit that followed it, or nil.
	Compaction *commit.Result
	// CompactionErr is why that failed, if it did, and CompactionStarted when it began.
	CompactionErr     error
	CompactionStarted time.Time
}

// Write commits a source's rows under the table's latest schema, and then compacts what needs it. If there is
// nothing to commit, the result has no snapshot.
//
// After any error but fault.CommitStateUnknown, nothing was committed and the new files are gone again.
func Write(ctx context.Context, store *meta.Store, source array.RecordReader, request Request) (*Result, error) {
	source, err := evolveFor(ctx, store, source, request)
	if err != nil {
		return nil, err
	}
	defer source.Release()
	looking := store.OneLook(ctx)
	w, err := open(looking, store, request)
	if err != nil {
		return nil, err
	}
	committed, err := w.stageAndPublish(looking, source)
	if earlier, isRepeat := errors.AsType[*publishedBefore](err); isRepeat {
		w.scope.All = true
		return w.repeat(ctx, earlier.snapshot), nil
	}
	if err != nil {
		return nil, err
	}
	return w.afterCommit(ctx, committed), nil
}

func (w *writer) stageAndPublish(ctx context.Context, source array.RecordReader) (*commit.Result, error) {
	w.scope.Recent = w.engine == nil && w.replaced == nil
	options := w.requireOptions()
	if err := w.checkOptionsEarly(ctx, options); err != nil {
		return nil, err
	}
	if err := w.stage(ctx, source); err != nil {
		w.factory.Settle(ctx, err)
		return nil, err
	}
	files, _ := w.files()
	return w.publish(ctx, append([]commit.Requirement{options}, w.requirementsOf(w.request, w.replaced, files)...))
}

// checkOptionsEarly spares writing the rows if a repeat or a conflict shows already.
func (w *writer) checkOptionsEarly(ctx context.Context, options commit.Requirement) error {
	if w.request.Commit == nil {
		return nil
	}
	latest, err := w.committer.Latest(ctx, commit.Scope{}, nil)
	if err != nil {
		return err
	}
	return options(ctx, latest)
}
