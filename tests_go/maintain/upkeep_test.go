package maintain_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/format/avro"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

func TestDeletingTheTagThatABranchWasMadeFrom(t *testing.T) {
	f := create(t).overwrite(3)
	f.tag("t", 1)
	dev := f.branch("dev", "t")
	f.expire(1)
	require.Len(t, must(maintain.DeleteTag(f.ctx, f.Store, "t", false)).Files, 1)
	require.FileExists(t, f.pathOf(dev.live()[0]))
	f.requireTidy()
}

func TestADryRunSaysWhatTheDeletionDoes(t *testing.T) {
	f := forked(t)
	for _, remove := range []func(bool) (*maintain.Removal, error){
		func(dryRun bool) (*maintain.Removal, error) { return maintain.DeleteTag(f.ctx, f.Store, "t", dryRun) },
		func(dryRun bool) (*maintain.Removal, error) {
			return maintain.DeleteBranch(f.ctx, f.Store, "dev", dryRun)
		},
	} {
		before, preview := f.files(), must(remove(true))
		require.Equal(t, before, f.files())
		require.ElementsMatch(t, preview.Files, must(remove(false)).Files)
		require.Len(t, f.files(), len(before)-len(preview.Files))
		require.ErrorIs(t, errorOf(remove(false)), fault.NotFound)
		f.requireTidy()
	}
	require.NoDirExists(t, f.on("dev").BranchDir())
}

func TestOneBrokenBranchDoesNotBlockUpkeepForGood(t *testing.T) {
	for _, broken := range []string{"snapshot/snapshot-3", "schema/schema-0"} {
		f := forked(t)
		f.write(f.at("branch/branch-dev", broken), []byte("damaged"))
		require.ErrorIs(t, removingOrphans(f.ctx, f.Store), fault.Corrupt)
		removal := must(maintain.DeleteTag(f.ctx, f.Store, "t", false))
		require.Len(t, removal.Files, 1)
		require.Contains(t, removal.Incomplete[0], broken)
		require.NotEmpty(t, must(maintain.DeleteBranch(f.ctx, f.Store, "dev", false)).Incomplete)
		f.requireWarning("removing dev frees nothing")
		require.NoError(t, removingOrphans(f.ctx, f.Store))
		f.requireTidy()
	}
}

func TestABranchsSchemasComeFirstAndGoLast(t *testing.T) {
	f := forked(t)
	for run, end := range map[*job]int{new(branching("new", "t")): 0, new(deletingBranch("dev")): 1} {
		ops, _ := f.opsOf(*run)
		var own []string
		for _, op := range ops {
			if op.Changes() && op.Kind != faultfs.RemoveDir && strings.Contains(op.Path, "/branch/") {
				own = append(own, filepath.Base(op.Path))
			}
		}
		require.Equal(t, "schema-0", own[end*(len(own)-1)])
	}
}

func TestBadNames(t *testing.T) {
	f := create(t, "scan.fallback-branch", "batch").overwrite(1)
	f.tag("t", 1)
	f.branch("batch", "t")
	before := f.files()
	for kind, jobs := range map[fault.Kind][]job{
		fault.AlreadyExists: {tagging("t", 1), branching("batch", "t")},
		fault.NotFound:      {tagging("u", 2), branching("dev", "u"), deletingTag("u"), deletingBranch("dev")},
		fault.InvalidArgument: {
			tagging("../x", 1), tagging(" ", 1), branching("main", "t"), branching("12", "t"), branching("a/b", "t"),
			deletingTag("../snapshot/snapshot-1"), deletingBranch("main"), deletingBranch("batch"), deletingBranch("x/.."),
		},
	} {
		for i, run := range jobs {
			require.ErrorIs(t, run(f.ctx, f.Store), kind, "job %d", i)
		}
	}
	require.Equal(t, before, f.files())
}

