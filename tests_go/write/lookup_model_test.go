package write_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

var counters = []types.Field{
	{Name: "id", Type: types.Of(types.BigInt)}, {Name: "n", Type: types.Of(types.BigInt)},
	{Name: "v", Type: types.String()},
}

// engineRule is a merge engine in plain terms. A key without a row has nil.
type engineRule struct {
	options spec.Options
	kinds   []string
	merge   func(old row, kind string, given row) row
}

func orElse(value, other types.Value) types.Value {
	if value == nil {
		return other
	}
	return value
}

func countOf(r row) int64 {
	if r == nil {
		return 0
	}
	n, _ := r[1].(int64)
	return n
}

var engineRules = map[string]engineRule{
	"deduplicate": {nil, []string{"+I", "+U", "-D", "-U"}, func(_ row, kind string, given row) row {
		return map[byte]row{'+': given}[kind[0]]
	}},
	"sequence field": {spec.Options{"sequence.field": "n"}, []string{"+I"}, func(old row, _ string, given row) row {
		return map[bool]row{true: old, false: given}[countOf(old) > countOf(given)]
	}},
	"first row": {spec.Options{"merge-engine": "first-row"}, []string{"+I"}, func(old row, _ string, given row) row {
		return map[bool]row{true: old, false: given}[old != nil]
	}},
	"partial update": {
		spec.Options{"merge-engine": "partial-update", "partial-update.remove-record-on-delete": "true"},
		[]string{"+I", "+U", "+U", "-D"},
		func(old row, kind string, given row) row {
			if kind == "-D" || old == nil {
				return map[byte]row{'+': given}[kind[0]]
			}
			return row{given[0], given[1], orElse(given[2], old[2])}
		},
	},
	"sums": {
		spec.Options{"merge-engine": "aggregation", "fields.n.aggregate-function": "sum"}, []string{"+I"},
		func(old row, _ string, given row) row {
			if old == nil {
				return given
			}
			return row{given[0], countOf(old) + countOf(given), orElse(given[2], old[2])}
		},
	},
}

// lookupModel follows a table, and what its changelog has said so far.
type lookupModel struct {
	*testing.T
	random  *rand.Rand
	table   *table.Table
	rule    engineRule
	options spec.Options
	// touched has the keys that were written since logged was the same as now.
	now, logged map[int64]row
	touched     map[int64]bool
	// checked is the rows of the snapshot checkedTo.
	checked   map[int64]row
	checkedTo int64
}

func (m *lookupModel) write(operation write.Operation, keys int) {
	var rows []row
	if operation == write.Overwrite {
		clear(m.now)
	}
	for _, id := range m.random.Perm(400)[:keys] {
		// Most writes meet the same few keys.
		if keys < 100 && m.random.IntN(4) > 0 {
			id = 400 + len(rows)*3 + m.random.IntN(3)
		}
		given, kind := row{int64(id), m.random.Int64N(2), []types.Value{nil, "a", "a"}[m.random.IntN(3)]}, "+I"
		rows = append(rows, given)
		if operation == write.Changes {
			kind = m.rule.kinds[m.random.IntN(len(m.rule.kinds))]
			if kind == "-D" {
				// As in Java, partial-update starts again from the values of a -D row, until a compaction drops that.
				given[2] = nil
			}
			rows[len(rows)-1] = append(slices.Clone(given), kind)
		}
		m.now[int64(id)], m.touched[int64(id)] = m.rule.merge(m.now[int64(id)], kind, given), true
	}
	fields := counters
	if operation == write.Changes {
		fields = append(slices.Clone(counters), spec.RowKindField)
	}
	result, err := send(ctx, m.table, write.Request{Operation: operation}, fields, rows...)
	require.NoError(m, err)
	require.NoError(m, result.CompactionErr)
	if operation == write.Overwrite {
		m.logged, m.touched = maps.Clone(m.now), map[int64]bool{}
	}
}

// changesFrom returns how some keys have changed since an earlier state.
func (m *lookupModel) changesFrom(earlier map[int64]row, ids []int64, keepsEqual bool) (changes []row) {
	add := func(kind string, r row) { changes = append(changes, append(row{kind}, r...)) }
	for _, id := range ids {
		switch old, now := earlier[id], m.now[id]; {
		case old == nil && now == nil:
		case old == nil:
			add("+I", now)
		case now == nil:
			add("-D", old)
		case keepsEqual || !slices.Equal(old, now):
			add("-U", old)
			add("+U", now)
		}
	}
	return changes
}

