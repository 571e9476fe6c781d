// Package hms speaks the Thrift protocol of Hive's metastore service. It knows nothing of Paimon.
//
// A request is sent again only if that is harmless, or if it certainly never left. Otherwise the error wraps
// ErrNoAnswer, and the caller finds out what happened.
package hms

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/internal/hive/wire"
	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
	"github.com/paimon-go/paimon_go/gocore/internal/retry"
)

// Config says how to reach a metastore.
type Config struct {
	// Addresses are servers of one metastore, as host:port. The first that answers is used until it fails.
	Addresses []string
	Retry     retry.Policy
	Link      Link
	// Login has the source of Link.Kerberos, or is nil.
	Login *kerberos.Login
}

// Link is what decides how a connection behaves. Clients share connections if it is equal.
type Link struct {
	// User is whom the server acts as, if ActAsUser is set.
	User            string
	ActAsUser       bool
	Framed, Compact bool
	Kerberos        Kerberos
	// Timeout bounds a whole call, and ConnectTimeout all that precedes a connection's first. Zero means no bound.
	Timeout, ConnectTimeout time.Duration
}

// Client is safe for concurrent use. It connects at its first call, and needs no closing.
type Client struct {
	config Config
	// preferred is the index of the address to try first.
	preferred atomic.Int64
	// principal is who last logged in.
	principal atomic.Pointer[string]
}

// New returns a client. The configuration has at least one address.
func New(config Config) *Client { return &Client{config: config} }

// String names the metastore in a message.
func (c *Client) String() string {
	return "the Hive metastore " + strings.Join(c.config.Addresses, ",")
}

// User is whom the server takes us for. Under Kerberos, that is known only after a call.
func (c *Client) User() string {
	principal := c.principal.Load()
	if principal == nil || *principal == "" {
		return c.config.Link.User
	}
	// This is Hadoop's default rule for a user's short name.
	name, _, _ := strings.Cut(*principal, "@")
	name, _, _ = strings.Cut(name, "/")
	return name
}

// repeat makes a call that does no harm if it arrives twice.
func repeat[T any](ctx context.Context, c *Client, method string, arguments any, meanings ...error) (T, error) {
	return call[T](ctx, c, request{method: method, arguments: arguments, repeatable: true}, meanings)
}

// once makes a call that must not arrive twice.
func once[T any](ctx context.Context, c *Client, method string, arguments any, meanings ...error) (T, error) {
	return call[T](ctx, c, request{method: method, arguments: arguments}, meanings)
}

type request struct {
	method     string
	arguments  any
	repeatable bool
}

func call[T any](ctx context.Context, c *Client, r request, meanings []error) (result T, _ error) {
	var answer reply[T]
	wasSent := false
	_, err := c.config.Retry.Do(ctx, func() (retry.Verdict, error) {
		conn, err := c.connect(ctx)
		if err != nil {
			return verdictOn(err), err
		}
		c.principal.Store(&conn.principal)
		answer, wasSent = reply[T]{}, true
		return c.attempt(ctx, conn, r, &answer)
	})
	switch {
	case err == nil:
		return answer.outcome(c, r.method, meanings)
	case ctx.Err() != nil && wasSent:
		return result, fmt.Errorf("%w: %w", ErrNoAnswer, ctx.Err())
	case ctx.Err() != nil:
		return result, ctx.Err()
	default:
		return result, err
	}
}

// verdictOn judges a failure to connect. Only one of the network is worth another attempt.
func verdictOn(err error) retry.Verdict {
	if errors.Is(err, errUnreachable) {
		return retry.Transient
	}
	return retry.Stop
}

func (c *Client) attempt(ctx context.Context, conn *connection, r request, answer any) (retry.Verdict, error) {
	err := conn.exchange(ctx, r.method, r.arguments, answer)
	if err == nil {
		pool.Put(conn.endpoint, conn)
		return retry.Stop, nil
	}
	conn.close()
	thrown, wasThrown := errors.AsType[thrift.TApplicationException](err)
	switch {
	case ctx.Err() != nil:
		return retry.Stop, ctx.Err()
	case wasThrown && thrown.TypeId() == thrift.UNKNOWN_METHOD:
		return retry.Stop, fault.Unsupported.Errorf("%s has no call %s; it must be of Hive 2.3 or later", c, r.method)
	case wasThrown:
		return retry.Stop, c.refusal(r.method, ErrFailed, thrown.Error())
	case isTooLarge(err):
		return retry.Stop, c.noAnswer(r, fmt.Sprintf("what came is over the limit of %d MiB", mostBytes>>20))
	case isGarbled(err):
		return retry.Stop, c.noAnswer(r, fmt.Sprintf("%v. %s", err, adviceOnSilence))
	}
	// The server is gone or stuck, and so are the other connections to it.
	pool.CloseAll(conn.endpoint)
	c.avoid(conn.address)
	failure := c.noAnswer(r, fmt.Sprintf("%v. %s", err, adviceOnSilence))
	switch {
	case !r.repeatable:
		return retry.Stop, failure
	case errors.Is(err, os.ErrDeadlineExceeded):
		return retry.TimedOut, failure
	case conn.wasIdle:
		return retry.Corrected, failure
	default:
		return retry.Transient, failure
	}
}

// A server that expects another transport says nothing, and hangs up.
const adviceOnSilence = "If it never answers, check the port, and give its hive-site.xml through hive-conf-dir: " +
	"it may expect Kerberos (SASL), TLS or HTTP"

func (c *Client) noAnswer(r request, cause string) error {
	return fault.Storage.Errorf("%w from %s to %s: %s", ErrNoAnswer, c, r.method, cause)
}

func isTooLarge(err error) bool {
	return errors.Is(err, wire.ErrTooLarge) || protocolFault(err) == thrift.SIZE_LIMIT
}

func isGarbled(err error) bool {
	return errors.Is(err, wire.ErrMalformed) || protocolFault(err) != thrift.UNKNOWN_PROTOCOL_EXCEPTION
}

func protocolFault(err error) int {
	known, ok := errors.AsType[thrift.TProtocolException](err)
	if ok && known.TExceptionType() == thrift.TExceptionTypeProtocol {
		return known.TypeId()
	}
	return thrift.UNKNOWN_PROTOCOL_EXCEPTION
}

var errUnreachable = errors.New("cannot be reached")

// connect returns a connection to the first server that takes one, starting at the preferred.
func (c *Client) connect(ctx context.Context) (*connection, error) {
	var causes []string
	first := int(c.preferred.Load())
	for i := range c.config.Addresses {
		at := (first + i) % len(c.config.Addresses)
		to := endpoint{address: c.config.Addresses[at], Link: c.config.Link}
		kept, wasIdle := pool.Take(to)
		if wasIdle {
			kept.wasIdle = true
			return kept, nil
		}
		conn, err := dial(ctx, to, c.config.Login)
		if err == nil {
			c.preferred.Store(int64(at))
			return conn, nil
		}
		if errors.Is(err, errNoTicket) && len(causes) == len(c.config.Addresses)-1 {
			return nil, fault.Storage.Errorf("%s needs Kerberos, but we %w", c, err)
		}
		causes = append(causes, err.Error())
	}
	return nil, fault.Storage.Errorf("%s %w: %s", c, errUnreachable, strings.Join(causes, "; "))
}

// avoid makes the next call start at the server after one that failed.
func (c *Client) avoid(address string) {
	for i, known := range c.config.Addresses {
		if known == address {
			c.preferred.Store(int64(i + 1))
		}
	}
}
