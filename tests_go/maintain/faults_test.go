package maintain_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

type job func(context.Context, *meta.Store) error

func errorOf[T any](_ T, err error) error { return err }

func expiring(count int64) job {
	return func(ctx context.Context, s *meta.Store) error {
		return errorOf(maintain.ExpireSnapshots(ctx, s, keep(count)))
	}
}

func deletingTag(name string) job {
	return func(ctx context.Context, s *meta.Store) error {
		return errorOf(maintain.DeleteTag(ctx, s, name, false))
	}
}

func deletingBranch(name string) job {
	return func(ctx context.Context, s *meta.Store) error {
		return errorOf(maintain.DeleteBranch(ctx, s, name, false))
	}
}

func removingOrphans(ctx context.Context, s *meta.Store) error {
	return errorOf(maintain.RemoveOrphanFiles(ctx, s, everyOrphan))
}

func verifying(ctx context.Context, s *meta.Store) error {
	result, err := maintain.Verify(ctx, s, false)
	if err == nil && len(result.Problems) > 0 {
		return fmt.Errorf("problems: %v", result.Problems)
	}
	return err
}

func tagging(name string, snapshot int64) job {
	return func(ctx context.Context, s *meta.Store) error {
		return errorOf(maintain.CreateTag(ctx, s, name, maintain.TagOptions{Snapshot: &snapshot}))
	}
}

func branching(name, tag string) job {
	return func(ctx context.Context, s *meta.Store) error { return maintain.CreateBranch(ctx, s, name, &tag) }
}

// restored has five snapshots. The third brings back the first one's file, which must outlast the first step.
func restored(t *testing.T, options ...string) fixture {
	f := create(t, options...).overwrite(2)
	f.restore(must(f.Snapshot(f.ctx, 1)))
	return f.overwrite(2).inSmallSteps()
}

// forked has a tag and a branch that each alone hold some files.
func forked(t *testing.T) fixture {
	f := create(t).overwrite(3)
	f.tag("t", 1)
	f.tag("fork", 2)
	f.branch("dev", "fork").overwrite(1)
	require.NoError(t, deletingTag("fork")(f.ctx, f.Store))
	f.expire(1)
	return f
}

// opsOf returns the operations of an undisturbed run, and the files that it ends with.
func (f fixture) opsOf(run job) ([]faultfs.Op, map[string]int64) {
	f = f.copy()
	store, fs := f.through()
	require.NoError(f.t, run(f.ctx, store))
	require.NoError(f.t, removingOrphans(f.ctx, f.Store))
	return fs.Ops(), f.files()
}

func TestEveryOperationFailsInTurn(t *testing.T) {
	longLived := restored(t, "changelog.num-retained.max", "9")
	withChangelogs, littered := longLived.copy(), forked(t)
	withChangelogs.expire(1)
	littered.newFile("a")
	littered.writeList(nil)
	for name, c := range map[string]struct {
		table fixture
		run   job
	}{
		"expiry":                 {restored(t), expiring(1)},
		"expiry into changelogs": {longLived, expiring(1)},
		"changelog expiry": {withChangelogs, func(ctx context.Context, s *meta.Store) error {
			return errorOf(maintain.ExpireChangelogs(ctx, s, keep(1)))
		}},
		"tag deletion":    {forked(t), deletingTag("t")},
		"branch deletion": {forked(t), deletingBranch("dev")},
		"orphan removal":  {littered, removingOrphans},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.table.t = t
			ops, want := c.table.opsOf(c.run)
			for _, op := range ops {
				for mode, inject := range failuresOf(op) {
					f := c.table.copy()
					store, fs := f.through()
					inject(fs)
					err := c.run(f.ctx, store)
					require.True(t, err == nil || errors.Is(err, faultfs.ErrInjected), "%s at %v: %v", mode, op, err)
					f.requireWhole()
					if err := c.run(f.ctx, f.Store); !errors.Is(err, fault.NotFound) {
						require.NoError(t, err)
					}
					require.NoError(t, removingOrphans(f.ctx, f.Store))
					require.Equal(t, want, f.files(), "%s at %v", mode, op)
					require.NoError(t, os.RemoveAll(f.Root))
				}
			}
		})
	}
}

// failuresOf returns the ways in which an operation can go wrong. A read has no effect to be before or after.
func failuresOf(op faultfs.Op) map[string]func(*faultfs.FS) {
	at := faultfs.Nth(op.N)
	ways := map[string]func(*faultfs.FS){"failure before": func(fs *faultfs.FS) { fs.Fail(faultfs.Before, at) }}
	if op.Changes() {
		ways["failure after"] = func(fs *faultfs.FS) { fs.Fail(faultfs.After, at) }
		ways["crash after"] = func(fs *faultfs.FS) { fs.Crash(faultfs.After, at) }
	}
	return ways
}

func TestAFailedCreationLeavesNothingBroken(t *testing.T) {
	original := forked(t)
	for _, run := range []job{tagging("new", 3), tagging("new", 1), branching("new", "t")} {
		ops, _ := original.opsOf(run)
		for _, op := range ops {
			for _, inject := range failuresOf(op) {
				f := original.copy()
				store, fs := f.through()
				inject(fs)
				err := run(f.ctx, store)
				require.True(t, err == nil || errors.Is(err, faultfs.ErrInjected), "at %v: %v", op, err)
				f.requireWhole()
			}
		}
	}
}

