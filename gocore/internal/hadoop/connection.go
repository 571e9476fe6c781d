package hadoop

import (
	"bufio"
	"context"
	"io"
	"net"
	"slices"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/kerberos"
)

// connection serves one goroutine at a time. A login may put a layer that signs or encrypts on in and out.
type connection struct {
	socket *socket
	in     *bufio.Reader
	out    io.Writer
	// packet is the room for a data node's packet.
	packet []byte
}

// socket fails when its peer stands still for too long.
type socket struct {
	net.Conn
	silence time.Duration
}

func (s *socket) Read(buffer []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(s.silence)) // If it is closed, the read says so.
	return s.Conn.Read(buffer)
}

func (s *socket) Write(data []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(s.silence))
	return s.Conn.Write(data)
}

// dial connects, and has greet make the connection ready.
func dial(
	ctx context.Context, address string, timeout, silence time.Duration, greet func(*connection) error,
) (*connection, error) {
	dialer := net.Dialer{Timeout: timeout}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	s := &socket{Conn: raw, silence: silence}
	c := &connection{socket: s, in: bufio.NewReader(s), out: s}
	if err := c.use(ctx, func() error { return greet(c) }); err != nil {
		return nil, err
	}
	return c, nil
}

// use runs an exchange, which the end of ctx interrupts. After an error the connection is closed.
func (c *connection) use(ctx context.Context, exchange func() error) error {
	stop := context.AfterFunc(ctx, c.close)
	err := exchange()
	wasInterrupted := !stop()
	if wasInterrupted {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
	}
	return err
}

func (c *connection) close() { _ = c.socket.Close() }

func (c *connection) send(parts ...[]byte) error {
	_, err := c.out.Write(slices.Concat(parts...))
	return err
}

func (c *connection) wrap(s *kerberos.Stream) { c.in, c.out = bufio.NewReader(s), s }
