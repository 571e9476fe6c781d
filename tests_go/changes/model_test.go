package changes_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

var seeds = flag.Uint64("seeds", 1, "how many histories the model plays of each kind of table")

var scanAll = scan.Request{}

// scenario is a kind of table.
type scenario struct {
	name        string
	keys        []string
	options     spec.Options
	retractions []types.RowKind
	// onlyForeign says that this client cannot write it.
	onlyForeign               bool
	hasRivals, switchesLookup bool
}

func options(pairs ...string) spec.Options {
	all := spec.Options{"bucket": "1", "num-sorted-run.compaction-trigger": "4", "num-levels": "6"}
	for pair := range slices.Chunk(pairs, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

func scenarios() []scenario {
	key, deletes := []string{"part", "id"}, []types.RowKind{types.Delete}
	both := []types.RowKind{types.Delete, types.UpdateBefore}
	const engine, vectors, lookup = "merge-engine", "deletion-vectors.enabled", "changelog-producer"
	sums := []string{engine, "aggregation", "fields.n.aggregate-function", "sum"}
	floatSums := append(slices.Clone(sums), "fields.x.aggregate-function", "sum")
	with := func(some []string, more ...string) spec.Options { return options(slices.Concat(some, more)...) }
	return []scenario{
		{name: "deduplicate", keys: key, options: options(), retractions: both, hasRivals: true},
		{name: "input changelog", keys: key, options: options(lookup, "input", "bucket", "2"), retractions: both},
		{name: "dynamic buckets", keys: key, options: options("bucket", "-1", "dynamic-bucket.target-row-num", "3"),
			retractions: deletes},
		{name: "sequence field", keys: key, options: options("sequence.field", "ts"), retractions: both},
		{name: "sequence field without deletes", keys: key, options: options("sequence.field", "ts"), hasRivals: true},
		{name: "ignore delete", keys: key, options: options("ignore-delete", "true"), retractions: both},
		{name: "first row", keys: key, options: options(engine, "first-row")},
		{name: "vectors", keys: key, options: options(vectors, "true"), retractions: deletes},
		{name: "vectors and sequence field", keys: key, options: options(vectors, "true", "sequence.field", "ts"),
			retractions: deletes},
		{name: "partial update", keys: key, options: options(engine, "partial-update"), hasRivals: true},
		{name: "partial update that removes", keys: key, retractions: deletes,
			options: options(engine, "partial-update", "partial-update.remove-record-on-delete", "true")},
		{name: "sequence group", keys: key, retractions: both,
			options: options(engine, "partial-update", "fields.ts.sequence-group", "n", "fields.n.aggregate-function", "sum")},
		{name: "sums", keys: key, options: with(sums)},
		{name: "sums that round and retract", keys: key, options: with(floatSums), retractions: both},
		{name: "sums in sequence", keys: key, options: with(floatSums, "sequence.field", "ts")},
		{name: "sums with vectors", keys: key, retractions: deletes,
			options: with(floatSums, vectors, "true", "aggregation.remove-record-on-delete", "true")},
		{name: "sums with lookup", keys: key, options: with(sums, lookup, "lookup")},
		{name: "sums that switch lookup", keys: key, options: with(sums), onlyForeign: true, switchesLookup: true},
		{name: "expiring records", keys: key, onlyForeign: true,
			options: options("record-level.expire-time", "1 d", "record-level.time-field", "ts")},
		{name: "postponed", keys: key, options: options("bucket", "-2"), retractions: deletes, onlyForeign: true},
		{name: "cross partition", keys: key[1:], options: options("bucket", "-1"), retractions: deletes, onlyForeign: true},
		{name: "append", options: spec.Options{}},
		{name: "append in buckets", options: options("bucket-key", "id")},
		{name: "append with vectors", options: spec.Options{vectors: "true"}, onlyForeign: true},
		{name: "append with vectors in buckets", options: options(vectors, "true", "bucket-key", "id"), onlyForeign: true},
	}
}

func TestChangesAreTheDifferencesOfStates(t *testing.T) {
	for _, s := range scenarios() {
		for seed := range *seeds {
			t.Run(fmt.Sprintf("%s/foreign/%d", s.name, seed), func(t *testing.T) {
				g := newGame(t, s, seed)
				player := &foreignGame{g, newForeign(t, g.table), map[string]manifest.Bucket{}}
				for range 28 {
					player.play()
				}
				g.check()
			})
			if s.onlyForeign {
				continue
			}
			t.Run(fmt.Sprintf("%s/ours/%d", s.name, seed), func(t *testing.T) {
				g := newGame(t, s, seed)
				for range 10 {
					g.playOurs()
				}
				g.check()
			})
		}
	}
}

// Without compaction a key has dozens of versions, which a fold must not start on again for each commit.
func TestLongRunsOfVersions(t *testing.T) {
	for _, s := range scenarios() {
		if engine := s.options["merge-engine"]; engine != "aggregation" && engine != "partial-update" {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			g := newGame(t, s, 0)
			player := &foreignGame{g, newForeign(t, g.table), map[string]manifest.Bucket{}}
			for commit := range 30 {
				player.write(g.someRows(), spec.Append)
				if commit == 2 {
					player.compact(player.files[0].Bucket)
				}
			}
			g.checkRange(g.states(), 1, 31, "exact")
		})
	}
}

func newGame(t *testing.T, s scenario, seed uint64) *game {
	held := column.BytesInUse()
	t.Cleanup(func() { require.Equal(t, held, column.BytesInUse(), "memory was not freed") })
	definition := ddl.Definition{
		Fields: modelFields, PrimaryKeys: s.keys, PartitionKeys: []string{"part"}, Options: s.options,
	}
	random := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(s.name)))))
	return &game{T: t, scenario: s, random: random, table: create(t, definition)}
}

