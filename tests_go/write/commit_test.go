package write_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/binaryrow"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

var (
	publishing = faultfs.On(faultfs.PutIfAbsent, "snapshot-")
	// dataWritten is the moment between a write's files and its commit.
	dataWritten = faultfs.On(faultfs.Close, "/data-")
	oneBucket   = spec.Options{"bucket": "1"}
)

func TestTheLaterCommitWinsWhicheverStartedFirst(t *testing.T) {
	for name, options := range map[string]spec.Options{
		"fixed": oneBucket, "changelog": {"bucket": "1", "changelog-producer": "input"},
		"dynamic": {"dynamic-bucket.target-row-num": "2"},
	} {
		t.Run(name, func(t *testing.T) {
			plain := keyed(t, options)
			slow, faulty := wrapped(t, plain, nil)
			faulty.Once(faultfs.Before, publishing, func() { mustPut(t, plain, pair(8, "b"), pair(9, "b"), pair(1, "b")) })
			result := mustPut(t, slow, pair(1, "first"), pair(1, "a"), pair(2, "a"))
			require.Equal(t, int64(2), result.SnapshotID)
			require.Equal(t, 2, result.Attempts)
			require.Equal(t, []row{pair(1, "a"), pair(2, "a"), pair(8, "b"), pair(9, "b")}, rowsOf(t, plain))
			requireSound(t, plain, true)
			if name == "changelog" {
				s, err := plain.AuditLog(ctx, scan.Request{Between: &[2]scan.Bound{{Snapshot: new(int64(1))}, {}}})
				require.Equal(t, []row{{"+I", int64(1), "first"}, {"+I", int64(1), "a"}, {"+I", int64(2), "a"}}, drain(t, s, err))
			}
		})
	}
}

func TestAHashIndexThatExpiresWhileItIsReadIsReadAnew(t *testing.T) {
	plain := keyed(t, nil)
	mustPut(t, plain, pair(1, "a"))
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.Before, faultfs.On(faultfs.ReadFile, "/index/"), func() {
		mustPut(t, plain, pair(2, "b"))
		expire(t, plain, 1)
	})
	mustPut(t, slow, pair(2, "c"))
	require.Equal(t, []row{pair(1, "a"), pair(2, "c")}, rowsOf(t, plain))
}

func TestRowsAreRoutedAgainIfThePartitionWasRescaled(t *testing.T) {
	plain := keyed(t, oneBucket)
	var old, ours []row
	for id := range 20 {
		old, ours = append(old, pair(id, "old")), append(ours, pair(id, "ours"))
	}
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.After, dataWritten, func() {
		require.NoError(t, plain.Alter(ctx, ddl.AlterOptions(spec.Options{"bucket": "5"}, nil)))
		_, err := send(ctx, plain, write.Request{Operation: write.Overwrite}, pairs, old...)
		require.NoError(t, err)
	})
	mustPut(t, slow, ours...)
	require.Equal(t, ours, rowsOf(t, plain))
	requireSound(t, plain, true)
}

func TestAColumnAddedDuringAWriteIsNullInItsRows(t *testing.T) {
	plain := keyed(t, spec.Options{"bucket": "1", "num-sorted-run.compaction-trigger": "2"})
	wider := append(slices.Clone(pairs), types.Field{Name: "n", Type: types.Of(types.Int)})
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.After, dataWritten, func() {
		require.NoError(t, plain.Alter(ctx, ddl.AddColumn(wider[2])))
		_, err := send(ctx, plain, write.Request{Operation: write.Upsert}, wider, row{int64(2), "b", int64(7)})
		require.NoError(t, err)
	})
	result := mustPut(t, slow, pair(1, "a"))
	require.Equal(t, int64(1), result.Snapshot.SchemaID)
	require.NotNil(t, result.Compaction, "which must keep the column that the writer never saw")
	require.Equal(t, []row{{int64(1), "a", nil}, {int64(2), "b", int64(7)}}, rowsOf(t, plain))
}

