package storage

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsretry "github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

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

// isNotImplemented also goes by the code, which some stores send with the status 400.
func isNotImplemented(err error) bool {
	return statusOf(err) == http.StatusNotImplemented || codeOf(err) == "NotImplemented"
}

// errBrokenOff marks an answer that started well and did not end so.
var errBrokenOff = errors.New("the answer broke off")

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
		return errors.Is(err, errBrokenOff) || errors.Is(err, io.EOF) || isTimeout(err) ||
			awsretry.RetryableConnectionError{}.IsErrorRetryable(err) == aws.TrueTernary
	case http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return status >= http.StatusInternalServerError && !isNotImplemented(err)
	}
}

// hadNoEffect reports whether a failed attempt certainly changed nothing: the store refused it, or it never left.
// A server's error, a time-out and a dropped connection prove nothing.
func hadNoEffect(err error) bool {
	if status := statusOf(err); status != 0 {
		// A gateway may send these two of its own accord, after it passed the request on.
		const clientClosedRequest = 499
		gaveUp := status == http.StatusRequestTimeout || status == clientClosedRequest
		return (status >= http.StatusMultipleChoices && status < http.StatusInternalServerError && !gaveUp) ||
			status == http.StatusNotImplemented
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op == "dial" || network.Op == "proxyconnect"
	}
	_, unsigned := errors.AsType[credentialsError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return unsigned || untrusted
}

var remedies = map[int]string{
	http.StatusMovedPermanently: "; check s3.region and s3.endpoint",
	http.StatusBadRequest:       "; check s3.region, s3.endpoint and the credentials",
	http.StatusUnauthorized:     "; check the credentials",
	http.StatusForbidden:        "; check the credentials and their permissions",
}

func remedyFor(status int, code string) string {
	switch code {
	case "ExpiredToken", "TokenRefreshRequired":
		return "; renew the credentials"
	case "RequestTimeTooSkewed":
		return "; set this machine's clock"
	default:
		return remedies[status]
	}
}

// describeFailure gives a store's status and code and never its message, in which some repeat the request's keys.
func describeFailure(action, path string, err error, attempts int) error {
	status, code := statusOf(err), codeOf(err)
	switch {
	case code == "NoSuchBucket":
		return fault.Missing(fault.Bucket, path, "cannot %s %s: its bucket does not exist", action, path)
	case status == http.StatusNotFound && (action == "read" || action == "find"):
		return fault.Missing(fault.File, path, "cannot %s %s: it does not exist", action, path)
	case status == http.StatusPreconditionFailed:
		return fault.AlreadyExists.Errorf("%s already exists", path)
	}
	var cause string
	if missing, ok := errors.AsType[credentialsError](err); ok {
		cause = missing.Error()
	} else if sending, ok := errors.AsType[*url.Error](err); ok {
		cause = sending.Err.Error() + "; check s3.endpoint and the network"
	} else if status != 0 {
		cause = strings.TrimSpace(fmt.Sprintf("the store answered %d %s", status, code)) + remedyFor(status, code)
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
