package write_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/catalog"
	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/compact"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/storage"
	"github.com/paimon-go/paimon_go/gocore/table"
	"github.com/paimon-go/paimon_go/gocore/types"
	"github.com/paimon-go/paimon_go/gocore/write"
	"github.com/paimon-go/paimon_go/tests_go/faultfs"
)

// careless makes a query that gives a row for each of the view's, and takes an error for the end of them.
func careless(fields []types.Field, compute func(id int64, v string, number int64) row) write.Query {
	return func(ctx context.Context, view *write.View) (array.RecordReader, error) {
		rows, err := view.Rows(ctx, nil, []string{"id", "v"}, "number")
		if err != nil {
			return nil, err
		}
		defer rows.Release()
		result := column.NewBatch(fields)
		for rows.Next() {
			read := rows.RecordBatch().Columns()
			ids, texts, numbers := read[0].(*array.Int64), read[1].(*array.String), read[2].(*array.Int64)
			for i := range ids.Len() {
				if err := result.AppendRow(compute(ids.Value(i), texts.Value(i), numbers.Value(i))...); err != nil {
					return nil, err
				}
			}
		}
		return column.Records(types.ArrowSchema(fields), column.StreamOf(result)), nil
	}
}

func committing(statement func(*table.Transaction) error) func(*table.Table) error {
	return func(to *table.Table) error {
		tx, err := to.Begin(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Abandon(ctx)
		if err := statement(tx); err != nil {
			return err
		}
		_, err = tx.Commit(ctx)
		return err
	}
}

func TestEveryFailureOfAQueryThatWritesLeavesTheOldOrTheNewRows(t *testing.T) {
	number := types.Of(types.BigInt)
	edits := []types.Field{{Name: "number", Type: number}, {Name: "action", Type: number}, pairs[1]}
	// The first row is deleted, and the others are updated.
	editing := careless(edits, func(id int64, v string, number int64) row { return row{number, min(id-1, 1), v + v} })
	copying := careless(pairs, func(id int64, v string, _ int64) row { return row{id + 1, v} })
	edit := committing(func(tx *table.Transaction) error {
		return tx.Edit(ctx, "merge", editing, []write.Action{{}, {Columns: []string{"v"}}})
	})
	overwrite := committing(func(tx *table.Transaction) error {
		return tx.WriteQuery(ctx, copying, write.Request{Operation: write.Overwrite})
	})
	plain, withKey := create(t, ddl.Definition{Fields: pairs}), keyed(t, spec.Options{"bucket": "1"})
	for _, template := range []*table.Table{plain, withKey} {
		mustPut(t, template, pair(1, "a"), pair(2, "b"))
		mustPut(t, template, pair(3, "c"))
	}
	sweep(t, "edit", plain, faultfs.After, edit, []row{pair(2, "bb"), pair(3, "cc")})
	sweep(t, "overwrite", withKey, faultfs.After, overwrite, []row{pair(2, "a"), pair(3, "b"), pair(4, "c")})
}

func TestEveryFailureOfASpreadCompactionLeavesTheRows(t *testing.T) {
	template := keyed(t, spec.Options{"dynamic-bucket.target-row-num": "1", "write-only": "true"})
	mustPut(t, template, pair(1, "a"), pair(2, "a"))
	mustPut(t, template, pair(1, "b"), pair(2, "b"))
	spreading := func(of *table.Table) error {
		var failure error
		spread := func(ctx context.Context, parts []string) (reports []string, _ error) {
			for _, part := range parts {
				report, err := of.StageCompactionPart(ctx, part)
				reports, failure = append(reports, report), cmp.Or(failure, err)
			}
			return reports, nil
		}
		_, err := of.CompactWith(ctx, compact.Options{Spread: spread})
		if err != nil {
			return cmp.Or(failure, err)
		}
		return nil
	}
	sweep(t, "compact", template, faultfs.After, spreading, rowsOf(t, template))
}

func TestEveryFailureOfCreatingFromRowsLeavesAllOfThemOrNoTable(t *testing.T) {
	rows := []row{pair(1, "a"), pair(2, "b")}
	for _, crashes := range []bool{false, true} {
		for n, finished := 1, false; !finished; n++ {
			root, faulty := t.TempDir(), faultfs.New(storage.Local{})
			if crashes {
				faulty.Crash(faultfs.After, faultfs.Nth(n))
			} else {
				faulty.Fail(faultfs.After, faultfs.Nth(n))
			}
			definition := ddl.Definition{Fields: pairs, Options: spec.Options{"commit.min-retry-wait": "0 ms"}}
			err := withPairs(func(source array.RecordReader) error {
				_, err := catalog.OpenOn(faulty, root, nil).CreateTableFrom(ctx, "db.t", definition, table.Origin{}, source)
				return err
			}, rows...)
			finished = len(faulty.Ops()) < n
			left, openErr := table.Open(ctx, root+"/db.db/t", nil)
			switch {
			case err == nil:
				require.NoError(t, openErr, "operation %d", n)
				require.Equal(t, rows, rowsOf(t, left), "operation %d", n)
			case !crashes || openErr != nil:
				require.ErrorIs(t, openErr, fault.NotFound, "operation %d: %v", n, err)
			case errors.Is(err, fault.CommitStateUnknown):
				require.Contains(t, [][]row{nil, rows}, rowsOf(t, left), "operation %d", n)
			default:
				require.Empty(t, rowsOf(t, left), "operation %d: %v", n, err)
			}
		}
	}
}
