package write_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// triples is the columns of the partitioned tables here.
var triples = []types.Field{
	{Name: "part", Type: types.Of(types.BigInt)}, {Name: "id", Type: types.Of(types.BigInt)},
	{Name: "n", Type: types.Of(types.BigInt)},
}

func triple(part, id, n int) row { return row{int64(part), int64(id), int64(n)} }

// partitioned returns a table of triples. Its keys cross partitions unless the options say how many buckets it has.
func partitioned(t *testing.T, options spec.Options) *table.Table {
	t.Helper()
	keys := []string{"id"}
	if options["bucket"] != "" {
		keys = []string{"id", "part"}
	}
	return create(t, ddl.Definition{Fields: triples, PrimaryKeys: keys, PartitionKeys: []string{"part"}, Options: options})
}

func upsert(t *testing.T, to *table.Table, rows ...row) {
	t.Helper()
	_, err := send(ctx, to, write.Request{Operation: write.Upsert}, triples, rows...)
	require.NoError(t, err)
}

func withTriples(use func(array.RecordReader) error, rows ...row) error {
	batch := column.NewBatch(triples)
	for _, values := range rows {
		if err := batch.AppendRow(values...); err != nil {
			return err
		}
	}
	records := column.Records(types.ArrowSchema(triples), column.StreamOf(batch))
	defer records.Release()
	return use(records)
}

// setTo gives one column of the triples a constant.
func setTo(at int, value int64) *write.Formula {
	compute := func(_ context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		batch := column.NewBatch(triples[at : at+1])
		for range rows.NumRows() {
			if err := batch.AppendRow(value); err != nil {
				return nil, err
			}
		}
		return batch.Export(types.ArrowSchema(triples[at : at+1])), nil
	}
	return &write.Formula{Reads: []string{"id"}, Compute: compute}
}

