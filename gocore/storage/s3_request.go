package storage

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
)

// request is a call on one object or prefix, through all its attempts.
type request struct {
	// client is the one for the current attempt. It changes when credentials are renewed.
	client      *s3Client
	bucket, key *string
	// attempt counts from 1.
	attempt int
	// region is the one that the attempt was signed for.
	region string
	// clockSetOn is the client that last corrected its clock for this call.
	clockSetOn *s3Client
	renewals   int
}

// maxRenewals is above 1 because the credentials that another request fetched may have run out as well.
const maxRenewals = 2

// inRegion is an option for every call.
func (r *request) inRegion(o *s3.Options) {
	if region, ok := r.client.regions.Load(*r.bucket); ok {
		o.Region = region.(string)
	}
	r.region = o.Region
}

func splitS3(path string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, "s3://"), "/")
	return bucket, key
}

// do makes a call until it succeeds, fails for good or has used up its attempts. An error that call has
// classified is final. action completes the words "cannot".
func (s *s3FS) do(ctx context.Context, action, path string, call func(*request) error) error {
	if err := CheckHost(path); err != nil {
		return err
	}
	bucket, key := splitS3(path)
	r := &request{bucket: &bucket, key: &key}
	attempts, err := s.retries.Do(ctx, func() (retry.Verdict, error) {
		client, err := s.connect(ctx)
		if err != nil {
			return retry.Stop, err
		}
		r.client = client
		r.attempt++
		return s.judge(ctx, r, call(r))
	})
	switch {
	case err == nil, isClassified(err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return describeFailure(action, path, err, attempts)
	}
}

func isClassified(err error) bool {
	kind := fault.KindOf(err)
	return kind != fault.Internal && kind != fault.Cancelled
}

// judge says whether an attempt is worth repeating, and removes the cause of its failure where it can.
func (s *s3FS) judge(ctx context.Context, r *request, err error) (retry.Verdict, error) {
	switch {
	case err == nil, isClassified(err), ctx.Err() != nil:
		return retry.Stop, err
	case isTransient(err) && isTimeout(err):
		return retry.TimedOut, err
	case isTransient(err):
		return retry.Transient, err
	}
	if region := r.regionNamedBy(err); region != "" {
		r.client.regions.Store(*r.bucket, region)
		return retry.Corrected, err
	}
	if !mayBeAboutCredentials(err) {
		return retry.Stop, err
	}
	if clocksDiffer(err) && r.clockSetOn != r.client {
		// The SDK has taken the store's time from the answer, and signs with that from here on.
		r.clockSetOn = r.client
		return retry.Corrected, err
	}
	if r.renewals == maxRenewals {
		return retry.Stop, err
	}
	r.renewals++
	renewed, renewErr := s.renew(ctx, r.client)
	switch {
	case renewErr != nil:
		return retry.Stop, renewErr
	case renewed:
		return retry.Corrected, err
	default:
		return retry.Stop, err
	}
}

var regionName = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)

// regionNamedBy returns the bucket's region if a refusal names it, and it is not the one that was tried.
func (r *request) regionNamedBy(err error) string {
	if status := statusOf(err); status != http.StatusMovedPermanently && status != http.StatusBadRequest {
		return ""
	}
	region := responseOf(err).Header.Get("X-Amz-Bucket-Region")
	if !regionName.MatchString(region) || region == r.region {
		return ""
	}
	return region
}

// mayBeAboutCredentials goes mostly by the status: stores differ in their codes, and the answer to a HEAD has none
// but the status in words.
func mayBeAboutCredentials(err error) bool {
	if _, ok := errors.AsType[credentialsError](err); ok {
		return true
	}
	switch code := codeOf(err); statusOf(err) {
	case http.StatusUnauthorized, http.StatusForbidden:
		return true
	case http.StatusBadRequest:
		return code == "BadRequest" || strings.Contains(code, "Token") || strings.Contains(code, "Expired")
	default:
		return false
	}
}

// clocksDiffer reports whether an answer's date is so far from our time that a store may refuse a signature for it.
func clocksDiffer(err error) bool {
	const tolerated = 4 * time.Minute
	response := responseOf(err)
	if response == nil {
		return false
	}
	date, parseErr := http.ParseTime(response.Header.Get("Date"))
	return codeOf(err) == "RequestTimeTooSkewed" || (parseErr == nil && time.Since(date).Abs() > tolerated)
}
