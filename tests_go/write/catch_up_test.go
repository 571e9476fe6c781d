package write_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// compactBeside compacts a table while a rival takes some steps before each of the first three attempts to publish. It
// fails if the largest file is read more than once, and reports whether the compaction made a snapshot.
func compactBeside(t *testing.T, plain *table.Table, steps int, rival func()) bool {
	t.Helper()
	largest := slices.MaxFunc(liveFiles(t, plain), func(x, y manifest.Entry) int { return int(x.File.Rows - y.File.Rows) })
	slow, faulty := wrapped(t, plain, nil)
	races := 0
	faulty.Hook(func(when faultfs.When, op faultfs.Op) error {
		if when == faultfs.Before && publishing(op) && races < 3 {
			races++
			for range steps {
				rival()
			}
		}
		return nil
	})
	committed := mustCompact(t, slow).Snapshot != nil
	require.Equal(t, 1, faulty.Count(faultfs.On(faultfs.Open, largest.File.Name)), "the compaction was planned again")
	for _, e := range liveFiles(t, plain) {
		require.NotEqual(t, largest.File.Name, e.File.Name)
	}
	requireSound(t, plain, true)
	return committed
}

// trickle writes to a table of counters, and knows what it must hold.
type trickle struct {
	*testing.T
	random *rand.Rand
	table  *table.Table
	rule   engineRule
	now    map[int64]row
	// writes counts the rows that each key has got.
	writes map[int64]int
}

func (w *trickle) write(ids ...int) {
	var rows []row
	for _, id := range ids {
		given := row{int64(id), w.random.Int64N(9), fmt.Sprintf("%x", w.random.Uint64())}
		kind := w.rule.kinds[w.random.IntN(len(w.rule.kinds))]
		if len(ids) > 100 {
			kind = "+I"
		}
		if kind == "-D" {
			given[2] = nil
		}
		w.now[int64(id)] = w.rule.merge(w.now[int64(id)], kind, given)
		w.writes[int64(id)]++
		rows = append(rows, append(slices.Clone(given), kind))
	}
	fields := append(slices.Clone(counters), spec.RowKindField)
	result, err := send(ctx, w.table, write.Request{Operation: write.Changes}, fields, rows...)
	require.NoError(w, err)
	require.NoError(w, result.CompactionErr)
}

// few writes stored keys and new ones, from so few that they meet again.
func (w *trickle) few() { w.write(w.random.IntN(12), 1000+w.random.IntN(12), 9000+w.random.IntN(12)) }

func sortedRows(byKey map[int64]row) (rows []row) {
	for _, id := range slices.Sorted(maps.Keys(byKey)) {
		if byKey[id] != nil {
			rows = append(rows, byKey[id])
		}
	}
	return rows
}

// checkChangelog requires that each change starts from the row that the last one left, and that none is logged twice.
func (w *trickle) checkChangelog() {
	told, logged := map[int64]row{}, map[int64]int{}
	for _, change := range wholeChangelog(w.T, w.table, 0) {
		id := change[1].(int64)
		if strings.HasPrefix(change[0].(string), "-") {
			require.Equal(w, told[id], change[1:])
			told[id] = nil
			continue
		}
		require.Nil(w, told[id])
		told[id] = change[1:]
		logged[id]++
		require.LessOrEqual(w, logged[id], w.writes[id])
	}
	require.Equal(w, sortedRows(w.now), sortedRows(told))
}

func TestACompactionFinishesBesideASteadyWriter(t *testing.T) {
	const vectors, producer, every = "deletion-vectors.enabled", "changelog-producer", "full-compaction.delta-commits"
	for name, rule := range engineRules {
		for seed, options := range []spec.Options{
			{},
			{producer: "lookup"},
			{vectors: "true"},
			{vectors: "true", producer: "lookup"},
			{producer: "full-compaction", every: "100"},
			{producer: "full-compaction", every: "100", "force-lookup": "true"},
		} {
			if name == "first row" && seed > 1 {
				continue
			}
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				t.Parallel()
				options = options.With(rule.options).With(oneBucket)
				plain := create(t, ddl.Definition{Fields: counters, PrimaryKeys: []string{"id"}, Options: options})
				w := &trickle{t, rand.New(rand.NewPCG(uint64(seed), 1)), plain, rule, map[int64]row{}, map[int64]int{}}
				w.write(w.random.Perm(3000)...)
				mustCompact(t, plain)
				w.few()
				w.few()
				committed := compactBeside(t, plain, 4, w.few)
				// There a writer that meets a retraction merges all runs itself.
				mayBeOvertaken := name == "partial update" && (seed == 0 || seed == 4)
				require.True(t, committed || mayBeOvertaken)
				require.Equal(t, sortedRows(w.now), rowsOf(t, plain))
				latest, err := plain.LatestSnapshotID(ctx)
				require.NoError(t, err)
				if committed {
					require.Empty(t, rangeOf(t, plain, latest-1, latest, "exact"))
				}
				w.few()
				mustCompact(t, plain)
				require.Equal(t, sortedRows(w.now), rowsOf(t, plain))
				if options[producer] != "" {
					w.checkChangelog()
				}
			})
		}
	}
}

