package rest_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

func after(code int) meddler {
	return func(_ *http.Request, forward forward) answer {
		forward()
		if code == 0 {
			panic(http.ErrAbortHandler)
		}
		return status(code)
	}
}

var faults = map[string]meddler{
	"500 before":    func(*http.Request, forward) answer { return status(500) },
	"500 after":     after(500),
	"503 after":     after(503),
	"hang up after": after(0),
	"sent twice": func(_ *http.Request, forward forward) answer {
		forward()
		return forward()
	},
}

// step is something to do through a failing server, and how to see whether it was done.
type step struct {
	do     func() error
	isDone func() bool
}

// steps prepare a step that can be taken any number of times on one table, each time with a new number.
func steps(f *fixture, direct, shaky *table.Table) map[string]func(n int64) step {
	ctx := f.Context()
	exists := func(name string) bool {
		exists, err := f.direct.TableExists(ctx, name)
		require.NoError(f, err)
		return exists
	}
	return map[string]func(int64) step{
		"commit": func(n int64) step {
			before := f.ids("db.t")
			return step{func() error { return f.commit(shaky, write.Append, n) }, func() bool {
				now := f.ids("db.t")
				require.ElementsMatch(f, before, slices.DeleteFunc(slices.Clone(now), func(id int64) bool { return id == n }))
				require.LessOrEqual(f, len(now), len(before)+1, "it was committed twice")
				return len(now) > len(before)
			}}
		},
		"alter": func(n int64) step {
			column := types.Field{Name: fmt.Sprint("c", n), Type: types.String()}
			return step{func() error { return shaky.Alter(ctx, ddl.AddColumn(column)) }, func() bool {
				schema, err := direct.Schema(ctx)
				require.NoError(f, err)
				return types.IndexOfName(schema.Fields, column.Name) >= 0
			}}
		},
		"expire": func(int64) step {
			f.requireSomethingToExpire(direct)
			return step{func() error { _, err := shaky.ExpireSnapshots(ctx, keepOne); return err }, func() bool {
				require.Equal(f, []int64{3}, f.ids("db.t"))
				ids, err := direct.Store().IDs(ctx, meta.Snapshots)
				require.NoError(f, err)
				return len(ids) == 1
			}}
		},
		"branch": func(n int64) step {
			name := fmt.Sprint("b", n)
			return step{
				func() error { return shaky.CreateBranch(ctx, name, new("theirs")) },
				func() bool { return exists("db.t$branch_" + name) },
			}
		},
		"create": func(n int64) step {
			name := fmt.Sprintf("d%d.t", n)
			return step{
				func() error { _, err := f.shaky.CreateTable(ctx, name, definition); return err },
				func() bool { return exists(name) },
			}
		},
		"rename": func(n int64) step {
			from, to := fmt.Sprint("db.from", n), fmt.Sprint("db.to", n)
			f.create(from)
			return step{func() error { return f.shaky.RenameTable(ctx, from, to) }, func() bool {
				require.NotEqual(f, exists(from), exists(to))
				return exists(to)
			}}
		},
		"drop": func(n int64) step {
			name := fmt.Sprint("db.t", n)
			f.create(name)
			return step{func() error { return f.shaky.DropTable(ctx, name) }, func() bool { return !exists(name) }}
		},
	}
}

// withHistory makes a table whose first snapshot only a tag on the server needs, and whose second only a branch.
func (f *fixture) withHistory(name string) (direct, shaky *table.Table) {
	direct, shaky = f.create("db."+name, 1, 2, 3)
	f.tagOnServer(name, "theirs", 1)
	_, err := direct.CreateTag(f.Context(), "start", maintain.TagOptions{Snapshot: new(int64(2))})
	require.NoError(f, err)
	require.NoError(f, direct.CreateBranch(f.Context(), "dev", new("start")))
	_, err = direct.DeleteTag(f.Context(), "start", false)
	require.NoError(f, err)
	return direct, shaky
}

// requireSomethingToExpire commits if the last expiry got as far as its work.
func (f *fixture) requireSomethingToExpire(t *table.Table) {
	ids, err := t.Store().Files().IDs(f.Context(), meta.Snapshots)
	require.NoError(f, err)
	if len(ids) == 1 {
		require.NoError(f, f.commit(t, write.Overwrite, 3))
	}
}

func (f *fixture) requireHistory(name string) {
	require.Equal(f, []int64{1}, f.ids(name, "scan.tag-name", "theirs"))
	require.Equal(f, []int64{2}, f.ids(name, "branch", "dev"))
}

func TestEachRequestFailsInTurnAndNothingIsLost(t *testing.T) {
	for _, name := range []string{"commit", "alter", "expire", "branch", "create", "rename", "drop"} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			direct, shaky := f.withHistory("t")
			prepare, n := steps(f, direct, shaky)[name], int64(10)
			for kind, meddler := range faults {
				// To a read it makes no difference whether the server saw it.
				among := changes
				if kind == "500 before" {
					among = anyRequest
				}
				for position := int64(0); ; position++ {
					n++
					f.meddle(nil)
					step := prepare(n)
					struck := f.meddleOnce(position, among, meddler)
					err := step.do()
					where := fmt.Sprintf("%s, %s: %v", struck(), kind, err)
					require.NotErrorIs(t, err, fault.CommitStateUnknown, where)
					// Only a commit must say exactly what became of it.
					if done := step.isDone(); err == nil || name == "commit" {
						require.Equal(t, err == nil, done, where)
					}
					if kind != "500 before" && kind != "sent twice" {
						require.NoError(t, err, where)
					}
					if struck() == "" {
						require.NoError(t, err)
						require.True(t, position > 0 || kind != "500 before", "no request was made")
						break
					}
				}
			}
			f.requireHistory("db.t")
		})
	}
}

// The old table keeps its path, and the name leads to a new one that has no tag and no branch.
func TestAnExpiryDuringWhichTheNameChangesHandsLosesNothing(t *testing.T) {
	f := start(t)
	direct, shaky := f.withHistory("t")
	f.create("db.other")
	swap := func() {
		for _, names := range [][2]string{{"db.t", "db.between"}, {"db.other", "db.t"}, {"db.between", "db.other"}} {
			assert.NoError(t, f.direct.RenameTable(t.Context(), names[0], names[1]))
		}
	}
	for position := int64(0); ; position++ {
		struck := f.meddleOnce(position, anyRequest, func(_ *http.Request, forward forward) answer {
			swap()
			return forward()
		})
		_, err := shaky.ExpireSnapshots(t.Context(), keepOne)
		if struck() == "" {
			require.NoError(t, err)
			t.Log(position, "requests")
			return
		}
		swap()
		f.requireHistory("db.t")
		f.requireSomethingToExpire(direct)
	}
}

// The new table takes the old one's path too.
func TestACommitDuringWhichTheTableIsReplacedDoesNotReachTheNewOne(t *testing.T) {
	f := start(t)
	for position := int64(0); ; position++ {
		f.meddle(nil)
		name := fmt.Sprint("db.t", position)
		_, shaky := f.create(name)
		struck := f.meddleOnce(position, anyRequest, func(_ *http.Request, forward forward) answer {
			assert.NoError(t, f.direct.DropTable(t.Context(), name))
			_, err := f.direct.CreateTable(t.Context(), name, definition)
			assert.NoError(t, err)
			return forward()
		})
		err := f.commit(shaky, write.Append, 1)
		if struck() == "" {
			require.NoError(t, err)
			return
		}
		require.ErrorContains(t, err, "was replaced", struck())
		require.Empty(t, f.ids(name), struck())
	}
}