func TestAWriterPausedAcrossTwoCommitsAndAnExpiry(t *testing.T) {
	overtaken := func(t *testing.T, when faultfs.When, pause faultfs.Match) ([]row, error) {
		plain := keyed(t, oneBucket)
		mustPut(t, plain, pair(1, "a"))
		slow, faulty := wrapped(t, plain, nil)
		faulty.Once(when, pause, func() {
			mustPut(t, plain, pair(2, "b"))
			mustPut(t, plain, pair(3, "c"))
			expire(t, plain, 1)
		})
		result, err := put(slow, pair(4, "slow"))
		ids, _ := plain.Store().IDs(ctx, meta.Snapshots)
		hint, _ := os.ReadFile(plain.Location() + "/snapshot/LATEST")
		if err != nil {
			require.Equal(t, []int64{3}, ids, "no snapshot that leads nowhere is left")
			require.Equal(t, "3", string(hint))
			require.Len(t, slices.DeleteFunc(filesOf(t, plain), func(p string) bool { return !strings.Contains(p, "data-") }), 4)
		} else {
			require.NotNil(t, result.Snapshot)
			require.Equal(t, fmt.Sprint(ids[len(ids)-1]), string(hint))
		}
		return rowsOf(t, plain), err
	}
	all := []row{pair(1, "a"), pair(2, "b"), pair(3, "c"), pair(4, "slow")}
	for name, pause := range map[string]faultfs.Match{
		"before its commit": dataWritten, "among its manifests": faultfs.On(faultfs.Close, "manifest-list"),
		"once it has published": publishing,
	} {
		t.Run(name, func(t *testing.T) {
			rows, err := overtaken(t, faultfs.After, pause)
			require.NoError(t, err)
			require.Equal(t, all, rows)
		})
	}
	t.Run("just before it publishes", func(t *testing.T) {
		rows, err := overtaken(t, faultfs.Before, publishing)
		require.ErrorIs(t, err, fault.CommitStateUnknown)
		require.Equal(t, all[:3], rows)
	})
}

func TestASnapshotSavedDespiteAnErrorIsCommitted(t *testing.T) {
	for _, failure := range []error{fault.Storage.Errorf("timed out"), fault.AlreadyExists.Errorf("412")} {
		plain := keyed(t, oneBucket)
		flaky, faulty := wrapped(t, plain, nil)
		faulty.Hook(func(when faultfs.When, op faultfs.Op) error {
			if when == faultfs.After && publishing(op) {
				return failure
			}
			return nil
		})
		require.Equal(t, int64(1), mustPut(t, flaky, pair(1, "a")).SnapshotID)
		require.Equal(t, []row{pair(1, "a")}, rowsOf(t, plain))
		requireSound(t, plain, true)
	}
}

func TestAnOutcomeThatCannotBeReadBackKeepsEveryFile(t *testing.T) {
	plain := keyed(t, oneBucket)
	flaky, faulty := wrapped(t, plain, nil)
	faulty.Fail(faultfs.After, publishing).Fail(faultfs.Before, faultfs.On(faultfs.ReadFile, "snapshot-1"))
	_, err := put(flaky, pair(1, "a"))
	require.ErrorIs(t, err, fault.CommitStateUnknown)
	require.Zero(t, faulty.Count(faultfs.On(faultfs.Delete, "")))
	require.Equal(t, []row{pair(1, "a")}, rowsOf(t, plain))
}

func TestAFailureIsCertainOnlyIfEveryTryStoredNothing(t *testing.T) {
	timedOut, diskFull := fault.Storage.Errorf("timed out"), storage.NotWritten(fault.Storage.Errorf("disk full"))
	for first, want := range map[error]fault.Kind{diskFull: fault.Storage, timedOut: fault.CommitStateUnknown} {
		plain := keyed(t, oneBucket)
		before := filesOf(t, plain)
		flaky, faulty := wrapped(t, plain, nil)
		faulty.Hook(func(_ faultfs.When, op faultfs.Op) error {
			switch {
			case !publishing(op):
				return nil
			case faulty.Count(publishing) == 1:
				return first
			default:
				return diskFull
			}
		})
		_, err := put(flaky, pair(1, "a"))
		require.Equal(t, want, fault.KindOf(err))
		require.Equal(t, want == fault.Storage, slices.Equal(before, filesOf(t, plain)), "our files are removed")
	}
}

