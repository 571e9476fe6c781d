package maintain_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/manifest"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// rollBack does as Java does: the hint first, and then the snapshots from the newest down.
func (f fixture) rollBack(to int64) {
	require.NoError(f.t, f.WriteHint(f.ctx, meta.Snapshots, meta.LatestHint, to))
	for id := f.ids()[len(f.ids())-1]; id > to; id-- {
		must(f.FS.Delete(f.ctx, f.Path(meta.Snapshots, id)))
	}
}

func TestATableThatMovesHasLostNothing(t *testing.T) {
	t.Parallel()
	for name, move := range map[string]func(fixture) error{
		"a commit and an expiry": func(f fixture) error { return expiring(1)(f.ctx, f.overwrite(1).Store) },
		"a rollback": func(f fixture) error {
			f.rollBack(1)
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			create(t).overwrite(3).interleave(verifying, move, func(f fixture, err, _ error) { require.NoError(f.t, err) })
		})
	}
}

func TestAListingThatMissesEverySnapshotFreesNothing(t *testing.T) {
	f := create(t).overwrite(2)
	f.tag("t", 1)
	before := f.files()
	store, fs := f.through()
	away := f.at("away")
	missed := 0
	fs.Hook(func(when faultfs.When, op faultfs.Op) error {
		switch {
		case op.Kind != faultfs.List || op.Path != f.Dir(meta.Snapshots) || missed == 1:
			return nil
		case when == faultfs.Before:
			return os.Rename(op.Path, away)
		default:
			missed++
			return os.Rename(away, op.Path)
		}
	})
	require.NoError(t, removingOrphans(f.ctx, store))
	require.Equal(t, 1, missed)
	require.Equal(t, before, f.files())
}

func TestABranchThatJavaIsStillMakingIsNoLoss(t *testing.T) {
	f := create(t).overwrite(3)
	f.tag("t", 1)
	f.write(f.on("dev").NamedPath(meta.Tags, "t"), must(os.ReadFile(f.NamedPath(meta.Tags, "t"))))
	require.NoError(t, deletingTag("t")(f.ctx, f.Store))
	require.Len(t, f.expire(1).IDs, 2)
	require.FileExists(t, f.pathOf(f.liveIn(must(f.on("dev").Tag(f.ctx, "t")).Snapshot)[0]))
	require.ErrorIs(t, removingOrphans(f.ctx, f.Store), fault.Corrupt, "it has no schema yet")
}

func TestOneFastClockDoesNotStopExpiryByAge(t *testing.T) {
	f := create(t).overwrite(4)
	fast := must(f.Snapshot(f.ctx, 2))
	fast.TimeMillis = time.Now().AddDate(1, 0, 0).UnixMilli()
	f.write(f.Path(meta.Snapshots, 2), must(fast.Marshal()))
	retention := maintain.Retention{RetainMin: new(int64(3)), OlderThanMillis: new(time.Now().UnixMilli() + 1)}
	require.Empty(t, must(maintain.ExpireSnapshots(f.ctx, f.Store, retention)).IDs)
	retention.RetainMin = new(int64(1))
	require.Equal(t, []int64{1, 2, 3}, must(maintain.ExpireSnapshots(f.ctx, f.Store, retention)).IDs)
}

func TestSlicesOfOneChangelogFileInTwoSnapshots(t *testing.T) {
	f := create(t)
	const whole = "compacted-changelog-1838fa4e-ad13-4b7a-926c-1fe44ec68af4$0-4"
	path := f.at("p=a/bucket-0", whole+".cc-parquet")
	f.write(path, []byte("onetwo.."))
	for bucket, name := range []string{whole + ".cc-parquet", whole + "-4-4.cc-parquet"} {
		slice := describeFile("a")
		slice.Bucket.Number, slice.File.Name = int32(bucket), name
		s := must(f.overwrite(1).LatestSnapshot(f.ctx))
		s.ChangelogManifestList, s.ChangelogManifestListSize = f.writeList(f.writeManifest([]manifest.Entry{slice}))
		f.write(f.Path(meta.Snapshots, s.ID), must(s.Marshal()))
	}
	f.overwrite(1).expire(2)
	require.Empty(t, f.orphans())
	require.Empty(t, must(maintain.Verify(f.ctx, f.Store, false)).Problems)

	f.write(path, []byte("onetwo"))
	require.Equal(t, []maintain.Problem{{
		Path: path, Kind: "wrong-size", Detail: "it has 6 bytes, but a slice of it ends at 8",
		NeededBy: []string{"snapshot 2"},
	}}, must(maintain.Verify(f.ctx, f.Store, false)).Problems)
	require.Zero(t, f.expire(1).Absent)
	require.NoFileExists(t, path)
}
