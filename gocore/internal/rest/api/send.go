package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/rest/auth"
	"github.com/paimon-go/paimon_go/gocore/parallel"
)

const (
	maxRetries     = 5
	maxRedirects   = 5
	maxAnswerBytes = 64 << 20
	connectTimeout = 30 * time.Second
)

var (
	errTooLong = fmt.Errorf("its answer is longer than %d MiB", maxAnswerBytes>>20)
	errTooSlow = errors.New("it did not answer in time")

	headerName  = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	headerValue = regexp.MustCompile(`^[\t[:^cntrl:]]*$`)
)

// httpClient is shared, so that catalogs and tables that are opened again reuse connections.
var httpClient = &http.Client{
	Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     30 * time.Second,
		MaxIdleConnsPerHost: 16,
		ForceAttemptHTTP2:   true,
	},
	CheckRedirect: checkRedirect,
}

// checkRedirect keeps credentials on the server that they are for. It also stops where a change would be sent on as a
// GET, whose success would pass for the change's.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	sameServer := next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host
	if !sameServer || next.Method != first.Method || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// call is one request.
type call struct {
	method string
	// action is the call's name in DLF's OpenAPI, if it has one.
	action string
	path   string
	// purpose follows "could not" in an error.
	purpose string
	query   map[string]string
	body    any
	// reads marks a call that changes nothing.
	reads bool
}

func get(action, path, purpose string) call {
	return call{method: http.MethodGet, action: action, path: path, purpose: purpose, reads: true}
}

func post(action, path, purpose string, body any) call {
	return call{method: http.MethodPost, action: action, path: path, purpose: purpose, body: body}
}

func remove(action, path, purpose string) call {
	return call{method: http.MethodDelete, action: action, path: path, purpose: purpose}
}

// attempt is what came of sending a call once.
type attempt struct {
	// sent holds the request's headers.
	sent http.Header
	// connected says that the request may have reached the server.
	connected bool
	// err says why there is no whole answer.
	err    error
	status int
	header http.Header
	body   []byte
}

// do sends a call, and decodes its answer into result unless that is nil.
func (c *Client) do(ctx context.Context, call call, result any) error {
	_, err := c.doCounting(ctx, call, result)
	return err
}

// doCounting is do that also reports whether the call was sent more than once.
func (c *Client) doCounting(ctx context.Context, call call, result any) (repeated bool, err error) {
	for retries := 0; ; retries++ {
		repeated = retries > 0
		request, err := c.newRequest(ctx, call)
		if err != nil {
			return repeated, &Error{cause: err, mayHaveApplied: repeated}
		}
		outcome := c.send(request)
		if outcome.err == nil && outcome.status/100 == 2 {
			return repeated, c.decode(call, outcome.body, result)
		}
		if outcome.status == http.StatusUnauthorized {
			c.auth.Rejected()
		}
		failure := c.failure(ctx, call, outcome)
		failure.mayHaveApplied = failure.mayHaveApplied || repeated
		wait, worthwhile := c.retryWait(call, outcome, retries)
		if !worthwhile || retries == maxRetries {
			return repeated, failure
		}
		if err := parallel.Sleep(ctx, wait); err != nil {
			return repeated, &Error{cause: err, mayHaveApplied: failure.mayHaveApplied}
		}
	}
}

// newRequest signs each attempt anew, since a signature holds the time and may be used only once.
func (c *Client) newRequest(ctx context.Context, call call) (*http.Request, error) {
	var body []byte
	headers := c.headers.Clone()
	if call.body != nil {
		encoded, err := json.Marshal(call.body)
		if err != nil {
			return nil, err
		}
		body = encoded
		headers.Set("Content-Type", "application/json")
	}
	proof, err := c.auth.Headers(ctx, auth.Request{
		Method: call.method, Host: c.server.Host, Path: call.path, Query: call.query, Body: body, Action: call.action,
	})
	if err != nil {
		return nil, err
	}
	for name, value := range proof {
		headers.Set(name, value)
	}
	for name := range headers {
		if !headerName.MatchString(name) || !headerValue.MatchString(headers.Get(name)) {
			return nil, fault.InvalidArgument.Errorf("the header %q cannot be sent: its name is not valid, or its value "+
				"holds a line break or a control character; check the options token and header.*", name)
		}
	}
	address := c.server.String() + call.path
	if len(call.query) > 0 {
		address += "?" + auth.QueryString(call.query, auth.PercentEncode)
	}
	request, err := http.NewRequestWithContext(ctx, call.method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = headers
	request.Host = cmp.Or(headers.Get("Host"), request.Host)
	return request, nil
}

func (c *Client) send(request *http.Request) attempt {
	ctx, cancel := context.WithTimeoutCause(request.Context(), c.patience.Answer, errTooSlow)
	defer cancel()
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := httpClient.Do(request.WithContext(httptrace.WithClientTrace(ctx, trace)))
	outcome := attempt{sent: request.Header, connected: connected.Load(), err: err}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		outcome.err = wrapped.Err
	}
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		outcome.status, outcome.header = response.StatusCode, response.Header
		outcome.body, outcome.err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	}
	if len(outcome.body) > maxAnswerBytes {
		outcome.err = errTooLong
	}
	if outcome.err != nil && ctx.Err() != nil {
		outcome.err = context.Cause(ctx)
	}
	return outcome
}

// retryWait follows Java. Any call is repeated for a busy server. After a broken connection only one that changes
// nothing is, and none after a time-out, a refused connection or a TLS error.
func (c *Client) retryWait(call call, outcome attempt, retries int) (wait time.Duration, worthwhile bool) {
	backOff := c.patience.FirstRetry << retries
	backOff += rand.N(backOff/10 + 1)
	if outcome.err != nil {
		_, isTLS := errors.AsType[tls.RecordHeaderError](outcome.err)
		hopeless := isTLS || errors.Is(outcome.err, errTooSlow) || errors.Is(outcome.err, errTooLong)
		return backOff / 50, call.reads && outcome.connected && !hopeless
	}
	if outcome.status != http.StatusTooManyRequests && outcome.status != http.StatusServiceUnavailable {
		return 0, false
	}
	if asked := retryAfter(outcome.header); asked > 0 {
		return asked, asked <= c.patience.Answer
	}
	return backOff, true
}

// retryAfter reads a number of seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// decode never quotes the answer, which may hold storage keys.
func (c *Client) decode(call call, body []byte, result any) error {
	if result == nil && len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	if result == nil {
		// A login page in place of the catalog's answer is no success.
		result = new(any)
	}
	err := json.Unmarshal(body, result)
	if err == nil {
		return nil
	}
	if fault.KindOf(err) == fault.Unsupported {
		return err
	}
	return c.senseless(call, "it is not the JSON of a Paimon catalog")
}
