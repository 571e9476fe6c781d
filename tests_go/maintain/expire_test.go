package maintain_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

func TestBadRetentionSaysWhereEachValueCameFrom(t *testing.T) {
	f := create(t, "snapshot.num-retained.min", "3").overwrite(5)
	store, fs := f.through()
	for message, retention := range map[string]maintain.Retention{
		"retain_min is 0 (argument)": {RetainMin: new(int64(0))},
		"2 (argument), which is less than retain_min, 3 (table option snapshot.num-retained.min)": {RetainMax: new(int64(2))},
		"max_deletes is -1": {MaxDeletes: new(int64(-1))},
		"give only one":     {OlderThan: new("1d"), OlderThanMillis: new(int64(0))},
		"ambiguous":         {OlderThan: new("03/04/2024")},
	} {
		_, err := maintain.ExpireSnapshots(f.ctx, store, retention)
		require.ErrorIs(t, err, fault.InvalidArgument)
		require.ErrorContains(t, err, message)
	}
	require.Zero(t, fs.Count(faultfs.Op.Changes))
}

func TestPlanShowsSettingsAndWarnsOfAnAgeGivenAsAnInstant(t *testing.T) {
	f := create(t, "snapshot.num-retained.min", "3").overwrite(1)
	f.Dynamic = spec.Options{"snapshot.expire.limit": "7"}
	plan := must(maintain.PlanExpiry(f.ctx, f.Store, maintain.Retention{OlderThanMillis: new(int64(3_600_000))}))
	require.Equal(t, maintain.Settings{
		RetainMax:       maintain.Setting{Value: maintain.Unlimited, Source: "default"},
		RetainMin:       maintain.Setting{Value: 3, Source: "table option snapshot.num-retained.min"},
		OlderThanMillis: maintain.Setting{Value: 3_600_000, Source: "argument"},
		MaxDeletes:      maintain.Setting{Value: 7, Source: "dynamic option snapshot.expire.limit"},
	}, plan.Settings)
	f.requireWarning("looks like an age")
}

func TestTheLimitWarnsOfWhatIsLeft(t *testing.T) {
	f := create(t).overwrite(8)
	retention := keep(1)
	retention.MaxDeletes = new(int64(2))
	done := must(maintain.ExpireSnapshots(f.ctx, f.Store, retention))
	require.Equal(t, []int64{1, 2}, done.IDs)
	require.Equal(t, 5, done.Remaining)
	f.requireWarning("5 more are left")
	f.requireTidy()
}

func TestABranchOutlivesItsTagAndMain(t *testing.T) {
	f := create(t).overwrite(2)
	f.tag("t", 2)
	dev := f.branch("dev", "t")
	must(maintain.DeleteTag(f.ctx, f.Store, "t", false))
	f.overwrite(5).expire(1)
	require.FileExists(t, f.pathOf(dev.live()[0]))
	f.requireTidy()
}

func TestExpiringABranchSparesMainAndItsOwnTags(t *testing.T) {
	f := create(t).overwrite(2)
	f.tag("t", 2)
	dev := f.branch("dev", "t").overwrite(2)
	dev.tag("own", 3)
	require.Equal(t, []int64{2, 3, 4}, dev.overwrite(1).expire(1).IDs)
	require.Equal(t, []int64{1, 2}, f.ids())
	f.requireTidy()
}

func TestAnUnreadableSurvivorChangesNothing(t *testing.T) {
	original := create(t).overwrite(7)
	original.tag("t", 2)
	tagged := must(original.DataManifests(original.ctx, must(original.Snapshot(original.ctx, 2))))[1].Name
	whole := must(os.ReadFile(original.at("manifest", tagged)))
	headerOnly := whole[:strings.Index(string(whole), string(whole[len(whole)-16:]))+16]
	for name, content := range map[string][]byte{"garbage": []byte("x"), "header only": headerOnly, "missing": nil} {
		t.Run(name, func(t *testing.T) {
			f := original.copy()
			if f.write(f.at("manifest", tagged), content); content == nil {
				require.NoError(t, os.Remove(f.at("manifest", tagged)))
			}
			before := f.files()
			_, err := maintain.ExpireSnapshots(f.ctx, f.Store, keep(1))
			require.ErrorContains(t, err, tagged)
			require.ErrorContains(t, err, "tag t")
			require.Equal(t, before, f.files())
		})
	}
}