func (m *lookupModel) check(isLogged bool) {
	var want []row
	for _, id := range slices.Sorted(maps.Keys(m.now)) {
		if m.now[id] != nil {
			want = append(want, m.now[id])
		}
	}
	require.Equal(m, want, rowsOf(m.T, m.table))
	s, err := m.table.AuditLog(ctx, scan.Request{})
	audited := slices.DeleteFunc(drain(m.T, s, err), func(r row) bool { return r[0] == "-D" || r[0] == "-U" })
	require.Len(m, audited, len(want))
	latest, err := m.table.LatestSnapshotID(ctx)
	require.NoError(m, err)
	ids := slices.AppendSeq(slices.Collect(maps.Keys(m.checked)), maps.Keys(m.now))
	slices.Sort(ids)
	exact := m.changesFrom(m.checked, slices.Compact(ids), false)
	require.Equal(m, exact, rangeOf(m.T, m.table, m.checkedTo, latest, "exact"))

	if m.options["changelog-producer"] != "" {
		var changes []row
		if isLogged {
			keepsEqual := m.options["changelog-producer.row-deduplicate"] == "" && m.options["merge-engine"] != "first-row"
			changes = m.changesFrom(m.logged, slices.Sorted(maps.Keys(m.touched)), keepsEqual)
			m.logged, m.touched = maps.Clone(m.now), map[int64]bool{}
		}
		require.Equal(m, changes, rangeOf(m.T, m.table, m.checkedTo, latest, "changelog"))
	}
	m.checked, m.checkedTo = maps.Clone(m.now), latest
}

// rangeOf returns a range's changes by key, and each key's in their order.
func rangeOf(t *testing.T, of *table.Table, from, to int64, mode string) []row {
	t.Helper()
	s, err := of.AuditLog(ctx, scan.Request{Between: &[2]scan.Bound{{Snapshot: &from}, {Snapshot: &to}}, Mode: mode})
	changes := drain(t, s, err)
	slices.SortStableFunc(changes, func(a, b row) int { return types.Compare(a[1], b[1]) })
	return changes
}

func TestLookupsAndTheirChangelogsMatchADictionary(t *testing.T) {
	const vectors, producer = "deletion-vectors.enabled", "changelog-producer"
	for name, rule := range engineRules {
		for seed, options := range []spec.Options{
			{vectors: "true", "bucket": "1"},
			{
				vectors: "true", producer: "lookup", "deletion-vectors.bitmap64": "true", "index-file-in-data-file-dir": "true",
				"target-file-row-num": "151",
			},
			{producer: "lookup", "bucket": "2", "changelog-producer.row-deduplicate": "true"},
			{producer: "lookup", "bucket": "1", "write-only": "true"},
			{producer: "full-compaction", "bucket": "1", "write-buffer-size": "4 kb"},
			{producer: "full-compaction", "bucket": "2", "full-compaction.delta-commits": "3"},
			{"force-lookup": "true", "bucket": "1", "num-levels": "3"},
			{producer: "full-compaction", "bucket": "1", "full-compaction.delta-commits": "3", "force-lookup": "true"},
		} {
			if name == "first row" && (options[vectors] != "" || options[producer] == "full-compaction" || seed == 3) {
				continue
			}
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				t.Parallel()
				playLookups(t, rule, options.With(rule.options), uint64(seed))
			})
		}
	}
}

func playLookups(t *testing.T, rule engineRule, options spec.Options, seed uint64) {
	t.Helper()
	plain := create(t, ddl.Definition{Fields: counters, PrimaryKeys: []string{"id"}, Options: options})
	m := &lookupModel{
		T: t, random: rand.New(rand.NewPCG(seed, 9)), rule: rule, options: options,
		now: map[int64]row{}, logged: map[int64]row{}, touched: map[int64]bool{},
	}
	m.table, _ = wrapped(t, plain, spec.Options{
		"read.batch-size": []string{"1000", "64"}[seed%2],
		// All files here are of much the same size. These leave the older ones to be looked up in.
		"compaction.size-ratio": "-70", "compaction.max-size-amplification-percent": "2000",
	})
	waits := options["write-only"] != "" || options["full-compaction.delta-commits"] != ""
	for step := 1; step <= 15; step++ {
		switch step {
		case 1:
			m.write(write.Upsert, 300)
		case 13:
			m.write(write.Overwrite, 300)
		default:
			m.write(write.Changes, 1+m.random.IntN(8))
		}
		if options["write-only"] != "" && step%3 == 0 {
			_, err := m.table.Compact(ctx)
			require.NoError(t, err)
		}
		// A bucket's first lookup takes all of its runs.
		m.check(!waits || step%3 == 0 || (step == 1 && options["force-lookup"] != ""))
		if step == 8 {
			requireSound(t, m.table, true)
			// The snapshots that count the commits until a full compaction stay.
			expire(t, m.table, 5)
		}
		if step == 12 && options["full-compaction.delta-commits"] != "" {
			break
		}
	}
	requireSound(t, m.table, true)
}
