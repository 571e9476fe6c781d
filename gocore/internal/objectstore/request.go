package objectstore

import (
	"context"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
)

// Store makes requests to one vendor's buckets. Its paths are scheme://bucket/name. It is safe for concurrent use.
type Store struct {
	vendor Vendor
	// trials has the buckets that were tried for conditions. trying guards it.
	trials map[string]trial
	trying chan struct{}
}

// New makes no request.
func New(vendor Vendor) *Store {
	return &Store{vendor: vendor, trials: map[string]trial{}, trying: make(chan struct{}, 1)}
}

// KeyOf splits a path.
func KeyOf(path string) Key {
	_, rest, _ := strings.Cut(path, "://")
	bucket, name, _ := strings.Cut(rest, "/")
	return Key{Bucket: bucket, Name: name}
}

// bucketURL returns the part of a path up to and including its bucket.
func bucketURL(path string) string {
	scheme, _, _ := strings.Cut(path, "://")
	return scheme + "://" + KeyOf(path).Bucket
}

// request is a call on one object or prefix, through all its attempts.
type request struct {
	Key
	// client is the one for the current attempt. It changes when credentials are renewed.
	client Client
	// attempt counts from 1.
	attempt  int
	renewals int
	// clockSet says that the clock was corrected since the last renewal.
	clockSet bool
}

// maxRenewals is above 1 because the credentials that another request fetched may have run out as well.
const maxRenewals = 2

// do makes a call until it succeeds, fails for good or has used up its attempts. An error that call has
// classified is final. action completes the words "cannot".
func (s *Store) do(ctx context.Context, action, path string, call func(*request) error) error {
	r := &request{Key: KeyOf(path)}
	if r.Bucket == "" {
		return fault.InvalidArgument.Errorf("%s names no bucket; write %sbucket/path", path, bucketURL(path))
	}
	attempts, err := s.vendor.Retries.Do(ctx, func() (retry.Verdict, error) {
		client, err := s.vendor.Connect(ctx, r.Bucket)
		if err != nil {
			return retry.Stop, err
		}
		r.client = client
		r.attempt++
		return r.judge(ctx, call(r))
	})
	switch {
	case err == nil, isClassified(err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return s.describe(action, path, failureOf(err), attempts)
	}
}

func isClassified(err error) bool {
	kind := fault.KindOf(err)
	return kind != fault.Internal && kind != fault.Cancelled
}

// judge says whether an attempt is worth repeating, and removes the cause of its failure where it can.
func (r *request) judge(ctx context.Context, err error) (retry.Verdict, error) {
	if err == nil || isClassified(err) || ctx.Err() != nil {
		return retry.Stop, err
	}
	switch reason := ReasonOf(err); {
	case reason == Transient && IsTimeout(err):
		return retry.TimedOut, err
	case reason == Transient:
		return retry.Transient, err
	case reason == Corrected:
		return retry.Corrected, err
	case reason == ClockSet && !r.clockSet:
		r.clockSet = true
		return retry.Corrected, err
	case reason == ClockSet, reason == BadCredentials:
		return r.renew(ctx, err)
	default:
		return retry.Stop, err
	}
}

func (r *request) renew(ctx context.Context, refusal error) (retry.Verdict, error) {
	if r.renewals == maxRenewals {
		return retry.Stop, refusal
	}
	r.renewals++
	r.clockSet = false
	renewed, err := r.client.Renew(ctx)
	switch {
	case err != nil:
		return retry.Stop, err
	case renewed:
		return retry.Corrected, refusal
	default:
		return retry.Stop, refusal
	}
}
