package scan_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/storage"
)

func TestAPromptScanGivesAMatchWithoutLookingForMore(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	source := &scan.Source{
		Store: &meta.Store{FS: storage.Local{}}, Tuning: scan.Tuning{Threads: 1, BatchRows: 1024, MemoryBudget: 1 << 20},
	}
	oneRowThenAnEndlessSearch := func(ctx context.Context, _ *scan.Split) (column.Stream, error) {
		return column.Chain(2, func(i int) (column.Stream, error) {
			if i == 0 {
				return column.StreamOf(&column.Batch{Rows: 1}), nil
			}
			<-ctx.Done()
			return nil, ctx.Err()
		}), nil
	}
	stream := source.Execute(ctx, []*scan.Split{{}}, oneRowThenAnEndlessSearch, scan.Prompt)
	defer stream.Close()
	batch, err := stream.Next()
	require.NoError(t, err)
	require.Equal(t, 1, batch.Rows)
}
