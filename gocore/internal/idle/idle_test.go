package idle

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestThePoolKeepsToItsBoundsAndGivesTheLatestOfAKey(t *testing.T) {
	var closed []string
	note := func(conn string) { closed = append(closed, conn) }
	p := &Pool[byte, string]{Lifetime: time.Hour, Most: 3, MostEach: 2, Close: note}
	for _, conn := range []string{"a1", "a2", "a3", "b1", "c1"} {
		p.Put(conn[0], conn)
	}
	require.Equal(t, []string{"a3", "c1"}, closed)
	conn, _ := p.Take('a')
	require.Equal(t, "a2", conn)
	p.CloseAll('a')
	require.Equal(t, []string{"a3", "c1", "a1"}, closed)
	_, found := p.Take('a')
	require.False(t, found)
	conn, _ = p.Take('b')
	require.Equal(t, "b1", conn)
}

func TestAConnectionExpiresOnceItNeedNotStayOpen(t *testing.T) {
	var asked atomic.Int64
	closed := make(chan int64)
	p := &Pool[int, int]{
		Lifetime: time.Millisecond, MustStayOpen: func(int) bool { return asked.Add(1) < 3 },
		Close: func(int) { closed <- asked.Load() },
	}
	p.Put(1, 1)
	require.EqualValues(t, 3, <-closed)
	_, found := p.Take(1)
	require.False(t, found)
}
