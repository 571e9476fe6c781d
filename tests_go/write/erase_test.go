package write_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// erasable makes tables whose values can be found in their files' bytes.
var erasable = map[string]func(t *testing.T) *table.Table{
	"dynamic, changelog": func(t *testing.T) *table.Table {
		return keyed(t, uncompressed(spec.Options{"changelog-producer": "input", "changelog.num-retained.min": "50"}))
	},
	"keyed, vectors": func(t *testing.T) *table.Table {
		return keyed(t, uncompressed(spec.Options{"bucket": "1", "deletion-vectors.enabled": "true"}))
	},
	"append": func(t *testing.T) *table.Table {
		return create(t, ddl.Definition{Fields: pairs, Options: uncompressed(nil)})
	},
	"append, vectors": func(t *testing.T) *table.Table {
		options := uncompressed(spec.Options{"deletion-vectors.enabled": "true"})
		return create(t, ddl.Definition{Fields: pairs, Options: options})
	},
}

func isAppend(kind string) bool { return strings.HasPrefix(kind, "append") }

func deleteWhere(t *testing.T, from *table.Table, condition string) {
	t.Helper()
	tx, err := from.Begin(ctx, nil)
	require.NoError(t, err)
	require.NoError(t, tx.Delete(ctx, write.Condition{Filter: predicate.SQL(condition)}))
	_, err = tx.Commit(ctx)
	require.NoError(t, err)
}

func uncompressed(options spec.Options) spec.Options {
	return options.With(spec.Options{"file.compression": "none", "manifest.compression": "null"})
}

func erase(from *table.Table, condition string) (*maintain.Erasure, error) {
	return from.Erase(ctx, predicate.SQL(condition), maintain.EraseOptions{Erase: true})
}

func filesHolding(t *testing.T, of *table.Table, text string) (found []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(of.Location(), func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, path)
		}
		return err
	}))
	return found
}

func cloned(t *testing.T, template *table.Table) *table.Table {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, os.DirFS(template.Location())))
	clone, err := table.Open(ctx, root, nil)
	require.NoError(t, err)
	return clone
}

// withSecret returns a table in which only the older version of a key matches, and the condition that erases the key.
func withSecret(t *testing.T, kind string) (_ *table.Table, condition string) {
	t.Helper()
	made := erasable[kind](t)
	mustPut(t, made, pair(1, "a"), pair(7, "secret-old"))
	if kind == "append, vectors" {
		// One row that goes is behind a vector, and one that must stay hidden.
		mustPut(t, made, pair(2, "b"), pair(7, "secret-new"), pair(8, "deleted"))
		deleteWhere(t, made, "id = 8 OR v = 'secret-old'")
	} else {
		mustPut(t, made, pair(2, "b"), pair(7, "secret-new"))
	}
	require.NotEmpty(t, filesHolding(t, made, "secret"))
	if isAppend(kind) {
		return made, "id = 7"
	}
	return made, "v = 'secret-old'"
}

func TestAnErasureThatIsKilledAnywhereIsFinishedByTheNext(t *testing.T) {
	for kind := range erasable {
		template, condition := withSecret(t, kind)
		for n, finished := 1, false; !finished; n++ {
			plain, memory := cloned(t, template), column.BytesInUse()
			failing, faulty := wrapped(t, plain, nil)
			var struck atomic.Bool
			match := faultfs.NthStep(n, &struck)
			faulty.Crash(faultfs.After, match)
			_, _ = erase(failing, condition)
			finished = !struck.Load()
			require.Equal(t, memory, column.BytesInUse(), "%s, change %d", kind, n)
			requireSound(t, plain, false)

			done, err := erase(plain, condition)
			require.NoError(t, err, "%s, change %d", kind, n)
			require.Empty(t, done.BlockedBy, "%s, change %d", kind, n)
			require.Empty(t, filesHolding(t, plain, "secret"), "%s, change %d", kind, n)
			require.ElementsMatch(t, []row{pair(1, "a"), pair(2, "b")}, rowsOf(t, plain), "%s, change %d", kind, n)
		}
	}
}

