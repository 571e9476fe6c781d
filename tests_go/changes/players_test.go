package changes_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/bucket"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/filewrite"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

// The columns that every model table keeps, in front. Values are few, so that rows are often written again unchanged.
var modelFields = []types.Field{
	{Name: "part", Type: types.Of(types.BigInt)}, {Name: "id", Type: types.Of(types.BigInt)},
	{Name: "n", Type: types.Of(types.BigInt)}, {Name: "x", Type: types.Of(types.Double)},
	{Name: "ts", Type: types.Of(types.BigInt)},
}

// game plays random commits on a table.
type game struct {
	*testing.T
	scenario
	random *rand.Rand
	table  *table.Table
	// extras counts the columns that were added.
	extras int
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (g *game) schema() *spec.Schema { return must(g.table.Schema(ctx)) }

// someRows returns rows of distinct ids, ascending.
func (g *game) someRows() (rows []row) {
	fields, share := g.schema().Fields, pick(g.random, 1, 2, 5)
	for id := range int64(10) {
		if g.random.IntN(share) > 0 && (id < 9 || len(rows) > 0) {
			continue
		}
		values := row{
			g.random.Int64N(2), id, pick[types.Value](g.random, nil, int64(0), int64(1)),
			pick[types.Value](g.random, 0.1, 0.1, 0.1, 1e16, -1e16, nil), g.random.Int64N(3),
		}
		if g.random.IntN(20) == 0 {
			values[3] = math.NaN()
		}
		for range fields[len(values):] {
			values = append(values, pick[types.Value](g.random, nil, nil, "a"))
		}
		rows = append(rows, values)
	}
	return rows
}

func (g *game) someKind() types.RowKind {
	if len(g.retractions) > 0 && g.random.IntN(4) == 0 {
		return pick(g.random, g.retractions...)
	}
	return pick(g.random, types.Insert, types.UpdateAfter)
}

func (g *game) alter(change ddl.Change) { require.NoError(g, g.table.Alter(ctx, change)) }

func (g *game) changeColumns() {
	extras := g.schema().Fields[len(modelFields):]
	g.extras++
	switch name := fmt.Sprintf("extra%d", g.extras); {
	case len(extras) == 0 || g.random.IntN(3) == 0:
		g.alter(ddl.AddColumn(types.Field{Name: name, Type: types.String()}))
	case g.random.IntN(2) == 0:
		g.alter(ddl.RenameColumn(extras[0].Name, name))
	default:
		g.alter(ddl.DropColumn(extras[0].Name))
	}
}

// rescales alters the number of buckets, if that is fixed. An overwrite of everything must follow.
func (g *game) rescales() bool {
	buckets := g.schema().Options.Reader().Int("bucket", -1)
	if buckets > 0 {
		g.alter(ddl.AlterOptions(spec.Options{"bucket": strconv.FormatInt(buckets%3+1, 10)}, nil))
	}
	return buckets > 0
}

// playOurs makes one move through this client's own writer.
func (g *game) playOurs() {
	fields := g.schema().Fields
	switch move := g.random.IntN(14); {
	case move == 0:
		send(g.table, write.Overwrite, fields, g.someRows()...)
	case move == 1:
		must(g.table.Compact(ctx))
	case move == 2:
		g.changeColumns()
	case move == 3 && g.rescales():
		rows := append(drain(g, must(must(g.table.Scan(ctx, scanAll)).Stream(ctx))), g.someRows()[0])
		all := write.Request{Operation: write.Overwrite, Replace: predicate.SQL("TRUE")}
		must(g.table.WriteStream(ctx, fields, column.StreamOf(batchOf(fields, rows)), all))
	case g.keys == nil:
		send(g.table, write.Append, fields, g.someRows()...)
	default:
		rows := g.someRows()
		for i := range rows {
			rows[i] = append(rows[i], g.someKind().String())
		}
		send(g.table, write.Changes, append(slices.Clone(fields), spec.RowKindField), rows...)
	}
}

// foreignGame plays as Java's engines do, and as they might.
type foreignGame struct {
	*game
	*foreign
	// places has the bucket of each key, where that is not its hash.
	places map[string]manifest.Bucket
}

func (g *foreignGame) play() {
	usesVectors := g.options["deletion-vectors.enabled"] == "true"
	switch move := g.random.IntN(20); {
	case len(g.files) == 0 || move < 8:
		g.write(g.someRows(), spec.Append)
	case move < 13:
		g.compact(pick(g.random, g.files...).Bucket)
	case move == 13:
		g.changeColumns()
	case move == 14 && g.rescales(), move == 15:
		rows := drain(g.T, must(must(g.table.Scan(ctx, scanAll)).Stream(ctx)))
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a[1].(int64), b[1].(int64)) })
		g.remove(slices.Clone(g.files)...)
		clear(g.places)
		g.write(slices.DeleteFunc(rows, func(row) bool { return g.random.IntN(8) == 0 }), spec.Overwrite)
	case move == 16 && g.options["bucket"] == "1" && g.game.schema().Options["bucket"] == "1":
		g.restore()
	case move == 17 && g.keys == nil:
		g.remove(pick(g.random, g.files...))
		g.repair()
	case usesVectors:
		g.hide(pick(g.random, g.files...), func(row) bool { return g.random.IntN(3) == 0 })
		g.commit(pick(g.random, spec.Compact, spec.Overwrite, spec.Append))
	case g.switchesLookup:
		producer := pick(g.random, "none", "lookup")
		// A snapshot of the whole table, compacted, is the safe time for the switch.
		for _, file := range slices.Clone(g.files) {
			g.rewrite(g.in(file.Bucket), topLevel, true)
			g.commit(spec.Compact)
		}
		g.alter(ddl.AlterOptions(spec.Options{"changelog-producer": producer}, nil))
	}
}

