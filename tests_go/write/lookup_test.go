package write_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

var withVectorsAndLookup = spec.Options{
	"bucket": "1", "deletion-vectors.enabled": "true", "changelog-producer": "lookup",
}

func wholeChangelog(t *testing.T, of *table.Table, from int64) []row {
	t.Helper()
	latest, err := of.LatestSnapshotID(ctx)
	require.NoError(t, err)
	return rangeOf(t, of, from, latest, "changelog")
}

func mustCompact(t *testing.T, of *table.Table) *commit.Result {
	t.Helper()
	result, err := of.Compact(ctx)
	require.NoError(t, err)
	return result
}

func TestALookupLeavesLargeFilesAlone(t *testing.T) {
	for _, options := range []spec.Options{
		{"deletion-vectors.enabled": "true"}, {"merge-engine": "first-row"}, {"changelog-producer": "lookup"},
	} {
		plain := keyed(t, options.With(spec.Options{"bucket": "1", "target-file-row-num": "5000"}))
		mustPut(t, plain, pairsOf(0, 20_000, "old")...)
		large := liveFiles(t, plain)
		watched, faulty := wrapped(t, plain, nil)
		for id := range 12 {
			mustPut(t, watched, pair(5000+id*7, "new"), pair(20_000+id, "new"))
		}
		files := liveFiles(t, plain)
		require.Subset(t, files, large)
		require.Less(t, len(files)-len(large), 4, "runs")
		var opened []bool
		for _, e := range large {
			opened = append(opened, faulty.Count(faultfs.On(faultfs.Open, e.File.Name)) > 0)
		}
		require.ElementsMatch(t, []bool{true, false, false, false}, opened, "only one file can hold the keys")
		require.Len(t, rowsOf(t, plain), 20_012)
	}
}

func TestDeletesAloneEndInARewrite(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "deletion-vectors.enabled": "true"})
	mustPut(t, plain, pairsOf(0, 1000, "old")...)
	var stored []int64
	for id := 0; id < 800; id += 200 {
		_, err := send(ctx, plain, write.Request{Operation: write.Delete}, pairs, pairsOf(id, id+200, "")...)
		require.NoError(t, err)
		files := liveFiles(t, plain)
		require.Len(t, files, 1)
		stored = append(stored, files[0].File.Rows)
	}
	require.Equal(t, []int64{1000, 1000, 1000, 200}, stored)
	require.Equal(t, pairsOf(800, 1000, "old"), rowsOf(t, plain))
	require.Zero(t, indexedKeys(t, plain))
}

func TestEveryFailureLeavesALookupUndoneOrWhole(t *testing.T) {
	template := keyed(t, withVectorsAndLookup)
	mustPut(t, template, pairsOf(0, 2000, "a")...)
	mustPut(t, template, pair(1, "b"))
	changes := []row{{"-U", int64(2), "a"}, {"+U", int64(2), "c"}}
	for _, when := range []faultfs.When{faultfs.Before, faultfs.After} {
		for n, finished := 1, false; !finished; n++ {
			root, memory := t.TempDir(), column.BytesInUse()
			require.NoError(t, os.CopyFS(root, os.DirFS(template.Location())))
			plain, err := table.Open(ctx, root, nil)
			require.NoError(t, err)
			failing, faulty := wrapped(t, plain, nil)
			crashes := when == faultfs.After
			if crashes {
				faulty.Crash(when, faultfs.Nth(n))
			} else {
				faulty.Fail(when, faultfs.Nth(n))
			}
			_, err = put(failing, pair(2, "c"))
			finished = len(faulty.Ops()) < n
			require.Equal(t, memory, column.BytesInUse(), "operation %d", n)
			latest, _ := plain.LatestSnapshotID(ctx)
			if !errors.Is(err, fault.CommitStateUnknown) {
				require.Equal(t, err == nil, latest > 4, "operation %d: %v", n, err)
			}
			requireSound(t, plain, !crashes)
			// The next write finishes what is left, and logs it once.
			mustPut(t, plain, pair(5000, "d"))
			want := append(slices.Clone(changes[:2*min(latest-4, 1)]), row{"+I", int64(5000), "d"})
			require.Equal(t, want, wholeChangelog(t, plain, 4), "operation %d", n)
			require.Len(t, rowsOf(t, plain), 2001, "operation %d", n)
		}
	}
}

