package scan

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/internal/change"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// lifeField holds a change.Life for each stored row.
var lifeField = types.Field{ID: math.MaxInt32 - 110, Name: "_life", Type: types.Of(types.BigInt).Required()}

// ChangeReading is one execution of a query over the changes of a primary-key table.
type ChangeReading struct {
	reading *Reading
	// shown are the table's columns among the query's, by their positions there. compared are its other columns.
	shown    []int
	compared []types.Field
}

// ReadChanges prepares a query over the splits that Planner.Changes gives for a primary-key table. Of the query's
// filter it applies only the conditions on keys. No batch ends between a -U and its +U.
func (s *Source) ReadChanges(query Query, report *Report) *ChangeReading {
	query.Filter, _ = query.Filter.Split(s.isKey)
	c := &ChangeReading{reading: s.Read(query, report)}
	for _, field := range s.Schema.Fields {
		switch at := types.IndexOfID(query.Fields, field.ID); {
		case slices.Contains(s.Schema.PrimaryKeys, field.Name):
		case at >= 0:
			c.shown = append(c.shown, at)
		default:
			c.compared = append(c.compared, field)
		}
	}
	how := &c.reading.merged
	how.add(lateStage, c.compared...)
	how.add(lifeStage, lifeField)
	for id := range how.slots {
		if types.IndexOfID(CommitFields, id) >= 0 {
			delete(how.slots, id)
		}
		c.reading.footprints[id] = new(atomic.Pointer[column.Footprint])
	}
	return c
}