func TestADamagedExpiringSnapshotOnlyLeavesOrphans(t *testing.T) {
	f := create(t).overwrite(6)
	f.write(f.Path(meta.Snapshots, 3), []byte("{"))
	retention := maintain.Retention{RetainMin: new(int64(1)), OlderThanMillis: new(time.Now().UnixMilli() + 1)}
	require.Len(t, must(maintain.ExpireSnapshots(f.ctx, f.Store, retention)).IDs, 5)
	f.requireWarning("snapshot-3")
	f.requireWhole()
	require.Len(t, f.orphans(), 3)
}

func TestHintsAreNeverTrustedAndEndTrue(t *testing.T) {
	f := create(t).overwrite(6)
	require.NoError(t, f.WriteHint(f.ctx, meta.Snapshots, meta.EarliestHint, 4))
	require.NoError(t, f.WriteHint(f.ctx, meta.Snapshots, meta.LatestHint, 2))
	store, fs := f.through()
	fs.Once(faultfs.Before, faultfs.On(faultfs.Delete, ""), func() {
		require.Equal(t, "6", string(must(os.ReadFile(f.at("snapshot/LATEST")))))
	})
	require.Equal(t, []int64{1, 2, 3, 4}, must(maintain.ExpireSnapshots(f.ctx, store, keep(2))).IDs)
	require.Equal(t, "5", string(must(os.ReadFile(f.at("snapshot/EARLIEST")))))
	f.requireTidy()
}

func TestAGapInTheIDs(t *testing.T) {
	f := create(t).overwrite(7)
	must(f.FS.Delete(f.ctx, f.Path(meta.Snapshots, 3), f.Path(meta.Snapshots, 5)))
	require.Equal(t, []int64{1, 2, 4}, f.expire(3).IDs)
	f.requireWhole()
}

func TestEscapedPartitionsReallyGoAndAbsentIsNotDeleted(t *testing.T) {
	f := create(t, "snapshot.clean-empty-directories", "true")
	f.commit(f.newFile("a b"), f.newFile("50%"), f.newFile("x:y"), describeFile("never written"))
	for _, dir := range []string{"p=a b", "p=50%25", "p=x%3Ay"} {
		require.DirExists(t, f.at(dir))
	}
	before := len(f.overwrite(1).files())
	done := f.expire(1)
	require.EqualValues(t, 1, done.Absent)
	require.EqualValues(t, before+1-len(f.files()), done.Files, "EARLIEST is new")
	require.ElementsMatch(t, []string{"manifest", "schema", "snapshot", "p=a"}, must(f.FS.ListNames(f.ctx, f.Root)))
}

func TestNoNameLeadsOutOfItsDirectory(t *testing.T) {
	for name, spoil := range map[string]func(f fixture, file *manifest.DataFile){
		"name":          func(_ fixture, file *manifest.DataFile) { file.Name = "../../precious" },
		"sidecar":       func(_ fixture, file *manifest.DataFile) { file.ExtraFiles = []string{"../../precious"} },
		"external path": func(f fixture, file *manifest.DataFile) { file.ExternalPath = f.at("precious") },
	} {
		t.Run(name, func(t *testing.T) {
			f := create(t)
			f.write(f.at("precious"), []byte("data"))
			entry := f.newFile("a")
			spoil(f, &entry.File)
			f.commit(entry)
			require.Len(t, f.overwrite(5).expire(1).IDs, 5)
			require.FileExists(t, f.at("precious"))
		})
	}
}

func TestRefusesFilesThatItCannotAccountFor(t *testing.T) {
	f := create(t, "type", "format-table")
	_, err := maintain.ExpireSnapshots(f.ctx, f.Store, keep(1))
	require.ErrorIs(t, err, fault.Unsupported)
	require.ErrorContains(t, err, "type=format-table")

	f = create(t)
	entry := describeFile("a")
	entry.File.ExternalPath = "oss://bucket/" + entry.File.Name
	f.commit(entry)
	before := f.overwrite(1).files()
	_, err = maintain.ExpireSnapshots(f.ctx, f.Store, keep(1))
	require.ErrorIs(t, err, fault.Unsupported)
	require.Equal(t, before, f.files())
}

