package write_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/commit"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/predicate"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// doubled sets v to itself twice over, so an update that is applied twice shows.
var doubled = &write.Formula{
	Reads: []string{"v"},
	Compute: func(_ context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		batch, old := column.NewBatch(pairs[1:]), rows.Column(0).(*array.String)
		for i := range old.Len() {
			if err := batch.AppendRow(strings.Repeat(old.Value(i), 2)); err != nil {
				return nil, err
			}
		}
		return batch.Export(types.ArrowSchema(pairs[1:])), nil
	},
}

func idIs(id int) write.Condition { return write.Condition{Filter: predicate.Column("id").Equal(id)} }

func withPairs(use func(array.RecordReader) error, rows ...row) error {
	batch := column.NewBatch(pairs)
	for _, values := range rows {
		if err := batch.AppendRow(values...); err != nil {
			return err
		}
	}
	records := column.Records(types.ArrowSchema(pairs), column.StreamOf(batch))
	defer records.Release()
	return use(records)
}

// everyStatement turns the rows 1, 2 and 3 into afterEveryStatement.
func everyStatement(to *table.Table) (*write.Result, error) {
	tx, err := to.Begin(ctx, &write.CommitOptions{ID: &commit.ID{User: "job", Identifier: 1}})
	if err != nil {
		return nil, err
	}
	defer tx.Abandon(ctx)
	appending := func(rows array.RecordReader) error {
		return tx.Write(ctx, table.Origin{}, rows, write.Request{Operation: write.Append})
	}
	merging := func(rows array.RecordReader) error {
		return tx.Merge(ctx, table.Origin{}, rows, write.Merge{On: []string{"v"}, Insert: true})
	}
	for _, statement := range []func() error{
		func() error { return tx.Delete(ctx, idIs(1)) },
		func() error { return withPairs(appending, pair(4, "d")) },
		func() error { return tx.Update(ctx, doubled, idIs(2)) },
		func() error { return withPairs(merging, pair(5, "e")) },
	} {
		if err := statement(); err != nil {
			return nil, err
		}
	}
	return tx.Commit(ctx)
}

var afterEveryStatement = []row{pair(2, "bb"), pair(3, "c"), pair(4, "d"), pair(5, "e")}

// Each storage operation fails in turn: once before it takes effect, or for good after it, as in a crash.
func TestEveryFailureOfATransactionLeavesAllOrNothingAndARepeatSettlesIt(t *testing.T) {
	old := []row{pair(1, "a"), pair(2, "b"), pair(3, "c")}
	for name, definition := range map[string]ddl.Definition{
		"dynamic":     {PrimaryKeys: []string{"id"}, Options: spec.Options{"changelog-producer": "input"}},
		"aggregation": {PrimaryKeys: []string{"id"}, Options: spec.Options{"bucket": "1", "merge-engine": "aggregation"}},
		"append":      {},
		"vectors":     {Options: spec.Options{"deletion-vectors.enabled": "true"}},
		"row ids":     {Options: spec.Options{"row-tracking.enabled": "true"}},
		"evolution":   {Options: spec.Options{"row-tracking.enabled": "true", "data-evolution.enabled": "true"}},
	} {
		definition.Fields = pairs
		template := create(t, definition)
		mustPut(t, template, old...)
		for _, how := range []string{"once", "crash"} {
			t.Run(name+" "+how, func(t *testing.T) {
				for n, finished := 1, false; !finished; n++ {
					root, memory := t.TempDir(), column.BytesInUse()
					require.NoError(t, os.CopyFS(root, os.DirFS(template.Location())))
					plain, err := table.Open(ctx, root, nil)
					require.NoError(t, err)
					failing, faulty := wrapped(t, plain, nil)
					if how == "once" {
						faulty.Fail(faultfs.Before, faultfs.Nth(n))
					} else {
						faulty.Crash(faultfs.After, faultfs.Nth(n))
					}
					_, err = everyStatement(failing)
					finished = len(faulty.Ops()) < n
					require.Equal(t, memory, column.BytesInUse(), "operation %d", n)
					latest, _ := plain.LatestSnapshotID(ctx)
					unknown := errors.Is(err, fault.CommitStateUnknown)
					if !unknown {
						require.Equal(t, err == nil, latest > 1, "operation %d: %v", n, err)
					}
					if !unknown && err != nil {
						require.ErrorIs(t, err, faultfs.ErrInjected, "operation %d", n)
					}
					expected := map[bool][]row{false: old, true: afterEveryStatement}[latest > 1]
					require.Equal(t, expected, rowsOf(t, plain), "operation %d", n)
					// A file whose removal is what failed stays, as an orphan.
					removalFailed := !finished && faulty.Ops()[n-1].Kind == faultfs.Delete
					requireSound(t, plain, how == "once" && !removalFailed)
					if unknown {
						repeat, err := everyStatement(plain)
						require.NoError(t, err)
						require.EqualValues(t, 2, repeat.SnapshotID)
						require.Equal(t, afterEveryStatement, rowsOf(t, plain), "operation %d", n)
					}
				}
			})
		}
	}
}
