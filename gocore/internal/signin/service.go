package signin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/objectstore"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
)

// Patience bounds one request for a token.
const Patience = 30 * time.Second

// These are fixed, since one login serves stores with all kinds of settings.
var (
	tuning  = objectstore.Tuning{Connections: 4, ConnectTimeout: 5 * time.Second, Silence: Patience}
	retries = retry.Policy{Attempts: 5, FirstWait: 200 * time.Millisecond}
)

// ErrNothingAsked is the failure of a login that was wrong in itself.
var ErrNothingAsked = errors.New("it failed before any request")

// Service issues tokens. The zero value is one on the network.
type Service struct {
	// OnMachine marks the machine's own, which no proxy can reach.
	OnMachine bool
	// IsGuess says that the machine may have none. Nothing then answers at its address, which is found out quickly.
	IsGuess bool
}

func (s Service) transport() http.RoundTripper {
	if !s.OnMachine {
		return tuning.HTTPClient().Transport
	}
	dialer := &net.Dialer{Timeout: tuning.ConnectTimeout}
	if s.IsGuess {
		dialer.Timeout = time.Second
	}
	return &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
}

// Ask repeats a login while its failure may pass.
//
// The errors of login are never shown: those of the oauth2 library quote answers. The client that it is given keeps
// its own account of what went wrong.
func (s Service) Ask(ctx context.Context, login func(*http.Client) (Token, error)) (token Token, _ error) {
	_, err := retries.Do(ctx, func() (_ retry.Verdict, err error) {
		e := &exchange{ctx: ctx, base: s.transport(), failure: ErrNothingAsked}
		token, err = login(&http.Client{Transport: e})
		switch {
		case err == nil && IsToken(token.Value):
			return retry.Stop, nil
		case e.unanswered && !s.IsGuess:
			return retry.TimedOut, e.failure
		// Azure's machines answer 410 while their service is being updated.
		case e.status == http.StatusTooManyRequests, e.status == http.StatusGone, e.status >= http.StatusInternalServerError:
			return retry.Transient, e.failure
		default:
			return retry.Stop, e.failure
		}
	})
	return token, err
}

// Request is Ask for a login that takes one request.
func (s Service) Request(ctx context.Context, method, url string, header http.Header, body string) (Token, error) {
	return s.Ask(ctx, func(client *http.Client) (Token, error) {
		request, err := http.NewRequest(method, url, strings.NewReader(body))
		if err != nil {
			return Token{}, err
		}
		maps.Copy(request.Header, header)
		response, err := client.Do(request)
		if err != nil {
			return Token{}, err
		}
		defer func() { _ = response.Body.Close() }()
		data, err := io.ReadAll(response.Body)
		return ParseToken(data), err
	})
}

// exchange carries the requests of one attempt at a login, one at a time. A refusal is an error, and so is a redirect.
type exchange struct {
	// ctx is that of every request. The library makes some without any.
	ctx  context.Context
	base http.RoundTripper

	// The rest is about the last request. failure is the error to show if no token comes of it.
	failure    error
	status     int
	unanswered bool
}

// RoundTrip implements http.RoundTripper.
func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(e.ctx, Patience)
	defer cancel()
	host := request.URL.Host
	e.status, e.unanswered = 0, true
	response, err := e.base.RoundTrip(request.WithContext(ctx))
	if err != nil {
		e.failure = fmt.Errorf("%s does not answer: %s", host, err.Error())
		return nil, e.failure
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, objectstore.LongestAnswer))
	_ = response.Body.Close()
	if err != nil {
		e.failure = fmt.Errorf("the answer of %s broke off", host)
		return nil, e.failure
	}
	e.status, e.unanswered = response.StatusCode, false
	if e.status >= http.StatusMultipleChoices {
		e.failure = fmt.Errorf("%s answered %d%s", host, e.status, explain(body))
		return nil, e.failure
	}
	e.failure = fmt.Errorf("%s answered without a token", host)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

var oauthCode = regexp.MustCompile(`^[a-z]+(_[a-z0-9]+){1,3}$`)

// explain gives the codes of a refusal, and never its description.
func explain(body []byte) (words string) {
	var answer struct {
		Error string
		// EntraCodes are Microsoft's own.
		EntraCodes []int `json:"error_codes"`
	}
	_ = json.Unmarshal(body, &answer) // What is not understood stays empty.
	if oauthCode.MatchString(answer.Error) {
		words = " " + answer.Error
	}
	for _, code := range answer.EntraCodes {
		words += fmt.Sprint(" AADSTS", code)
	}
	if answer.Error == "invalid_grant" {
		words += "; the key or login has expired or was revoked, or this machine's clock is wrong"
	}
	return words
}