// Every commit here is an overwrite, so each consumer also holds the snapshot before its next.
func TestConsumers(t *testing.T) {
	f := create(t, "consumer.expiration-time", "1 h").overwrite(6)
	require.ErrorIs(t, maintain.ResetConsumer(f.ctx, f.Store, "c", 8), fault.NotFound)
	require.NoError(t, maintain.ResetConsumer(f.ctx, f.Store, "stale", 3))
	require.NoError(t, maintain.ResetConsumer(f.ctx, f.Store, "busy", 5))
	require.NoError(t, os.Chtimes(f.NamedPath(meta.Consumers, "stale"), time.Time{}, time.Now().Add(-2*time.Hour)))
	require.Equal(t, []int64{1}, f.expire(1).IDs)
	require.ErrorIs(t, maintain.ResetConsumer(f.ctx, f.Store, "c", 1), fault.NotFound)
	require.Equal(t, []string{"stale"}, must(maintain.ExpireConsumers(f.ctx, f.Store, false)).Names)
	must(maintain.DeleteConsumer(f.ctx, f.Store, "busy", true))
	require.Equal(t, []int64{2, 3}, f.expire(1).IDs)
	f.Dynamic = spec.Options{"consumer.changelog-only": "true"}
	require.Equal(t, []int64{4, 5}, f.expire(1).IDs)
}

func TestChangelogsOutliveSnapshotsAndThenExpire(t *testing.T) {
	for _, producer := range [][]string{nil, {"changelog-producer", "input"}} {
		f := create(t, append(producer, "changelog.num-retained.max", "5", "changelog.num-retained.min", "5")...).overwrite(9)
		first := must(os.ReadFile(f.Path(meta.Snapshots, 1)))
		f.inSmallSteps().expire(2)
		require.Equal(t, []int64{1, 2, 3, 4, 5, 6, 7}, must(f.IDs(f.ctx, meta.Changelogs)))
		require.Equal(t, first, must(os.ReadFile(f.Path(meta.Changelogs, 1))))
		require.Equal(t, "7", string(must(os.ReadFile(f.at("changelog/LATEST")))))
		f.requireTidy()

		plan := must(maintain.PlanChangelogExpiry(f.ctx, f.Store, maintain.Retention{}))
		done := must(maintain.ExpireChangelogs(f.ctx, f.Store, maintain.Retention{}))
		require.Equal(t, []int64{1, 2, 3, 4}, done.IDs)
		require.EqualValues(t, len(plan.Files), done.Files)
		require.Equal(t, "5", string(must(os.ReadFile(f.at("changelog/EARLIEST")))))
		f.requireTidy()
	}
}

func TestHeldBackNamesEachHolderWithItsAmount(t *testing.T) {
	f := create(t).overwrite(10)
	f.tag("old", 1)
	f.tag("fork", 2)
	f.branch("dev", "fork")
	must(maintain.DeleteTag(f.ctx, f.Store, "fork", false))
	require.NoError(t, maintain.ResetConsumer(f.ctx, f.Store, "slow", 9))
	retention := keep(1)
	retention.MaxDeletes = new(int64(4))
	held := must(maintain.PlanExpiry(f.ctx, f.Store, retention)).HeldBack

	must(maintain.ExpireSnapshots(f.ctx, f.Store, retention))
	byLimit := f.expire(1).Bytes
	must(maintain.DeleteConsumer(f.ctx, f.Store, "slow", false))
	byConsumer := f.expire(1).Bytes
	alone := func(removal *maintain.Removal) (bytes int64) {
		for _, file := range removal.Files {
			if strings.Contains(file.Path, "/manifest/") || file.Kind == maintain.Data {
				bytes += file.Size
			}
		}
		return bytes
	}
	other := f.copy()
	must(maintain.DeleteTag(f.ctx, other.Store, "old", false))
	must(maintain.DeleteBranch(f.ctx, f.Store, "dev", false))
	require.Equal(t, []maintain.Hold{
		{Kind: "consumer", Name: "slow", Snapshots: 2, Bytes: byConsumer},
		{Kind: "limit", Name: "max_deletes", Snapshots: 3, Bytes: byLimit},
		{Kind: "tag", Name: "old", Bytes: alone(must(maintain.DeleteTag(f.ctx, f.Store, "old", true)))},
		{Kind: "branch", Name: "dev", Bytes: alone(must(maintain.DeleteBranch(f.ctx, other.Store, "dev", true)))},
	}, held)
}

