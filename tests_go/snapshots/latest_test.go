package snapshots_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/audit"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/follow"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// long is a history that is too long for a glance, even after a hundred snapshots have gone.
const long = 700

// withLongHistory gives the table the row 1 and, in its last snapshot only, the row 2. It returns the first snapshot.
func (f *fixture) withLongHistory() *spec.Snapshot {
	first := must(upsert(f.ours, 1)).Snapshot
	f.growTo(long - 1)
	must(upsert(f.ours, 2))
	return first
}

func TestNoHintMisleads(t *testing.T) {
	saying := func(text string) func(*fixture, *spec.Snapshot) {
		return func(f *fixture, _ *spec.Snapshot) { f.hint(meta.LatestHint, text) }
	}
	for name, disturb := range map[string]func(f *fixture, old *spec.Snapshot){
		"one behind":  saying("699"),
		"far behind":  saying("300"),
		"too high":    saying("900"),
		"the highest": saying("9223372036854775807"),
		"corrupt":     saying("7\x000"),
		"missing": func(f *fixture, _ *spec.Snapshot) {
			require.NoError(f.t, f.store().RemoveHints(ctx, meta.Snapshots))
		},
		"naming an expired snapshot": func(f *fixture, _ *spec.Snapshot) {
			f.remove(1, 100)
			f.hint(meta.LatestHint, "80")
		},
		"naming a slow writer's stray": func(f *fixture, old *spec.Snapshot) {
			f.remove(1, 100)
			f.hint(meta.EarliestHint, "101")
			f.repeat(old, 80, 80)
			f.hint(meta.LatestHint, "80")
		},
		"naming a stray after an expiry that never wrote EARLIEST": func(f *fixture, old *spec.Snapshot) {
			f.remove(1, 100)
			f.repeat(old, 80, 80)
			f.hint(meta.LatestHint, "80")
		},
		"naming the end of a long run that Java built on a stray": func(f *fixture, old *spec.Snapshot) {
			f.remove(1, 100)
			f.hint(meta.EarliestHint, "101")
			f.repeat(old, 10, 80)
			f.hint(meta.LatestHint, "80")
		},
		"naming what is left of a batch that expiry was killed in": func(f *fixture, _ *spec.Snapshot) {
			f.remove(1, 95)
			f.remove(101, 120)
			f.hint(meta.LatestHint, "100")
		},
		"stopping before a lost snapshot": func(f *fixture, _ *spec.Snapshot) {
			f.remove(301, 301)
			f.hint(meta.LatestHint, "300")
		},
		"lowered by a rollback that was killed": saying("650"),
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f *fixture) {
				disturb(f, f.withLongHistory())
				for _, reader := range []*table.Table{f.ours, f.open()} {
					require.EqualValues(t, long, must(reader.LatestSnapshotID(ctx)))
					require.Equal(t, []int64{1, 2}, idsOf(reader))
				}
				require.EqualValues(t, long+1, must(upsert(f.ours, 3)).SnapshotID)
				require.Equal(t, []int64{1, 2, 3}, idsOf(f.open()))
			})
		})
	}
}

func TestADiskIsProbedAcrossAWideGap(t *testing.T) {
	f := onDisk(t)
	f.withLongHistory()
	f.remove(201, 400)
	f.hint(meta.LatestHint, "200")
	require.Equal(t, []int64{1, 2}, idsOf(f.ours))
}

