package write

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/zeebo/xxh3"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/dml"
	"github.com/paimon-go/paimon_go/gocore/merge"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// keyedTarget is the dml.Target of a primary-key table.
//
// A row that keeps its key gets a newer version at once, and one that goes a -D. A row that takes a key must wait until
// all of those are written, because the key may be one that another row is about to leave, as under id = id + 1.
type keyedTarget struct {
	reading
	// waiting has the rows that take keys, and arriving those keys, with the ones that were known to be free.
	waiting  *writer
	arriving map[xxh3.Uint128]arrival
	chars    *charKeys
	// meant has a digest of the row that each changed key is to have, or 0 for none. It is nil if the engine cannot
	// make anything else of them.
	meant keySet
	// outdated has the names of files that hold old rows, if those leave with their files.
	outdated map[string]bool
}

// arrival is a row that takes a key.
type arrival struct {
	digest uint64
	waits  bool
}

// lastVersionWins reports whether a key's row is simply the last that was written.
func (w *writer) lastVersionWins() bool {
	return w.engine.Name() == merge.Deduplicate && !w.engine.IgnoresDeletes() && len(w.engine.ControlFields()) == 0
}

func (d *draft) runKeyed(ctx context.Context, s dml.Statement) error {
	waiting, err := newWriter(d.store, d.schema, Request{Operation: Append, needsRealBuckets: true})
	if err != nil {
		return err
	}
	waiting.state, waiting.isPinned, waiting.logsChanges, waiting.backlog = d.base, true, false, nil
	defer waiting.factory.Settle(ctx, context.Canceled)
	defer waiting.release()
	t := &keyedTarget{
		reading: reading{draft: d}, waiting: waiting, arriving: map[xxh3.Uint128]arrival{}, chars: d.newCharKeys(),
		outdated: map[string]bool{},
	}
	if d.rewritesFiles || !d.lastVersionWins() {
		t.meant = keySet{}
	}
	earlier, _ := d.files()
	if err := s.Run(ctx, t); err != nil {
		return err
	}
	return t.finish(ctx, namesOf(earlier))
}

func (t *keyedTarget) Read(
	ctx context.Context, filter *predicate.Predicate, _ []string, visit func(*column.Batch) error,
) error {
	return t.read(ctx, filter, t.schema.Fields, visit)
}

// digester digests the primary keys, and the whole rows, of a batch that starts with the table's columns.
type digester struct {
	keys, all []*column.Vector
	encoded   []byte
}

func (w *writer) digesterOf(batch *column.Batch) *digester {
	fields, _ := w.schema.FieldsNamed(w.identityNames())
	return &digester{keys: w.columnsOf(batch.Columns, fields), all: batch.Columns[:len(w.schema.Fields)]}
}

func (d *digester) key(row int) xxh3.Uint128 {
	d.encoded = column.AppendIdentity(d.encoded[:0], d.keys, row)
	return xxh3.Hash128(d.encoded)
}

// row is never 0.
func (d *digester) row(row int) uint64 {
	d.encoded = column.AppendIdentity(d.encoded[:0], d.all, row)
	return xxh3.Hash(d.encoded) | 1
}

func withKind(batch *column.Batch, kind types.RowKind) *column.Batch {
	kinds := column.New(batch.Arena, spec.ValueKindField.Type)
	column.Fill(column.ExtendValues[types.RowKind](kinds, batch.Rows), kind)
	batch.Columns = append(batch.Columns, kinds)
	return batch
}

// copyOf returns some rows of a batch that starts with the table's columns, in just those.
func (w *writer) copyOf(batch *column.Batch, rows []int32) *column.Batch {
	result := column.NewBatch(w.schema.Fields)
	for at, v := range result.Columns {
		v.AppendTaken(batch.Columns[at], rows)
	}
	result.Rows = len(rows)
	return result
}

func (t *keyedTarget) Delete(ctx context.Context, batch *column.Batch, rows []int32) error {
	t.counts.deleted += int64(len(rows))
	return t.remove(ctx, batch, rows)
}

