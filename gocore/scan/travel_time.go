package scan

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/spec"
)

type loader = func(context.Context, int64) (*spec.Snapshot, error)

// LastAtOrBefore returns the last of some ascending snapshots that was committed by a time, or nil.
//
// A host with a fast clock dates its snapshots after those that follow them, and a search by halves that meets one
// stops short. So the snapshots after the one that it finds are sampled, and if they are out of order, all are read.
func LastAtOrBefore(
	ctx context.Context, ids []int64, millis int64, load func(context.Context, int64) (*spec.Snapshot, error),
) (found *spec.Snapshot, err error) {
	found, err = searchByHalves(ctx, ids, millis, load)
	if err != nil {
		return nil, err
	}
	later := ids
	if found != nil {
		next, _ := slices.BinarySearch(ids, found.ID+1)
		later = ids[next:]
	}
	ascending, err := timesAscend(ctx, later, load)
	if ascending || err != nil {
		return found, err
	}
	for _, id := range slices.Backward(later) {
		snapshot, err := load(ctx, id)
		switch {
		case errors.Is(err, fault.NotFound):
			// It has expired since the listing, and so have those before it.
			return nil, nil
		case err != nil:
			return nil, err
		case snapshot.TimeMillis <= millis:
			return snapshot, nil
		}
	}
	return found, nil
}

// CurrentAt is LastAtOrBefore for a caller that needs the table as it was at the time. It fails with fault.NotFound if
// the time falls into a gap among the ids.
func CurrentAt(
	ctx context.Context, ids []int64, millis int64, load func(context.Context, int64) (*spec.Snapshot, error),
) (*spec.Snapshot, error) {
	found, err := LastAtOrBefore(ctx, ids, millis, load)
	if found == nil || err != nil {
		return nil, err
	}
	if err := CheckNoGapAfter(ids, found.ID, SpellMillis(millis)); err != nil {
		return nil, err
	}
	return found, nil
}

// CheckNoGapAfter fails with fault.NotFound if a gap follows the snapshot that a search among ascending ids found for
// some point in history. One that is missing may have been the right one.
func CheckNoGapAfter(ids []int64, found int64, point string) error {
	at, isNext := slices.BinarySearch(ids, found+1)
	if isNext || at == len(ids) {
		return nil
	}
	return fault.Missing(fault.Snapshot, strconv.FormatInt(found+1, 10),
		"cannot tell which snapshot was the latest at %s, since those between %d and %d are gone; "+
			"choose a later point, or give a snapshot's id", point, found, ids[at])
}

// timesAscend compares the first of some snapshots, the last, and those at doubling distances between them.
func timesAscend(ctx context.Context, ids []int64, load loader) (bool, error) {
	reached := int64(math.MinInt64)
	for at := 0; at < len(ids); at = max(at+1, min(2*at, len(ids)-1)) {
		snapshot, err := load(ctx, ids[at])
		switch {
		case errors.Is(err, fault.NotFound), errors.Is(err, fault.Corrupt):
			// The search did not need this one, so it must not fail for it.
		case err != nil:
			return false, err
		case snapshot.TimeMillis < reached:
			return false, nil
		default:
			reached = snapshot.TimeMillis
		}
	}
	return true, nil
}
