package write_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// stage returns a staged write of pairs, after a trip through JSON.
func stage(to *table.Table, operation write.Operation, position int, rows ...row) (*write.Staged, error) {
	batch := column.NewBatch(pairs)
	reader := column.Records(types.ArrowSchema(pairs), column.StreamOf(batch))
	defer reader.Release()
	for _, values := range rows {
		if err := batch.AppendRow(values...); err != nil {
			return nil, err
		}
	}
	staged, err := to.Stage(ctx, reader, write.Request{Operation: operation}, table.StageOptions{Position: position})
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(staged)
	if err != nil {
		return nil, err
	}
	staged = nil
	return staged, json.Unmarshal(data, &staged)
}

func mustStage(t *testing.T, to *table.Table, operation write.Operation, position int, rows ...row) *write.Staged {
	t.Helper()
	staged, err := stage(to, operation, position, rows...)
	require.NoError(t, err)
	return staged
}

// Whatever others commit meanwhile, staged writes give what the same writes give one by one at the time of the commit.
func TestPublishingEqualsWritingInOrder(t *testing.T) {
	for name, definition := range map[string]ddl.Definition{
		"fixed":   {PrimaryKeys: []string{"id"}, Options: spec.Options{"bucket": "2", "changelog-producer": "input"}},
		"dynamic": {PrimaryKeys: []string{"id"}, Options: spec.Options{"dynamic-bucket.target-row-num": "4"}},
		"vectors": {PrimaryKeys: []string{"id"}, Options: spec.Options{"bucket": "1", "deletion-vectors.enabled": "true"}},
		"listagg": {PrimaryKeys: []string{"id"}, Options: spec.Options{
			"merge-engine": "aggregation", "fields.v.aggregate-function": "listagg", "dynamic-bucket.target-row-num": "6",
		}},
		"append": {Options: spec.Options{"bucket": "2", "bucket-key": "id"}},
	} {
		t.Run(name, func(t *testing.T) {
			definition.Fields = pairs
			staging, plain := create(t, definition), create(t, definition)
			random := rand.New(rand.NewPCG(1, 2))
			type job struct {
				operation write.Operation
				rows      []row
			}
			newJob := func(round int, mayOverwrite bool) job {
				j := job{operation: write.Append}
				switch chance := random.IntN(5); {
				case chance == 0 && mayOverwrite:
					j.operation = write.Overwrite
				case chance == 1 && name != "append" && name != "listagg":
					j.operation = write.Delete
				}
				for range 1 + random.IntN(6) {
					j.rows = append(j.rows, pair(random.IntN(8+round), fmt.Sprint(random.IntN(1000))))
				}
				return j
			}
			run := func(j job, tables ...*table.Table) {
				for _, to := range tables {
					_, err := send(ctx, to, write.Request{Operation: j.operation}, pairs, j.rows...)
					require.NoError(t, err)
				}
			}
			for round := range 15 {
				var jobs []job
				var staged []*write.Staged
				for i := range 1 + random.IntN(3) {
					j := newJob(round, i == 0)
					jobs, staged = append(jobs, j), append(staged, mustStage(t, staging, j.operation, i*(round%2), j.rows...))
					if random.IntN(2) == 0 {
						run(newJob(round, true), staging, plain)
					}
				}
				if round == 12 && definition.Options["bucket"] != "" {
					require.NoError(t, staging.Alter(ctx, ddl.AlterOptions(spec.Options{"bucket": "3"}, nil)))
					run(job{write.Overwrite, []row{pair(1, "rescaled")}}, staging, plain)
				}
				if round%5 == 4 {
					expire(t, staging, 1)
				}
				result, err := staging.Publish(ctx, staged...)
				require.NoError(t, err)
				for _, j := range jobs {
					run(j, plain)
				}
				require.Equal(t, rowsOf(t, plain), rowsOf(t, staging), "round %d", round)
				shown, err := staging.Scan(ctx, scan.Request{Snapshot: &result.VisibleAt})
				require.ElementsMatch(t, rowsOf(t, plain), drain(t, shown, err), "round %d", round)
			}
			requireSound(t, staging, true)
		})
	}
}