func TestACompactionLeavesABucketToAWriterThatHasMergedAllOfIt(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "num-sorted-run.compaction-trigger": "3"})
	mustPut(t, plain, pairsOf(0, 3, "a")...)
	mustPut(t, plain, pair(1, "b"))
	require.False(t, compactBeside(t, plain, 2, func() { mustPut(t, plain, pair(2, "c")) }))
	require.Equal(t, []row{pair(0, "a"), pair(1, "b"), pair(2, "c")}, rowsOf(t, plain))
}

// The rival's merge leaves no file, so only the history shows that the key of our output has been deleted.
func TestACompactionBringsBackNoRowWhoseRetractionARivalHasDropped(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "target-file-row-num": "100"})
	mustPut(t, plain, pairsOf(0, 100, "a")...)
	mustCompact(t, plain)
	mustPut(t, plain, pair(200, "b"))
	mustPut(t, plain, pair(201, "b"))
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.Before, publishing, func() {
		_, err := send(ctx, plain, write.Request{Operation: write.Delete}, pairs, pairsOf(200, 202, "b")...)
		require.NoError(t, err)
		mustCompact(t, plain)
	})
	mustCompact(t, slow)
	require.Equal(t, pairsOf(0, 100, "a"), rowsOf(t, plain))
	requireSound(t, plain, true)
}

// randomPairs returns rows that do not compress, so that a file of many is far larger than one of few.
func randomPairs(from, to int) (rows []row) {
	random := rand.New(rand.NewPCG(uint64(from), 1))
	for id := from; id < to; id++ {
		rows = append(rows, pair(id, fmt.Sprintf("%x", random.Uint64())))
	}
	return rows
}

func rowsInOrder(t *testing.T, from *table.Table) []row {
	t.Helper()
	s, err := from.Scan(ctx, scan.Request{})
	return drain(t, s, err)
}

func TestACompactionBesideSteadyAppendsKeepsABucketInOrder(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{"bucket": "1", "bucket-key": "id"}})
	want := randomPairs(0, 3000)
	mustPut(t, plain, want...)
	appendOne := func() {
		want = append(want, pair(len(want), "new"))
		mustPut(t, plain, want[len(want)-1])
	}
	appendOne()
	require.True(t, compactBeside(t, plain, 6, appendOne))
	require.Equal(t, want, rowsInOrder(t, plain))
}

func TestACompactionOfAnAppendTableKeepsTheDeletesBesideIt(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: pairs, Options: spec.Options{"deletion-vectors.enabled": "true"}})
	want := randomPairs(0, 130)
	for _, some := range [][]row{want[:100], want[100:101], want[101:]} {
		mustPut(t, plain, some...)
	}
	ids := []int{3, 110, 50, 51, 2, 100, 4, 129, 99, 101, 111, 0, 52}
	deleteOne := func() {
		tx, err := plain.Begin(ctx, nil)
		require.NoError(t, err)
		require.NoError(t, tx.Delete(ctx, write.Condition{Filter: predicate.Column("id").Equal(ids[0])}))
		_, err = tx.Commit(ctx)
		require.NoError(t, err)
		want = slices.DeleteFunc(want, func(r row) bool { return types.Compare(r[0], int64(ids[0])) == 0 })
		ids = ids[1:]
	}
	for range 4 {
		deleteOne()
	}
	require.True(t, compactBeside(t, plain, 3, deleteOne))
	require.Empty(t, ids)
	require.Equal(t, want, rowsOf(t, plain))
	require.Len(t, liveFiles(t, plain), 1)
}