func TestAnErasureRacesWithAWriterACompactionAndAnExpiry(t *testing.T) {
	for kind := range erasable {
		template, condition := withSecret(t, kind)
		// A stride through all operations, reads included, lands in each step.
		for n, finished := 1, false; !finished; n += 29 {
			plain := cloned(t, template)
			racing, faulty := wrapped(t, plain, nil)
			expected := []row{pair(1, "a"), pair(2, "b")}
			faulty.Once(faultfs.Before, faultfs.Nth(n), func() {
				mustPut(t, plain, pair(3, "c"))
				_, err := plain.Compact(ctx)
				require.NoError(t, err)
				expire(t, plain, 1)
				expected = append(expected, pair(3, "c"))
			})
			if !isAppend(kind) {
				// The race may expire the only version that would match the other condition.
				condition = "id = 7"
			}
			done, err := erase(racing, condition)
			finished = len(faulty.Ops()) < n
			if errors.Is(err, fault.CommitStateUnknown) && slices.ContainsFunc(faulty.Ops()[n-2:n], publishing) {
				// Between the two checks of its parent, no commit can tell. The next erasure finishes the job.
				done, err = erase(racing, condition)
			}
			require.NoError(t, err, "%s, operation %d", kind, n)
			require.Empty(t, done.BlockedBy, "%s, operation %d", kind, n)
			require.Empty(t, filesHolding(t, plain, "secret"), "%s, operation %d", kind, n)
			require.ElementsMatch(t, expected, rowsOf(t, plain), "%s, operation %d", kind, n)
			requireSound(t, plain, false)
		}
	}
}

func TestErasuresFollowAModel(t *testing.T) {
	for kind, makeTable := range erasable {
		random, made := rand.New(rand.NewPCG(1, uint64(len(kind)))), makeTable(t)
		var model []row
		for step := range 40 {
			id := random.IntN(6)
			hasID := func(r row) bool { return r[0] == int64(id) }
			switch random.IntN(8) {
			case 0:
				_, err := made.Compact(ctx)
				require.NoError(t, err)
			case 1:
				expire(t, made, 2)
			case 2:
				deleteWhere(t, made, fmt.Sprint("id = ", id))
				model = slices.DeleteFunc(model, hasID)
			case 3:
				done, err := erase(made, fmt.Sprintf("v LIKE 'of-%d-%%'", id))
				require.NoError(t, err)
				before := len(model)
				model = slices.DeleteFunc(model, hasID)
				require.True(t, done.Complete, "%s, step %d", kind, step)
				require.EqualValues(t, before-len(model), done.Rows, "%s, step %d", kind, step)
				require.Empty(t, filesHolding(t, made, fmt.Sprintf("of-%d-", id)), "%s, step %d", kind, step)
			default:
				written := []row{pair(id, fmt.Sprintf("of-%d-%d", id, step)), pair(10+step, "other")}
				mustPut(t, made, written...)
				if !isAppend(kind) {
					model = slices.DeleteFunc(model, hasID)
				}
				model = append(model, written...)
			}
			require.ElementsMatch(t, model, rowsOf(t, made), "%s, step %d", kind, step)
		}
	}
}

func TestARepairThatIsKilledOrRacedIsFinishedByTheNext(t *testing.T) {
	for kind := range erasable {
		template := erasable[kind](t)
		// The first file is large enough for no compaction to merge the second with it.
		kept := pair(1, strings.Repeat("a", 20_000))
		mustPut(t, template, kept)
		mustPut(t, template, pair(2, "lost"))
		for _, path := range filesHolding(t, template, "lost") {
			if filepath.Base(path)[:5] == "data-" {
				require.NoError(t, os.Remove(path))
			}
		}
		latest, err := template.LatestSnapshotID(ctx)
		require.NoError(t, err)
		broken := filepath.Join(template.Location(), "snapshot", fmt.Sprint("snapshot-", latest+1))
		require.NoError(t, os.WriteFile(broken, []byte("{"), 0o644))
		for n, finished := 1, false; !finished; n++ {
			for _, kills := range []bool{true, false} {
				plain, expected := cloned(t, template), []row{kept}
				failing, faulty := wrapped(t, plain, nil)
				var struck atomic.Bool
				match := faultfs.NthStep(n, &struck)
				if kills {
					faulty.Crash(faultfs.After, match)
				} else {
					faulty.Once(faultfs.After, match, func() {
						// The table may still be too broken to be written.
						if _, err := put(plain, pair(3, "c")); err == nil {
							expected = append(expected, pair(3, "c"))
						}
					})
				}
				_, _ = failing.Repair(ctx, maintain.RepairOptions{Repair: true})
				finished = !struck.Load()
				done, err := plain.Repair(ctx, maintain.RepairOptions{Repair: true})
				require.NoError(t, err, "%s, change %d", kind, n)
				require.Empty(t, done.Remaining, "%s, change %d, killed: %v", kind, n, kills)
				_, err = plain.Compact(ctx)
				require.NoError(t, err)
				require.ElementsMatch(t, expected, rowsOf(t, plain), "%s, change %d", kind, n)
			}
		}
	}
}