func TestTagLifetimes(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	f := create(t, "tag.default-time-retained", "1 d").overwrite(3)
	f.write(f.at("tag/tag-success-file/day_SUCCESS"), nil)
	f.tag("day", 1)
	brief := maintain.TagOptions{Snapshot: new(int64(2)), TimeRetained: new("0s")}
	must(maintain.CreateTag(f.ctx, f.Store, "brief", brief))
	day := must(f.Tag(f.ctx, "day"))
	require.Equal(t, 24*time.Hour, *day.Retained)
	require.WithinDuration(t, time.Now().Add(9*time.Hour), day.Created, time.Minute)
	require.NotContains(t, string(must(os.ReadFile(f.branch("dev", "day").Path(meta.Snapshots, 1)))), "tagCreateTime")
	f.expire(1)
	require.Equal(t, []string{"brief"}, must(maintain.ExpireTags(f.ctx, f.Store, new("1h"), false)).Names)
	require.Equal(t, []string{"day"}, must(maintain.ExpireTags(f.ctx, f.Store, new("now"), false)).Names)
	f.requireTidy()
}

func TestOrphansAreOnlyPaimonsOwnOldFiles(t *testing.T) {
	f := forked(t)
	orphans := []string{
		"p=a/bucket-0/data-1.parquet", "p=a/bucket-0/data-1.parquet.index", "p=b/bucket-postpone/changelog-1.orc",
		"manifest/manifest-1", "manifest/manifest-list-1", "manifest/index-manifest-1", "index/index-1", "statistics/stat-1",
		"snapshot/.snapshot-9.x.tmp", "branch/branch-dev/tag/.tag-x.y.tmp",
	}
	foreign := []string{
		"data-1.parquet", "p=a/data-1.parquet", "p=a/bucket-0/notes.txt", "p=a/bucket-0/data-1.parquet.bak",
		"p=a/bucket-0/data-1.managed.blob", "p=a/bucket-0/old/data-1.parquet", "q=a/bucket-0/data-1.parquet",
		"p=a/bucket-old/data-1.parquet", "manifest/manifest-1.bak", "snapshot/README", "backup/manifest/manifest-1",
	}
	for _, path := range append(orphans, foreign...) {
		f.write(f.at(path), []byte("x"))
	}
	for path := range f.files() {
		require.NoError(t, os.Chtimes(f.at(path), time.Time{}, time.Unix(0, 0)))
	}
	elsewhere := create(t)
	linked := elsewhere.pathOf(elsewhere.newFile("a"))
	require.NoError(t, os.Chtimes(linked, time.Time{}, time.Now().Add(-25*time.Hour)))
	require.NoError(t, os.Symlink(elsewhere.at("p=a"), f.at("p=linked")))
	f.newFile("young")

	want := f.files()
	require.Len(t, must(maintain.RemoveOrphanFiles(f.ctx, f.Store, maintain.OrphanOptions{})).Files, len(orphans))
	require.Equal(t, want, f.files())
	must(maintain.RemoveOrphanFiles(f.ctx, f.Store, maintain.OrphanOptions{Delete: true}))
	for _, path := range orphans {
		delete(want, path)
	}
	require.Equal(t, want, f.files())
	require.FileExists(t, linked)
}

func TestAnOrphanCutOffInTheFutureIsRefused(t *testing.T) {
	f := create(t).overwrite(1)
	uncommitted := f.pathOf(f.newFile("a"))
	options := maintain.OrphanOptions{OlderThan: new(time.Now().Add(time.Minute).Format(time.RFC3339)), Delete: true}
	require.ErrorIs(t, errorOf(maintain.RemoveOrphanFiles(f.ctx, f.Store, options)), fault.InvalidArgument)
	require.FileExists(t, uncommitted)
}

func TestExternalOrphansGoOnlyWhenAskedAndOneFileHasManySpellings(t *testing.T) {
	external := t.TempDir()
	f := create(t, "data-file.external-paths", "file://"+external)
	live, stray := describeFile("a"), external+"/p=a/bucket-0/data-stray.parquet"
	live.File.ExternalPath = "file:" + external + "/p=a/bucket-0/" + live.File.Name
	f.write(f.pathOf(live), []byte("data"))
	f.write(stray, []byte("data"))
	f.commit(live)
	require.Empty(t, f.orphans())
	options := everyOrphan
	options.ExternalPaths = true
	require.Equal(t, []maintain.File{{Path: stray, Kind: maintain.Data, Size: 4}},
		must(maintain.RemoveOrphanFiles(f.ctx, f.Store, options)).Files)
	f.requireWhole()
}