// remove makes some rows that were read leave the table.
func (t *keyedTarget) remove(ctx context.Context, batch *column.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	digests := t.digesterOf(batch)
	for i := 0; t.meant != nil && i < len(rows); i++ {
		t.meant[digests.key(int(rows[i]))] = 0
	}
	switch {
	case t.rewritesFiles:
		for _, split := range slices.Compact(picked(splitsOf(batch), rows)) {
			t.outdated[t.plan.Files[split][0].File.Name] = true
		}
		return nil
	case t.engine.Name() == merge.Deduplicate && !t.engine.IgnoresDeletes():
		return t.add(ctx, withKind(t.copyOf(batch, rows), types.Delete))
	case t.engine.RestartsOnDelete() && t.changelogProducer() != "":
		return t.add(ctx, withKind(t.withoutValues(t.copyOf(batch, rows)), types.Delete))
	default:
		return t.mustRewrite()
	}
}

// withoutValues makes null all that a -D need not have, because a folding engine starts the key's next row from it.
func (t *keyedTarget) withoutValues(batch *column.Batch) *column.Batch {
	for at, field := range t.schema.Fields {
		if !t.movesRow(at) && !field.Type.NotNull && types.IndexOfID(t.engine.ControlFields(), field.ID) < 0 {
			batch.Columns[at].Reset()
			batch.Columns[at].AppendNulls(batch.Rows)
		}
	}
	return batch
}

func (t *keyedTarget) Update(ctx context.Context, batch *column.Batch, rows []int32, values []*column.Vector) error {
	changed := differing(batch, rows, values, anyColumn)
	moving := differing(batch, rows, values, t.movesRow)
	if t.rewritesFiles {
		moving = changed
	}
	staying := slices.DeleteFunc(slices.Clone(changed), func(position int32) bool {
		_, moves := slices.BinarySearch(moving, position)
		return moves
	})
	t.counts.updated += int64(len(changed))
	if len(staying) > 0 {
		if err := t.supersede(ctx, batch, picked(rows, staying), t.updated(batch, rows, values, staying)); err != nil {
			return err
		}
	}
	if err := t.remove(ctx, batch, picked(rows, moving)); err != nil || len(moving) == 0 {
		return err
	}
	moved := withKind(t.updated(batch, rows, values, moving), types.Insert)
	if err := t.chars.respell(ctx, moved); err != nil {
		moved.Free()
		return err
	}
	return t.arrive(ctx, moved, t.waiting)
}

// supersede writes, and frees, newer versions of some rows that were read.
func (t *keyedTarget) supersede(ctx context.Context, batch *column.Batch, rows []int32, newer *column.Batch) error {
	t.noteMeant(newer)
	withKind(newer, types.UpdateAfter)
	// Only the changelog keeps a -U, and only under this engine does it take nothing back from the row.
	if !t.logsChanges || t.engine.Name() != merge.Deduplicate {
		return t.add(ctx, newer)
	}
	defer newer.Free()
	pairs := withKind(t.copyOf(batch, rows), types.UpdateBefore)
	order := make([]int32, 0, 2*len(rows))
	for i := range int32(len(rows)) {
		order = append(order, i, i+int32(len(rows)))
	}
	for at, v := range pairs.Columns {
		v.AppendAll(newer.Columns[at])
	}
	pairs.Rows = len(order)
	pairs.Keep(order)
	return t.add(ctx, pairs)
}

func (t *keyedTarget) noteMeant(batch *column.Batch) {
	if t.meant == nil {
		return
	}
	digests := t.digesterOf(batch)
	for row := range batch.Rows {
		t.meant[digests.key(row)] = digests.row(row)
	}
}

func (t *keyedTarget) Insert(ctx context.Context, rows array.RecordReader, keysAreFree bool) error {
	to := t.waiting
	if keysAreFree && !t.rewritesFiles {
		to = t.writer
	}
	return t.eachInserted(ctx, rows, func(batch *column.Batch) error { return t.arrive(ctx, batch, to) })
}

// arrive gives a writer, to be freed, some rows that take keys.
func (t *keyedTarget) arrive(ctx context.Context, batch *column.Batch, to *writer) error {
	digests := t.digesterOf(batch)
	for row := range batch.Rows {
		key := digests.key(row)
		if _, taken := t.arriving[key]; taken {
			err := t.twoRows(digests, row)
			batch.Free()
			return err
		}
		t.arriving[key] = arrival{digests.row(row), to == t.waiting}
	}
	return to.add(ctx, batch)
}

func (t *keyedTarget) twoRows(digests *digester, row int) error {
	return fault.InvalidArgument.Errorf("two rows of %s would have the primary key %s, so nothing was changed",
		t.store, dml.DescribeKey(t.identityNames(), digests.keys, row))
}
