package upkeep_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/follow"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/storage/storagetest"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// The remote table has the snapshots 28 to 66: the end of one batch, a whole one, and the start of a third. The only
// row of each has its id. No request is made for these paths: they lie in memory.
const (
	remoteWarehouse         = "s3://bucket/warehouse"
	remoteRoot              = remoteWarehouse + "/db.db/t"
	firstRemote, lastRemote = 28, 66
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func idsFrom(first, last int64) (ids []int64) {
	for id := first; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

func skipNone(string) bool { return false }

func openRemote(fs storage.FS) *table.Table { return must(table.OpenOn(ctx, fs, remoteRoot, nil)) }

func listed(fs storage.FS, family meta.Family) []int64 {
	return must(openRemote(fs).Store().IDs(ctx, family))
}

func copyInto(to, from *storagetest.Memory) *storagetest.Memory {
	must(0, from.Walk(ctx, remoteRoot, skipNone, func(o storage.Object) error {
		path := remoteRoot + "/" + o.Folder + o.Name
		return to.Put(ctx, path, must(from.ReadFile(ctx, path)))
	}))
	return to
}

func cloned(fs *storagetest.Memory) *storagetest.Memory { return copyInto(new(storagetest.Memory), fs) }

func keeping(count int64) maintain.Retention {
	return maintain.Retention{RetainMin: &count, RetainMax: &count, MaxDeletes: new(int64(maintain.Unlimited))}
}

func idsIn(t *testing.T, s *table.Scan) (ids []int64) {
	t.Helper()
	at := s.Schema().FieldIndices("id")[0]
	require.NoError(t, column.Drain(must(s.Stream(ctx)), func(batch *column.Batch) error {
		for i := range batch.Rows {
			ids = append(ids, column.RowAt(batch.Columns, i)[at].(int64))
		}
		return nil
	}))
	return ids
}

// remoteHistory is the remote table as it was after each commit.
type remoteHistory struct {
	after map[int64]*storagetest.Memory
	times map[int64]int64
}

func newRemoteHistory(operation write.Operation, options spec.Options) remoteHistory {
	fs, h := new(storagetest.Memory), remoteHistory{map[int64]*storagetest.Memory{}, map[int64]int64{}}
	options = options.With(spec.Options{"write-only": "true", "commit.min-retry-wait": "0 ms"})
	definition := ddl.Definition{Fields: fields, Options: options}
	created := must(catalog.OpenOn(fs, remoteWarehouse, nil).CreateTable(ctx, "db.t", definition))
	for _, id := range idsFrom(1, lastRemote) {
		batch := column.NewBatch(fields)
		must(0, batch.AppendRow(today, id, id))
		must(created.WriteStream(ctx, fields, column.StreamOf(batch), write.Request{Operation: operation}))
		if id == firstRemote {
			must(created.ExpireSnapshots(ctx, keeping(1)))
		}
		if id >= firstRemote {
			h.after[id], h.times[id] = cloned(fs), must(created.Store().Snapshot(ctx, id)).TimeMillis
			time.Sleep(time.Until(time.UnixMilli(h.times[id] + 1)))
		}
	}
	return h
}

// cut is a batch, and those of its files that its request fails to delete.
type cut struct{ batch, left []int64 }

// cuts has every way to cut the short batch, and some for the whole one.
func cuts() (all []cut) {
	add := func(batch []int64, bits uint64) {
		goes := func(id int64) bool { return bits>>(id-batch[0])&1 == 0 }
		all = append(all, cut{batch, slices.DeleteFunc(slices.Clone(batch), goes)})
	}
	for bits := range uint64(15) {
		add(idsFrom(firstRemote, 31), bits+1)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, bits := range []uint64{1, 1 << 31, random.Uint64() & random.Uint64(), random.Uint64() & random.Uint64()} {
		add(idsFrom(32, 63), bits)
	}
	return all
}

// through returns a file system on which the batch is cut. If the process is killed, nothing works after that.
func (c cut) through(fs storage.FS, family meta.Family, isKilled bool) *faultfs.FS {
	isOneOf := func(op faultfs.Op, ids []int64) bool {
		return op.Kind == faultfs.Delete && slices.ContainsFunc(ids, func(id int64) bool {
			return strings.HasSuffix(op.Path, fmt.Sprintf("/%s-%d", family, id))
		})
	}
	hasBegun := false
	return faultfs.New(fs).Fail(faultfs.Before, func(op faultfs.Op) bool {
		if isOneOf(op, c.batch) {
			hasBegun = true
			return isOneOf(op, c.left)
		}
		return hasBegun && isKilled
	})
}

func (c cut) next() int64 { return c.batch[len(c.batch)-1] + 1 }

// gaps returns the ids that are gone, although the one before each is left.
func (c cut) gaps() (ids []int64) {
	for _, id := range c.left {
		if id+1 < c.next() && !slices.Contains(c.left, id+1) {
			ids = append(ids, id+1)
		}
	}
	return ids
}

// eachCut checks what an expiry leaves for each cut. Every other one is a kill.
func eachCut(
	t *testing.T, from *storagetest.Memory, family meta.Family, check func(*testing.T, cut, *storagetest.Memory),
) {
	run := maintain.ExpireSnapshots
	if family == meta.Changelogs {
		run = maintain.ExpireChangelogs
	}
	finish := func(fs *storagetest.Memory) (names []string) {
		must(run(ctx, openRemote(fs).Store(), keeping(2)))
		everyOrphan := maintain.OrphanOptions{OlderThan: new("now"), Delete: true}
		must(maintain.RemoveOrphanFiles(ctx, openRemote(fs).Store(), everyOrphan))
		must(0, fs.Walk(ctx, remoteRoot, skipNone, func(o storage.Object) error {
			names = append(names, o.Folder+o.Name)
			return nil
		}))
		return names
	}
	want, before := finish(cloned(from)), listed(from, family)
	for i, c := range cuts() {
		t.Run(fmt.Sprint(c.left), func(t *testing.T) {
			t.Parallel()
			fs, isKilled := cloned(from), i%2 == 1
			result, err := run(ctx, openRemote(c.through(fs, family, isKilled)).Store(), keeping(2))
			require.ErrorIs(t, err, faultfs.ErrInjected)
			left := listed(fs, family)
			require.Equal(t, slices.Concat(c.left, idsFrom(c.next(), slices.Max(before))), left)
			if !isKilled {
				require.ElementsMatch(t, before, slices.Concat(left, result.IDs))
			}
			requireWhole(t, openRemote(fs))
			check(t, c, cloned(fs))
			require.Equal(t, want, finish(fs))
		})
	}
}

func TestAnyPartOfABatchOfSnapshotsMayFail(t *testing.T) {
	t.Parallel()
	h := newRemoteHistory(write.Overwrite, nil)
	eachCut(t, h.after[lastRemote], meta.Snapshots, func(t *testing.T, c cut, fs *storagetest.Memory) {
		h.checkTimeTravel(t, c, fs)
		for _, id := range c.gaps() {
			intoTheGap := h.writeSlowly(t, id, faultfs.On(faultfs.PutIfAbsent, "/snapshot-"), fs)
			require.ErrorIs(t, intoTheGap, fault.CommitStateUnknown)
			if id-1 > firstRemote {
				require.NoError(t, h.writeSlowly(t, id-1, faultfs.On(faultfs.Put, meta.LatestHint), fs))
			}
			checkStaleLatest(t, id-1, cloned(fs))
			checkAcrossGap(t, id, openRemote(fs))
		}
		checkRollback(t, c, cloned(fs))

		must(maintain.CreateTag(ctx, openRemote(fs).Store(), "left", maintain.TagOptions{Snapshot: &c.left[0]}))
		must(openRemote(fs).ExpireSnapshots(ctx, keeping(1)))
		require.Equal(t, c.left[:1], idsIn(t, must(openRemote(fs).Scan(ctx, scan.Request{Tag: new("left")}))))
	})
}

func (h remoteHistory) checkTimeTravel(t *testing.T, c cut, fs storage.FS) {
	remote := openRemote(fs)
	for _, id := range append(slices.Clone(c.batch), c.next()) {
		byID, idErr := remote.Scan(ctx, scan.Request{Snapshot: &id})
		byTime, timeErr := remote.Scan(ctx, scan.Request{TimestampMillis: new(h.times[id])})
		if id < c.next() && !slices.Contains(c.left, id) {
			require.ErrorIs(t, idErr, fault.NotFound)
			require.ErrorIs(t, timeErr, fault.NotFound)
			continue
		}
		require.NoError(t, idErr)
		require.Equal(t, []int64{id}, idsIn(t, byID))
		if !slices.Contains(c.gaps(), id+1) {
			require.NoError(t, timeErr)
			require.Equal(t, id, byTime.SnapshotID())
		}
	}
}

// writeSlowly holds up the writer of a snapshot before an operation, until the table has come to a later state. Java
// trusts LATEST if a gap follows it, so the writer must leave that true.
func (h remoteHistory) writeSlowly(t *testing.T, id int64, before faultfs.Match, later *storagetest.Memory) error {
	fs := cloned(h.after[id-1])
	slow := faultfs.New(fs).Once(faultfs.Before, before, func() {
		for _, name := range must(fs.ListNames(ctx, remoteRoot+"/snapshot")) {
			must(fs.Delete(ctx, remoteRoot+"/snapshot/"+name))
		}
		copyInto(fs, later)
	})
	err := put(ctx, openRemote(slow), row{today, -1, -1})
	require.EqualValues(t, lastRemote, must(openRemote(fs).Store().Hint(ctx, meta.Snapshots, meta.LatestHint)))
	require.Equal(t, []row{{today, lastRemote, lastRemote}}, rowsOf(t, openRemote(fs)))
	return err
}

func checkStaleLatest(t *testing.T, hinted int64, fs storage.FS) {
	require.NoError(t, openRemote(fs).Store().WriteHint(ctx, meta.Snapshots, meta.LatestHint, hinted))
	latest, added := row{today, lastRemote, lastRemote}, row{today, -1, -1}
	require.Equal(t, []row{latest}, rowsOf(t, openRemote(fs)))
	require.NoError(t, put(ctx, openRemote(fs), added))
	require.ElementsMatch(t, []row{latest, added}, rowsOf(t, openRemote(fs)))
}

// checkAcrossGap checks that nothing which needs a snapshot passes over it.
func checkAcrossGap(t *testing.T, id int64, remote *table.Table) {
	start := scan.Bound{Snapshot: new(id - 1)}
	_, err := remote.AuditLog(ctx, scan.Request{Between: &[2]scan.Bound{start, {}}})
	require.ErrorIs(t, err, fault.NotFound)
	_, err = must(remote.Follow(ctx, follow.Request{Start: start})).Next(ctx)
	require.ErrorIs(t, err, fault.NotFound)
	require.ErrorIs(t, maintain.ResetConsumer(ctx, remote.Store(), "late", id), fault.NotFound)
	_, err = maintain.CreateTag(ctx, remote.Store(), "gone", maintain.TagOptions{Snapshot: &id})
	require.ErrorIs(t, err, fault.NotFound)
}

func checkRollback(t *testing.T, c cut, fs storage.FS) {
	target, before := slices.Max(c.left), listed(fs, meta.Snapshots)
	_, err := openRemote(fs).RollBack(ctx, scan.Bound{Snapshot: &target}, false)
	if !slices.Equal(c.left, idsFrom(c.left[0], target)) {
		require.ErrorContains(t, err, "has a gap before")
		require.Equal(t, before, listed(fs, meta.Snapshots))
		return
	}
	require.NoError(t, err)
	require.Equal(t, []row{{today, target, target}}, rowsOf(t, openRemote(fs)))
}

var longLived = spec.Options{"changelog.num-retained.min": "1", "changelog.time-retained": "9 d"}

func TestLongLivedChangelogsFillTheGapsOfABatch(t *testing.T) {
	t.Parallel()
	h := newRemoteHistory(write.Append, longLived)
	eachCut(t, h.after[lastRemote], meta.Snapshots, func(t *testing.T, c cut, fs *storagetest.Memory) {
		remote := openRemote(fs)
		for _, id := range c.gaps() {
			between := [2]scan.Bound{{Snapshot: new(id - 2)}, {Snapshot: new(id + 1)}}
			changes := must(remote.AuditLog(ctx, scan.Request{Between: &between}))
			require.ElementsMatch(t, idsFrom(id-1, id+1), idsIn(t, changes))
			follower := must(remote.Follow(ctx, follow.Request{Start: scan.Bound{Snapshot: new(id - 1)}}))
			require.Equal(t, []int64{id}, idsIn(t, must(follower.Next(ctx))))
		}
	})
}

func TestAnyPartOfABatchOfChangelogsMayFail(t *testing.T) {
	t.Parallel()
	fs := newRemoteHistory(write.Append, longLived).after[lastRemote]
	must(openRemote(fs).ExpireSnapshots(ctx, keeping(1)))
	must(maintain.ExpireChangelogs(ctx, openRemote(fs).Store(), keeping(lastRemote-firstRemote+1)))
	eachCut(t, fs, meta.Changelogs, func(t *testing.T, c cut, fs *storagetest.Memory) {
		for _, id := range c.gaps() {
			checkAcrossGap(t, id, openRemote(fs))
		}
	})
}

// deleteCalls notes how many snapshots each call of Delete is given, and can do something before each.
type deleteCalls struct {
	storage.FS
	sizes  []int
	before func()
}

func (d *deleteCalls) Delete(ctx context.Context, paths ...string) (int, error) {
	if strings.Contains(paths[0], "/snapshot/") {
		d.sizes = append(d.sizes, len(paths))
		d.before()
	}
	return d.FS.Delete(ctx, paths...)
}

func TestWhichBatchesGoAtOnce(t *testing.T) {
	t.Parallel()
	whole := newRemoteHistory(write.Overwrite, nil).after[lastRemote]
	sizes := func(fs storage.FS, keep int64) []int {
		calls := &deleteCalls{FS: fs, before: func() {}}
		must(openRemote(calls).ExpireSnapshots(ctx, keeping(keep)))
		return calls.sizes
	}
	require.Equal(t, []int{4, 32, 1, 1}, sizes(cloned(whole), 1))
	require.Equal(t, []int{4, 32, 1}, sizes(cloned(whole), 2))
	require.Equal(t, append([]int{4}, slices.Repeat([]int{1}, 32)...), sizes(cloned(whole), 3), "64 stays")
	require.Equal(t, append([]int{4}, slices.Repeat([]int{1}, 31)...), sizes(cloned(whole), 4), "a rollback may take 64")
	without32 := cloned(whole)
	must(without32.Delete(ctx, remoteRoot+"/snapshot/snapshot-32"))
	require.Equal(t, []int{1, 1, 1, 1, 31, 1}, sizes(without32, 2))

	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	fs := cloned(whole)
	_, err := openRemote(&deleteCalls{FS: fs, before: interrupt}).ExpireSnapshots(interrupted, keeping(1))
	require.Equal(t, fault.Cancelled, fault.KindOf(err))
	require.Equal(t, idsFrom(32, lastRemote), listed(fs, meta.Snapshots), "an interrupt waits for the batch")
}

// A writer removes its snapshot if the parent has gone before an earlier one, and nothing shows that expiry did it.
func TestAWriterNeverRemovesTheOnlySnapshotThatStays(t *testing.T) {
	t.Parallel()
	fs := newRemoteHistory(write.Overwrite, nil).after[63]
	slow := faultfs.New(fs).Once(faultfs.After, faultfs.On(faultfs.PutIfAbsent, "/snapshot-64"), func() {
		failing := cut{batch: idsFrom(32, 63), left: []int64{40}}.through(fs, meta.Snapshots, true)
		_, err := openRemote(failing).ExpireSnapshots(ctx, keeping(1))
		require.ErrorIs(t, err, faultfs.ErrInjected)
		// The writer of the parent is slow too.
		require.NoError(t, openRemote(fs).Store().WriteHint(ctx, meta.Snapshots, meta.LatestHint, 63))
	})
	added := row{today, -1, -1}
	require.NoError(t, put(ctx, openRemote(slow), added))
	require.ElementsMatch(t, []row{{today, 63, 63}, added}, rowsOf(t, openRemote(fs)))
}

func TestARollbackIntoABatchThatIsGoing(t *testing.T) {
	t.Parallel()
	const target = 30
	whole := newRemoteHistory(write.Overwrite, nil).after[lastRemote]
	for _, c := range append(cuts()[:15], cut{batch: idsFrom(firstRemote, 31)}) {
		fs := cloned(whole)
		isFirst := true
		calls := &deleteCalls{FS: c.through(fs, meta.Snapshots, false), before: func() {
			if isFirst {
				must(openRemote(fs).RollBack(ctx, scan.Bound{Snapshot: new(int64(target))}, false))
			}
			isFirst = false
		}}
		_, err := openRemote(calls).ExpireSnapshots(ctx, keeping(1))
		require.Equal(t, len(c.left) > 0, errors.Is(err, faultfs.ErrInjected), "%v: %v", c.left, err)
		requireWhole(t, openRemote(fs))
		require.Equal(t, []row{{today, target, target}}, rowsOf(t, openRemote(fs)), "%v", c.left)
	}
}