func (g *foreignGame) restore() {
	old := pick(g.random, g.past...)
	if !slices.ContainsFunc(old.files, func(e manifest.Entry) bool { return e.TotalBuckets != 1 }) {
		g.contents = old.clone()
		g.commit(spec.Overwrite)
	}
}

func (g *foreignGame) keyOf(values row) string {
	if len(g.keys) == 1 {
		return fmt.Sprint(values[1])
	}
	return fmt.Sprint(values[:2])
}

// write commits rows that are in the order of their ids.
func (g *foreignGame) write(rows []row, kind spec.CommitKind) {
	schema := g.game.schema()
	total := int32(schema.Options.Reader().Int("bucket", -1))
	if total == manifest.PostponeBucket {
		// The rows show only when a compaction has placed them.
		total, kind = 2, spec.Compact
	}
	routed := map[manifest.Bucket][]row{}
	var order []manifest.Bucket
	route := func(to manifest.Bucket, values row, kind types.RowKind) {
		if routed[to] == nil {
			order = append(order, to)
		}
		if g.keys != nil {
			values = append(slices.Clone(values), nil, int64(kind))
		}
		routed[to] = append(routed[to], values)
	}
	for _, values := range rows {
		to := manifest.Bucket{Partition: must(binaryrow.Encode(schema.PartitionFields(), values[:1]))}
		old, known := g.places[g.keyOf(values)]
		switch {
		case total > 0:
			to.Number = must(must(bucket.NewFunction(schema)).Of(values[1:2], total))
		case g.keys == nil:
		case known && old.Partition == to.Partition:
			to = old
		default:
			to.Number = g.random.Int32N(2)
			if known {
				left := slices.Clone(values)
				left[0] = 1 - values[0].(int64)
				route(old, left, types.Delete)
			}
			g.places[g.keyOf(values)] = to
		}
		route(to, values, g.someKind())
	}
	for _, to := range order {
		first := g.nextSequence(to)
		for i := 0; g.keys != nil && i < len(routed[to]); i++ {
			routed[to][i][len(schema.Fields)] = first + int64(i)
		}
		target := filewrite.Target{Bucket: to, TotalBuckets: total, FirstSequence: first}
		if kind == spec.Compact {
			target.Source = manifest.SourceCompact
		}
		g.add(target, routed[to])
	}
	g.commit(kind)
}

