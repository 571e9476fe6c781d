package catalogtest

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/maintain"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
)

var keepOne = maintain.Retention{RetainMin: new(int64(1)), RetainMax: new(int64(1))}

func checkReferences(t *testing.T, c *catalog.Catalog) {
	ctx := t.Context()
	create(t, c, "db.t", 1)
	first, err := c.TableWith(ctx, "db.t", map[string]string{"my.secret": "hunter2"})
	require.NoError(t, err)
	require.NotContains(t, fmt.Sprintf("%v %+v %#v", first.Reference(), first.Reference(), first.Reference()), "hunter2")

	sent, err := json.Marshal(first.Reference())
	require.NoError(t, err)
	var received table.Reference
	require.NoError(t, json.Unmarshal(sent, &received))
	second, err := catalog.OpenTable(ctx, received)
	require.NoError(t, err)
	require.Equal(t, first.Reference(), second.Reference())
	require.Equal(t, first.Store().Server() == nil, second.Store().Server() == nil)
	require.NoError(t, commit(t, second, write.Append, 2))
	requireIDs(t, first, 1, 2)
}

func checkAltering(t *testing.T, c *catalog.Catalog) {
	ctx := t.Context()
	altered := create(t, c, "db.t", 1)
	for _, change := range []ddl.Change{
		ddl.AddColumn(types.Field{Name: "a", Type: types.String()}),
		ddl.AddColumn(types.Field{Name: "b", Type: types.String()}),
		ddl.RenameColumn("a", "c"),
		ddl.DropColumn("b"),
		ddl.AlterOptions(spec.Options{"my.one": "1", "my.two": "2"}, nil),
		ddl.AlterOptions(nil, []string{"my.one"}),
		ddl.AlterOptions(spec.Options{"my.two": "2"}, nil),
	} {
		require.NoError(t, altered.Alter(ctx, change))
	}
	require.ErrorIs(t, altered.Alter(ctx, ddl.AddColumn(idField)), fault.AlreadyExists)
	require.ErrorIs(t, altered.Alter(ctx, ddl.DropColumn("absent")), fault.InvalidArgument)

	schema, err := open(t, c, "db.t").Schema(ctx)
	require.NoError(t, err)
	require.EqualValues(t, 6, schema.ID, "the last change made no difference")
	require.Equal(t, []string{"id", "c"}, types.Names(schema.Fields))
	require.Equal(t, "2", schema.Options["my.two"])
	require.NotContains(t, schema.Options, "my.one")
	require.NoError(t, commit(t, altered, write.Append, 2))
	requireIDs(t, altered, 1, 2)
}

// together runs some jobs at the same time, each with a table object of its own.
func together(t *testing.T, c *catalog.Catalog, jobs int, job func(own *table.Table, i int) error) {
	t.Helper()
	var waits []func() error
	for i := range jobs {
		own := open(t, c, "db.t")
		waits = append(waits, parallel.Go(func() error { return job(own, i) }))
	}
	for _, wait := range waits {
		require.NoError(t, wait())
	}
}

func checkCommitsAtOnce(t *testing.T, c *catalog.Catalog) {
	shared := create(t, c, "db.t")
	together(t, c, 8, func(own *table.Table, i int) error { return commit(t, own, write.Append, int64(i)) })
	requireIDs(t, shared, 0, 1, 2, 3, 4, 5, 6, 7)
}

func checkAlterationsAtOnce(t *testing.T, c *catalog.Catalog) {
	shared := create(t, c, "db.t")
	together(t, c, 3, func(own *table.Table, i int) error {
		return own.Alter(t.Context(), ddl.AddColumn(types.Field{Name: fmt.Sprint("c", i), Type: types.String()}))
	})
	schema, err := shared.Schema(t.Context())
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"id", "c0", "c1", "c2"}, types.Names(schema.Fields))
}

func checkBranchesAndExpiry(t *testing.T, c *catalog.Catalog) {
	ctx := t.Context()
	main := create(t, c, "db.t", 1)
	_, err := main.CreateTag(ctx, "start", maintain.TagOptions{})
	require.NoError(t, err)
	require.NoError(t, main.CreateBranch(ctx, "dev", new("start")))
	require.ErrorIs(t, main.CreateBranch(ctx, "dev", nil), fault.AlreadyExists)
	branch := open(t, c, "db.t$branch_dev")
	require.NoError(t, commit(t, branch, write.Append, 2))
	require.NoError(t, commit(t, main, write.Overwrite, 3))

	_, err = main.DeleteTag(ctx, "start", false)
	require.NoError(t, err)
	expiry, err := main.ExpireSnapshots(ctx, keepOne)
	require.NoError(t, err)
	require.Equal(t, []int64{1}, expiry.IDs)
	requireIDs(t, main, 3)
	reopened, err := catalog.OpenTable(ctx, branch.Reference())
	require.NoError(t, err)
	requireIDs(t, reopened, 1, 2)

	_, err = main.DeleteBranch(ctx, "dev", false)
	require.NoError(t, err)
	_, err = c.Table(ctx, "db.t$branch_dev")
	require.ErrorIs(t, err, fault.NotFound)
	requireIDs(t, main, 3)
}

func checkTagsAndConsumers(t *testing.T, c *catalog.Catalog) {
	ctx := t.Context()
	kept := create(t, c, "db.t", 1)
	_, err := kept.CreateTag(ctx, "first", maintain.TagOptions{})
	require.NoError(t, err)
	require.NoError(t, commit(t, kept, write.Overwrite, 2))
	require.NoError(t, commit(t, kept, write.Append, 3))
	require.NoError(t, commit(t, kept, write.Append, 4))
	require.NoError(t, kept.ResetConsumer(ctx, "reader", 3))

	expiry, err := kept.ExpireSnapshots(ctx, keepOne)
	require.NoError(t, err)
	require.Equal(t, []int64{1, 2}, expiry.IDs)
	tagged, err := c.TableWith(ctx, "db.t", map[string]string{"scan.tag-name": "first"})
	require.NoError(t, err)
	requireIDs(t, tagged, 1)
	verification, err := kept.Verify(ctx, true)
	require.NoError(t, err)
	require.Empty(t, verification.Problems)
}
