package storage

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
)

// failure says what an error of the SDK means, and removes its cause where it can. It returns nil for nil.
func (a *s3Attempt) failure(err error) error {
	if err == nil {
		return nil
	}
	status, code := statusOf(err), codeOf(err)
	f := &objectstore.Failure{Reason: a.reasonFor(err), Status: status, Code: code, Remedy: remedyFor(status, code)}
	if missing, ok := errors.AsType[credentialsError](err); ok {
		f.Err, f.Unsent = missing, true
	} else if status != 0 || code == "" {
		f.Err = err
	}
	return f
}

func (a *s3Attempt) reasonFor(err error) objectstore.Reason {
	if isTransient(err) {
		return objectstore.Transient
	}
	if region := a.regionNamedBy(err); region != "" {
		a.client.regions.Store(a.bucket, region)
		return objectstore.Corrected
	}
	switch code := codeOf(err); {
	case mayBeAboutCredentials(err) && clocksDiffer(err):
		// The SDK has taken the store's time from the answer, and signs with that from here on.
		return objectstore.ClockSet
	case mayBeAboutCredentials(err):
		return objectstore.BadCredentials
	case code == "NoSuchBucket":
		return objectstore.NoBucket
	case code == "NoSuchUpload":
		return objectstore.NoUpload
	case isNotImplemented(err):
		return objectstore.NotImplemented
	default:
		return objectstore.Refusal(statusOf(err), code).Reason
	}
}

// responseOf returns the answer behind an error, or nil if there was none.
func responseOf(err error) *smithyhttp.Response {
	failure, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || failure.Response == nil || failure.Response.Response == nil {
		return nil
	}
	return failure.Response
}

// statusOf returns the HTTP status behind an error, or 0 if there was no answer.
func statusOf(err error) int {
	if response := responseOf(err); response != nil {
		return response.StatusCode
	}
	return 0
}

// codeOf returns the store's name for an error, such as NoSuchKey, or "".
func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// isNotImplemented also goes by the code, which some stores send with the status 400.
func isNotImplemented(err error) bool {
	return statusOf(err) == http.StatusNotImplemented || codeOf(err) == "NotImplemented"
}

func isTransient(err error) bool {
	// S3 passes on the throttling of its key service, with the status 400.
	code := strings.TrimPrefix(codeOf(err), "KMS.")
	if _, throttled := awsretry.DefaultThrottleErrorCodes[code]; throttled {
		return true
	}
	switch code {
	case "InternalError", "ServiceUnavailable", "RequestTimeout", "BadDigest", "IncompleteBody", "OperationAborted":
		return true
	}
	switch status := statusOf(err); status {
	case 0:
		return errors.Is(err, io.EOF) || objectstore.IsTimeout(err) ||
			awsretry.RetryableConnectionError{}.IsErrorRetryable(err) == aws.TrueTernary
	case http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return status >= http.StatusInternalServerError && !isNotImplemented(err)
	}
}

var remedies = map[int]string{
	http.StatusMovedPermanently: "check s3.region and s3.endpoint",
	http.StatusBadRequest:       "check s3.region, s3.endpoint and the credentials",
	http.StatusUnauthorized:     "check the credentials",
	http.StatusForbidden:        "check the credentials and their permissions",
}

func remedyFor(status int, code string) string {
	switch code {
	case "ExpiredToken", "TokenRefreshRequired":
		return "renew the credentials"
	case "RequestTimeTooSkewed":
		return "set this machine's clock"
	default:
		return remedies[status]
	}
}

var regionName = regexp.MustCompile(`^[a-z0-9-]{1,32}$`)

// regionNamedBy returns the bucket's region if a refusal names it, and it is not the one that was tried.
func (a *s3Attempt) regionNamedBy(err error) string {
	if status := statusOf(err); status != http.StatusMovedPermanently && status != http.StatusBadRequest {
		return ""
	}
	region := responseOf(err).Header.Get("X-Amz-Bucket-Region")
	if !regionName.MatchString(region) || region == a.region {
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
