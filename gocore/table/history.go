package table

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/operation"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// HistoryRequest is what History is asked.
type HistoryRequest struct {
	// Between is the commits after its first bound, up to and including its second. The zero value is all that are kept.
	Between [2]scan.Bound `json:"between"`
	// Columns are the names wanted, in order. Nil means all.
	Columns []string `json:"columns"`
	Limit   *int64   `json:"limit"`
}

var historyFields = []types.Field{
	{ID: 0, Name: "id", Type: types.Of(types.BigInt).Required()},
	{ID: 1, Name: "time", Type: types.InstantOf(3).Required()},
	{ID: 2, Name: "kind", Type: types.String().Required()},
	{ID: 3, Name: "user", Type: types.String().Required()},
	{ID: 4, Name: "operation", Type: types.String()},
	{ID: 5, Name: "properties", Type: types.MapOf(types.String().Required(), types.String()).Required()},
	{ID: 6, Name: "rows_inserted", Type: types.Of(types.BigInt)},
	{ID: 7, Name: "rows_updated", Type: types.Of(types.BigInt)},
	{ID: 8, Name: "rows_deleted", Type: types.Of(types.BigInt)},
}

// History lists the commits that are kept, newest first: id, time, kind, user, operation, properties, and the counts
// rows_inserted, rows_updated and rows_deleted. What a commit did not record is null. It reads only the snapshots that
// it lists. ctx must last as long as the reader.
func (t *Table) History(ctx context.Context, request HistoryRequest) (array.RecordReader, error) {
	// It tells what that system table does, so the same rules say who may ask.
	snapshots, err := t.SystemTable(ctx, "snapshots", scan.Request{Limit: request.Limit})
	if err != nil {
		return nil, err
	}
	wanted := historyFields
	if request.Columns != nil {
		wanted, err = project(historyFields, request.Columns)
		if err != nil {
			return nil, err
		}
	}
	ids, err := t.commitsIn(ctx, request.Between, snapshots.SnapshotID())
	if err != nil {
		return nil, err
	}
	slices.Reverse(ids)
	if request.Limit != nil {
		ids = ids[:min(int64(len(ids)), *request.Limit)]
	}
	commits := scan.Narrow(&historyStream{ctx, t.store, snapshots.pin.Snapshot, ids}, historyFields, nil, wanted)
	return column.Records(types.ArrowSchema(wanted), commits), nil
}

// commitsIn returns the ascending ids of the snapshots that are kept of a range, up to the latest.
func (t *Table) commitsIn(ctx context.Context, between [2]scan.Bound, latest int64) ([]int64, error) {
	ids, err := t.store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	if from, to := between[0].TimestampMillis, between[1].TimestampMillis; from != nil && to != nil && *from > *to {
		return nil, fault.InvalidArgument.Errorf("the range starts at %s, after its end", scan.SpellMillis(*from))
	}
	ends := [2]int64{0, math.MaxInt64}
	for i, bound := range between {
		if !bound.IsOpen() {
			ends[i], err = t.idAt(ctx, ids, bound)
			if err != nil {
				return nil, err
			}
		}
	}
	if ends[0] > ends[1] {
		return nil, fault.InvalidArgument.Errorf("the range starts at snapshot %d, after its end at %d", ends[0], ends[1])
	}
	return slices.DeleteFunc(ids, func(id int64) bool { return id <= ends[0] || id > min(ends[1], latest) }), nil
}

// idAt returns the snapshot that a bound stands for, which need not be kept, or 0 for a time before all that are.
func (t *Table) idAt(ctx context.Context, ids []int64, bound scan.Bound) (_ int64, err error) {
	var snapshot *spec.Snapshot
	switch {
	case bound.Snapshot != nil && *bound.Snapshot < 0:
		return 0, fault.InvalidArgument.Errorf("a range cannot hold the snapshot id %d; ids start at 1", *bound.Snapshot)
	case bound.Snapshot != nil:
		return *bound.Snapshot, nil
	case bound.TimestampMillis != nil:
		snapshot, err = scan.LastAtOrBefore(ctx, ids, *bound.TimestampMillis, t.store.Snapshot)
	default:
		snapshot, err = scan.Travel(ctx, t.store, bound)
	}
	if snapshot == nil {
		return 0, err
	}
	return snapshot.ID, nil
}

// historyStream gives a row for each of some snapshots.
type historyStream struct {
	ctx   context.Context
	store *meta.Store
	// latest has been read already.
	latest *spec.Snapshot
	ids    []int64
}

func (h *historyStream) Next() (*column.Batch, error) {
	const commitsPerBatch = 1024
	if len(h.ids) == 0 {
		return nil, nil
	}
	ids := h.ids[:min(len(h.ids), commitsPerBatch)]
	h.ids = h.ids[len(ids):]
	snapshots, err := parallel.Map(h.ctx, ids, h.store.FS.Concurrency(), h.load)
	if err != nil {
		return nil, err
	}
	batch := column.NewBatch(historyFields)
	for _, snapshot := range snapshots {
		if snapshot == nil {
			continue
		}
		if err := batch.AppendRow(historyRow(snapshot)...); err != nil {
			batch.Free()
			return nil, err
		}
	}
	return batch, nil
}

func (h *historyStream) Close() { h.ids = nil }

// load returns nil for a snapshot that has expired since the listing.
func (h *historyStream) load(ctx context.Context, id int64) (*spec.Snapshot, error) {
	if id == h.latest.ID {
		return h.latest, nil
	}
	snapshot, err := h.store.Snapshot(ctx, id)
	if errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	return snapshot, err
}

func historyRow(snapshot *spec.Snapshot) []types.Value {
	var name types.Value
	if recorded := operation.Of(snapshot); recorded != "" {
		name = recorded
	}
	others, properties := operation.OtherProperties(snapshot), []types.Value{}
	for _, key := range slices.Sorted(maps.Keys(others)) {
		properties = append(properties, key, others[key])
	}
	row := []types.Value{
		snapshot.ID, types.Moment{Millis: snapshot.TimeMillis}, string(snapshot.CommitKind), snapshot.CommitUser,
		name, properties,
	}
	for _, property := range []string{operation.RowsInserted, operation.RowsUpdated, operation.RowsDeleted} {
		var count types.Value
		if rows, known := operation.Count(snapshot, property); known {
			count = rows
		}
		row = append(row, count)
	}
	return row
}
