package hms

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/paimon-go/paimon_go/gocore/internal/hive/wire"
	"github.com/paimon-go/paimon_go/gocore/internal/idle"
	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
)

// mostBytes bounds the memory that one answer takes. It is Thrift's own default for a message.
const mostBytes = 100 << 20

// endpoint tells which connections can stand in for each other.
type endpoint struct {
	address string
	Link
}

// connection carries one call at a time.
type connection struct {
	endpoint
	socket   net.Conn
	protocol thrift.TProtocol
	sequence int32
	// principal is empty without Kerberos.
	principal string
	// wasIdle is set if the server had time to close the connection without our noticing.
	wasIdle bool
}

// pool serves the whole process, since a catalog is opened again for every table that is unpickled. Each open
// connection occupies a thread of the server, so few are kept, and not for long.
var pool = idle.Pool[endpoint, *connection]{Lifetime: 30 * time.Second, MostEach: 4, Close: (*connection).close}

func dial(ctx context.Context, to endpoint, login *kerberos.Login) (*connection, error) {
	if to.ConnectTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, to.ConnectTimeout)
		defer cancel()
	}
	var dialer net.Dialer
	socket, err := dialer.DialContext(ctx, "tcp", to.address)
	if err != nil {
		return nil, err
	}
	c := &connection{endpoint: to, socket: socket}
	if err := c.begin(ctx, login); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) begin(ctx context.Context, login *kerberos.Login) error {
	if login != nil {
		stream, err := c.logIn(ctx, login)
		if err != nil {
			return err
		}
		c.protocol, c.principal = c.Protocol(thrift.NewStreamTransportRW(stream.frames())), stream.sasl.User
		return nil
	}
	c.protocol = c.Protocol(thrift.NewStreamTransportRW(c.socket))
	if err := c.introduce(ctx); err != nil {
		return fmt.Errorf("%s took the connection, and then: %w. %s", c.address, err, adviceOnSilence)
	}
	return nil
}

// Protocol returns the link's protocol over a stream.
func (l Link) Protocol(stream thrift.TTransport) thrift.TProtocol {
	limits := &thrift.TConfiguration{MaxMessageSize: mostBytes, MaxFrameSize: mostBytes, TBinaryStrictRead: new(true)}
	if l.Framed && l.Kerberos.Service == "" {
		stream = thrift.NewTFramedTransportConf(stream, limits)
	}
	if l.Compact {
		return thrift.NewTCompactProtocolConf(stream, limits)
	}
	return thrift.NewTBinaryProtocolConf(stream, limits)
}

// introduce says who we are. As for Java, a server that does not care for it is no error.
func (c *connection) introduce(ctx context.Context) error {
	if !c.ActAsUser {
		return nil
	}
	err := c.exchange(ctx, "set_ugi", two[string, []string]{c.User, []string{}}, &none{})
	if _, isAnswer := errors.AsType[thrift.TApplicationException](err); isAnswer {
		return nil
	}
	return err
}

func (c *connection) close() { _ = c.socket.Close() }

// exchange sends a request and reads its answer.
func (c *connection) exchange(ctx context.Context, method string, arguments, answer any) error {
	return c.bounded(ctx, func(ctx context.Context) error {
		c.sequence++
		if err := c.send(ctx, method, arguments); err != nil {
			return err
		}
		return c.receive(ctx, method, answer)
	})
}

// bounded ends some talk on the socket at the time-out, or as soon as ctx ends.
func (c *connection) bounded(ctx context.Context, talk func(context.Context) error) error {
	if c.Timeout > 0 {
		if err := c.socket.SetDeadline(time.Now().Add(c.Timeout)); err != nil {
			return err
		}
	}
	stop := context.AfterFunc(ctx, c.close)
	// Under a context with a deadline, Thrift would read again after each time-out.
	err := talk(context.WithoutCancel(ctx))
	wasInterrupted := !stop()
	if wasInterrupted {
		return ctx.Err()
	}
	return err
}

func (c *connection) send(ctx context.Context, method string, arguments any) error {
	if err := c.protocol.WriteMessageBegin(ctx, method, thrift.CALL, c.sequence); err != nil {
		return err
	}
	if err := wire.Write(ctx, c.protocol, arguments); err != nil {
		return err
	}
	if err := c.protocol.WriteMessageEnd(ctx); err != nil {
		return err
	}
	return c.protocol.Flush(ctx)
}

func (c *connection) receive(ctx context.Context, method string, answer any) error {
	name, kind, sequence, err := c.protocol.ReadMessageBegin(ctx)
	if err != nil {
		return err
	}
	if name != method || sequence != c.sequence || (kind != thrift.REPLY && kind != thrift.EXCEPTION) {
		return fmt.Errorf("%w: it answers another request", wire.ErrMalformed)
	}
	var thrown two[string, int32]
	if kind == thrift.EXCEPTION {
		answer = &thrown
	}
	if err := wire.Read(ctx, c.protocol, answer, mostBytes); err != nil {
		return err
	}
	if err := c.protocol.ReadMessageEnd(ctx); err != nil || kind == thrift.REPLY {
		return err
	}
	return thrift.NewTApplicationException(thrown.Second, thrown.First)
}