func TestAConflictRemovesOurFiles(t *testing.T) {
	plain := keyed(t, nil)
	unlucky, faulty := wrapped(t, plain, spec.Options{"commit.max-retries": "2"})
	races := 0
	faulty.Hook(func(when faultfs.When, op faultfs.Op) error {
		if when == faultfs.Before && publishing(op) {
			races++
			mustPut(t, plain, pair(races, "other"))
		}
		return nil
	})
	_, err := put(unlucky, pair(0, "ours"))
	require.ErrorIs(t, err, fault.CommitConflict)
	require.Equal(t, []row{pair(1, "other"), pair(2, "other"), pair(3, "other")}, rowsOf(t, plain))

	_, err = send(ctx, plain, write.Request{Operation: write.Upsert, OnlyAfter: new(int64(2))}, pairs, pair(0, "late"))
	require.ErrorIs(t, err, fault.CommitConflict)
	requireSound(t, plain, true)
}

func TestAWriteDoesNotLandInATableThatReplacedItsOwn(t *testing.T) {
	plain := keyed(t, oneBucket)
	slow, faulty := wrapped(t, plain, nil)
	faulty.Once(faultfs.After, dataWritten, func() {
		require.NoError(t, os.RemoveAll(plain.Location()))
		schema, err := ddl.Definition{Fields: pairs[1:]}.Schema()
		require.NoError(t, err)
		require.NoError(t, ddl.Create(ctx, plain.Store(), schema))
	})
	_, err := put(slow, pair(1, "a"))
	require.ErrorIs(t, err, fault.CommitConflict)
	require.Equal(t, []string{"/schema/schema-0"}, filesOf(t, plain))
}

func TestAnInterruptIsEitherUndoneOrCommitted(t *testing.T) {
	for n, finished := 1, false; !finished; n++ {
		plain := keyed(t, nil)
		interrupted, faulty := wrapped(t, plain, nil)
		stoppable, stop := context.WithCancel(ctx)
		faulty.Once(faultfs.Before, faultfs.Nth(n), stop)
		_, err := send(stoppable, interrupted, write.Request{Operation: write.Upsert}, pairs, pair(1, "a"))
		if finished = stoppable.Err() == nil; err == nil {
			require.Equal(t, []row{pair(1, "a")}, rowsOf(t, plain))
		} else {
			require.ErrorIs(t, err, context.Canceled)
			require.Equal(t, []string{"/schema/schema-0"}, filesOf(t, plain))
		}
		stop()
	}
}

func TestACompactionYieldsToAnOverwriteButNotToAnUpsert(t *testing.T) {
	for _, operation := range []write.Operation{write.Upsert, write.Overwrite} {
		plain := keyed(t, oneBucket)
		mustPut(t, plain, pair(1, "a"), pair(2, "a"))
		mustPut(t, plain, pair(1, "b"))
		slow, faulty := wrapped(t, plain, nil)
		faulty.Once(faultfs.After, dataWritten, func() {
			_, err := send(ctx, plain, write.Request{Operation: operation}, pairs, pair(1, "c"))
			require.NoError(t, err)
		})
		result, err := slow.Compact(ctx)
		require.NoError(t, err)
		if operation == write.Upsert {
			require.Equal(t, spec.Compact, result.Snapshot.CommitKind)
			require.Equal(t, []row{pair(1, "c"), pair(2, "a")}, rowsOf(t, plain))
		} else {
			require.Nil(t, result.Snapshot)
			require.Equal(t, []row{pair(1, "c")}, rowsOf(t, plain))
		}
		requireSound(t, plain, true)
	}
}

