package changes_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/ddl"
	"github.com/paimon-go/paimon_go/gocore/spec"
	"github.com/paimon-go/paimon_go/gocore/types"
)

// Every commit changes every key and nothing is compacted, so the time for each commit shows what is not linear.
func BenchmarkHotKeys(b *testing.B) {
	const keys = 200
	fields := []types.Field{pairs[0], {Name: "n", Type: types.Of(types.BigInt)}}
	for name, engine := range map[string]spec.Options{
		"deduplicate": options(), "sum": options("merge-engine", "aggregation", "fields.n.aggregate-function", "sum"),
	} {
		of := create(b, ddl.Definition{Fields: fields, PrimaryKeys: []string{"id"}, Options: engine})
		player, rows := newForeign(b, of), make([]row, keys)
		for commit := range int64(1000) {
			for id := range int64(keys) {
				rows[id] = row{id, 1 + commit, commit*keys + id, int64(types.Insert)}
			}
			player.add(targetOfOnlyBucket(), rows)
			player.commit(spec.Append)
		}
		for _, commits := range []int64{100, 1000} {
			b.Run(fmt.Sprint(name, "/", commits), func(b *testing.B) {
				for b.Loop() {
					stream := must(must(of.AuditLog(ctx, between(0, commits, "exact"))).Stream(ctx))
					require.NoError(b, column.Drain(stream, func(*column.Batch) error { return nil }))
				}
			})
		}
	}
}