func transact(of *table.Table, statements func(*table.Transaction) error) error {
	tx, err := of.Begin(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Abandon(ctx)
	if err := statements(tx); err != nil {
		return err
	}
	_, err = tx.Commit(ctx)
	return err
}

// bucketModel has the rows that a table of triples has committed, whether or not scans show them yet.
type bucketModel struct {
	*testing.T
	random  *rand.Rand
	table   *table.Table
	options spec.Options
	rows    map[key]row
}

func (m *bucketModel) crosses() bool { return m.options["bucket"] == "" }

func (m *bucketModel) keyOf(values row) (k key) {
	k.id, _ = values[1].(int64)
	if !m.crosses() {
		k.part, _ = values[0].(int64)
	}
	return k
}

func (m *bucketModel) someRows() (rows []row) {
	for range 1 + m.random.IntN(8) {
		rows = append(rows, triple(m.random.IntN(3), m.random.IntN(12), m.random.IntN(100)))
	}
	return rows
}

func (m *bucketModel) put(rows ...row) {
	for _, values := range rows {
		old := m.rows[m.keyOf(values)]
		switch engine := m.options["merge-engine"]; {
		case old != nil && engine == "first-row":
			values = old
		case old != nil && engine == "aggregation":
			values = row{old[0], old[1], old[2].(int64) + values[2].(int64)}
		case old != nil && engine == "partial-update":
			values = row{old[0], old[1], values[2]}
		}
		m.rows[m.keyOf(values)] = values
	}
}

func (m *bucketModel) publishStaged() {
	var writes []*write.Staged
	for range 2 {
		rows, copied := m.someRows(), &write.Staged{}
		require.NoError(m, withTriples(func(source array.RecordReader) error {
			staged, err := m.table.Stage(ctx, source, write.Request{Operation: write.Upsert}, table.StageOptions{})
			require.NoError(m, err)
			text, err := json.Marshal(staged)
			require.NoError(m, err)
			return json.Unmarshal(text, copied)
		}, rows...))
		writes = append(writes, copied)
		m.put(rows...)
	}
	result, err := m.table.Publish(ctx, writes...)
	require.NoError(m, err)
	if result.Snapshot == nil {
		_, err = m.table.Abandon(ctx, writes...)
		require.NoError(m, err)
	}
}

func (m *bucketModel) deleteKeys() {
	var keys []row
	first := 0
	if m.crosses() {
		first = 1
	}
	for _, values := range m.someRows() {
		keys = append(keys, values[first:2])
		delete(m.rows, m.keyOf(values))
	}
	_, err := send(ctx, m.table, write.Request{Operation: write.Delete}, triples[first:2], keys...)
	require.NoError(m, err)
}

func (m *bucketModel) overwrite() {
	rows := m.someRows()
	for _, values := range rows {
		values[0] = rows[0][0]
	}
	maps.DeleteFunc(m.rows, func(_ key, values row) bool { return values[0] == rows[0][0] })
	_, err := send(ctx, m.table, write.Request{Operation: write.Overwrite}, triples, rows...)
	require.NoError(m, err)
	m.put(rows...)
}

// change appends, moves or sets some rows, and deletes one, in one transaction.
func (m *bucketModel) change() {
	added, below, gone, at := m.someRows(), m.random.Int64N(6), m.random.IntN(12), 2
	if m.crosses() {
		at = 2 * m.random.IntN(2)
	}
	value := m.random.Int64N(3)
	err := transact(m.table, func(tx *table.Transaction) error {
		require.NoError(m, upsertIn(tx, added...))
		where := write.Condition{Filter: predicate.SQL(fmt.Sprint("id < ", below))}
		require.NoError(m, tx.Update(ctx, setTo(at, value), where))
		return tx.Delete(ctx, idIs(gone))
	})
	require.NoError(m, err)
	m.put(added...)
	for k, values := range m.rows {
		if k.id < below {
			m.rows[k] = slices.Replace(slices.Clone(values), at, at+1, types.Value(value))
		}
	}
	maps.DeleteFunc(m.rows, func(k key, _ row) bool { return k.id == int64(gone) })
}

func (m *bucketModel) rescale() {
	options := write.RescaleOptions{Buckets: new(1 + m.random.Int64N(4))}
	if m.random.IntN(2) == 0 {
		options.Where = predicate.SQL("part = 1")
	}
	_, err := m.table.Rescale(ctx, options)
	if m.crosses() {
		require.ErrorIs(m, err, fault.InvalidArgument)
		return
	}
	require.NoError(m, err)
	options.DryRun = true
	left, err := m.table.Rescale(ctx, options)
	require.NoError(m, err)
	require.Empty(m, left.Partitions)
}

// replayed returns the rows that the changes of the whole history give, one for each partition and id.
func (m *bucketModel) replayed(mode string) []row {
	latest, err := m.table.LatestSnapshotID(ctx)
	require.NoError(m, err)
	between := &[2]scan.Bound{{Snapshot: new(int64(0))}, {Snapshot: &latest}}
	s, err := m.table.AuditLog(ctx, scan.Request{Between: between, Mode: mode})
	rows := map[[2]types.Value]row{}
	for _, values := range drain(m.T, s, err) {
		place := [2]types.Value{values[1], values[2]}
		retracts := values[0] == "-U" || values[0] == "-D"
		if mode != "changelog" || m.options["changelog-producer"] != "input" {
			require.Equal(m, retracts, rows[place] != nil, "%s has %v out of turn", mode, values)
		}
		rows[place] = values[1:]
		if retracts {
			delete(rows, place)
		}
	}
	return slices.SortedFunc(maps.Values(rows), types.CompareRows)
}

func (m *bucketModel) compactAndCheck() {
	_, err := m.table.Compact(ctx)
	require.NoError(m, err)
	m.checkRows()
}

func (m *bucketModel) checkRows() {
	require.Equal(m, spelled(slices.SortedFunc(maps.Values(m.rows), types.CompareRows)), spelled(rowsOf(m.T, m.table)))
}

func TestRandomHistoriesOfEveryKindOfBucketMatchADictionary(t *testing.T) {
	small := spec.Options{"write-buffer-size": "600 b", "dynamic-bucket.target-row-num": "3"}
	sum := spec.Options{"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}
	vectors, lookup := spec.Options{"deletion-vectors.enabled": "true"}, spec.Options{"changelog-producer": "lookup"}
	input := spec.Options{"changelog-producer": "input"}
	direct := spec.Options{"bucket": "-2", "postpone.target-row-num-per-bucket": "2"}
	postponed := direct.With(spec.Options{"postpone.batch-write-fixed-bucket": "false"})
	fixed := spec.Options{"bucket": "2"}
	for seed, options := range []spec.Options{
		{"dynamic-bucket.target-row-num": "2"}, small.With(input), small.With(vectors).With(lookup), small.With(sum),
		{"merge-engine": "partial-update"}, small.With(spec.Options{"merge-engine": "first-row"}),
		direct.With(small).With(spec.Options{"postpone.batch-write-fixed-bucket.rescale-load-factor": "1"}),
		postponed.With(input), postponed.With(vectors).With(lookup), postponed.With(sum),
		fixed.With(vectors), fixed.With(lookup).With(spec.Options{"write-only": "true"}), fixed.With(sum),
		fixed.With(spec.Options{"changelog-producer": "full-compaction", "full-compaction.delta-commits": "3"}),
	} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &bucketModel{
				T: t, random: rand.New(rand.NewPCG(uint64(seed), 7)), table: partitioned(t, options), options: options,
				rows: map[key]row{},
			}
			plain := func() {
				rows := m.someRows()
				upsert(t, m.table, rows...)
				m.put(rows...)
			}
			steps := []func(){plain, plain, plain, m.publishStaged, m.change, m.change, m.rescale, m.compactAndCheck}
			logs := options["changelog-producer"] != ""
			if options["merge-engine"] == "" {
				steps = append(steps, m.deleteKeys)
			}
			if options["merge-engine"] == "" && !logs {
				steps = append(steps, m.overwrite)
			}
			for range 2 {
				for _, i := range m.random.Perm(len(steps)) {
					steps[i]()
					if options["postpone.batch-write-fixed-bucket"] == "" {
						m.checkRows()
					}
				}
			}
			m.compactAndCheck()
			require.Equal(t, rowsOf(t, m.table), m.replayed("exact"))
			if logs {
				require.Equal(t, rowsOf(t, m.table), m.replayed("changelog"))
			}
			requireSound(t, m.table, true)
		})
	}
}