// states returns the rows of each snapshot, from 0, in the latest schema's columns.
func (g *game) states() [][]row {
	states, fields := [][]row{nil}, g.schema().Fields
	latest := must(g.table.Store().LatestSnapshot(ctx))
	for id := int64(1); latest != nil && id <= latest.ID; id++ {
		log := must(g.table.AuditLog(ctx, scan.Request{Snapshot: &id}))
		var state []row
		for _, stored := range drain(g, must(log.Stream(ctx))) {
			values := make(row, len(fields))
			for i, field := range fields {
				if at := types.IndexOfID(log.Fields(), field.ID); at >= 0 {
					values[i] = stored[at]
				}
			}
			if stored[0].(string)[0] == '+' {
				state = append(state, values)
			}
		}
		states = append(states, state)
	}
	return states
}

// identity is a row's key or, without one, all of it.
func (g *game) identity(values row) string {
	if g.keys == nil {
		return fmt.Sprint(values)
	}
	return fmt.Sprint(values[2-len(g.keys) : 2])
}

// difference compares two states by brute force. It returns the rows of the audit log, with more columns at their end.
func (g *game) difference(before, after []row, more ...types.Value) (changes []row) {
	show := func(kind string, values row) { changes = append(changes, slices.Concat(row{kind}, values, more)) }
	after = slices.Clone(after)
	for _, old := range before {
		at := slices.IndexFunc(after, func(values row) bool { return g.identity(values) == g.identity(old) })
		switch {
		case at < 0:
			show("-D", old)
			continue
		case fmt.Sprint(after[at]) != fmt.Sprint(old):
			show("-U", old)
			show("+U", after[at])
		}
		after = slices.Delete(after, at, at+1)
	}
	for _, values := range after {
		show("+I", values)
	}
	return changes
}

// histories spells each key's changes in their order. In an append table it is each row's.
func (g *game) histories(changes []row) map[string][]string {
	histories, width := map[string][]string{}, len(g.schema().Fields)
	for _, values := range changes {
		identity := g.identity(values[1 : 1+width])
		histories[identity] = append(histories[identity], fmt.Sprint(values))
	}
	return histories
}

func (g *game) check() {
	states := g.states()
	last := int64(len(states) - 1)
	g.checkRange(states, 0, last, "exact")
	for _, mode := range []string{"exact", "exact", "net", "net", "net"} {
		start := g.random.Int64N(last + 1)
		g.checkRange(states, start, start+g.random.Int64N(last+1-start), mode)
	}
}

func (g *game) checkRange(states [][]row, start, end int64, mode string) {
	request := between(start, end, mode)
	request.Columns = append([]string{"rowkind"}, types.Names(g.schema().Fields)...)
	want := g.difference(states[start], states[end])
	if mode == "exact" {
		want, request.CommitInfo, request.Columns = nil, true, append(request.Columns, "_commit_snapshot")
		for id := start + 1; id <= end; id++ {
			want = append(want, g.difference(states[id-1], states[id], id)...)
		}
	}
	tuning := pick(g.random, spec.Options{}, spec.Options{"read.batch-size": "3"},
		spec.Options{"read.memory-budget": "1 kb", "read.batch-size": "16"})
	about := fmt.Sprintf("%s (%d, %d] under %v", mode, start, end, tuning)
	opened := reopen(g.table, tuning)
	log := must(opened.AuditLog(ctx, request))

	batches := batchesOf(g, must(log.Stream(ctx)))
	got := slices.Concat(batches...)
	require.Equal(g, g.histories(want), g.histories(got), about)
	for _, batch := range batches {
		for i, values := range batch {
			if values[0] == "-U" {
				require.True(g, i+1 < len(batch) && batch[i+1][0] == "+U" && batch[i+1][2] == values[2], about)
			}
		}
	}

	switch g.random.IntN(4) {
	case 0:
		require.EqualValues(g, len(want), must(log.Count(ctx)), about)
	case 1:
		var pieced []row
		for _, piece := range must(log.Splits(ctx)) {
			pieced = append(pieced, drain(g, must(must(opened.Resume(ctx, must(piece.State()))).Stream(ctx)))...)
		}
		require.Equal(g, g.histories(want), g.histories(pieced), about)
	default:
		g.checkFilter(request, got, about)
	}
}

// checkFilter holds a filtered read of one column to the whole read, filtered afterwards.
func (g *game) checkFilter(request scan.Request, whole []row, about string) {
	type filter struct {
		sql    string
		passes func(row) bool
	}
	id := g.random.Int64N(10)
	chosen := pick(g.random,
		filter{fmt.Sprintf("id = %d", id), func(r row) bool { return r[2] == id }},
		filter{fmt.Sprintf("id > %d AND part = 1", id), func(r row) bool { return r[2].(int64) > id && r[1] == int64(1) }},
		filter{"n = 1", func(r row) bool { return r[3] == int64(1) }},
		filter{"rowkind = '-U' OR part = 0", func(r row) bool { return r[0] == "-U" || r[1] == int64(0) }},
	)
	request.Filter, request.Columns = predicate.SQL(chosen.sql), []string{"rowkind", "ts"}
	var want []row
	for _, values := range whole {
		if chosen.passes(values) {
			want = append(want, row{values[0], values[5]})
		}
	}
	require.ElementsMatch(g, want, auditLog(g, g.table, request), "%s where %s", about, chosen.sql)
}