func TestRacingWritersAddUp(t *testing.T) {
	for _, options := range []spec.Options{
		withVectorsAndLookup, {"changelog-producer": "lookup"}, {"bucket": "2", "changelog-producer": "full-compaction"},
	} {
		plain := create(t, ddl.Definition{
			Fields: counters[:2], PrimaryKeys: []string{"id"}, Options: options.With(engineRules["sums"].options),
		})
		add := func(rows ...row) error {
			_, err := send(ctx, plain, write.Request{Operation: write.Upsert}, counters[:2], rows...)
			return err
		}
		var zeros []row
		for id := range int64(3000) {
			zeros = append(zeros, row{id, int64(0)})
		}
		require.NoError(t, add(zeros...))
		var group sync.WaitGroup
		failures := make([]error, 4)
		for writer := range failures {
			group.Go(func() {
				for range 10 {
					failures[writer] = errors.Join(failures[writer], add(row{int64(0), int64(1)}, row{int64(writer + 1), int64(1)}))
				}
			})
		}
		group.Wait()
		require.NoError(t, errors.Join(failures...))
		rows := rowsOf(t, plain)
		require.Len(t, rows, 3000)
		for id, want := range []int64{40, 10, 10, 10, 10, 0} {
			require.Equal(t, want, rows[id][1])
		}
		// Each old row of the changelog is the new row of the change before it.
		seen := map[types.Value]types.Value{}
		for _, change := range wholeChangelog(t, plain, 0) {
			if change[0] == "-U" {
				require.Equal(t, seen[change[1]], change[2])
				delete(seen, change[1])
			} else {
				require.NotContains(t, seen, change[1])
				seen[change[1]] = change[2]
			}
		}
		require.Equal(t, int64(40), seen[int64(0)])
		requireSound(t, plain, true)
	}
}

// A writer that knows nothing of our level 0, as a streaming job of Java's would not, lifts a file of its own.
func TestALookupIsRepeatedIfARivalLiftsAnotherFile(t *testing.T) {
	plain := keyed(t, withVectorsAndLookup)
	mustPut(t, plain, pairsOf(0, 2000, "old")...)
	donor := keyed(t, withVectorsAndLookup)
	mustPut(t, donor, pair(5000, "rival"))
	lifted := liveFiles(t, donor)[0]
	lifted.File.Level, lifted.File.ExternalPath = 1, donor.Location()+"/bucket-0/"+lifted.File.Name

	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.Before, faultfs.On(faultfs.PutIfAbsent, "snapshot-4"), func() {
		schema, err := plain.Schema(ctx)
		require.NoError(t, err)
		committer, err := commit.New(plain.Store(), schema)
		require.NoError(t, err)
		change := &commit.Change{Kind: spec.Compact, Files: []manifest.Entry{lifted}}
		_, err = committer.Commit(ctx, commit.Scope{All: true}, nil, commit.Fixed(change))
		require.NoError(t, err)
	})
	mustPut(t, slow, pair(5000, "ours"))
	require.Equal(t, append(pairsOf(0, 2000, "old"), pair(5000, "ours")), rowsOf(t, plain))
}

func TestOptionsNarrowTheChangelog(t *testing.T) {
	id := func(kind string, id int64, n int64, v string) row { return row{kind, id, n, v} }
	all := []row{id("-U", 1, 0, "a"), id("+U", 1, 1, "a"), id("-U", 2, 0, "a"), id("+U", 2, 0, "b"), id("-D", 3, 0, "a")}
	for _, producer := range []string{"lookup", "full-compaction"} {
		for option, kept := range map[[2]string][]int{
			{"changelog-producer.row-deduplicate-ignore-fields", "n"}: {2, 3, 4},
			{"changelog-producer.ignore-update-before", "true"}:       {1, 3, 4},
			{"changelog-producer.ignore-delete", "true"}:              {0, 1, 2, 3},
		} {
			plain := create(t, ddl.Definition{Fields: counters, PrimaryKeys: []string{"id"}, Options: spec.Options{
				"changelog-producer": producer, "changelog-producer.row-deduplicate": "true", option[0]: option[1],
			}})
			for _, rows := range [][]row{
				{id("+I", 1, 0, "a"), id("+I", 2, 0, "a"), id("+I", 3, 0, "a"), id("+I", 4, 0, "a")},
				{all[1], all[3], all[4], id("+U", 4, 0, "a")},
			} {
				fields := append([]types.Field{spec.RowKindField}, counters...)
				_, err := send(ctx, plain, write.Request{Operation: write.Changes}, fields, rows...)
				require.NoError(t, err)
			}
			var want []row
			for _, at := range kept {
				want = append(want, all[at])
			}
			require.Equal(t, want, wholeChangelog(t, plain, 2), "%s %s", producer, option)
		}
	}
}