// nextSequence is what a writer that has just started would use, or at times one that has missed a rival's commit.
func (g *foreignGame) nextSequence(of manifest.Bucket) (next int64) {
	files := g.in(of)
	for _, file := range files {
		next = max(next, file.File.MaxSequence+1)
	}
	stale := max(next-3, 0)
	isTaken := func(e manifest.Entry) bool { return e.File.MinSequence == stale }
	if g.hasRivals && g.random.IntN(4) == 0 && !slices.ContainsFunc(files, isTaken) {
		return stale
	}
	return next
}

const topLevel = 5

func (g *foreignGame) compact(of manifest.Bucket) {
	files, options := g.in(of), g.game.schema().Options
	// A compaction that began before the newest files came leaves them alone.
	if newest := files[len(files)-1]; len(files) > 1 && newest.File.Level == 0 && g.random.IntN(4) == 0 {
		files = files[:len(files)-1]
	}
	older := slices.DeleteFunc(slices.Clone(files), func(e manifest.Entry) bool { return e.File.Level == 0 })
	newer := slices.DeleteFunc(slices.Clone(files), func(e manifest.Entry) bool { return e.File.Level > 0 })
	level := int32(topLevel)
	for _, file := range older {
		level = min(level, file.File.Level-1)
	}
	usesVectors := options["deletion-vectors.enabled"] == "true"
	looksUp := usesVectors || options["changelog-producer"] == "lookup" || options["merge-engine"] == "first-row"
	switch {
	case g.keys == nil:
		g.rewrite(files[g.random.IntN(len(files)):], 0, true)
	case len(files) == 1 && len(newer) == 1 && !files[0].File.MayRetract():
		at := slices.IndexFunc(g.files, func(e manifest.Entry) bool { return e.File.Name == files[0].File.Name })
		g.files[at].File.Level = topLevel
	case level == 0 || len(older) == 0 || len(newer) == 0 || g.random.IntN(3) == 0:
		g.rewrite(files, topLevel, true)
	case looksUp:
		g.lookUp(newer, older, level, usesVectors)
	default:
		g.rewrite(newer, level, false)
	}
	g.commit(spec.Compact)
}

func (g *foreignGame) rewrite(files []manifest.Entry, level int32, dropsRetractions bool) {
	rows := g.merged(files, !dropsRetractions)
	if _, expires := g.options["record-level.expire-time"]; expires {
		rows = slices.DeleteFunc(rows, func(values row) bool { return values[4] == int64(0) })
	}
	g.replace(files, level, rows)
}

func (g *foreignGame) replace(files []manifest.Entry, level int32, rows []row) {
	g.remove(files...)
	g.add(filewrite.Target{
		Bucket: files[0].Bucket, TotalBuckets: files[0].TotalBuckets, Level: level, Source: manifest.SourceCompact,
		FirstSequence: files[0].File.MinSequence,
	}, rows)
}

// lookUp merges the keys of level 0 with their older rows, whose files stay.
func (g *foreignGame) lookUp(newer, older []manifest.Entry, level int32, usesVectors bool) {
	idsIn := func(files []manifest.Entry) map[types.Value]bool {
		ids := map[types.Value]bool{}
		for _, file := range files {
			for _, values := range g.merged([]manifest.Entry{file}, true) {
				ids[values[1]] = true
			}
		}
		return ids
	}
	ids := idsIn(newer)
	if g.options["merge-engine"] == "first-row" {
		known := idsIn(older)
		maps.DeleteFunc(ids, func(id types.Value, _ bool) bool { return known[id] })
	}
	rows := slices.DeleteFunc(g.merged(slices.Concat(older, newer), true), func(values row) bool {
		return !ids[values[1]] || (usesVectors && kindOf(values).Retracts())
	})
	for i := 0; usesVectors && i < len(older); i++ {
		g.hide(older[i], func(values row) bool { return ids[values[1]] })
	}
	g.replace(newer, level, rows)
}
