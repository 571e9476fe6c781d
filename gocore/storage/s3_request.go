package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

const (
	longestNap = 5 * time.Second
	// maxTimeouts is lower than the limit on attempts, because each has already waited long.
	maxTimeouts = 3
)

// request is one attempt at a call on one object or prefix.
type request struct {
	client      *s3Client
	bucket, key *string
	// attempt counts from 1.
	attempt int
	// region is the one that the attempt was signed for.
	region string
}

// inRegion is an option for every call.
func (r *request) inRegion(o *s3.Options) {
	if region, ok := r.client.regions.Load(*r.bucket); ok {
		o.Region = region.(string)
	}
	r.region = o.Region
}

// withMD5 lets the store verify a request's body.
func withMD5(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, smithyhttp.AddContentChecksumMiddleware)
}

func splitS3(path string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, "s3://"), "/")
	return bucket, key
}

// do makes a call until it succeeds, fails for good or has used up its attempts. An error that call has
// classified is final. action completes the words "cannot".
func (s *s3FS) do(ctx context.Context, action, path string, call func(*request) error) error {
	bucket, key := splitS3(path)
	if bucket == "" {
		return fault.InvalidArgument.Errorf("%s names no bucket; write s3://bucket/path", path)
	}
	client, err := s.connect(ctx)
	if err != nil {
		return err
	}
	r := &request{client: client, bucket: &bucket, key: &key, attempt: 1}
	for timeouts := 0; ; r.attempt++ {
		if err = ctx.Err(); err == nil {
			err = call(r)
		}
		switch kind := fault.KindOf(err); {
		case err == nil, kind != fault.Internal && kind != fault.Cancelled:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case r.learnRegion(err) && r.attempt <= s.attempts:
			continue
		case isTimeout(err):
			timeouts++
		}
		if !isTransient(err) || r.attempt >= s.attempts || timeouts == maxTimeouts {
			return describeFailure(action, path, err, r.attempt)
		}
		s.nap(ctx, r.attempt)
	}
}

// nap doubles with each attempt, and varies so that clients that failed together do not return together.
func (s *s3FS) nap(ctx context.Context, attempt int) {
	longest := min(s.firstNap<<min(attempt-1, 10), max(longestNap, s.firstNap))
	// If ctx ends, the next attempt says so.
	_ = parallel.Sleep(ctx, longest/2+rand.N(longest/2))
}

var regionName = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)

// learnRegion reports whether a refusal names the bucket's region, and it is not the one that was tried.
func (r *request) learnRegion(err error) bool {
	status := statusOf(err)
	if status != http.StatusMovedPermanently && status != http.StatusBadRequest {
		return false
	}
	response, _ := errors.AsType[*smithyhttp.ResponseError](err)
	region := response.Response.Header.Get("X-Amz-Bucket-Region")
	if !regionName.MatchString(region) || region == r.region {
		return false
	}
	r.client.regions.Store(*r.bucket, region)
	return true
}

// statusOf returns the HTTP status behind an error, or 0 if there was no answer.
func statusOf(err error) int {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil &&
		response.Response.Response != nil {
		return response.HTTPStatusCode()
	}
	return 0
}

var plainCode = regexp.MustCompile(`^[A-Za-z.]{1,64}$`)

// codeOf returns the store's name for an error, such as NoSuchKey, or "".
func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && plainCode.MatchString(refusal.ErrorCode()) {
		return refusal.ErrorCode()
	}
	return ""
}

func isTimeout(err error) bool {
	var timeout interface{ Timeout() bool }
	return errors.As(err, &timeout) && timeout.Timeout()
}

// errBrokenOff marks an answer that started well and did not end so.
var errBrokenOff = errors.New("the answer broke off")

func isTransient(err error) bool {
	switch codeOf(err) {
	case "InternalError", "ServiceUnavailable", "SlowDown", "RequestTimeout", "BadDigest", "OperationAborted":
		return true
	}
	switch status := statusOf(err); status {
	case 0:
		return errors.Is(err, errBrokenOff) || errors.Is(err, io.EOF) || isTimeout(err) ||
			retry.RetryableConnectionError{}.IsErrorRetryable(err) == aws.TrueTernary
	case http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	}
}

var remedies = map[int]string{
	http.StatusMovedPermanently: "; check s3.region and s3.endpoint",
	http.StatusBadRequest:       "; check s3.region, s3.endpoint and the credentials",
	http.StatusUnauthorized:     "; check the credentials",
	http.StatusForbidden:        "; check the credentials and their permissions",
}

// describeFailure gives a store's status and code and never its message, in which some repeat the request's keys.
func describeFailure(action, path string, err error, attempts int) error {
	status, code := statusOf(err), codeOf(err)
	switch {
	case code == "NoSuchBucket":
		return fault.NotFound.Errorf("cannot %s %s: its bucket does not exist", action, path)
	case status == http.StatusNotFound && (action == "read" || action == "find"):
		return fault.NotFound.Errorf("cannot %s %s: it does not exist", action, path)
	case status == http.StatusPreconditionFailed:
		return fault.AlreadyExists.Errorf("%s already exists", path)
	}
	var cause string
	if missing, ok := errors.AsType[credentialsError](err); ok {
		cause = missing.Error()
	} else if sending, ok := errors.AsType[*url.Error](err); ok {
		cause = sending.Err.Error() + "; check s3.endpoint and the network"
	} else if status != 0 {
		cause = strings.TrimSpace(fmt.Sprintf("the store answered %d %s", status, code)) + remedies[status]
	} else if code != "" {
		cause = "the store answered " + code
	} else {
		cause = err.Error()
	}
	if attempts > 1 {
		cause += fmt.Sprintf(" (tried %d times)", attempts)
	}
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return fault.Storage.Errorf("cannot %s %s: %w", action, path, forbiddenError(cause))
	}
	return fault.Storage.Errorf("cannot %s %s: %s", action, path, cause)
}

// forbiddenError is a store's refusal. Like a disk's, it is fs.ErrPermission.
type forbiddenError string

func (e forbiddenError) Error() string { return string(e) }
func (forbiddenError) Unwrap() error   { return fs.ErrPermission }
