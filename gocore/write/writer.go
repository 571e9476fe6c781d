package write

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/bucket"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/internal/blob"
	"github.com/paimon-go/paimon_go/gocore/internal/option"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/progress"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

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
	// blobs is nil if the table has none.
	blobs *blob.Reader
	// engine is nil for an append table, and function unless the buckets are fixed.
	engine   *merge.Engine
	function *bucket.Function

	// totalBuckets is -1 for dynamic buckets, and for an append table without any.
	totalBuckets           int32
	keysPerBucket          int64
	maxBuckets             int
	bufferBytes, stepBytes int64
	logsChanges            bool
	commitsEmpty           bool
	upgrades               bool
	// streams says that rows can go to a file as they come, since they need no sorting or merging.
	streams bool
	// rowsHaveIDs says that the rows that are being added end in the columns rowid.Stored.
	rowsHaveIDs bool

	// backlog, unless nil, takes the rows until flushAll can tell their buckets.
	backlog *backlog
	// cross is nil unless a key may lie in any partition.
	cross *crossPartition
	// rules are those of a table with postponed buckets. postpones says that the rows go to these, and not to real ones.
	rules     bucketRules
	postpones bool
	// isStaging says that the writer commits nothing, and isRewriting that its rows are the table's own.
	isStaging, isRewriting bool

	// sequenceGap is left free before the first row of each bucket.
	sequenceGap int64

	// scope has the partitions that got rows, and those that are replaced. It is Recent for a write that only appends.
	scope commit.Scope
	// replaced is what the request overwrites, or nil. replacements also has those of the adopted staged writes.
	replaced     *replacement
	replacements []*replacement
	// partitions are in the order in which they got rows. byKey finds them by column.AppendIdentity of their values.
	partitions []*partition
	byRow      map[binaryrow.Row]*partition
	byKey      map[string]*partition
	// state is the last that was read of the table.
	state *commit.State
	// isPinned says that state has every partition, and must stay as it is, because statements read it.
	isPinned bool
	// holding has the targets whose rows take memory, and held how much that is.
	holding   map[*target]struct{}
	held      int64
	openFiles int
	// overflowLimit is the size of the temporary files at which their runs are merged, or 0 if none is to be used.
	overflowLimit int64
	// change is what would be committed, or nil if that has to be worked out again.
	change *commit.Change
	// rewrites counts the times that files had to be written again.
	rewrites int
	// needed has the names of the files that a requirement reads. Those that are superseded wait for the commit.
	needed     map[string]bool
	superseded []string
	// properties are stored in the snapshot.
	properties map[string]string
	// schemas gives the schema that a file was written under.
	schemas func(context.Context, int64) (*spec.Schema, error)
	// replacesHiddenRows says that the change blindly removes rows that no scan has shown yet.
	replacesHiddenRows bool
}

// open returns a writer under the table's latest schema.
func open(ctx context.Context, store *meta.Store, request Request) (*writer, error) {
	schema, err := store.LatestSchema(ctx)
	if err != nil {
		return nil, err
	}
	return newWriter(store, schema, request)
}

