package commit

import (
	"context"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// maxClockSkew is how far ahead of this host's clock a commit's time may be set.
const maxClockSkew = 5 * time.Minute

// commitTime returns the time, in epoch milliseconds, of the snapshot that follows parent, which may be nil.
//
// Java's time travel searches by halves, so the usual small differences between clocks must not make time run
// backwards. But one host with a wrong date must not put every later commit in the future.
func commitTime(parent *spec.Snapshot) int64 {
	now := time.Now().UnixMilli()
	if parent == nil || parent.TimeMillis > now+maxClockSkew.Milliseconds() {
		return now
	}
	return max(now, parent.TimeMillis)
}

// warnOfClock says so if a snapshot was given an earlier time than its parent.
func (c *Committer) warnOfClock(ctx context.Context, parent, snapshot *spec.Snapshot) {
	if parent == nil || parent.TimeMillis <= snapshot.TimeMillis {
		return
	}
	fault.Warn(ctx, "snapshot %d of %s is dated %s, which is in the future by this host's clock, so snapshot %d is "+
		"dated before it; one of the two hosts has a wrong clock, and Java's time travel may miss snapshots until "+
		"snapshot %[1]d has expired",
		parent.ID, c.store, time.UnixMilli(parent.TimeMillis).UTC().Format(time.RFC3339), snapshot.ID)
}