// Open reads one split. The stream does its work under ctx, in calls to Next.
func (c *ChangeReading) Open(ctx context.Context, split *Split) (column.Stream, error) {
	all := &Split{Partition: split.Partition, Runs: slices.Concat(split.Before, split.Runs)}
	reader, err := newSplitReader(ctx, c.reading, all, true)
	if err != nil {
		return nil, err
	}
	reader.setFollowers(len(split.Before))
	r := &changeReader{splitReader: reader, query: c}
	r.finder.Engine = c.reading.source.engine.WithLookup()
	for _, file := range split.Files() {
		r.joinsBuckets = r.joinsBuckets || file.Stay.Bucket != 0
		r.joinsPartitions = r.joinsPartitions || file.Stay.Partition != nil
	}
	if err := r.describeCommits(split.Commits); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// changeReader merges all files that were in a split at any time, each row with its life, and shows how the commits
// changed each key. The files that no commit touched only follow: they are read where the others have keys.
type changeReader struct {
	*splitReader
	query                         *ChangeReading
	finder                        change.Finder
	joinsBuckets, joinsPartitions bool
	// commits has the CommitFields, with a row for each of the split's commits. commitRows has those rows by the
	// commits' numbers, less firstCommit.
	commits     *column.Batch
	commitRows  []int32
	firstCommit int
}

func (r *changeReader) describeCommits(commits []NumberedCommit) error {
	if len(commits) == 0 {
		return nil
	}
	r.commits, r.firstCommit = &column.Batch{Columns: column.NewAll(nil, CommitFields)}, commits[0].Number
	r.commitRows = make([]int32, commits[len(commits)-1].Number-r.firstCommit+1)
	for row, commit := range commits {
		r.commitRows[commit.Number-r.firstCommit] = int32(row)
		if err := r.commits.AppendRow(commit.values()...); err != nil {
			return err
		}
	}
	return nil
}

func (r *changeReader) Next() (*column.Batch, error) { return r.nextBatch(1, r.emitChanges) }

// emitChanges fills an empty batch with the changes among the next rows.
func (r *changeReader) emitChanges(batch *column.Batch, rows int) (bool, error) {
	groups, err := r.groupWindow(rows)
	if groups.Len() == 0 {
		return false, err
	}
	if err := r.find(groups); err != nil {
		return false, err
	}
	return true, r.gather(batch)
}

// find works out, from keys, lives and what the engine needs, which of the window's rows are old and new ones.
func (r *changeReader) find(groups merge.Groups) error {
	w := &r.window
	lives, err := w.input(lifeField)
	if err != nil {
		return err
	}
	groups = w.keepTouched(groups, column.Values[change.Life](lives))
	groups, err = r.orderVersions(groups)
	if err != nil {
		return err
	}
	groups.Level = w.levelsThatCount()
	versions := change.Versions{
		Groups: groups, Lives: column.Values[change.Life](w.decoded(lifeField.ID)), Control: w.decoded,
	}
	versions.Kinds, err = w.engineInputs(w.mayRetract())
	if err != nil {
		return err
	}
	if r.joinsBuckets {
		versions.Buckets = w.ofParts(func(p part) int32 { return p.file.Stay.Bucket })
	}
	return r.finder.Find(w.arena, versions)
}

// gather fills an empty batch with the window's changes.
//
// Most updates do change something, so the wanted columns go straight into the batch and are compared there. The
// others are decoded one by one, and only for as long as some update may have changed nothing.
func (r *changeReader) gather(batch *column.Batch) error {
	if len(r.finder.Rows) == 0 {
		return nil
	}
	batch.Rows = len(r.finder.Rows)
	err := r.spread(r.ctx, len(r.Fields), r.storedRows, func(i int) error {
		return r.output(batch.Columns[i], r.Fields[i])
	})
	if err != nil {
		return err
	}
	unchanged := r.finder.Updates
	for _, at := range r.query.shown {
		unchanged = change.Unchanged(batch.Columns[at], unchanged)
	}
	for i := 0; i < len(r.query.compared) && len(unchanged) > 0; i++ {
		field := r.query.compared[i]
		values := column.New(r.window.arena, field.Type)
		if err := r.output(values, field); err != nil {
			return err
		}
		unchanged = change.Unchanged(values, unchanged)
		values.Release()
	}
	if 2*len(unchanged) == batch.Rows {
		keepFirst(batch, 0)
		return nil
	}
	change.DropUpdates(batch, unchanged)
	return nil
}

// output adds a column's values in the old and new rows to dst. It may run for several columns at once.
func (r *changeReader) output(dst *column.Vector, field types.Field) error {
	w, found := &r.window, &r.finder
	switch commitField := types.IndexOfID(CommitFields, field.ID); {
	case isKind(field.ID):
		AppendKinds(dst, found.Kinds, len(found.Kinds))
		return nil
	case commitField >= 0:
		rows := column.Make[int32](w.arena, len(found.Moments))
		defer column.Release(w.arena, rows)
		for i, moment := range found.Moments {
			rows[i] = r.commitRows[moment.Commit()-r.firstCommit]
		}
		dst.AppendTaken(r.commits.Columns[commitField], rows)
		return nil
	case r.source.isPartition(field.ID):
		return r.outputPartition(dst, field)
	}
	stored := w.decoded(field.ID)
	if stored == nil {
		stored = column.New(w.arena, field.Type)
		defer stored.Release()
		if err := w.decode(stored, field.ID, w.parts); err != nil {
			return err
		}
	}
	return found.AppendColumn(w.arena, dst, stored, field)
}

func (r *changeReader) outputPartition(dst *column.Vector, field types.Field) error {
	w, constant := &r.window, r.constants[field.ID]
	if !r.joinsPartitions {
		w.repeat(dst, constant, len(r.finder.Rows))
		return nil
	}
	stored := column.New(w.arena, field.Type)
	defer stored.Release()
	for _, p := range w.parts {
		value := constant
		if other := p.file.Stay.Partition; other != nil {
			values, err := r.source.partitionValues(binaryrow.Row(other))
			if err != nil {
				return r.source.damagedManifest(err)
			}
			value, err = column.FromValues(field.Type, values[types.IndexOfID(r.source.partition, field.ID)])
			if err != nil {
				return err
			}
		}
		w.repeat(stored, value, p.count)
	}
	dst.AppendTaken(stored, r.finder.Rows)
	return nil
}