func TestOrphansAreFoundUnderInjectedEntropy(t *testing.T) {
	external := t.TempDir()
	f := create(t, "data-file.external-paths", "file://"+external, "data-file.external-paths.strategy", "entropy-inject")
	bucket, live := external+"/p=a/bucket-0", describeFile("a")
	stray := bucket + "/0101/1111/0000/10101010/data-stray.parquet"
	live.File.ExternalPath = "file:" + bucket + "/0101/1111/0000/10101010/" + live.File.Name
	for _, path := range []string{
		f.pathOf(live), stray, bucket + "/2024/data-kept.parquet", external + "/p=a/0101/data-kept.parquet",
	} {
		f.write(path, []byte("data"))
	}
	f.commit(live)
	options := everyOrphan
	options.ExternalPaths = true
	require.Equal(t, []maintain.File{{Path: stray, Kind: maintain.Data, Size: 4}},
		must(maintain.RemoveOrphanFiles(f.ctx, f.Store, options)).Files)
	f.requireWhole()
}

func TestAFailedListingSparesItsDirectory(t *testing.T) {
	f := create(t).overwrite(1)
	spared, taken := f.pathOf(f.newFile("a")), f.pathOf(f.newFile("b"))
	store, fs := f.through()
	fs.Fail(faultfs.After, faultfs.On(faultfs.List, "p=a/bucket-0"))
	require.NoError(t, removingOrphans(f.ctx, store))
	f.requireWarning("p=a/bucket-0")
	require.FileExists(t, spared)
	require.NoFileExists(t, taken)
}

func TestLostSnapshotsDoNotMakeEverythingAnOrphan(t *testing.T) {
	f := create(t).overwrite(1)
	require.NoError(t, os.Remove(f.Path(meta.Snapshots, 1)))
	require.ErrorIs(t, removingOrphans(f.ctx, f.Store), fault.Corrupt)
	require.NoError(t, os.RemoveAll(f.Dir(meta.Snapshots)))
	before := f.files()
	require.NoError(t, removingOrphans(f.ctx, f.Store))
	f.requireWarning("no snapshot")
	require.Equal(t, before, f.files())
}

func TestVerifyNamesTheFileAndWhoNeedsIt(t *testing.T) {
	f := restored(t)
	f.tag("t", 1)
	f.branch("dev", "t")
	missing, short := f.pathOf(f.on("dev").live()[0]), f.pathOf(f.live()[0])
	require.NoError(t, os.Remove(missing))
	f.write(short, []byte("da"))
	f.write(f.Path(meta.Snapshots, 4), []byte("{"))
	problems := must(maintain.Verify(f.ctx, f.Store, false)).Problems
	require.Len(t, problems, 3)
	require.Equal(t, []string{missing, "missing"}, []string{problems[0].Path, problems[0].Kind})
	require.ElementsMatch(t,
		[]string{"snapshot 1", "snapshot 3", "tag t", "snapshot 1 of branch dev", "tag t of branch dev"},
		problems[0].NeededBy)
	require.Equal(t, maintain.Problem{
		Path: short, Kind: "wrong-size", Detail: "it has 2 bytes, but 4 are recorded", NeededBy: []string{"snapshot 5"},
	}, problems[1])
	require.Equal(t, []string{"snapshot 4"}, problems[2].NeededBy)
}

func TestVerifyNamesManySnapshotsAsARange(t *testing.T) {
	f := create(t).overwrite(1)
	missing := f.pathOf(f.live()[0])
	for range 11 {
		f.commit(f.newFile("a"))
	}
	f.overwrite(1).restore(must(f.Snapshot(f.ctx, 1)))
	f.tag("t", 5)
	require.NoError(t, os.Remove(missing))
	problems := must(maintain.Verify(f.ctx, f.Store, false)).Problems
	require.Len(t, problems, 1)
	require.Equal(t, []string{"snapshots 1 to 12", "snapshot 14", "tag t"}, problems[0].NeededBy)
}