func newWriter(store *meta.Store, schema *spec.Schema, request Request) (w *writer, err error) {
	r := store.Options(schema).Reader()
	w = &writer{
		store: store, schema: schema, request: request,
		totalBuckets:  int32(option.Bucket.Get(r)),
		keysPerBucket: option.KeysPerBucket.Get(r),
		maxBuckets:    int(option.MaxBuckets.Get(r)),
		bufferBytes:   min(option.WriteBufferSize.Get(r), maxBufferBytes),
		commitsEmpty:  !option.IgnoreEmptyCommit.Or(r, !option.ForceSnapshot.Get(r)),
		upgrades:      option.OverwriteUpgrade.Get(r),
		scope:         commit.Scope{Partitions: map[binaryrow.Row][]types.Value{}},
		schemas:       store.SchemaCache(schema),
		needed:        map[string]bool{},
		byRow:         map[binaryrow.Row]*partition{},
		byKey:         map[string]*partition{},
		holding:       map[*target]struct{}{},
	}
	w.stepBytes = min(w.bufferBytes/4, maxStepBytes)
	// Readers go by the stored option, so it counts even if ours says otherwise.
	for _, options := range []*spec.OptionReader{schema.Options.Reader(), r} {
		w.logsChanges = w.logsChanges || option.ChangelogProducer.Get(options) == option.InputChangelog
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
	if slices.ContainsFunc(schema.Fields, blob.Holds) {
		w.blobs, err = blob.NewReader(store, schema)
		if err != nil {
			return nil, err
		}
	}
	if schema.HasPrimaryKey() {
		w.engine, err = merge.NewEngine(schema, store.Options(schema))
		if err != nil {
			return nil, err
		}
	}
	w.streams = w.engine == nil ||
		(request.Sorted && request.OnlyAfter != nil && w.engine.Name() == merge.Deduplicate && !w.logsChanges)
	// Folding runs that are folded already is left to compaction, which knows when it may.
	if w.engine != nil && !w.engine.Folds() && option.WriteBufferSpills.Get(r) {
		w.overflowLimit = min(option.MaxSpilledSize.Get(r), overflowBuffers*w.bufferBytes)
	}
	if w.totalBuckets > 0 || w.totalBuckets == manifest.PostponeBucket {
		w.function, err = bucket.NewFunction(schema)
		if err != nil {
			return nil, err
		}
	}
	if w.totalBuckets == manifest.PostponeBucket {
		if err := w.startPostponed(r); err != nil {
			return nil, err
		}
	}
	if keysCrossPartitions(schema) {
		w.startCrossPartition(r)
	}
	if err := w.checkRequest(); err != nil {
		return nil, err
	}
	if request.Operation == Overwrite {
		all, err := w.replacesAll()
		if err != nil {
			return nil, err
		}
		w.replaced, err = w.addReplacement(request, all)
		if err != nil {
			return nil, err
		}
	}
	return w, r.Err()
}

func (w *writer) checkRequest() error {
	switch operation := w.request.Operation; {
	case !slices.Contains([]Operation{Append, Upsert, Delete, Overwrite, Changes}, operation):
		return fault.InvalidArgument.Errorf("%q is not a way to write", operation)
	case (operation == Upsert || operation == Delete) && w.engine == nil:
		return fault.InvalidArgument.Errorf(
			"%s needs a primary key, which %s lacks; use append or overwrite", operation, w.store)
	case operation != Overwrite && w.request.Replace != nil:
		return fault.InvalidArgument.Errorf("only an overwrite replaces partitions; %s does not", operation)
	default:
		return w.request.Commit.check()
	}
}

// stage leaves all of a source's rows in durable files.
func (w *writer) stage(ctx context.Context, source array.RecordReader) (err error) {
	defer w.release()
	defer fault.Recover(&err)
	in, err := w.newInput(source)
	if err != nil {
		return err
	}
	if w.choosesBuckets() {
		w.backlog = &backlog{}
	}
	meter := progress.Start(ctx, "writing rows", 0)
	for {
		batch, err := in.next(ctx)
		if err != nil {
			return err
		}
		if batch == nil {
			break
		}
		meter.Add(int64(batch.Rows))
		if err := w.add(ctx, batch); err != nil {
			return err
		}
	}
	if err := w.flushAll(ctx); err != nil {
		return err
	}
	return w.warnOfIdleDeletes(ctx)
}

// files returns copies of the entries of the data and changelog files that would be committed.
func (w *writer) files() (data, changelog []manifest.Entry) {
	for _, p := range w.partitions {
		for _, t := range p.inOrder() {
			data, changelog = append(data, t.files...), append(changelog, t.changelog...)
		}
	}
	return data, changelog
}
