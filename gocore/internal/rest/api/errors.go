package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/paimon-go/paimon_go/gocore/fault"
)

// Resource is the kind of thing that a server's error is about.
type Resource string

// The kinds that callers tell apart.
const (
	DatabaseResource Resource = "DATABASE"
	SnapshotResource Resource = "SNAPSHOT"
	TagResource      Resource = "TAG"
)

var things = map[Resource]fault.Thing{
	DatabaseResource: fault.Database, "TABLE": fault.Table, "COLUMN": fault.Column, "BRANCH": fault.Branch,
	SnapshotResource: fault.Snapshot, TagResource: fault.Tag,
}

// Error is a call that failed.
type Error struct {
	cause          error
	code           int
	resource       Resource
	mayHaveApplied bool
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Is makes a refused permission fs.ErrPermission.
func (e *Error) Is(target error) bool {
	return target == fs.ErrPermission && e.code == http.StatusForbidden
}

func details(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	return &Error{}
}

// Code returns the server's code for an error, or 0 if it gave no answer.
func Code(err error) int { return details(err).code }

// IsMissing reports whether the server said that there is no such thing.
func IsMissing(err error, resource Resource) bool {
	return Code(err) == http.StatusNotFound && details(err).resource == resource
}

// MayBeUnserved reports whether the server may lack a call altogether: it says so, or answers 404 without naming
// anything that is missing.
func MayBeUnserved(err error) bool {
	_, namesAThing := things[details(err).resource]
	return errors.Is(err, fault.Unsupported) || (Code(err) == http.StatusNotFound && !namesAThing)
}

// MayHaveApplied reports whether the server may have done what a failed call asked, or may yet do it.
func MayHaveApplied(err error) bool { return details(err).mayHaveApplied }

// failure describes an attempt that did not succeed.
func (c *Client) failure(ctx context.Context, call call, outcome attempt) *Error {
	if outcome.err != nil {
		cause := fault.Storage.Errorf("the catalog %s could not %s: %s; check the uri and the network",
			c, call.purpose, c.scrub(outcome.err.Error(), outcome.sent))
		return &Error{cause: cmp.Or(ctx.Err(), cause), mayHaveApplied: outcome.connected}
	}
	var answer struct {
		Message      string
		ResourceType Resource
		ResourceName string
		Code         int
	}
	// A body that is not the protocol's is never shown: a proxy's error page may echo the request.
	_ = json.Unmarshal(outcome.body, &answer)
	code := outcome.status
	if answer.Code >= 400 && answer.Code < 600 {
		code = answer.Code
	}
	text := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	if answer.Message != "" {
		text += ": " + strings.TrimSuffix(answer.Message, ".")
	}
	if id := requestID(outcome.header); id != "" {
		text += " (request " + id + ")"
	}
	text = c.scrub(text+remedy(code, outcome.header), outcome.sent)
	cause := kindOf(code).Errorf("the catalog %s could not %s: %s", c, call.purpose, text)
	if thing, known := things[answer.ResourceType]; known && code == http.StatusNotFound {
		cause = fault.Missing(thing, answer.ResourceName, "%v", cause)
	}
	return &Error{
		cause:          cause,
		code:           code,
		resource:       answer.ResourceType,
		mayHaveApplied: !isRefusal(code) || !isRefusal(outcome.status),
	}
}

// senseless describes a successful answer that cannot be used.
func (c *Client) senseless(call call, why string) error {
	cause := fault.Storage.Errorf("the catalog %s was asked to %s, and its answer is of no use: %s; check the uri",
		c, call.purpose, why)
	return &Error{cause: cause, mayHaveApplied: true}
}

// isRefusal reports whether a code says that the server did nothing.
func isRefusal(code int) bool {
	gaveUp := code == http.StatusRequestTimeout || code == 499
	return (code/100 == 4 && !gaveUp) || code == http.StatusNotImplemented
}

func kindOf(code int) fault.Kind {
	switch code {
	case http.StatusBadRequest:
		return fault.InvalidArgument
	case http.StatusNotFound:
		return fault.NotFound
	case http.StatusConflict:
		return fault.AlreadyExists
	case http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return fault.Unsupported
	default:
		return fault.Storage
	}
}

func remedy(code int, header http.Header) string {
	target, err := url.Parse(header.Get("Location"))
	switch {
	case code == http.StatusUnauthorized:
		return "; check token.provider and its credentials"
	case code == http.StatusForbidden:
		return "; ask the catalog's owner for the permission"
	case code == http.StatusTooManyRequests, code == http.StatusServiceUnavailable:
		return "; try again later"
	case code/100 == 3 && err == nil && target.Host != "":
		return fmt.Sprintf("; it redirects to %s://%s, so put that in the uri if you trust it with your credentials",
			target.Scheme, target.Host)
	case code/100 == 3:
		return "; check the uri"
	default:
		return ""
	}
}

func requestID(header http.Header) string {
	for name := range header {
		if strings.Contains(strings.ToLower(name), "request-id") {
			return header.Get(name)
		}
	}
	return ""
}
