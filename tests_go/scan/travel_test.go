package scan_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/scan"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Snapshot n is committed at the time 10n, but some stretch of them by a host whose clock is fast.
func TestTimeTravelLooksPastAFastClock(t *testing.T) {
	const count, year = 40, 1_000_000
	var ids []int64
	for id := range int64(count) {
		ids = append(ids, id+1)
	}
	for _, fast := range []struct{ length, by int64 }{{0, 0}, {1, 35}, {1, year}, {7, year}, {30, year}} {
		for first := int64(1); first+fast.length <= count; first++ {
			timeOf := func(id int64) int64 {
				if id >= first && id < first+fast.length {
					return 10*id + fast.by
				}
				return 10 * id
			}
			for millis := int64(5); millis < 10*count+10; millis += 10 {
				var want, got, reads int64
				for _, id := range ids {
					if timeOf(id) <= millis {
						want = id
					}
				}
				load := func(_ context.Context, id int64) (*spec.Snapshot, error) {
					reads++
					return &spec.Snapshot{ID: id, TimeMillis: timeOf(id)}, nil
				}
				found, err := scan.LastAtOrBefore(t.Context(), ids, millis, load)
				require.NoError(t, err)
				if found != nil {
					got = found.ID
				}
				require.Equal(t, want, got, "at %d, with %v from snapshot %d", millis, fast, first)
				require.True(t, fast.length > 0 || reads <= 14, "%d reads", reads)
			}
		}
	}
}