// Each storage operation fails in turn. Then publishing commits the rows just once, and abandoning harms nothing.
func TestEveryFailureOfAStagedWriteCanBeSettled(t *testing.T) {
	template := keyed(t, spec.Options{
		"dynamic-bucket.target-row-num": "2", "changelog-producer": "input",
		"merge-engine": "aggregation", "fields.v.aggregate-function": "listagg",
	})
	mustPut(t, template, pair(1, "a"))
	old, committed := []row{pair(1, "a")}, []row{pair(1, "a,b,c"), pair(2, "b"), pair(3, "c")}
	for _, when := range []faultfs.When{faultfs.Before, faultfs.After} {
		for _, how := range []string{"once", "crash"} {
			for _, ending := range []string{"publish", "abandon"} {
				t.Run(fmt.Sprint(when, " ", how, " ", ending), func(t *testing.T) {
					for n, finished := 1, false; !finished; n++ {
						root, memory := t.TempDir(), column.BytesInUse()
						require.NoError(t, os.CopyFS(root, os.DirFS(template.Location())))
						plain, err := table.Open(ctx, root, nil)
						require.NoError(t, err)
						failing, faulty := wrapped(t, plain, nil)
						first := mustStage(t, plain, write.Upsert, 0, pair(1, "b"), pair(2, "b"))
						if how == "once" {
							faulty.Fail(when, faultfs.Nth(n))
						} else {
							faulty.Crash(when, faultfs.Nth(n))
						}
						// It has the same position and bucket as the first, so its rows are written again.
						second, err := stage(failing, write.Upsert, 0, pair(1, "c"), pair(3, "c"))
						if err == nil {
							_, err = failing.Publish(ctx, first, second)
						} else {
							second = mustStage(t, plain, write.Upsert, 0, pair(1, "c"), pair(3, "c"))
						}
						finished = len(faulty.Ops()) < n
						require.Equal(t, memory, column.BytesInUse(), "operation %d", n)
						latest, _ := plain.LatestSnapshotID(ctx)
						if !errors.Is(err, fault.CommitStateUnknown) {
							require.Equal(t, err == nil, latest > 1, "operation %d: %v", n, err)
						}
						want := committed
						if ending == "publish" {
							result, err := plain.Publish(ctx, first, second)
							require.NoError(t, err, "operation %d", n)
							require.EqualValues(t, 2, result.SnapshotID, "operation %d", n)
						} else {
							_, err := plain.Abandon(ctx, first, second)
							require.NoError(t, err, "operation %d", n)
							want = map[bool][]row{false: old, true: committed}[latest > 1]
						}
						require.Equal(t, want, rowsOf(t, plain), "operation %d", n)
						requireSound(t, plain, how == "once" && (err != nil || finished))
					}
				})
			}
		}
	}
}

func TestAWriteWhoseSnapshotHasExpiredIsNeitherRepeatedNorAbandoned(t *testing.T) {
	log := create(t, ddl.Definition{Fields: pairs})
	staged := mustStage(t, log, write.Append, 0, pair(1, "a"))
	_, err := log.Publish(ctx, staged)
	require.NoError(t, err)
	mustPut(t, log, pair(2, "a"))
	_, err = log.Compact(ctx)
	require.NoError(t, err)
	for keep, refusal := range []error{fault.InvalidArgument, fault.NotFound} {
		expire(t, log, int64(2-keep))
		_, err = log.Publish(ctx, staged)
		require.ErrorIs(t, err, refusal)
		deleted, err := log.Abandon(ctx, staged)
		require.NoError(t, err)
		require.Zero(t, deleted)
		requireSound(t, log, true)
	}
	require.Len(t, rowsOf(t, log), 2)
}

// during runs a rival just before the first storage operation that matches.
func during(faulty *faultfs.FS, matches func(faultfs.Op) bool, rival func()) {
	var once sync.Once
	faulty.Hook(func(when faultfs.When, op faultfs.Op) error {
		if when == faultfs.Before && matches(op) {
			once.Do(rival)
		}
		return nil
	})
}

func TestOfTwoPublishersOfOneWriteOneCommits(t *testing.T) {
	log := create(t, ddl.Definition{Fields: pairs})
	staged := mustStage(t, log, write.Append, 0, pair(1, "a"))
	slow, faulty := wrapped(t, log, nil)
	during(faulty, faultfs.On(faultfs.PutIfAbsent, "snapshot-1"), func() { _, _ = log.Publish(ctx, staged) })
	result, err := slow.Publish(ctx, staged)
	require.NoError(t, err)
	require.EqualValues(t, 1, result.SnapshotID)
	require.Len(t, rowsOf(t, log), 1)
	requireSound(t, log, true)
}

func TestAWriteShowsAtTheRivalCompactionThatLiftedIt(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "deletion-vectors.enabled": "true"})
	slow, faulty := wrapped(t, plain, nil)
	during(faulty, faultfs.On(faultfs.PutIfAbsent, "snapshot-2"), func() {
		mustPut(t, plain, pair(2, "a"))
		mustPut(t, plain, pair(3, "a"))
	})
	result := mustPut(t, slow, pair(1, "a"))
	require.Equal(t, []int64{1, 3}, []int64{result.SnapshotID, result.VisibleAt})
}

// The delete loses two races, and its rows are written again after the first.
func TestADeleteChecksItsKeysBeforeEachAttempt(t *testing.T) {
	for key, want := range map[int]error{2: nil, 3: fault.CommitConflict} {
		plain := keyed(t, spec.Options{"bucket": "1"})
		mustPut(t, plain, pair(1, "old"), pair(3, "old"))
		slow, faulty := wrapped(t, plain, nil)
		during(faulty, faultfs.On(faultfs.PutIfAbsent, "snapshot-2"), func() { mustPut(t, plain, pair(2, "a")) })
		during(faulty, faultfs.On(faultfs.PutIfAbsent, "snapshot-3"), func() { mustPut(t, plain, pair(key, "b")) })
		doomed, err := plain.Scan(ctx, scan.Request{})
		require.NoError(t, err)
		_, err = slow.WriteScan(ctx, doomed, write.Request{Operation: write.Delete})
		require.ErrorIs(t, err, want)
		require.Contains(t, rowsOf(t, plain), pair(key, "b"))
		requireSound(t, plain, true)
	}
}