// interleave runs the whole of other before each operation of run in turn. Either may find its subject gone.
func (f fixture) interleave(run job, other func(fixture) error, check func(f fixture, runErr, otherErr error)) {
	ops, _ := f.opsOf(run)
	for _, op := range ops {
		f.t.(*testing.T).Run(fmt.Sprint("before ", op.N), func(t *testing.T) {
			f := f
			f.t = t
			f = f.copy()
			store, fs := f.through()
			var otherErr error
			fs.Once(faultfs.Before, faultfs.Nth(op.N), func() { otherErr = other(f) })
			runErr := run(f.ctx, store)
			for _, err := range []error{runErr, otherErr} {
				require.True(t, err == nil || errors.Is(err, fault.NotFound), "%v", err)
			}
			f.requireWhole()
			check(f, runErr, otherErr)
		})
	}
}

func inTurn(jobs ...job) func(fixture) error {
	return func(f fixture) error {
		for _, run := range jobs {
			if err := run(f.ctx, f.Store); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestExpiryRacesWithExpiry(t *testing.T) {
	t.Parallel()
	for _, options := range [][]string{nil, {"changelog.num-retained.max", "9"}} {
		restored(t, options...).interleave(expiring(2), inTurn(expiring(1)), func(f fixture, first, second error) {
			require.NoError(f.t, errors.Join(first, second))
			require.Equal(f.t, []int64{5}, f.ids())
			require.Equal(f.t, "5", string(must(os.ReadFile(f.at("snapshot/EARLIEST")))))
			if options != nil {
				require.Equal(f.t, []int64{1, 2, 3, 4}, must(f.IDs(f.ctx, meta.Changelogs)))
			}
		})
	}
}

func TestExpiryRacesWithARestore(t *testing.T) {
	t.Parallel()
	restoreOldest := func(f fixture) error {
		f.restore(must(f.Snapshot(f.ctx, f.ids()[0])))
		return nil
	}
	restored(t).interleave(expiring(1), restoreOldest, func(f fixture, err, _ error) {
		require.NoError(f.t, err)
		require.Contains(f.t, f.ids(), int64(6))
	})
}

func TestExpiryRacesWithTagAndBranchCreation(t *testing.T) {
	t.Parallel()
	tagIsThereIfPromised := func(f fixture, err error) {
		require.Equal(f.t, err == nil, len(must(f.Names(f.ctx, meta.Tags))) == 1)
	}
	f := restored(t)
	f.interleave(expiring(1), inTurn(tagging("t", 3)), func(f fixture, _, err error) { tagIsThereIfPromised(f, err) })
	f.interleave(tagging("t", 3), inTurn(expiring(1)), func(f fixture, err, _ error) {
		tagIsThereIfPromised(f, err)
		f.requireTidy()
	})
	handOver := inTurn(tagging("t", 2), branching("dev", "t"), deletingTag("t"))
	f.interleave(expiring(1), handOver, func(f fixture, err, otherErr error) {
		require.NoError(f.t, err)
		require.Equal(f.t, otherErr == nil, len(f.on("dev").ids()) == 1)
	})
}

func TestTheLoserOfARaceForATagLeavesTheWinnersAlone(t *testing.T) {
	f := create(t).overwrite(3)
	store, fs := f.through()
	fs.Once(faultfs.Before, faultfs.On(faultfs.PutIfAbsent, "tag-t"), func() {
		f.tag("t", 1)
		f.expire(1)
	})
	require.ErrorIs(t, tagging("t", 1)(f.ctx, store), fault.AlreadyExists)
	require.Equal(t, []string{"t"}, must(f.Names(f.ctx, meta.Tags)))
	f.requireWhole()
}

func TestTagDeletionRacesWithBranchCreation(t *testing.T) {
	t.Parallel()
	branchIsThereIfPromised := func(f fixture, err error) {
		require.Equal(f.t, err == nil, len(must(f.Branches(f.ctx))) == 2)
		f.requireTidy()
	}
	f := forked(t)
	f.interleave(deletingTag("t"), inTurn(branching("new", "t")), func(f fixture, _, err error) {
		branchIsThereIfPromised(f, err)
	})
	f.interleave(branching("new", "t"), inTurn(deletingTag("t")), func(f fixture, err, _ error) {
		branchIsThereIfPromised(f, err)
	})
}

func TestOrphanRemovalRacesWithFilesThatChangeHands(t *testing.T) {
	t.Parallel()
	succeeds := func(f fixture, first, second error) { require.NoError(f.t, errors.Join(first, second)) }
	appendAndExpire := func(f fixture) error {
		f.commit(f.newFile("b"))
		return expiring(1)(f.ctx, f.Store)
	}
	// The only snapshot expires, and its files live on in the next.
	create(t).overwrite(1).interleave(removingOrphans, appendAndExpire, succeeds)
	handOver := inTurn(tagging("t", 1), expiring(1), branching("dev", "t"), deletingTag("t"))
	create(t).overwrite(2).interleave(removingOrphans, handOver, succeeds)
}

func TestARollbackMakesExpiryChooseAgain(t *testing.T) {
	f := create(t).overwrite(7).inSmallSteps()
	store, fs := f.through()
	fs.Once(faultfs.After, faultfs.On(faultfs.Delete, "snapshot-2"), func() {
		f.rollBack(4)
	})
	require.Equal(t, []int64{1, 2, 3}, must(maintain.ExpireSnapshots(f.ctx, store, keep(1))).IDs)
	f.requireWhole()
}

func TestANewConsumerStopsTheNextStep(t *testing.T) {
	f := create(t).overwrite(7).inSmallSteps()
	store, fs := f.through()
	fs.Once(faultfs.After, faultfs.On(faultfs.Delete, "snapshot-2"), func() {
		require.NoError(t, maintain.ResetConsumer(f.ctx, f.Store, "late", 5))
	})
	require.Equal(t, []int64{1, 2, 3}, must(maintain.ExpireSnapshots(f.ctx, store, keep(1))).IDs)
	f.requireTidy()
}