func TestAnOverwriteIsNeverLogged(t *testing.T) {
	for _, producer := range []string{"lookup", "full-compaction"} {
		plain := keyed(t, spec.Options{"changelog-producer": producer, "overwrite-upgrade": "false"})
		_, err := send(ctx, plain, write.Request{Operation: write.Overwrite}, pairs, pair(1, "a"), pair(2, "a"))
		require.NoError(t, err)
		mustPut(t, plain, pair(1, "b"))
		require.Equal(t, []row{{"-U", int64(1), "a"}, {"+U", int64(1), "b"}}, wholeChangelog(t, plain, 0))

		other, _ := wrapped(t, plain, spec.Options{"changelog-producer": "none"})
		_, err = put(other, pair(1, "c"))
		require.ErrorIs(t, err, fault.InvalidArgument)
	}
}

func TestACompactionRemovesExpiredRows(t *testing.T) {
	old, young := time.Now().Add(-2*time.Hour), time.Now()
	moment := func(at time.Time) types.Value { return types.Moment{Millis: at.UnixMilli()} }
	seconds := func(at time.Time) types.Value { return at.Unix() }
	for i, column := range []struct {
		of    *types.Type
		spell func(time.Time) types.Value
	}{
		{types.Of(types.Int), seconds},
		{types.Of(types.BigInt), seconds},
		{types.Of(types.BigInt), func(at time.Time) types.Value { return at.UnixMilli() }},
		{types.InstantOf(3), moment},
		{types.TimestampOf(6), moment},
	} {
		for _, vectors := range []bool{false, true} {
			fields := []types.Field{pairs[0], {Name: "at", Type: column.of}}
			plain := create(t, ddl.Definition{Fields: fields, PrimaryKeys: []string{"id"}, Options: spec.Options{
				"bucket": "1", "deletion-vectors.enabled": fmt.Sprint(vectors), "record-level.time-field": "at",
			}})
			upsert := func(rows ...row) {
				_, err := send(ctx, plain, write.Request{Operation: write.Upsert}, fields, rows...)
				require.NoError(t, err)
			}
			at := func(id int64, when time.Time) row { return row{id, column.spell(when)} }
			upsert(at(1, old), at(2, young), at(3, young), row{int64(4), nil})
			mustCompact(t, plain)
			require.NoError(t, plain.Alter(ctx, ddl.AlterOptions(spec.Options{"record-level.expire-time": "1 h"}, nil)))
			mustCompact(t, plain)
			require.Equal(t, []row{at(2, young), at(3, young), {int64(4), nil}}, rowsOf(t, plain), "column %d", i)
			require.Nil(t, mustCompact(t, plain).Snapshot, "nothing is left to expire")

			// The version before an expired one does not come back.
			upsert(at(2, old))
			mustCompact(t, plain)
			require.Equal(t, []row{at(3, young), {int64(4), nil}}, rowsOf(t, plain), "column %d", i)
		}
	}
}

func TestLookupsAreSwitchedOffOnlyAfterAFullCompaction(t *testing.T) {
	for option, off := range map[string]string{"changelog-producer": "none", "deletion-vectors.enabled": "false"} {
		options := engineRules["sums"].options.With(spec.Options{
			"bucket": "1", "deletion-vectors.modifiable": "true", option: withVectorsAndLookup[option],
		})
		plain := create(t, ddl.Definition{Fields: counters, PrimaryKeys: []string{"id"}, Options: options})
		var rows []row
		for id := range int64(3000) {
			rows = append(rows, row{id, int64(1), fmt.Sprint(id)})
		}
		for _, some := range [][]row{rows, rows[:1]} {
			_, err := send(ctx, plain, write.Request{Operation: write.Upsert}, counters, some...)
			require.NoError(t, err)
		}
		switchOff := ddl.AlterOptions(spec.Options{option: off}, nil)
		require.ErrorIs(t, plain.Alter(ctx, switchOff), fault.InvalidArgument)
		mustCompact(t, plain)
		require.NoError(t, plain.Alter(ctx, switchOff))
		require.Equal(t, row{int64(0), int64(2), "0"}, rowsOf(t, plain)[0])
	}
}
