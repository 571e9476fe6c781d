package scan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/meta"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

// Travel returns the snapshot at a point in the table's history. An open bound gives the latest, or nil
// if there is none yet.
func Travel(ctx context.Context, store *meta.Store, at Bound) (*spec.Snapshot, error) {
	switch {
	case at.IsOpen():
		return store.LatestToRead(ctx)
	case at.Tag != nil:
		tag, err := store.Tag(ctx, *at.Tag)
		if err != nil {
			return nil, err
		}
		return tag.Snapshot, nil
	}
	if at.Snapshot != nil {
		snapshot, err := store.Snapshot(ctx, *at.Snapshot)
		if !errors.Is(err, fault.NotFound) {
			return snapshot, err
		}
	}
	ids, err := store.IDs(ctx, meta.Snapshots)
	if err != nil {
		return nil, err
	}
	var found *spec.Snapshot
	var wanted string
	switch {
	case at.Snapshot != nil:
		wanted = fmt.Sprint(*at.Snapshot)
	case at.TimestampMillis != nil:
		wanted = "at or before " + SpellMillis(*at.TimestampMillis)
		found, err = CurrentAt(ctx, ids, *at.TimestampMillis, store.Snapshot)
	default:
		wanted = fmt.Sprintf("whose watermark has reached %d", *at.Watermark)
		found, err = firstAtWatermark(ctx, store, ids, *at.Watermark)
	}
	if found == nil && err == nil {
		name := ""
		if at.Snapshot != nil {
			name = strconv.FormatInt(*at.Snapshot, 10)
		}
		err = fault.Missing(fault.Snapshot, name, "%s has no snapshot %s; %s", store, wanted, SpellKept(ids))
	}
	return found, err
}

// SpellMillis writes an instant for a message.
func SpellMillis(millis int64) string {
	return fmt.Sprintf("%s (%d)", time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000Z"), millis)
}

// SpellKept says, for a message, which of the ascending snapshot ids are left.
func SpellKept(ids []int64) string {
	if len(ids) == 0 {
		return "it has no snapshots yet"
	}
	earliest, latest := ids[0], ids[len(ids)-1]
	kept := fmt.Sprintf("the earliest snapshot left is %d and the latest is %d", earliest, latest)
	if int64(len(ids)) <= latest-earliest {
		kept += ", but some between them are gone"
	}
	return kept
}

// searchByHalves is LastAtOrBefore for snapshots whose times ascend too.
func searchByHalves(ctx context.Context, ids []int64, millis int64, load loader) (found *spec.Snapshot, err error) {
	for len(ids) > 0 {
		middle := len(ids) / 2
		snapshot, err := load(ctx, ids[middle])
		switch {
		case errors.Is(err, fault.NotFound):
			// It has expired since the listing, and so have those before it.
			found, ids = nil, ids[middle+1:]
		case err != nil:
			return nil, err
		case snapshot.TimeMillis <= millis:
			found, ids = snapshot, ids[middle+1:]
		default:
			ids = ids[:middle]
		}
	}
	return found, nil
}

// firstAtWatermark goes one by one, because any snapshot may lack a watermark.
func firstAtWatermark(ctx context.Context, store *meta.Store, ids []int64, watermark int64) (*spec.Snapshot, error) {
	for _, id := range ids {
		snapshot, err := store.Snapshot(ctx, id)
		if err != nil {
			return nil, err
		}
		if reached := snapshot.Watermark; reached != nil && *reached != math.MinInt64 && *reached >= watermark {
			return snapshot, nil
		}
	}
	return nil, nil
}