func TestWritersRacingWithCompactionAndExpiryLoseNothing(t *testing.T) {
	const writers, commits = 4, 12
	for name, options := range map[string]spec.Options{
		"fixed":     {"bucket": "2", "manifest.merge-min-count": "4"},
		"dynamic":   {"dynamic-bucket.target-row-num": "5"},
		"first row": {"bucket": "1", "merge-engine": "first-row"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shared := keyed(t, options)
			var running atomic.Int32
			running.Store(writers)
			require.NoError(t, parallel.ForEach(ctx, writers+2, writers+2, func(_ context.Context, worker int) (err error) {
				for worker >= writers && running.Load() > 0 && (err == nil || errors.Is(err, fault.CommitConflict)) {
					if keep := new(int64(2)); worker == writers {
						_, err = shared.ExpireSnapshots(ctx, maintain.Retention{RetainMax: keep, RetainMin: keep})
					} else {
						_, err = shared.Compact(ctx)
					}
				}
				if worker >= writers {
					return ignoreLostRace(err)
				}
				defer running.Add(-1)
				for i := 0; i < commits && err == nil; i++ {
					// Every writer has a key of its own, and one that all of them write.
					if _, err = put(shared, pair(100*(worker+1)+i, "x"), pair(i, "x")); errors.Is(err, fault.CommitStateUnknown) {
						i, err = i-1, nil
					}
				}
				return err
			}))
			var want []row
			for id := range 100 * (writers + 1) {
				if id%100 < commits {
					want = append(want, pair(id, "x"))
				}
			}
			require.Equal(t, want, rowsOf(t, shared))
			requireSound(t, shared, false)
		})
	}
}

func ignoreLostRace(err error) error {
	if errors.Is(err, fault.CommitConflict) || errors.Is(err, fault.CommitStateUnknown) {
		return nil
	}
	return err
}

func TestAnUnknownIndexIsRefusedByName(t *testing.T) {
	plain := create(t, ddl.Definition{Fields: pairs})
	snapshot, store := mustPut(t, plain, pair(1, "a")).Snapshot, plain.Store()
	index, err := manifest.EncodeIndex(
		[]manifest.IndexEntry{{Bucket: manifest.Bucket{Partition: binaryrow.Empty}, Type: "btree", Name: "index-0"}}, "zstd")
	require.NoError(t, err)
	snapshot.IndexManifest = "index-manifest-0"
	require.NoError(t, store.FS.Put(ctx, store.Root+"/manifest/"+snapshot.IndexManifest, index))
	data, err := snapshot.Marshal()
	require.NoError(t, err)
	require.NoError(t, store.FS.Put(ctx, store.Path(meta.Snapshots, 1), data))

	before := filesOf(t, plain)
	_, err = put(plain, pair(2, "b"))
	require.ErrorIs(t, err, fault.Unsupported)
	require.ErrorContains(t, err, "btree")
	require.Equal(t, before, filesOf(t, plain))
}

func TestTheTypeOfAFlinkCatalogIsHarmless(t *testing.T) {
	fromFlink, _ := wrapped(t, keyed(t, oneBucket), spec.Options{"type": "paimon"})
	mustPut(t, fromFlink, pair(1, "a"))
	require.Equal(t, []row{pair(1, "a")}, rowsOf(t, fromFlink))
	requireSound(t, fromFlink, true)

	other, _ := wrapped(t, fromFlink, spec.Options{"type": "object-table"})
	_, err := put(other, pair(2, "b"))
	require.ErrorIs(t, err, fault.Unsupported)
}

func TestAResultCountsFilesAndRows(t *testing.T) {
	plain := keyed(t, oneBucket)
	first := mustPut(t, plain, pair(1, "a"), pair(2, "a"))
	second, err := send(ctx, plain, write.Request{Operation: write.Delete}, pairs[:1], row{int64(1)})
	require.NoError(t, err)
	files := liveFiles(t, plain)
	require.Equal(t, commit.Counts{Files: 1, Records: 2, Bytes: files[0].File.Size}, first.Added)
	require.Equal(t, commit.Counts{Files: 1, Records: 1, Bytes: files[1].File.Size, Retractions: 1}, second.Added)
	total, err := second.Total(ctx)
	require.NoError(t, err)
	size := files[0].File.Size + files[1].File.Size
	require.Equal(t, commit.Counts{Files: 2, Records: 3, Bytes: size, Retractions: 1}, total)
	compaction, err := plain.Compact(ctx)
	require.NoError(t, err)
	require.Equal(t, total, compaction.Removed)
	require.Equal(t, int64(1), *compaction.Snapshot.TotalRecordCount)
}