// Random histories, with restores and level upgrades, are judged by the plain reckoning in needed.
func TestRandomHistoriesKeepExactlyWhatIsNeeded(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			options := [][]string{nil, {"changelog.num-retained.max", "9"}, {"changelog-producer", "input"}}[seed%3]
			main := create(t, options...).overwrite(1)
			if seed%2 == 0 {
				main = main.inSmallSteps()
			}
			branches := []fixture{main}
			for turn := range 45 {
				f, name := branches[random.IntN(len(branches))], fmt.Sprint("n", turn)
				ids, tags := f.ids(), must(f.Names(f.ctx, meta.Tags))
				some, live := ids[random.IntN(len(ids))], f.live()
				switch action := random.IntN(12); {
				case action < 3:
					f.commit(append(deleting(live[:random.IntN(len(live))]), f.newFile("a"), f.newFile("b"))...)
				case action == 3:
					upgraded := live[0]
					upgraded.File.Level++
					f.commit(deleting(live[:1])[0], upgraded)
				case action < 6:
					f.restore(must(f.Snapshot(f.ctx, some)))
				case action == 6:
					f.tag(name, some)
				case action == 7 && len(tags) > 0:
					branches = append(branches, f.branch(name, tags[0]))
				case action == 8 && len(tags) > 0:
					must(maintain.DeleteTag(f.ctx, f.Store, tags[0], false))
					f.requireTidy()
				case action == 9 && len(branches) > 1:
					must(maintain.DeleteBranch(f.ctx, f.Store, branches[len(branches)-1].Branch, false))
					branches = branches[:len(branches)-1]
					main.requireTidy()
				case action == 10:
					f.requirePlanComesTrue(1 + random.Int64N(3))
					must(maintain.ExpireChangelogs(f.ctx, f.Store, keep(5)))
					f.requireTidy()
				}
			}
			require.Empty(t, main.orphans())
		})
	}
}

func (f fixture) requirePlanComesTrue(count int64) {
	before := f.files()
	plan, done := must(maintain.PlanExpiry(f.ctx, f.Store, keep(count))), f.expire(count)
	require.Equal(f.t, plan.IDs, done.IDs)
	require.Equal(f.t, maintain.Freed{Files: int64(len(plan.Files)), Bytes: plan.Bytes}, done.Freed)
	planned := map[string]int64{}
	for _, file := range plan.Files {
		planned[strings.TrimPrefix(file.Path, f.Root+"/")] = file.Size
	}
	for path := range f.files() {
		delete(before, path)
	}
	require.Equal(f.t, before, planned)
}

// gauge deletes no data file, since none was written, and notes the most memory in use at a deletion.
type gauge struct {
	quick
	peak *uint64
}

func heapInUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Pools are emptied in two stages.
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (g gauge) Delete(ctx context.Context, paths ...string) (int, error) {
	if len(paths) == 1 {
		return g.quick.Delete(ctx, paths...)
	}
	*g.peak = max(*g.peak, heapInUse())
	return 0, nil
}

// backlog makes a table of many overwrites, whose data files are written only if wanted.
func backlog(t testing.TB, snapshots, partitions int, withData bool) fixture {
	f := create(t)
	var live []manifest.Entry
	layout := f.layout()
	for range snapshots {
		gone := deleting(live)
		live = nil
		for p := range partitions {
			if live = append(live, describeFile(fmt.Sprint(p))); withData {
				f.write(storage.Join(must(layout.BucketDir(live[p].Bucket)), live[p].File.Name), []byte("data"))
			}
		}
		f.commit(append(gone, live...)...)
	}
	return f
}

func TestMemoryFollowsTheLiveFilesAndNotTheBacklog(t *testing.T) {
	const files = 200
	peak := func(snapshots int) int64 {
		f := backlog(t, snapshots, files, false)
		f.ctx = maintain.WithBounds(f.ctx, maintain.Bounds{StepHolders: 1000, StepFiles: 1000, RememberedFiles: 1000})
		g := gauge{peak: new(uint64)}
		f.FS = g
		before := heapInUse()
		require.Greater(t, f.expire(1).Files, int64((snapshots-1)*files))
		return int64(*g.peak) - int64(before)
	}
	// A dead file's name alone has 51 bytes.
	require.Less(t, (peak(120)-peak(20))/(100*files), int64(20), "bytes for each further dead file")
}

func TestTagsOnOneSnapshotEachShowAllOfItsBytes(t *testing.T) {
	f := restored(t)
	for name, snapshot := range map[string]int64{"a": 1, "b": 1, "latest": 5} {
		f.tag(name, snapshot)
	}
	held := must(maintain.PlanExpiry(f.ctx, f.Store, keep(1))).HeldBack
	require.Len(t, held, 2)
	require.Equal(t, maintain.Hold{Kind: "tag", Name: "b", Bytes: held[0].Bytes}, held[1])
}

func BenchmarkExpire(b *testing.B) {
	for _, snapshots := range []int{500, 5000} {
		b.Run(fmt.Sprint(snapshots), func(b *testing.B) {
			original := backlog(b, snapshots, 20, true)
			for b.Loop() {
				b.StopTimer()
				f := original.copy()
				f.FS = storage.Local{}
				b.StartTimer()
				f.expire(1)
			}
		})
	}
}