func TestVerifyMissesNoFileOfJavasTables(t *testing.T) {
	for _, name := range []string{"expire_branch", "expire_data_directory", "expire_statistics_and_rollback"} {
		f := fromCase(t, name)
		require.NoError(t, removingOrphans(f.ctx, f.Store))
		for path := range f.files() {
			if strings.Contains(path, "snapshot/") || strings.Contains(path, "tag/") {
				continue
			}
			require.NoError(t, os.Rename(f.at(path), f.at("aside")))
			require.NotEmpty(t, must(maintain.Verify(f.ctx, f.Store, false)).Problems, "%s: %s", name, path)
			require.NoError(t, os.Rename(f.at("aside"), f.at(path)))
		}
	}
}

func TestDeepVerifyFindsWhatSizesDoNot(t *testing.T) {
	original := fromCase(t, "expire_consumers")
	require.Empty(t, must(maintain.Verify(original.ctx, original.Store, true)).Problems)
	entry := original.live()[0]
	for reason, spoil := range map[string]func(f fixture){
		"damaged": func(f fixture) { f.write(f.pathOf(entry), make([]byte, entry.File.Size)) },
		"rows": func(f fixture) {
			wrong := entry
			wrong.File.Name, wrong.File.Rows = "data-wrong.parquet", entry.File.Rows+1
			f.write(f.pathOf(wrong), must(os.ReadFile(f.pathOf(entry))))
			f.commit(wrong)
		},
		"out of order": func(f fixture) { f.commit(unsortedFile(f, entry)) },
	} {
		f := original.copy()
		spoil(f)
		require.Empty(t, must(maintain.Verify(f.ctx, f.Store, false)).Problems)
		problems := must(maintain.Verify(f.ctx, f.Store, true)).Problems
		require.Len(t, problems, 1, reason)
		require.Contains(t, problems[0].Detail, reason)
	}
}

// unsortedFile writes a data file whose keys are 2 and then 1.
func unsortedFile(f fixture, like manifest.Entry) manifest.Entry {
	schema := must(f.LatestSchema(f.ctx))
	fields := []types.Field{spec.SequenceNumberField, spec.ValueKindField, schema.KeyFields()[0]}
	rows := column.New(nil, &types.Type{Kind: types.Row, Fields: fields})
	for _, key := range []int64{2, 1} {
		require.NoError(f.t, rows.AppendValue([]types.Value{key, int64(0), key}))
	}
	writer := must(avro.NewWriter(fields, "zstd"))
	require.NoError(f.t, writer.Write(rows))
	data := must(writer.Finish())
	like.File.Name, like.File.Rows, like.File.Size = "data-unsorted.avro", 2, int64(len(data))
	f.write(f.pathOf(like), data)
	return like
}

func TestUsageCountsEveryByteOnce(t *testing.T) {
	f := forked(t)
	f.Dynamic = map[string]string{"changelog.num-retained.max": "9"}
	f.overwrite(2).expire(2)
	f.newFile("a")
	f.write(f.at("notes.txt"), []byte("12345"))
	byOwner := map[string]maintain.Usage{}
	var files, bytes int64
	for _, usage := range must(maintain.StorageUsage(f.ctx, f.Store)) {
		byOwner[usage.Holder+" "+usage.Name] = usage
		files, bytes = files+usage.Files, bytes+usage.Bytes
	}
	for _, size := range f.files() {
		files, bytes = files-1, bytes-size
	}
	require.Zero(t, files)
	require.Zero(t, bytes)
	require.ElementsMatch(t, []string{
		"live main", "snapshots main", "tag t", "branch dev", "changelog main", "orphan unused", "orphan unrecognized",
	}, slices.Collect(maps.Keys(byOwner)))
	require.EqualValues(t, 4, byOwner["orphan unused"].Bytes)
	require.EqualValues(t, 5, byOwner["orphan unrecognized"].Bytes)
	require.Equal(t, must(maintain.DeleteTag(f.ctx, f.Store, "t", true)).Bytes, byOwner["tag t"].Bytes)
}