// No probe lands on the one snapshot beyond the gap, so a writer carries on below it.
func TestNothingIsDeletedWhileAHistoryHasTwoEnds(t *testing.T) {
	removeLatest := func(f *fixture) { must(f.store().FS.Delete(ctx, f.hintPath(meta.LatestHint))) }
	for name, way := range map[string]struct {
		choose func(*fixture)
		want   []int64
	}{
		"the lower is kept": {func(f *fixture) { f.remove(long, long) }, []int64{1, 3}},
		"the upper is kept": {removeLatest, []int64{1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f *fixture) {
				f.withLongHistory()
				f.remove(601, long-1)
				f.hint(meta.LatestHint, "600")
				require.EqualValues(t, 601, must(upsert(f.ours, 3)).SnapshotID)

				one := new(int64(1))
				_, err := f.theirs.ExpireSnapshots(ctx, maintain.Retention{RetainMax: one, RetainMin: one})
				require.ErrorIs(t, err, fault.Corrupt)
				require.ErrorContains(t, err, "two ends")
				_, err = maintain.Repair(ctx, f.store(), maintain.RepairOptions{Repair: true})
				require.ErrorContains(t, err, "two ends")
				require.Len(t, must(f.store().IDs(ctx, meta.Snapshots)), 602)
				require.Equal(t, []int64{1, 3}, idsOf(f.open()))

				way.choose(f)
				f.expireAllButOne()
				require.Equal(t, way.want, idsOf(f.open()))
			})
		})
	}
}

func TestALongHistoryIsListedOnlyByThoseWhoDelete(t *testing.T) {
	f := onDisk(t)
	f.withLongHistory()
	counted := faultfs.New(f.store().FS)
	f.ours.Store().FS = counted
	listings := func() int {
		return counted.Count(func(op faultfs.Op) bool {
			return op.Kind == faultfs.List && strings.HasSuffix(op.Path, "/snapshot")
		})
	}
	follower := must(f.ours.Follow(ctx, follow.Request{Start: scan.Bound{Snapshot: new(int64(long))}}))
	must(upsert(f.ours, 3))
	f.hint(meta.LatestHint, "700")
	require.Equal(t, []int64{1, 2, 3}, idsOf(f.ours))
	require.Equal(t, []int64{3}, idsIn(must(follower.Next(ctx))))
	since := scan.Request{Between: &[2]scan.Bound{{Snapshot: new(int64(long - 1))}}, Mode: string(audit.Delta)}
	require.Equal(t, []int64{2, 3}, idsIn(must(f.ours.AuditLog(ctx, since))))
	require.Zero(t, listings())

	require.EqualValues(t, long+1, must(f.ours.Store().Direct().LatestID(ctx)))
	require.Equal(t, 1, listings())
}

func TestIDsThatAreUsedAgainMisleadNobody(t *testing.T) {
	for name, last := range map[string]int64{"short": 3, "long": long} {
		start := func(f *fixture) {
			must(upsert(f.ours, 1))
			f.growTo(last - 1)
			must(upsert(f.ours, 2))
			require.Equal(f.t, []int64{1, 2}, idsOf(f.ours))
		}
		t.Run("a rollback of a "+name+" history", func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f *fixture) {
				start(f)
				f.rollBackTo(last - 1)
				require.Equal(t, last, must(upsert(f.theirs, 8)).SnapshotID)
				require.Equal(t, []int64{1, 8}, idsOf(f.ours))
				f.rollBackTo(last - 1)
				require.Equal(t, last, must(upsert(f.ours, 9)).SnapshotID)
				require.Equal(t, []int64{1, 9}, idsOf(f.theirs))
			})
		})
		t.Run("a new table in the place of a "+name+" history", func(t *testing.T) {
			onEachStore(t, func(t *testing.T, f *fixture) {
				start(f)
				f.drop()
				f.create(append(slices.Clone(fields), types.Field{Name: "note", Type: types.String()}))
				must(upsert(f.theirs, 7))
				f.growTo(last)
				require.Len(t, must(f.ours.Schema(ctx)).Fields, 2)
				require.Equal(t, []int64{7}, idsOf(f.ours))
				must(upsert(f.ours, 8))
				require.Equal(t, []int64{7, 8}, idsOf(f.theirs))
				f.drop()
				_, err := f.ours.Scan(ctx, scan.Request{})
				require.ErrorIs(t, err, fault.NotFound)
			})
		})
	}
}
