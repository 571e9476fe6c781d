package snapshots_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// damageAManifest replaces the first manifest, which ours has read.
func (f *fixture) damageAManifest() {
	must(upsert(f.ours, 1))
	latest := must(upsert(f.ours, 2)).Snapshot
	require.Equal(f.t, []int64{1, 2}, idsOf(f.ours))
	name := must(f.store().DataManifests(ctx, latest))[0].Name
	f.put(must(f.store().ManifestPath(name)), []byte("junk"))
}

func TestUpkeepSeesDamageToAManifestThatIsRemembered(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fixture) {
		f.damageAManifest()
		for _, deep := range []bool{false, true} {
			require.NotEmpty(t, must(f.ours.Verify(ctx, deep)).Problems)
		}
		one := new(int64(1))
		_, err := f.ours.ExpireSnapshots(ctx, maintain.Retention{RetainMax: one, RetainMin: one})
		require.ErrorIs(t, err, fault.Corrupt)
		_, err = f.ours.RemoveOrphanFiles(ctx, maintain.OrphanOptions{Delete: true})
		require.ErrorIs(t, err, fault.Corrupt)
	})
}

func TestOnADiskAScanSeesThatDamageToo(t *testing.T) {
	f := onDisk(t)
	f.damageAManifest()
	_, err := must(f.ours.Scan(ctx, scan.Request{})).Stream(ctx)
	require.ErrorIs(t, err, fault.Corrupt)
}

func TestAManifestIsReadOnceAndItsRowsAreEachCallersOwn(t *testing.T) {
	f := onDisk(t)
	latest := must(upsert(f.theirs, 1)).Snapshot
	store, counted := f.ours.Store(), faultfs.New(f.store().FS)
	store.FS = counted
	want := must(f.store().LiveFiles(ctx, must(f.store().DataManifests(ctx, latest)), nil))
	readAndSpoil := func(ctx context.Context, _ int) error {
		metas := must(store.DeltaManifests(ctx, latest))
		entries := must(store.Entries(ctx, metas[0]))
		live := must(store.LiveFiles(ctx, metas, nil))
		clear(metas)
		clear(entries)
		clear(live)
		return nil
	}
	require.NoError(t, readAndSpoil(ctx, 0))
	require.NoError(t, parallel.ForEach(ctx, 50, 4, readAndSpoil))
	require.Equal(t, want, must(store.LiveFiles(ctx, must(store.DeltaManifests(ctx, latest)), nil)))
	require.Equal(t, 2, counted.Count(faultfs.On(faultfs.ReadFile, "/manifest/")))
}

// Java's expiry deletes the data files and manifests first, and the snapshot last.
func TestARestoreSeesThatJavaHasBegunToExpireItsTarget(t *testing.T) {
	f := onS3(t)
	target := must(upsert(f.ours, 1)).Snapshot
	require.Equal(t, []int64{1}, idsOf(f.ours))
	must(upsert(f.theirs, 2))
	must(f.store().FS.Delete(ctx, must(f.store().ManifestPath(target.DeltaManifestList))))
	_, err := f.ours.Restore(ctx, table.RestoreRequest{To: scan.Bound{Snapshot: &target.ID}})
	require.ErrorIs(t, err, fault.NotFound)
	require.Equal(t, []int64{1, 2}, idsOf(f.theirs))
}
