package rowqueue

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paimon-go/paimon_go/gocore/column"
)

func TestAQueueGivesWhatRangesGive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func() int64 { return random.Int64N(1 << random.IntN(40)) }
	for range 200 {
		var q Queue
		var want column.Ranges
		for end, left := int64(0), random.IntN(30); left > 0; left-- {
			start := end + size()
			end = start + size()
			q.Push(start, end)
			want = want.Add(start, end)
		}
		for len(want) > 0 {
			require.Equal(t, want, q.Ranges())
			require.Equal(t, want.Count(), q.Count())
			require.Equal(t, want[0].Start, q.Next())
			n, end := size(), q.Next()+size()
			before := want.Intersect(column.Span(0, end)).Count()
			require.ElementsMatch(t, want.Cut(min(n, before)), q.CutBefore(nil, n, end))
			require.ElementsMatch(t, want.Cut(n), q.Cut(nil, n))
		}
		require.True(t, q.IsEmpty())
	}
}

func TestAShortStretchTakesTwoBytes(t *testing.T) {
	var q Queue
	for start := int64(0); start <= 10_000; start += 10 {
		q.Push(start+1, start+10)
	}
	require.Len(t, q.rest, 2000)
}
